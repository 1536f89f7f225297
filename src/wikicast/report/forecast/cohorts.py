"""The report's section "Did it work?": cohorts beside people like them, and events beside the outlook."""

from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.community.cohorts.comparison import CohortResult, CohortResults
from wikicast.community.cohorts.effects import CohortEffect, EditRatio
from wikicast.community.cohorts.events import EventResult, EventResults
from wikicast.community.periods import MEASURES
from wikicast.community.terms import CommunityTerms
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import GREY, Line, line_chart
from wikicast.report.components.page import (
    Section,
    bullets,
    file_link,
    folded,
    isolated,
    notice,
    paragraph,
    side_by_side,
    strong,
    unbroken,
)
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.forecast.outlook import (
    MEASURE_NAMES,
    MONTH_AXIS,
    expected_months,
    mean_text,
    whole_months,
)

MAX_NAMES_SHOWN = 10
_MONTHS_BEFORE_EVENT = 18
_SEEN_IN_TRAINING = " The model behind the expectations was pretrained on this history, outcomes included."
_CHART_ORDER = ("editors", "edits", "active_editors", "newcomers")
_COLUMNS = [
    Column("Measure"),
    Column("Actual", formats.count),
    Column("Expected", mean_text),
    Column("Difference (90% interval)", str),
]


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def _verdict(low: float, high: float, null: float = 0, less: str = "fewer") -> str:
    return (
        "more than expected"
        if low > null
        else f"{less} than expected"
        if high < null
        else "no clear difference"
    )


def _signed(amount: float) -> str:
    return f"{amount:+z,.0f}" if abs(amount) >= 10 else f"{amount:+z.1f}"


def _against(effect: CohortEffect) -> str:
    return f"against {mean_text(effect.expected)} expected: {_verdict(effect.low, effect.high)}."


def _ratio_finding(ratio: EditRatio) -> str:
    return (
        f"Person for person, those who were active made {ratio.value:.2f} "
        "times the edits of active people like "
        f"them (90% interval {ratio.low:.2f} to {ratio.high:.2f}): {_verdict(ratio.low, ratio.high, null=1)}."
    )


def _findings(cohort: CohortResult) -> Iterator[str]:
    outcome = cohort.outcome
    if outcome.active and outcome.known:
        yield f"{outcome.active.actual:,} of them made an edit, {_against(outcome.active)}"
    if outcome.known_on_date > outcome.known / 2:
        yield (
            f"That includes the {outcome.known_on_date:,} who made an edit on {cohort.date} itself. "
            "To see how many stayed after a one-day event, give the next day as the cohort's date."
        )
    if outcome.came_back:
        yield (
            f"Of the {outcome.new:,} who had no edit before, "
            f"{outcome.came_back.actual:,} came back after their "
            f"first day, {_against(outcome.came_back)}"
        )
    if outcome.edits:
        yield f"Together they made {plural(outcome.edits.actual, 'edit')}, {_against(outcome.edits)}"
    if outcome.ratio:
        yield _ratio_finding(outcome.ratio)


def _left_out(cohort: CohortResult, terms: CommunityTerms) -> Markup | None:
    outcome, names = cohort.outcome, cohort.not_found_names
    examples = Markup(", ").join(map(isolated, names[:MAX_NAMES_SHOWN]))
    examples += " and others" if len(names) > MAX_NAMES_SHOWN else ""
    counts = {
        terms.translate("with no counted edit in the history")
        + (Markup(" ({})").format(examples) if names else ""): cohort.not_found,
        terms.translate("whose first edit came after these days"): outcome.later,
        "newly arrived, with too few other arrivals to compare": outcome.unmatched,
    }
    parts = [Markup("{} {}").format(f"{count:,}", reason) for reason, count in counts.items() if count]
    return (
        paragraph(f"Left out, of {cohort.listed:,} listed: ", Markup("; ").join(parts), ".")
        if parts
        else None
    )


def _cohort_blocks(cohort: CohortResult, horizon_days: int, terms: CommunityTerms) -> list[str | None]:
    heading, outcome = strong(Markup("{}: ").format(isolated(cohort.name))), cohort.outcome
    if not cohort.days:
        return [
            paragraph(
                heading,
                "no result yet, since no day from ",
                unbroken(cohort.date),
                " lies before the cutoff.",
            )
        ]
    if not outcome.people:
        return [paragraph(heading, "nobody could be compared."), _left_out(cohort, terms)]
    period = f"the {plural(cohort.days, 'day')}"
    if cohort.days < horizon_days:
        period = f"the first {cohort.days:,} of the {horizon_days:,} days"
    effects = {
        "Made an edit": outcome.active if outcome.known else None,
        "Newcomers who came back": outcome.came_back,
        "Edits": outcome.edits,
    }
    rows = [
        [
            terms.translate(measure),
            effect.actual,
            effect.expected,
            Cell(
                f"{_signed(effect.effect)} ({_signed(effect.low)} to {_signed(effect.high)})", effect.effect
            ),
        ]
        for measure, effect in effects.items()
        if effect
    ]
    return [
        paragraph(heading, f"{_people(outcome.people)}, over {period} from ", unbroken(cohort.date), "."),
        bullets(map(terms.translate, _findings(cohort))),
        _left_out(cohort, terms),
        folded(
            "The differences, with their intervals",
            table(f"{cohort.name}, beside people like them", _COLUMNS, rows, search=""),
        ),
    ]


def _cohorts_blocks(results: CohortResults, terms: CommunityTerms) -> list[str | None]:
    if not results.cohorts:
        return []
    caution = notice(
        strong("This is evidence, not proof. "),
        "People who choose to take part differ from those who do not, "
        "in ways that their record does not show. "
        "They might have done more anyway.",
        "" if results.is_held_out else _SEEN_IN_TRAINING,
        tone="plain",
    )
    method = terms.translate(
        "Expected is what people with the same record on that date went on to do, allowing for how the rest "
        "of the community fared then. Someone who had no edit yet is compared with others who arrived at the "
        "same time. With no effect at all, one 90% interval in ten still misses zero. A total often rests on "
        "a few busy people, so “no clear difference” does not mean no effect. "
    )
    blocks = [
        block for cohort in results.cohorts for block in _cohort_blocks(cohort, results.horizon_days, terms)
    ]
    explanation = paragraph(method, "The figures are in ", file_link("cohorts.csv"), ".")
    return [caution, *blocks, folded("How cohorts are compared", explanation)]


def _event_findings(event: EventResult) -> list[str]:
    """Describe the twelve months' averages that left their range or, until then, the single months."""
    if event.year:
        outside = [
            f"{MEASURE_NAMES[measure]}: {mean_text(year.actual)} a month over twelve months, "
            f"{'above' if year.actual > year.high else 'below'} the outlook's {mean_text(year.value)} "
            f"(80% range for that average: {mean_text(year.low)} to {mean_text(year.high)})."
            for measure, year in event.year.items()
            if not year.low <= year.actual <= year.high
        ]
        within = "Over twelve months, the average of every measure was within the outlook's 80% range."
        return outside or [within]
    passed, outside = plural(len(event.months) // len(MEASURES), "month"), []
    for measure in MEASURES:
        missed = [month for month in event.months if month.measure == measure and month.is_missed]
        above = sum(month.actual > month.high for month in missed)
        if missed:
            outside.append(
                f"{MEASURE_NAMES[measure]}: of {passed} so far, {above} above the outlook's 80% range "
                f"and {len(missed) - above} below it."
            )
    return outside or [f"In {passed} so far, every measure was within the outlook's 80% range."]


def _event_chart(
    event: EventResult, measure: str, monthly: pd.DataFrame, terms: CommunityTerms, marks: Mapping[date, str]
) -> Markup:
    after = pd.DataFrame(dict(month) for month in event.months if month.measure == measure)
    expected = expected_months("The outlook from before, with each month's 80% range", after)
    counted = whole_months(monthly).loc[
        np.datetime64(event.date, "M") - _MONTHS_BEFORE_EVENT : expected.x[-1]
    ]
    lines = [expected, Line("Each month", counted.index, counted[measure], colour=GREY)]
    title = terms.translate(f"{MEASURE_NAMES[measure]} around {event.date}")
    return line_chart(title, lines, x=MONTH_AXIS, y=Axis(format=formats.count), marks=marks)


def _event_blocks(
    event: EventResult,
    monthly: pd.DataFrame,
    terms: CommunityTerms,
    marks: Mapping[date, str],
    *,
    is_latest: bool,
) -> list[str | None]:
    heading = strong(Markup("{}, {}: ").format(isolated(event.name), unbroken(event.date)))
    if not event.has_past:
        return [paragraph(heading, "too little history lies before it for an outlook.")]
    if not event.months:
        return [paragraph(heading, "no month after it has ended yet.")]
    charts = [_event_chart(event, measure, monthly, terms, marks) for measure in _CHART_ORDER]
    main, others = side_by_side(*charts[:2]), side_by_side(*charts[2:])
    return [
        paragraph(heading, "the months after it, beside the outlook from before it."),
        bullets(map(terms.translate, _event_findings(event))),
        main if is_latest else None,
        folded(
            f"{'More charts' if is_latest else 'Charts'} around {event.date}",
            None if is_latest else main,
            others,
        ),
    ]


def cohorts_section(
    cohorts: CohortResults, events: EventResults, monthly: pd.DataFrame, terms: CommunityTerms
) -> Section:
    """Build the section, which is empty without cohorts and events. `monthly` holds monthly.csv's rows."""
    blocks = _cohorts_blocks(cohorts, terms)
    marks = {date.fromisoformat(event.date): event.name for event in events.events}
    latest = max((event.date for event in events.events if event.months), default=None)
    for event in events.events:
        blocks += _event_blocks(event, monthly, terms, marks, is_latest=event.date == latest)
    if latest:
        blocks.append(
            paragraph(
                "A departure from the outlook is evidence, not proof, that an event had an effect: anything "
                "else that happened then shows too, and one figure in five leaves its 80% range by chance. "
                "The months are in ",
                file_link("events.csv"),
                ".",
            )
        )
    return Section("Did it work?", blocks)
