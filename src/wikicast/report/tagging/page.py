"""Assemble the tag report from its sections."""

from functools import partial
from statistics import fmean

from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Bars, bar_chart
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, write_page
from wikicast.report.components.table import Cells, Column, meter, table_of
from wikicast.report.tagging import claims
from wikicast.report.tagging.documents import review_section, tags_section
from wikicast.report.tagging.inputs import inputs_section
from wikicast.report.tagging.mistakes import mistakes_section
from wikicast.report.tagging.ranking import ranking_section
from wikicast.report.tagging.structure import broader_section, headings_section
from wikicast.report.tagging.thresholds import thresholds_section
from wikicast.tagging.evaluation.members import MemberSummary
from wikicast.tagging.evaluation.record import LabelScores
from wikicast.tagging.evaluation.results import Results

_MAX_LABELS = 2000
_EXAMPLE_GROUPS = {"0": 0, "1-4": 4, "5-19": 19, "20-99": 99, "100-499": 499, "500+": float("inf")}
_two_places = partial(decimal, places=2)


def _f1_by_examples_chart(results: Results, baseline: str | None) -> str:
    groups: dict[str, list[LabelScores]] = {name: [] for name in _EXAMPLE_GROUPS}
    for row in results.metrics.per_label:
        if row.documents:
            group = next(name for name, most in _EXAMPLE_GROUPS.items() if row.training_documents <= most)
            groups[group].append(row)
    groups = {f"{name} ({plural(len(rows), 'label')})": rows for name, rows in groups.items() if rows}
    if len(groups) < 2:
        return ""
    series = [
        Bars("wikicast", [fmean(row.f1 or 0 for row in rows) for rows in groups.values()]),
        Bars(baseline or "", [fmean(row.svm_f1 or 0 for row in rows) for rows in groups.values()]),
    ]
    axis = Axis(format=_two_places, high=1)
    return bar_chart(
        "F1 by the number of training examples", list(groups), series[: 1 + bool(baseline)], axis=axis
    )


def _labels_section(results: Results) -> Section:
    metrics, name = results.metrics, results.name
    baseline = next((claims.BASELINES[key] for key in metrics.baselines if key != "commonest_labels"), None)
    cells: Cells[LabelScores] = {
        Column("Label"): lambda row: name(row.label),
        Column("In training", count): lambda row: row.training_documents,
        Column("In scoring", count): lambda row: row.documents,
        Column("Tags right", percent): lambda row: row.precision,
        Column("Found", percent): lambda row: row.recall,
        Column("F1", decimal): lambda row: meter(row.f1, _two_places),
    }
    if baseline:
        cells[Column(f"{baseline}'s F1", _two_places)] = lambda row: row.svm_f1
    is_cut = len(metrics.per_label) > _MAX_LABELS
    note = f"These are the {count(_MAX_LABELS)} commonest labels. All are in metrics.json." if is_cut else ""
    each = table_of("Each label", metrics.per_label[:_MAX_LABELS], cells, note=note)
    return Section("Labels", [each, _f1_by_examples_chart(results, baseline)])


def _ensemble_section(results: Results) -> Section:
    members, validation = results.members.members, results.members.validation
    ranked = sorted(members, key=lambda member: (-member.contribution, -member.score))
    kept = sum(member.kept for member in members)
    summary = (
        f"The method is {results.members.method}. "
        f"It kept {count(kept)} of {plural(len(members), 'classifier')}. "
        f"On {plural(validation.documents, f'held-out {results.noun}')} their ensemble has a mean F1 of "
        f"{decimal(validation.ensemble)}, a plain vote {decimal(validation.plain_vote)}, and the best "
        f"one alone {decimal(validation.best_member)}."
    )
    cells: Cells[MemberSummary] = {
        Column("Member"): lambda row: row.name,
        Column("What it is", wide=True): lambda row: row.description,
        Column("Mean F1 alone", decimal): lambda row: row.score,
        Column("Contribution", percent): lambda row: meter(row.contribution if row.kept else None),
    }
    note = f"{formats.MISSING} marks a member that was left out of the model." if kept < len(members) else ""
    return Section(
        "The ensemble", [summary, table_of("Each member's contribution", ranked, cells, note=note)]
    )


def write_report(path: StrPath, name: str, results: Results) -> None:
    """Write the tag report for the corpus called `name`, as one HTML file that needs no network."""
    write_page(
        path,
        title=f"{'Categories' if results.is_wiki else 'Tags'} for {name}",
        subtitle=f"Learnt from {plural(results.corpus.documents, f'labelled {results.noun}')}",
        simulated=results.corpus.simulated,
        headline=claims.headline(results),
        tiles=claims.tiles_of(results),
        lead=claims.verdict_on(results),
        sections=[
            claims.scores_section(results),
            headings_section(results),
            thresholds_section(results),
            broader_section(results),
            ranking_section(results),
            tags_section(results),
            review_section(results),
            mistakes_section(results),
            _labels_section(results),
            _ensemble_section(results),
            inputs_section(results),
        ],
    )
