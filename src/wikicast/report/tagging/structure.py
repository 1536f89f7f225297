"""The sections of the tag report on subject headings and on broader classes."""

from wikicast.io.wording import plural
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, code, notice, paragraph
from wikicast.report.components.table import Cells, Column, table_of
from wikicast.tagging.classification.broader import TARGET_PRECISION
from wikicast.tagging.evaluation.results import Results
from wikicast.tagging.headings.scores import HeadingScores


def headings_section(results: Results) -> Section | None:
    """Show each thesaurus's scores, for whole headings and for main headings."""
    if (scores := results.metrics.headings) is None:
        return None
    rows = [("All", scores.overall)]
    if len(scores.by_thesaurus) > 1:
        rows += [(thesaurus or "Not stated", own) for thesaurus, own in scores.by_thesaurus.items()]
    cells: Cells[tuple[str, HeadingScores]] = {
        Column("Thesaurus"): lambda row: row[0],
        Column("Main headings' F1", decimal): lambda row: row[1].main_micro_f1,
        Column("Right", percent): lambda row: row[1].main_precision or None,
        Column("Found", percent): lambda row: row[1].main_recall,
        Column("Whole headings' F1", decimal): lambda row: row[1].micro_f1,
        Column("Records", count): lambda row: row[1].documents,
    }
    summary = (
        f"Without their subdivisions, the headings have a micro F1 of {decimal(scores.overall.main_micro_f1)}"
        + (f", and the tuned baseline's {decimal(scores.baseline.main_micro_f1)}" if scores.baseline else "")
        + ". The other F1 scores of this report compare whole headings, so a main heading counts as wrong "
        "there if the record subdivides it."
    )
    return Section("Subject headings", [summary, table_of("Micro F1 by thesaurus", rows, cells)])


def broader_section(results: Results) -> Section | None:
    """Say how many documents got a broader class, and how often it was right."""
    if (scores := results.metrics.broader) is None:
        return None
    kind = "held-out training" if scores.scored_on == "held_out" else "scored"
    low, high = scores.interval
    rate = f", and {percent(scores.precision)} of those classes were right" if low else ""
    interval = f" (95% interval: {percent(low)} to {percent(high)})" if low else ""
    summary = paragraph(
        "Where no tag of a class can be accepted, the class itself often can. The column ",
        code("broader"),
        f" of tags.csv has the narrowest such classes. Of {plural(scores.scored, f'{kind} {results.noun}')}, "
        f"{count(scores.documents)} got one{rate}{interval}. A class is right if the {results.noun} has a "
        "label in it.",
    )
    doubt = f"This is below the target of {percent(TARGET_PRECISION)}. Read a sample before relying on them."
    return Section("Broader classes", [summary, notice(doubt) if high < TARGET_PRECISION else None])
