"""The tagging report."""

from functools import partial
from statistics import fmean

from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Bars, bar_chart
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, bullets, folded, write_page
from wikicast.report.components.table import Cells, Column, meter, table_of
from wikicast.report.tagging import claims
from wikicast.report.tagging.ranking import ranking_section
from wikicast.report.tagging.results import Results
from wikicast.tagging.evaluation.members import MemberSummary
from wikicast.tagging.evaluation.record import LabelScores

_SKIPPED = {
    "unlabelled": "without labels",
    "empty": "empty",
    "outside_the_vocabulary": "no label is in the vocabulary",
    "corrected": "replaced by a later row",
    "without_a_tab": "without a tab",
    "broken": "broken records, which the log names",
    "redirect": "redirects",
    "other_namespace": "in other namespaces",
    "not_wikitext": "not wikitext",
    "unreadable": "markup nested too deeply to read",
    "no_text": "without text in the dump",
}
_MOST_LABELS = 2000
_EXAMPLE_GROUPS = {"0": 0, "1-4": 4, "5-19": 19, "20-99": 99, "100-499": 499, "500+": float("inf")}
_two_places = partial(decimal, places=2)


def _by_examples(results: Results, rival: str | None) -> str:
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
        Bars(rival or "", [fmean(row.svm_f1 or 0 for row in rows) for rows in groups.values()]),
    ]
    axis = Axis(format=_two_places, high=1)
    return bar_chart(
        "F1 by the number of training examples", list(groups), series[: 1 + bool(rival)], axis=axis
    )


def _labels(results: Results) -> Section:
    metrics, name = results.metrics, results.name
    rival = next((claims.BASELINES[key] for key in metrics.baselines if key != "commonest_labels"), None)
    cells: Cells[LabelScores] = {
        Column("Label"): lambda row: name(row.label),
        Column("In training", count): lambda row: row.training_documents,
        Column("In scoring", count): lambda row: row.documents,
        Column("Tags right", percent): lambda row: row.precision,
        Column("Found", percent): lambda row: row.recall,
        Column("F1", decimal): lambda row: meter(row.f1, _two_places),
    }
    if rival:
        cells[Column(f"{rival}'s F1", _two_places)] = lambda row: row.svm_f1
    note = f"The {count(_MOST_LABELS)} commonest; metrics.json has all." * (
        len(metrics.per_label) > _MOST_LABELS
    )
    each = table_of("Each label", metrics.per_label[:_MOST_LABELS], cells, note=note)
    return Section("Labels", [each, _by_examples(results, rival)])


def _members(results: Results) -> Section:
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


def _reading(results: Results) -> Section:
    corpus, predict, noun = results.corpus, results.corpus.predict, results.noun
    counted = [
        (corpus.feedback, "Labelled by a reviewer's decision, from the feedback file"),
        (corpus.held_out, "Held out to be tagged and scored"),
        *(
            (amount, f"Not used in training ({_SKIPPED.get(why, why)})")
            for why, amount in corpus.skipped.items()
            if why != "repeated"
        ),
        (corpus.skipped.get("repeated", 0), "Rows merged into another with the same id and text"),
        (corpus.duplicates, f"Copies or near-copies of an earlier {noun}"),
        (corpus.labels_seen_once, "Labels with one example, too few to learn well"),
        (predict.unseen_labels, f"Labels of the {noun}s to tag that training never saw"),
        (predict.also_in_train, f"{noun.title()}s to tag that are also in the training set"),
        (predict.empty, f"Empty {noun}s to tag, which get no tags"),
        (corpus.repeated_ids + predict.repeated_ids, f"Ids shared by different {noun}s, all of them kept"),
    ]
    if listed := corpus.vocabulary:
        counted += [
            (listed.replaced, "Deprecated labels, learnt as their replacements"),
            (listed.unknown, "Labels left out, as the vocabulary lacks them (unmatched_labels.csv)"),
            (listed.ambiguous, "Labels left out, as they fit several concepts (unmatched_labels.csv)"),
            (listed.deprecated, "Labels left out, as deprecated with no replacement (unmatched_labels.csv)"),
        ]
    facts = [f"{what}: {count(amount)}" for amount, what in counted if amount]
    facts += [f"On every {noun}: {results.name(label)}" for label in corpus.labels_on_every_document]
    spellings = bullets(f"{rare} as {usual}" for rare, usual in corpus.merged_labels.items())
    merged = folded("Spellings read as one label", spellings)
    summary = (
        f"The model learnt from {plural(corpus.documents, noun)}, with "
        f"{formats.number(corpus.labels_per_document)} labels each on average."
    )
    where = "Every figure on this page is in metrics.json, members.json or corpus.json."
    return Section("What was read", [summary, bullets(facts), merged, where])


def write_report(
    path: StrPath, name: str, results: Results, *, tags: Section, review: Section, mistakes: Section
) -> None:
    """The sections given are those that quote documents."""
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
            claims.lines_section(results),
            ranking_section(results),
            tags,
            review,
            mistakes,
            _labels(results),
            _members(results),
            _reading(results),
        ],
    )
