"""The section of the tag report on acceptance thresholds: which tags can be accepted without review."""

from wikicast.io.wording import plural
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Line, line_chart
from wikicast.report.components.formats import count, percent
from wikicast.report.components.page import Section, notice, side_by_side
from wikicast.report.components.table import Cells, Column, meter, table_of
from wikicast.report.tagging.claims import unfamiliar_documents
from wikicast.report.tagging.formats import precision_text, score_text
from wikicast.tagging.evaluation.auto_accept import AutoAcceptStatistics
from wikicast.tagging.evaluation.record import TaggingMetrics
from wikicast.tagging.evaluation.results import Results
from wikicast.tagging.evaluation.thresholds import AcceptanceThreshold

_MIN_TAGS_PER_BIN = 10


def _accepted_documents(results: Results, statistics: AutoAcceptStatistics, is_confirmed: bool) -> str:
    text = (
        f"Tags that score {score_text(statistics.score)} or more are marked as accepted, "
        "and the others for review."
    )
    if total := results.corpus.predict.documents:
        text += (
            f" Every tag is accepted on {count(statistics.documents)} of the {plural(total, results.noun)} "
            f"tagged ({percent(statistics.documents / total)})"
            f"{', so these need no review' if is_confirmed else ''}."
        )
    return text


def _reliability(results: Results, statistics: AutoAcceptStatistics) -> str:
    kind = "labelled" if statistics.scored_on == "predict" else "held-out training"
    tried = (
        f"This was checked on {plural(statistics.scored, f'{kind} {results.noun}')} that were used neither "
        f"to train the model nor to choose the threshold. {count(statistics.tried)} had every tag accepted"
    )
    if not statistics.has_rate:
        return f"{tried}, which is too few to say how often such tags are exactly right."
    low, high = map(percent, statistics.interval)
    return (
        f"{tried}. Of those, {count(statistics.wholly_right)} were exactly right "
        f"({percent(statistics.wholly_right / statistics.tried)}; 95% interval {low} to {high}), "
        f"{count(statistics.no_wrong_tag - statistics.wholly_right)} only lacked a label, and "
        f"{count(statistics.tried - statistics.no_wrong_tag)} had a wrong tag."
    )


def _whole_documents(results: Results) -> list[str]:
    """Explain what the `accepted` marks in the files of tags mean for a document as a whole."""
    statistics, noun = results.metrics.unread, results.noun
    if not statistics:
        return [
            f"Every tag is marked for review, because the training {noun}s alone do not show any score "
            "above which 90% of the tags are right."
        ]
    is_confirmed = any(threshold.aim == statistics.aim for threshold in results.metrics.acceptance)
    blocks = [_accepted_documents(results, statistics, is_confirmed), _reliability(results, statistics)]
    if not is_confirmed:
        doubt = (
            f"The scored {noun}s do not confirm that accepted tags are right {percent(statistics.aim)} of "
            "the time. Read a sample before relying on them."
        )
        blocks.append(notice(doubt))
    return blocks


def _left_for_review(results: Results) -> list[str]:
    """Count the documents that the model declined to vouch for, or to tag at all."""
    metrics, blocks = results.metrics, []
    if metrics.unfamiliar:
        blocks.append(unfamiliar_documents(results))
    if metrics.untagged:
        blocks.append(
            f"{plural(metrics.untagged, results.noun)} got no tag, for being empty or fitting no label. "
            "On the review page, any that has a text comes first."
        )
    return blocks


def _charts(metrics: TaggingMetrics) -> str:
    precision_axis, curve = Axis("Tags that are right", percent, high=1), metrics.precision_curve
    coverage = line_chart(
        "Precision against coverage",
        [Line("Right", [point.coverage for point in curve], [point.precision for point in curve])],
        x=Axis("Share of tags accepted, best scores first", percent, high=1),
        y=precision_axis,
    )
    bins = [point for point in metrics.calibration if point.tags >= _MIN_TAGS_PER_BIN]
    calibration = None
    if len(bins) > 1:
        series = [
            Line("Tags", [point.score for point in bins], [point.precision for point in bins], markers=True),
            Line("A score that is exactly a probability", [0, 1], [0, 1], dashed=True, colour=GREY),
        ]
        calibration = line_chart("What a score means", series, x=Axis("Score", high=1), y=precision_axis)
    return side_by_side(coverage, calibration)


def thresholds_section(results: Results) -> Section:
    """Show the threshold for each target precision, how it held on other documents, and the calibration."""
    cells: Cells[AcceptanceThreshold] = {
        Column("Target precision"): lambda row: percent(row.aim),
        Column("Accept scores from", score_text): lambda row: row.score,
        Column("Share of tags", percent): lambda row: meter(row.coverage),
        Column("Were right"): lambda row: precision_text(row.precision or 0, row.aim),
        Column("95% interval"): lambda row: " to ".join(precision_text(end, row.aim) for end in row.interval),
    }
    note = (
        f"Each threshold is the lowest score at which a cautious estimate of the precision, on held-out "
        f"training {results.noun}s, reaches the target. The other columns come from trying it on different "
        f"{results.noun}s. A target with too few tags to judge is not listed."
    )
    thresholds = table_of("Acceptance thresholds", results.metrics.acceptance, cells, note=note)
    none = "No threshold has been shown to make tags right 80% of the time. Have someone review them all."
    return Section(
        "Tags that need no review",
        [
            *_whole_documents(results),
            *_left_for_review(results),
            thresholds or none,
            _charts(results.metrics),
        ],
    )
