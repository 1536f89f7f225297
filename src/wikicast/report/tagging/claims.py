"""What the tagging report claims: the scores, where they come from, and the lines."""

from wikicast.io.wording import plural
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Bars, Line, bar_chart, line_chart
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, Tile, Tone, notice, side_by_side, strong
from wikicast.report.components.table import Cells, Column, meter, table_of
from wikicast.report.tagging.results import Results
from wikicast.tagging.evaluation import confidence
from wikicast.tagging.evaluation.auto_accept import AutoAcceptStatistics
from wikicast.tagging.evaluation.record import TaggingMetrics, TaggingScores
from wikicast.tagging.members.holdout import FEWEST_GROUPS

_MEASURES = {"mean_f1": "Mean F1", "micro_f1": "Micro F1", "macro_f1": "Macro F1"}
BASELINES = {"tuned_svm": "Tuned SVM", "label_tree": "Label tree", "commonest_labels": "Commonest labels"}
_IN_PROSE = {
    "tuned_svm": "a tuned linear SVM",
    "label_tree": "a tuned label tree",
    "commonest_labels": "a guess of the commonest labels",
}
_FEW_DOCUMENTS = 100
_NOTABLE_MISS = 0.03
# The worst miss in docs/tagging-figures.md.
_LATER_MATERIAL = "Later material may score lower: by up to 0.05 in trials on public collections."


def tiles_of(results: Results) -> list[Tile]:
    metrics, corpus, aim = results.metrics, results.corpus, results.metrics.aim
    rival, scores = next(iter(metrics.baselines.items()))
    tagged, rate = count(corpus.predict.documents), f"{metrics.tags_per_document:.1f} tags a {results.noun}"
    tone: Tone = "warning" if metrics.beaten_by else "plain"
    tiles = [
        Tile(f"{results.noun.title()}s tagged", tagged, f"from {plural(corpus.labels, 'label')}"),
        Tile(_MEASURES[aim], decimal(metrics[aim]), f"{BASELINES[rival]}: {decimal(scores[aim])}", tone),
        Tile("Tags that are right", percent(metrics.precision), rate),
        Tile("Labels found", percent(metrics.recall), "of those that people gave"),
    ]
    if line := _unread(metrics):
        note = f"of tags: those from {line.score:.4g}, of which {percent(line.precision or 0)} were right"
        tiles.append(Tile("Can go in unread", percent(line.coverage), note))
    if line and (unread := metrics.unread) and corpus.predict.documents:
        right = _wholly_right(unread) or "too few were tried to give a rate"
        tiles.append(Tile("Need no reading", count(unread.documents), f"{results.noun}s; {right}"))
    return tiles


def _wholly_right(unread: AutoAcceptStatistics) -> str:
    if unread.interval == [0, 1]:
        return ""
    return f"{percent(unread.wholly_right / unread.tried)} of such ones were wholly right"


def _whole_documents(results: Results) -> list[str]:
    """What the marks in the tags' files mean for a document as a whole."""
    metrics, unread, noun = results.metrics, results.metrics.unread, results.noun
    if not unread:
        return [f"Every tag is marked for review: the training {noun}s alone confirm no line for 90%."]
    is_confirmed = any(line.aim == unread.aim for line in metrics.acceptance)
    marked = f"Tags that score {unread.score:.4g} or more are marked as accepted, and the others for review."
    if total := results.corpus.predict.documents:
        marked += (
            f" Every tag is accepted on {count(unread.documents)} of the {plural(total, noun)} tagged "
            f"({percent(unread.documents / total)}){', so these need no reading' if is_confirmed else ''}."
        )
    kind = "labelled" if unread.scored_on == "predict" else "held-out training"
    tried = (
        f"Of {plural(unread.scored, f'{kind} {noun}')} that had no part in their tagger or its line, "
        f"{count(unread.tried)} had every tag accepted"
    )
    if _wholly_right(unread):
        low, high = map(percent, unread.interval)
        tried += (
            f". Of those, {count(unread.wholly_right)} were wholly right "
            f"({percent(unread.wholly_right / unread.tried)}; 95% interval {low} to {high}), "
            f"{count(unread.no_wrong_tag - unread.wholly_right)} only lacked a label, and "
            f"{count(unread.tried - unread.no_wrong_tag)} had a wrong tag."
        )
    else:
        tried += ": too few to say how often those are wholly right."
    doubt = (
        f"The scored {noun}s do not confirm that accepted tags are right {percent(unread.aim)} of the time."
    )
    return [marked, tried, "" if is_confirmed else notice(f"{doubt} Read a sample before relying on them.")]


def _unread(metrics: TaggingMetrics) -> confidence.AcceptanceThreshold | None:
    """The line for 90%, or else that for 95%."""
    return next((line for line in reversed(metrics.acceptance) if line.aim >= 0.9), None)


def headline(results: Results) -> str:
    metrics, line = results.metrics, _unread(results.metrics)
    scored = plural(metrics.documents, f"unseen {results.noun}")
    advice = "No score has been shown to make tags right 90% of the time."
    if line:
        advice = f"Tags that score {line.score:.4g} or more were {percent(line.precision or 0)} right."
    return f"{_MEASURES[metrics.aim]} is {decimal(metrics[metrics.aim])} on {scored}. {advice}"


def _origin(results: Results) -> str:
    """Which documents the scores come from, and how far new ones may differ."""
    metrics, noun, order = results.metrics, results.noun, results.members.validation.order
    scored = plural(metrics.documents, noun)
    if metrics.scored_on == "predict":
        miss = metrics.estimate - metrics[metrics.aim]
        estimate = f"The training file alone pointed to {decimal(metrics.estimate)}"
        if miss > _NOTABLE_MISS:
            estimate += f", which is {decimal(miss)} too high for these {noun}s"
        return f"The scores come from {scored} with known labels, which took no part in training. {estimate}."
    from_end = f"so the scores come from its last {scored}, tagged by models that learnt from earlier ones."
    source = {
        "shuffled": f"The scores come from {scored} of the training file, each held out from its tagger.",
        "drift": f"The training file changes along its length, {from_end}",
        "time_ordered": f"The training file is in time order, {from_end}",
    }[order]
    return f"The {noun}s to tag have no labels to check against. {source} {_LATER_MATERIAL}"


def _against_baseline(metrics: TaggingMetrics) -> list[str]:
    aim, rival = metrics.aim, [*metrics.beaten_by, *metrics.baselines][0]
    gain = metrics.baselines[rival].gain
    low, high = gain.intervals[aim]
    chance = ", which is within chance" if low <= 0 <= high else ""
    margin = f"{_IN_PROSE[rival]} by {abs(gain[aim]):.3f} in {_MEASURES[aim].replace('M', 'm')}{chance}."
    if rival in metrics.beaten_by:
        verdict = notice(strong("A baseline wins here. "), f"wikicast trails {margin}")
    elif gain[aim] == 0:
        verdict = notice(f"wikicast is level with {_IN_PROSE[rival]}.", tone="plain")
    else:
        verdict = notice(f"wikicast leads {margin}", tone="plain" if chance else "good")
    lost = " and ".join(name for key, name in _MEASURES.items() if key != aim and gain.intervals[key][1] < 0)
    return [verdict, lost and f"The baseline is ahead in {lost.replace('M', 'm')}, which was not the aim."]


def verdict_on(results: Results) -> list[str]:
    metrics, corpus, noun = results.metrics, results.corpus, results.noun
    blocks = [*_against_baseline(metrics), _origin(results)]
    if metrics.documents < _FEW_DOCUMENTS:
        blocks.append(notice(f"With only {plural(metrics.documents, noun)} scored, every figure is rough."))
    if corpus.duplicates and corpus.documents - corpus.duplicates < FEWEST_GROUPS:
        few = f"The training file has too few different {noun}s to keep copies together."
        blocks.append(notice(f"{few} Its held-out scores hold only for further copies."))
    if metrics.scored_on == "predict" and corpus.feedback:
        reviewed = f"Reviewed {noun}s are learnt from, and no longer scored."
        blocks.append(f"{reviewed} If they were the hard ones, that alone raises the scores.")
    if metrics.scored_on == "predict" and corpus.predict.left_out_of_scores >= 0.01 * metrics.documents:
        known = f"{noun.title()}s to tag that are also in the training set, and so flatter every method"
        blocks.append(f"{known}: {count(corpus.predict.left_out_of_scores)}.")
    return blocks


def scores_section(results: Results) -> Section:
    metrics = results.metrics
    methods: dict[str, TaggingScores] = {"wikicast": metrics}
    methods |= {BASELINES[name]: scores for name, scores in metrics.baselines.items()}
    series = [
        Bars(
            name,
            [scores[measure] for measure in _MEASURES],
            [scores.intervals[measure][0] for measure in _MEASURES],
            [scores.intervals[measure][1] for measure in _MEASURES],
            colour=GREY if name == BASELINES["commonest_labels"] else None,
        )
        for name, scores in methods.items()
    ]
    note = (
        f"F1 runs from 0 to 1, and falls with each wrong or missed label. Mean F1 counts each {results.noun} "
        "alike, micro F1 each tag, and macro F1 each label, however rare. Lines are 95% intervals."
    )
    axis = Axis(format=decimal, high=1)
    chart = bar_chart("Beside the baselines", list(_MEASURES.values()), series, axis=axis, note=note)
    return Section("Scores", [chart])


def lines_section(results: Results) -> Section:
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
    cells: Cells[confidence.AcceptanceThreshold] = {
        Column("To be right on"): lambda row: percent(row.aim),
        Column("Accept scores from", "{:.4g}".format): lambda row: row.score,
        Column("Share of tags", percent): lambda row: meter(row.coverage),
        Column("Were right", percent): lambda row: row.precision,
        Column("95% interval"): lambda row: " to ".join(map(percent, row.interval)),
    }
    note = (
        "A line is drawn on held-out training documents, where a cautious estimate reaches the aim. "
        f"The figures here come from trying it on other {results.noun}s. Too few tags give no line."
    )
    rules = table_of("Where to draw the line", metrics.acceptance, cells, note=note)
    too_few = "No score has been shown to make tags right 80% of the time. Have someone read them all."
    return Section(
        "What can be accepted unread",
        [*_whole_documents(results), rules or too_few, side_by_side(coverage, honesty)],
    )
