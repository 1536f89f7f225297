"""The table that sets the contact lists beside their baseline, for backtests and for issued forecasts."""

from collections.abc import Mapping

from markupsafe import Markup

from wikicast.community.terms import CommunityTerms
from wikicast.forecast.contact_lists.lists import NEWCOMER, SCORED_NAMES, ListOutcome, ListScore
from wikicast.report.components.page import unbroken
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.forecast.people import TITLES


def _outcome_cell(score: ListScore, outcome: ListOutcome, terms: CommunityTerms, is_over: bool) -> Cell:
    if score.group == NEWCOMER:
        did, work = "became regulars" if is_over else "on course", f", making {terms.edits(outcome.edits)}"
    else:
        did, work = "dropped" if is_over else "far down", f", a loss of {terms.edits(outcome.edits)}"
    return Cell(f"{outcome.right} of {score.tested} {did}{work if outcome.right else ''}", outcome.edits)


def list_scores_table(
    title: str, by_cutoff: Mapping[str, list[ListScore]], terms: CommunityTerms, *, is_over: bool = True
) -> Markup:
    """Tabulate each list's outcome at each cutoff. `is_over` says whether the horizon has passed."""
    columns = [
        Column("List"),
        Column("The top of the list", wide=True),
        Column(terms.translate("Sorted by last edit instead"), wide=True),
    ]
    rows = [
        [
            Markup("{}, {}").format(TITLES[group], unbroken(cutoff[:10])),
            *(_outcome_cell(score, outcome, terms, is_over) for outcome in (score.listed, score.by_silence)),
        ]
        for group in TITLES
        for cutoff, scores in by_cutoff.items()
        for score in scores
        if score.group == group and score.tested
    ]
    note = (
        f"Up to {SCORED_NAMES} names from the top of each list, beside as many people of the same kind "
        "sorted by their last edit: the longest silent, or for newcomers the most recently seen. "
        "The better list finds more of the work."
    )
    if not is_over:
        note += " The period is not over, so someone who is only taking a break counts as far down."
    return table(title, columns, rows, note=terms.translate(note), first=12, search="")
