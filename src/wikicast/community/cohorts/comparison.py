"""Each cohort's activity after its date, beside what was to be expected: cohorts.json and cohorts.csv."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np
import pandas as pd

from wikicast.community.cohorts.effects import CohortEffect, EditRatio, count_effect, edit_effects
from wikicast.community.cohorts.hurdle import DRAWS, comparison_people, draw_known
from wikicast.community.cohorts.matching import EarlyEdits, draw_arrivals, match_arrivals
from wikicast.community.cohorts.scores import choose_network, edit_spans, score_people
from wikicast.errors import WikicastError
from wikicast.forecast.features.samples import edits_in
from wikicast.forecast.prior.network import PriorNetwork
from wikicast.forecast.settings import CohortSettings
from wikicast.forecast.timeline.editors import choose_editors
from wikicast.forecast.timeline.record import DAY
from wikicast.forecast.timeline.shards import AnyTimeline, by_shard, each_name
from wikicast.history.readers.times import unix_seconds
from wikicast.io.json_model import JsonModel
from wikicast.runtime.jobs import NOTICE, log

_COLUMNS = [
    *("cohort", "measure", *CohortEffect.model_fields),
    *("date", "days", "complete", "people", "not_found", "ratio", "ratio_low", "ratio_high"),
]
_NAMES_IN_NOTICE = 5


class CohortOutcome(JsonModel):
    """What a cohort's members did in some days. The effects are None if nobody could be compared."""

    known: int = 0  # members who had edited before the date
    known_on_date: int = 0  # those of them who edited on the date itself
    new: int = 0  # members whose first edit came within the days
    unmatched: int = 0  # new too, but left out, since too few others arrived to compare them with
    later: int = 0  # left out, since their first edit came after the days
    edits: CohortEffect | None = None
    active: CohortEffect | None = None  # members with any edit
    ratio: EditRatio | None = None
    came_back: CohortEffect | None = (
        None  # new members who edited again, a day or more after their first edit
    )

    @property
    def people(self) -> int:
        """How many members were compared."""
        return self.known + self.new


class CohortResult(JsonModel):
    """One cohort's outcome, over as much of the horizon as lies before the cutoff."""

    name: str
    date: str
    days: int  # 0 if the date is not a whole day before the cutoff
    listed: int  # people in the setting
    not_found: int  # of those, names that the history lacks
    not_found_names: list[str]  # empty under pseudonyms
    outcome: CohortOutcome


class CohortResults(JsonModel):
    """The content of cohorts.json."""

    horizon_days: int
    cohorts: list[CohortResult]
    is_held_out: bool = True  # the prior behind the expectations was not trained on this history

    def table(self) -> pd.DataFrame:
        """Build the rows of cohorts.csv: one for each cohort and measure."""
        rows = []
        for cohort in self.cohorts:
            outcome, ratio = cohort.outcome, cohort.outcome.ratio
            facts = {
                "cohort": cohort.name,
                "date": cohort.date,
                "days": cohort.days,
                "complete": cohort.days == self.horizon_days,
                "people": outcome.people,
                "not_found": cohort.not_found,
            }
            ratios = {"ratio": ratio.value, "ratio_low": ratio.low, "ratio_high": ratio.high} if ratio else {}
            rows.append(facts | {"measure": "edits"} | dict(outcome.edits or {}) | ratios)
            rows.append(facts | {"measure": "active"} | dict(outcome.active or {}))
        return pd.DataFrame(rows, columns=_COLUMNS).astype({"actual": "Int64"})


def compare_members(
    network: PriorNetwork, timeline: AnyTimeline, members: np.ndarray, start: int, days: int, seed: int
) -> CohortOutcome:
    """Compare the ascending editors `members` with people like them, in the `days` from a Unix time."""
    rng, stop, first_edits = np.random.default_rng(seed), start + days * DAY, edit_spans(timeline)[:, 0]
    known, new, later = np.split(members, np.searchsorted(first_edits[members], [start, stop]))
    outsiders = np.delete(np.arange(len(first_edits)), members)
    matches = match_arrivals(first_edits, new, outsiders, stop, timeline.cutoff) if len(new) else None
    matched = len(new) if matches else 0
    on_date = sum(
        np.count_nonzero(edits_in(shard, start, start + DAY, own))
        for shard, _, own in by_shard(timeline, known)
    )
    outcome = CohortOutcome(
        known=len(known),
        known_on_date=int(on_date),
        new=matched,
        unmatched=len(new) - matched,
        later=len(later),
    )
    if not outcome.people:
        return outcome

    actual, draws, drawn_returns = [], [], np.zeros(DRAWS)
    if len(known):
        scores = score_people(network, timeline, known, start, days)
        actual.append(scores.future)
        draws.append(draw_known(scores, comparison_people(network, timeline, known, start, days), rng))
    if matches:
        early, rows = EarlyEdits(timeline, new, days * DAY), np.arange(len(new))

        def draw_new() -> Iterator[np.ndarray]:
            for edits, came_back in draw_arrivals(timeline, matches, rng):
                drawn_returns[:] += came_back.sum(axis=1)
                yield edits

        actual.append(early.count(rows, matches.seconds))
        draws.append(draw_new())
    effects = edit_effects(np.concatenate(actual), chain(*draws))._asdict()
    if matches:
        effects["came_back"] = count_effect(int(early.came_back(rows, matches.seconds).sum()), drawn_returns)
    return outcome.model_copy(update=effects)


def _find_members(
    timeline: AnyTimeline, name: str, cohort: CohortSettings, *, has_begun: bool
) -> tuple[np.ndarray, list[str]]:
    """Return the members' editor numbers, and the listed names that the history lacks."""
    everyone = np.arange(len(edit_spans(timeline)))
    try:
        members, not_found = choose_editors(each_name(timeline), everyone, cohort.people)
    except WikicastError as error:
        raise WikicastError(f"cohorts.{name}: {str(error).removeprefix('editors: ')}") from None
    examples = ", ".join(map(repr, not_found[:_NAMES_IN_NOTICE]))
    if has_begun and not len(members):
        problem = (
            f"no name on this list edited before the cutoff ({examples})" if examples else "the list is empty"
        )
        raise WikicastError(
            f"cohorts.{name}: {problem}; spell the names as the history does, one on each line"
        )
    if has_begun and not_found:
        log.log(
            NOTICE,
            "cohorts.%s: no counted edit before the cutoff, so left out, for %d listed: %s",
            name,
            len(not_found),
            examples,
        )
    return members, not_found


def compare_cohorts(
    timeline: AnyTimeline,
    cohorts: Mapping[str, CohortSettings],
    horizon_days: int,
    seed: int,
    *,
    anonymous: bool = False,
) -> CohortResults:
    """Compare each cohort with people like its members, over the horizon from its date.

    A horizon that reaches past the cutoff is compared as far as it has passed. No cohort changes another's
    result. `anonymous` keeps the names that were not found out of the result.
    """
    if not cohorts:
        return CohortResults(horizon_days=horizon_days, cohorts=[])
    network, is_held_out = choose_network(timeline)
    results = []
    for name, cohort in cohorts.items():
        start = unix_seconds(cohort.date.isoformat())
        days = int(np.clip((timeline.cutoff - start) // DAY, 0, horizon_days))
        members, not_found = _find_members(timeline, name, cohort, has_begun=days > 0)
        if not days:
            log.log(
                NOTICE,
                "cohorts.%s: no day from %s lies before the cutoff, so there is no result yet",
                name,
                cohort.date,
            )
        results.append(
            CohortResult(
                name=name,
                date=cohort.date.isoformat(),
                days=days,
                listed=len(members) + len(not_found),
                not_found=len(not_found),
                not_found_names=[] if anonymous else not_found,
                outcome=compare_members(network, timeline, members, start, days, seed)
                if days
                else CohortOutcome(),
            )
        )
    return CohortResults(horizon_days=horizon_days, cohorts=results, is_held_out=is_held_out)
