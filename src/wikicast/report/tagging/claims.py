"""The top of the tag report: the main scores, where they come from, and the comparison with baselines."""

from wikicast.io.wording import plural
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Bars, bar_chart
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, Tile, Tone, notice, strong
from wikicast.report.tagging.formats import precision_text, score_text
from wikicast.tagging.cross_validation.holdout import MIN_GROUPS
from wikicast.tagging.evaluation.record import TaggingMetrics, TaggingScores
from wikicast.tagging.evaluation.results import Results
from wikicast.tagging.evaluation.thresholds import AcceptanceThreshold

_MEASURES = {"mean_f1": "Mean F1", "micro_f1": "Micro F1", "macro_f1": "Macro F1"}
BASELINES = {"tuned_svm": "Tuned SVM", "label_tree": "Label tree", "commonest_labels": "Commonest labels"}
_IN_PROSE = {
    "tuned_svm": "a tuned linear SVM",
    "label_tree": "a tuned label tree",
    "commonest_labels": "a guess of the commonest labels",
}
_FEW_DOCUMENTS = 100
_NOTABLE_MISS = 0.03
_NOTABLE_UNFAMILIAR = 0.1
# The largest overestimate that benchmarks/tagging_claims.py measured.
_LATER_MATERIAL = "Later material may score lower: by up to 0.05 in trials on public collections."


def tiles_of(results: Results) -> list[Tile]:
    """Build the tiles of key figures at the top of the page."""
    metrics, corpus, aim = results.metrics, results.corpus, results.metrics.aim
    baseline, scores = next(iter(metrics.baselines.items()))
    tagged, rate = count(corpus.predict.documents), f"{metrics.tags_per_document:.1f} tags a {results.noun}"
    tone: Tone = "warning" if metrics.beaten_by else "plain"
    tiles = [
        Tile(f"{results.noun.title()}s tagged", tagged, f"from {plural(corpus.labels, 'label')}"),
        Tile(_MEASURES[aim], decimal(metrics[aim]), f"{BASELINES[baseline]}: {decimal(scores[aim])}", tone),
        Tile("Tags that are right", percent(metrics.precision), rate),
        Tile("Labels found", percent(metrics.recall), "of those that people gave"),
    ]
    if not (threshold := _confirmed_threshold(metrics)):
        return tiles
    right = precision_text(threshold.precision or 0, threshold.aim)
    note = f"those that score {score_text(threshold.score)} or more, of which {right} were right"
    tiles.append(Tile("Tags that need no review", percent(threshold.coverage), note))
    # The documents were counted at the model's threshold, which the scored ones may not confirm.
    if (statistics := metrics.unread) and statistics.aim == threshold.aim and corpus.predict.documents:
        note = "too few were checked to say how many are exactly right"
        if statistics.has_rate:
            note = (
                f"{percent(statistics.wholly_right / statistics.tried)} of those checked were exactly right"
            )
        tiles.append(Tile(f"{results.noun.title()}s fully accepted", count(statistics.documents), note))
    return tiles


def _confirmed_threshold(metrics: TaggingMetrics) -> AcceptanceThreshold | None:
    """Return the threshold for 90% precision, or else that for 95%, if the scored documents confirm one."""
    return next((threshold for threshold in reversed(metrics.acceptance) if threshold.aim >= 0.9), None)


def headline(results: Results) -> str:
    """State the main score and the acceptance threshold in two sentences."""
    metrics = results.metrics
    scored = plural(metrics.documents, f"unseen {results.noun}")
    advice = "No threshold has been shown to make tags right 90% of the time."
    if threshold := _confirmed_threshold(metrics):
        right = precision_text(threshold.precision or 0, threshold.aim)
        advice = f"Tags that score {score_text(threshold.score)} or more were {right} right."
    return f"{_MEASURES[metrics.aim]} is {decimal(metrics[metrics.aim])} on {scored}. {advice}"


def _origin(results: Results) -> str:
    """Say which documents the scores come from, and how far new ones may differ."""
    metrics, noun, order = results.metrics, results.noun, results.members.validation.order
    scored = plural(metrics.documents, noun)
    if metrics.scored_on == "predict":
        miss = metrics.estimate - metrics[metrics.aim]
        estimate = f"The estimate from the training file alone was {decimal(metrics.estimate)}"
        if miss > _NOTABLE_MISS:
            estimate += f", which is {decimal(miss)} too high for these {noun}s"
        return f"The scores come from {scored} with known labels, which took no part in training. {estimate}."
    from_end = f"so the scores come from its last {scored}, tagged by models that learnt from earlier ones."
    source = {
        "shuffled": f"The scores come from {scored} of the training file, "
        "each tagged by models that were trained without it.",
        "drift": f"The training file changes along its length, {from_end}",
        "time_ordered": f"The training file is in time order, {from_end}",
    }[order]
    reason = f"The {noun}s to tag have no labels to check against."
    if metrics.also_in_train:
        reason = f"Every labelled {noun} to tag was also trained on, so none of them can be scored."
    return f"{reason} {source} {_LATER_MATERIAL}"


def _against_baseline(metrics: TaggingMetrics) -> list[str]:
    aim, baseline = metrics.aim, [*metrics.beaten_by, *metrics.baselines][0]
    gain = metrics.baselines[baseline].gain
    low, high = gain.intervals[aim]
    chance = ", which is within chance" if low <= 0 <= high else ""
    margin = f"{_IN_PROSE[baseline]} by {abs(gain[aim]):.3f} in {_MEASURES[aim].replace('M', 'm')}{chance}."
    if baseline in metrics.beaten_by:
        verdict = notice(strong("A baseline wins here. "), f"wikicast trails {margin}")
    elif gain[aim] == 0:
        verdict = notice(f"wikicast is level with {_IN_PROSE[baseline]}.", tone="plain")
    else:
        verdict = notice(f"wikicast leads {margin}", tone="plain" if chance else "good")
    lost = " and ".join(name for key, name in _MEASURES.items() if key != aim and gain.intervals[key][1] < 0)
    return [
        verdict,
        lost and f"The baseline is ahead in {lost.replace('M', 'm')}, which the model was not tuned for.",
    ]


def unfamiliar_documents(results: Results) -> str:
    """Say how many of the documents to tag were unlike the training documents."""
    unfamiliar, total, noun = results.metrics.unfamiliar, results.corpus.predict.documents, results.noun
    return (
        f"{count(unfamiliar)} of the {plural(total, noun)} tagged ({percent(unfamiliar / total)}) "
        f"{'is' if unfamiliar == 1 else 'are'} unlike the training {noun}s in wording, and no tag on such a "
        f"{noun} is accepted. About 3% is usual for {noun}s from the same source."
    )


def verdict_on(results: Results) -> list[str]:
    """Write the opening paragraphs: the margin over the baseline, and what limits the scores."""
    metrics, corpus, noun = results.metrics, results.corpus, results.noun
    blocks = [*_against_baseline(metrics), _origin(results)]
    if metrics.unfamiliar > max(_NOTABLE_UNFAMILIAR * corpus.predict.documents, 1):
        advice = "If more like these will come, add some to the training file with their labels."
        blocks.append(notice(f"{unfamiliar_documents(results)} {advice}"))
    if metrics.documents < _FEW_DOCUMENTS:
        blocks.append(notice(f"With only {plural(metrics.documents, noun)} scored, every figure is rough."))
    if corpus.duplicates and corpus.documents - corpus.duplicates < MIN_GROUPS:
        few = f"The training file has too few different {noun}s to keep copies together."
        blocks.append(notice(f"{few} Its held-out scores hold only for further copies."))
    if metrics.scored_on == "predict" and corpus.feedback:
        reviewed = f"Reviewed {noun}s are learnt from, and no longer scored."
        blocks.append(f"{reviewed} If they were the hard ones, that alone raises the scores.")
    if metrics.also_in_train:
        left_out = plural(metrics.also_in_train, f"labelled {noun}")
        blocks.append(f"Tagged, but left out of every score: {left_out} that the model was also trained on.")
    if unread := corpus.unread_files | corpus.predict.unread_files:
        blocks.append(
            notice(f"{plural(len(unread), 'file')} could not be read; see \u201cWhat was read\u201d.")
        )
    return blocks


def scores_section(results: Results) -> Section:
    """Chart mean, micro and macro F1 beside the baselines'."""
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
        "alike, micro F1 each tag, and macro F1 each label, however rare. Error bars are 95% intervals."
    )
    axis = Axis(format=decimal, high=1)
    chart = bar_chart("Beside the baselines", list(_MEASURES.values()), series, axis=axis, note=note)
    return Section("Scores", [chart])
