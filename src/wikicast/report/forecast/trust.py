"""The forecast report's account of the method: how well it did, and what it rests on."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from wikicast.forecast.evaluate.groups import GROUPS
from wikicast.forecast.features.correction import Correction
from wikicast.forecast.model import Model
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Bars, Line, bar_chart, line_chart
from wikicast.report.components.page import Section, folded, notice, side_by_side
from wikicast.report.components.table import Column, meter, table

_METHODS = {"forecast": "This forecast", "lightgbm": "Tuned LightGBM", "persistence": "Last period again"}
_KINDS = {
    "prior": "Other communities",
    "trees": "Random trees",
    "boosters": "Boosters",
    "smooth": "Smooth models",
}


def _errors(scores: dict[str, Any]) -> Markup:
    parts = {"everyone": scores, **scores["groups"]}
    bars = []
    for method in (method for method in _METHODS if method in scores["rmsle"]):
        errors = pd.DataFrame(part["rmsle"][method] for part in parts.values())
        bars.append(Bars(_METHODS[method], errors["value"], errors["low"], errors["high"]))
    note = f"With 95% intervals. Newcomers: {GROUPS['newcomers']}. Core: {GROUPS['core']}."
    categories = [name.capitalize() for name in parts]
    return bar_chart(
        "Error: lower is better",
        categories,
        bars,
        axis=Axis("RMSLE", formats.decimal),
        note=note,
    )


def _reliability(scores: dict[str, Any]) -> Markup:
    expected, actual = (
        [part[key] for part in scores["calibration"]["deciles"]] for key in ("expected", "actual")
    )
    return line_chart(
        "Were the chances right?",
        [
            Line("Editors, in ten groups", expected, actual, markers=True),
            Line("Perfect", [0, 1], [0, 1], dashed=True, colour=GREY),
        ],
        x=Axis("Chance of staying that was given", formats.percent, high=1),
        y=Axis("Share who stayed", formats.percent, high=1),
    )


def _scored(introduction: str, scores: dict[str, Any]) -> list[str]:
    calibration, auc = scores["calibration"], scores["auc"]["forecast"]
    facts = [
        f"It expected {calibration['expected_edits']:,} edits; there were {calibration['actual_edits']:,}."
    ]
    if auc:
        facts.append(f"It ranked a stayer above a leaver {formats.percent(auc['value'])} of the time.")
    if calibration["interval_editors"]:
        coverage = formats.percent(calibration["interval_coverage"])
        facts.append(f"Its 80% range held for {coverage} of the editors who were likely to stay.")
    return [
        " ".join([introduction, *facts]),
        notice(scores["verdict"], tone="warning" if scores["baseline_wins"] else "good"),
        side_by_side(_errors(scores), _reliability(scores)),
    ]


def trust(metrics: dict[str, Any]) -> Section:
    blocks = []
    if metrics["forecast"]:
        blocks += _scored("The forecast's period is over, so it can be checked.", metrics["forecast"])
    if backtest := metrics["backtest"]:
        dates = ", ".join(cutoff[:10] for cutoff in reversed(backtest["cutoffs"]))
        scored = _scored(f"The whole method was rerun as of {dates}, knowing nothing later.", backtest)
        blocks += (
            [folded("Backtest at earlier dates", *scored)]
            if blocks and not backtest["baseline_wins"]
            else scored
        )
    untested = "This forecast is untested: the history is too short for a backtest, or backtests are off."
    return Section("How far to trust it", blocks or [notice(untested)])


def _correction(correction: Correction) -> list[str]:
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


def workings(model: Model, importance: pd.DataFrame, correction: Correction | None) -> Section:
    families = importance[(importance["feature"] == "") & (importance["importance"] > 0)].head(8)
    members = sorted(
        zip(model.ensemble.members, model.ensemble.weights, strict=True), key=lambda pair: -pair[1]
    )
    by_kind = (
        pd.Series([weight for _, weight in members]).groupby([member.kind for member, _ in members]).sum()
    )
    drivers = bar_chart(
        "What matters most",
        families["family"].str.capitalize().tolist(),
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
            ", ".join(f"{key} {value}" for key, value in member.drawn.items() if key != "seed"),
        ]
        for member, weight in members
    ]
    columns = [Column("Member"), Column("Weight", formats.percent), Column("Drawn settings", wide=True)]
    learnt = (
        f"The {model.method} method learnt from {formats.plural(model.samples, 'snapshot')} of editors here."
        if model.samples
        else "This history is too short to learn from, so the forecast rests on other communities alone."
    )
    blocks = [learnt, side_by_side(drivers, weights), folded("Every member", table("Members", columns, rows))]
    return Section("What drives the forecast", blocks + (_correction(correction) if correction else []))
