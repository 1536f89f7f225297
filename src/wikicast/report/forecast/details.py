"""The report's last section, for an analyst: the scores, the model, and what was left out."""

import pandas as pd
from markupsafe import Markup

from wikicast.community.terms import CommunityTerms
from wikicast.forecast.evaluation.groups import GROUPS
from wikicast.forecast.evaluation.record import BacktestScores, ForecastScores
from wikicast.forecast.herring.bias_correction import BiasCorrection
from wikicast.forecast.models.registry import MODELS
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Bars, Line, bar_chart, line_chart
from wikicast.report.components.page import Section, bullets, file_link, folded, paragraph, side_by_side
from wikicast.report.components.table import Column, meter, table
from wikicast.report.forecast.findings import CommunityFindings, Findings
from wikicast.report.forecast.left_out import accounts_left_out, left_out

_METHODS = {"forecast": "This forecast", "lightgbm": "Tuned LightGBM", "persistence": "Last period again"}
_KINDS = {"prior": "Other communities"} | {name: kind.label for name, kind in MODELS.items()}


def _errors(scores: BacktestScores, terms: CommunityTerms) -> Markup:
    parts = {"everyone": scores, **scores.groups}
    bars = []
    for method in (method for method in _METHODS if method in scores.rmsle):
        errors = pd.DataFrame(dict(part.rmsle[method]) for part in parts.values())
        bars.append(Bars(_METHODS[method], errors["value"], errors["low"], errors["high"]))
    note = terms.translate(f"With 95% intervals. Newcomers: {GROUPS['newcomers']}. Core: {GROUPS['core']}.")
    categories = [name.capitalize() for name in parts]
    return bar_chart(
        "Error: lower is better", categories, bars, axis=Axis("RMSLE", formats.decimal), note=note
    )


def _reliability(scores: ForecastScores) -> Markup:
    deciles = pd.DataFrame(map(dict, scores.calibration.deciles))
    return line_chart(
        "Were the chances right?",
        [
            Line("People, in ten groups", deciles["expected"], deciles["actual"], markers=True),
            Line("Perfect", [0, 1], [0, 1], dashed=True, colour=GREY),
        ],
        x=Axis("Chance of staying that was given", formats.percent, high=1),
        y=Axis("Share who stayed", formats.percent, high=1),
    )


def _scores(title: str, scores: BacktestScores | None, terms: CommunityTerms) -> Markup | None:
    if not scores:
        return None
    facts = [scores.verdict]
    if auc := scores.auc["forecast"]:
        share = formats.percent(auc.value)
        facts.append(f"It ranked someone who stayed above someone who left {share} of the time (AUC).")
    if (coverage := scores.calibration.interval_coverage) is not None:
        facts.append(f"Its 80% range held for {formats.percent(coverage)} of those who were likely to stay.")
    return folded(title, " ".join(facts), side_by_side(_errors(scores, terms), _reliability(scores)))


def _correction(correction: BiasCorrection) -> list[str]:
    charts = [
        line_chart(
            f"Distribution ratio: {feature}",
            [
                Line(name, range(1, len(ratios) + 1), ratios, dashed=name == "uncorrected")
                for name, ratios in lines.items()
            ],
            x=Axis("Bin, from fewest edits to most", low=None),
            y=Axis("Forecast editors / training samples"),
        )
        for feature, lines in correction.ratios.items()
    ]
    return [
        f"Bias correction is on: quitters were {correction.natural:.0%} of the samples, and are "
        f"{correction.chosen:.0%} of those trained on. A line that stays near 1 is a good match.",
        side_by_side(*charts),
    ]


def _model_blocks(findings: Findings) -> list[str]:
    model, importance, correction = findings.model, findings.importance, findings.correction
    families = importance[(importance["feature"] == "") & (importance["importance"] > 0)].head(8)
    members = sorted(
        zip(model.ensemble.members, model.ensemble.weights, strict=True), key=lambda pair: -pair[1]
    )
    by_kind = (
        pd.Series([weight for _, weight in members]).groupby([member.kind for member, _ in members]).sum()
    )
    drivers = bar_chart(
        "What matters most",
        [findings.terms.translate(family.capitalize()) for family in families["family"]],
        [Bars("Importance", families["importance"])],
        axis=Axis("Rise in squared error when shuffled", formats.number),
    )
    weights = bar_chart(
        "The ensemble's weights",
        [_KINDS.get(kind, kind) for kind in by_kind.index],
        [Bars("Weight", by_kind)],
        axis=Axis("Weight", formats.percent),
    )
    rows = [
        [
            member.name,
            meter(weight),
            ", ".join(f"{key} {value}" for key, value in member.hyperparameters.items() if key != "seed"),
        ]
        for member, weight in members
    ]
    columns = [Column("Member"), Column("Weight", formats.percent), Column("Hyperparameters", wide=True)]
    learnt = (
        f"The {model.method} method learnt from {plural(model.samples, 'training sample')} from this history."
        if model.samples
        else "This history is too short to learn from, so the forecast rests on other communities alone."
    )
    blocks = [
        learnt,
        side_by_side(drivers, weights),
        folded("Every member", table("Members", columns, rows, search="")),
    ]
    return blocks + (_correction(correction) if correction else [])


def _files(findings: CommunityFindings) -> Markup:
    is_trained, has_groups = isinstance(findings, Findings), bool(findings.groups.groupings)
    files = [
        ("forecast.csv", "each editor's forecast", is_trained),
        ("total.json", "those forecasts added up, with a range", is_trained),
        ("contacts.csv", "everyone on the contact lists", is_trained),
        ("newcomers.csv", "the arrivals of the last 30 days", findings.newcomers),
        ("outlook.csv", "the outlook for each coming month", True),
        ("outlook.json", "the outlook's twelve-month averages, and its tests", True),
        ("monthly.csv", "the counts and health of each month so far", True),
        ("groups.csv", "each group's counts by month", has_groups),
        ("groups.json", "each group's last twelve months", has_groups),
        ("cohorts.csv", "each cohort beside people like it", findings.cohorts and findings.cohorts.cohorts),
        ("events.csv", "the months after each event", findings.events and findings.events.events),
        ("importance.csv", "what drives each editor's forecast", is_trained),
    ]
    return paragraph("The figures on this page are also in these result files:") + bullets(
        Markup("{}: {}").format(file_link(name), findings.terms.translate(content))
        for name, content, is_relevant in files
        if is_relevant
    )


def details(findings: CommunityFindings) -> Section:
    """Build the section: the result files, what was left out, and any trained model with its scores."""
    blocks: list[str | None] = [
        _files(findings),
        *accounts_left_out(findings),
        folded("What else was left out", left_out(findings)),
    ]
    if isinstance(findings, Findings):
        blocks += [
            _scores("Scores of this forecast", findings.metrics.forecast, findings.terms),
            _scores("Scores of the backtests", findings.metrics.backtest, findings.terms),
            folded("What drives the forecast", *_model_blocks(findings)),
        ]
    return Section("Details", blocks)
