"""The tagging report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from wikicast.corpus.summary import CorpusSummary
from wikicast.io.files import StrPath
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Bars, Line, bar_chart, line_chart
from wikicast.report.components.formats import count, decimal, percent, plural
from wikicast.report.components.page import (
    Section,
    Tile,
    bullets,
    code,
    folded,
    notice,
    paragraph,
    side_by_side,
    strong,
    write_page,
)
from wikicast.report.components.table import Column, meter, table
from wikicast.tagging.evaluate.members import PoolSummary
from wikicast.tagging.evaluate.record import LabelScores, Metrics, Scores

_MEASURES = {"mean_f1": "Mean F1", "micro_f1": "Micro F1", "macro_f1": "Macro F1"}
_BASELINES = {"tuned_svm": "Tuned SVM", "commonest_labels": "Commonest labels"}
_IN_PROSE = {
    "tuned_svm": "a tuned linear SVM",
    "commonest_labels": "a guess of the commonest labels",
}
_SKIPPED = {
    "unlabelled": "without labels",
    "empty": "empty",
    "repeated": "repeats, merged with the first",
    "without_a_tab": "without a tab",
    "redirect": "redirects",
    "other_namespace": "in other namespaces",
    "not_wikitext": "not wikitext",
    "unreadable": "markup nested too deeply to read",
    "no_text": "without text in the dump",
}
_FEW_DOCUMENTS = 100
_MOST_LABELS = 2000
_EXAMPLE_GROUPS = {"0": 0, "1-4": 4, "5-19": 19, "20-99": 99, "100-499": 499, "500+": float("inf")}
_two_places = partial(decimal, places=2)


@dataclass(frozen=True)
class Results:
    """The content of corpus.json, metrics.json, members.json and label_names.json."""

    corpus: CorpusSummary
    metrics: Metrics
    members: PoolSummary
    names: Mapping[str, str]

    @property
    def is_wiki(self) -> bool:
        return self.corpus.format == "mediawiki"

    @property
    def noun(self) -> str:
        return "page" if self.is_wiki else "document"

    def name(self, label: str) -> str:
        return self.names.get(label, label)


def _tiles(results: Results) -> list[Tile]:
    metrics, corpus, aim = results.metrics, results.corpus, results.metrics.aim
    rival, scores = next(iter(metrics.baselines.items()))
    tiles = [
        Tile(
            f"{results.noun.title()}s tagged",
            count(corpus.predict.documents),
            f"from {plural(corpus.labels, 'label')}",
        ),
        Tile(
            _MEASURES[aim],
            decimal(metrics[aim]),
            f"{_BASELINES[rival]}: {decimal(scores[aim])}",
            "warning" if metrics.beaten_by else "plain",
        ),
        Tile(
            "Tags that are right",
            percent(metrics.precision),
            f"{metrics.tags_per_document:.1f} tags a {results.noun}",
        ),
        Tile("Labels found", percent(metrics.recall), "of those that people gave"),
    ]
    if row := next((row for row in metrics.acceptance if row.aim >= 0.9 and row.tags), None):
        note = f"of tags, and {percent(row.precision or 0)} of those are right"
        tiles.append(Tile("Can go in unread", percent(row.coverage), note))
    return tiles


def _headline(results: Results) -> str:
    metrics = results.metrics
    scored = plural(metrics.documents, f"unseen {results.noun}")
    return f"{_MEASURES[metrics.aim]} is {decimal(metrics[metrics.aim])} on {scored}."


def _verdict(results: Results) -> list[str]:
    metrics, aim = results.metrics, results.metrics.aim
    rival = [*metrics.beaten_by, *metrics.baselines][0]
    gain = metrics.baselines[rival].gain
    low, high = gain.intervals[aim]
    margin = f" by {abs(gain[aim]):.3f} in {_MEASURES[aim].replace('M', 'm')}"
    chance = ", which is within chance" if low <= 0 <= high else ""
    if rival in metrics.beaten_by:
        verdict = notice(
            strong("A baseline wins here. "), f"wikicast trails {_IN_PROSE[rival]}{margin}{chance}."
        )
    elif gain[aim] == 0:
        verdict = notice(f"wikicast is level with {_IN_PROSE[rival]}.", tone="plain")
    else:
        verdict = notice(
            f"wikicast leads {_IN_PROSE[rival]}{margin}{chance}.", tone="plain" if chance else "good"
        )
    scored = plural(metrics.documents, results.noun)
    if metrics.scored_on == "predict":
        origin = f"The scores come from {scored} with known labels, which played no part in training."
    else:
        origin = (
            f"The {results.noun}s to tag have no labels to check against. The scores come from {scored} of "
            "the training set, each tagged by models that had not seen it. New material may score lower."
        )
    lost = [name for key, name in _MEASURES.items() if key != aim and gain.intervals[key][1] < 0]
    blocks = [verdict, origin]
    if lost:
        blocks.insert(
            1, f"The baseline is ahead in {' and '.join(lost).replace('M', 'm')}, which was not the aim."
        )
    if metrics.documents < _FEW_DOCUMENTS:
        blocks.append(notice(f"With only {scored} scored, every figure here is rough."))
    copies = results.corpus.predict.also_in_train
    if metrics.scored_on == "predict" and copies >= 0.01 * metrics.documents:
        blocks.append(
            f"{results.noun.title()}s to tag that are also in the training set, and so flatter every "
            f"method: {count(copies)}."
        )
    return blocks


def _scores(results: Results) -> Section:
    metrics = results.metrics
    methods: dict[str, Scores] = {"wikicast": metrics}
    methods |= {_BASELINES[name]: scores for name, scores in metrics.baselines.items()}
    series = [
        Bars(
            name,
            [scores[measure] for measure in _MEASURES],
            [scores.intervals[measure][0] for measure in _MEASURES],
            [scores.intervals[measure][1] for measure in _MEASURES],
            colour=GREY if name == _BASELINES["commonest_labels"] else None,
        )
        for name, scores in methods.items()
    ]
    note = (
        f"F1 runs from 0 to 1, and falls with each wrong or missed label. Mean F1 counts each {results.noun} "
        "alike, micro F1 each tag, and macro F1 each label, however rare. Lines are 95% intervals."
    )
    chart = bar_chart(
        "Beside the baselines",
        list(_MEASURES.values()),
        series,
        axis=Axis(format=decimal, high=1),
        note=note,
    )
    return Section("Scores", [chart])


def _confidence(results: Results) -> Section:
    metrics = results.metrics
    curve = metrics.precision_curve
    bins = [row for row in metrics.calibration if row.tags >= 10]
    right = Axis("Tags that are right", percent, high=1)
    coverage = line_chart(
        "Precision against coverage",
        [Line("Right", [row.coverage for row in curve], [row.precision for row in curve])],
        x=Axis("Share of tags accepted, best scores first", percent, high=1),
        y=right,
    )
    lines = [
        Line("Tags", [row.score for row in bins], [row.precision for row in bins], markers=True),
        Line("A score that is exactly a probability", [0, 1], [0, 1], dashed=True, colour=GREY),
    ]
    honesty = (
        line_chart("What a score means", lines, x=Axis("Score", high=1), y=right) if len(bins) > 1 else None
    )
    rules = table(
        "Where to draw the line",
        [
            Column("To be right on"),
            Column("Accept scores from", "{:.4g}".format),
            Column("Share of tags", percent),
            Column("Were right", percent),
        ],
        [(percent(row.aim), row.score, meter(row.coverage), row.precision) for row in metrics.acceptance],
        note="Each line is drawn on held-out training documents, and then tried on the scored ones."
        if metrics.scored_on == "predict"
        else "Each line is drawn and tried on the same held-out documents, so it is a little hopeful.",
    )
    too_few = "No score has been shown to make tags right 80% of the time. Have someone read them all."
    return Section("What can be accepted unread", [rules or too_few, side_by_side(coverage, honesty)])


def _by_examples(results: Results, measures: Mapping[str, str]) -> str:
    groups: dict[str, list[LabelScores]] = {name: [] for name in _EXAMPLE_GROUPS}
    for row in results.metrics.per_label:
        if row.documents:
            group = next(name for name, most in _EXAMPLE_GROUPS.items() if row.training_documents <= most)
            groups[group].append(row)
    groups = {f"{name} ({plural(len(rows), 'label')})": rows for name, rows in groups.items() if rows}
    series = [
        Bars(title, [sum(getattr(row, key) for row in rows) / len(rows) for rows in groups.values()])
        for key, title in measures.items()
    ]
    title = "F1 by the number of training examples"
    return (
        bar_chart(title, list(groups), series, axis=Axis(format=_two_places, high=1))
        if len(groups) > 1
        else ""
    )


def _labels(results: Results) -> Section:
    metrics = results.metrics
    has_svm = "tuned_svm" in metrics.baselines
    columns = [
        Column("Label"),
        Column("In training", count),
        Column("In scoring", count),
        Column("Tags right", percent),
        Column("Found", percent),
        Column("F1", decimal),
    ]
    rows = [
        [
            results.name(row.label),
            *(row.training_documents, row.documents, row.precision, row.recall),
            meter(row.f1, _two_places),
            *([row.svm_f1] if has_svm else []),
        ]
        for row in metrics.per_label[:_MOST_LABELS]
    ]
    note = (
        f"The {count(len(rows))} commonest; metrics.json has all."
        if len(metrics.per_label) > len(rows)
        else ""
    )
    each = table("Each label", columns + [Column("SVM's F1", _two_places)] * has_svm, rows, note=note)
    sizes = {row.label: row.documents for row in metrics.per_label}
    confusions = table(
        "Confusions",
        [
            Column("Missed"),
            Column("Given instead"),
            Column(f"{results.noun.title()}s", count),
            Column("Share of the missed label's", percent),
        ],
        [
            (
                results.name(row.missed),
                results.name(row.given),
                row.documents,
                meter(row.documents / sizes[row.missed]),
            )
            for row in metrics.confusions
        ],
        note="A pair that is often confused both ways may be one subject under two names.",
    )
    measures = {"f1": "wikicast"} | ({"svm_f1": _BASELINES["tuned_svm"]} if has_svm else {})
    return Section("Labels", [each, confusions, _by_examples(results, measures)])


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
    columns = [
        Column("Member"),
        Column("What it is", wide=True),
        Column("Mean F1 alone", decimal),
        Column("Contribution", percent),
    ]
    rows = [
        (
            member.name,
            member.description,
            member.score,
            meter(member.contribution if member.kept else None),
        )
        for member in ranked
    ]
    note = f"{formats.MISSING} marks a member that was left out of the model." if kept < len(members) else ""
    return Section("The ensemble", [summary, table("Each member's contribution", columns, rows, note=note)])


def _reading(results: Results) -> Section:
    corpus, predict, noun = results.corpus, results.corpus.predict, results.noun
    counted = [
        (corpus.held_out, "Held out to be tagged and scored"),
        *(
            (amount, f"Not used in training ({_SKIPPED.get(why, why)})")
            for why, amount in corpus.skipped.items()
        ),
        (corpus.labels_seen_once, "Labels with one example, too few to learn well"),
        (predict.unseen_labels, "Labels that training never saw, which count as missed"),
        (predict.also_in_train, f"{noun.title()}s to tag that are also in the training set"),
        (predict.empty, f"Empty {noun}s to tag, which get no tags"),
        (
            corpus.repeated_ids + predict.repeated_ids,
            f"Ids shared by different {noun}s, all of them kept",
        ),
    ]
    facts = [f"{what}: {count(amount)}" for amount, what in counted if amount]
    facts += [f"On every {noun}: {results.name(label)}" for label in corpus.labels_on_every_document]
    merged = bullets(f"{rare} as {usual}" for rare, usual in corpus.merged_labels.items())
    summary = (
        f"The model learnt from {plural(corpus.documents, noun)}, with "
        f"{formats.number(corpus.labels_per_document)} labels each on average."
    )
    where = paragraph(
        "Every figure on this page is in ",
        code("metrics.json"),
        ", ",
        code("members.json"),
        " or ",
        code("corpus.json"),
        ".",
    )
    return Section(
        "What was read", [summary, bullets(facts), folded("Spellings read as one label", merged), where]
    )


def write_report(path: StrPath, name: str, results: Results, *, tags: Section, review: Section) -> None:
    """`tags` and `review` are the sections that quote documents."""
    write_page(
        path,
        title=f"{'Categories' if results.is_wiki else 'Tags'} for {name}",
        subtitle=f"Learnt from {plural(results.corpus.documents, f'labelled {results.noun}')}",
        simulated=results.corpus.simulated,
        headline=_headline(results),
        tiles=_tiles(results),
        lead=_verdict(results),
        sections=[
            _scores(results),
            _confidence(results),
            tags,
            review,
            _labels(results),
            _members(results),
            _reading(results),
        ],
    )
