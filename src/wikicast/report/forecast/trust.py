"""How far to trust the forecast, in plain words: each test on its own."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from markupsafe import Markup

from wikicast.community.contacts.lists import NEWCOMER, SCORED_NAMES, ListOutcome, ListScore
from wikicast.community.terms import Terms
from wikicast.community.track_record import IssuedForecastScore, MonthScore
from wikicast.forecast.evaluation.record import BacktestScores, Estimate, ForecastScores
from wikicast.forecast.timeline.record import DAY
from wikicast.io.wording import plural
from wikicast.report.components import formats
from wikicast.report.components.page import Section, folded, notice, strong, unbroken
from wikicast.report.components.table import Cell, Column, table
from wikicast.report.forecast.findings import Findings
from wikicast.report.forecast.outlook import outlook_tests
from wikicast.report.forecast.people import TITLES

_RIVALS = {"persistence": "repeating the last period", "lightgbm": "a standard model"}


def _trials(findings: Findings) -> list[BacktestScores]:
    return [trial for trial in (findings.metrics.forecast, findings.metrics.backtest) if trial]


def _lost(trials: list[BacktestScores], words: Terms) -> Markup | None:
    gaps = [(rival, trial.rmsle_minus_baseline[rival]) for trial in trials for rival in trial.baseline_wins]
    if not gaps:
        return None
    winners = " and ".join(dict.fromkeys(_RIVALS[rival] for rival, _ in gaps))
    by_chance = all(gap.holds_zero for _, gap in gaps)
    return notice(
        strong("A baseline did better. "),
        words.translate(f"When tested on this community, each editor's forecast lost to {winners}"),
        ", though the gap could be chance." if by_chance else ". Treat the lists with care.",
        tone="plain" if by_chance else "warning",
    )


def caution(findings: Findings) -> Markup | None:
    """For the top of the page: that a baseline won, or that nothing was tested and why."""
    words, timeline = findings.words, findings.timeline
    if trials := _trials(findings):
        return _lost(trials, words)
    days = plural((timeline.cutoff - timeline.first) // DAY, "day")
    why = (
        f"The history covers {days}, too few to make an earlier forecast of "
        f"{plural(findings.model.horizon_days, 'day')} and check it."
        if findings.backtests
        else "Backtests are turned off (backtests: 0)."
    )
    what = "Each editor's forecast and the lists have" if findings.outlook.backtests else "This forecast has"
    return notice(strong(words.translate(f"{what} not been tested on this community. ")), why)


def _miss(expected: int, actual: int) -> Cell:
    gap = expected - actual
    share = f" ({formats.percent(abs(gap) / actual)})" if actual else ""
    return Cell(f"{abs(gap):,} too {'many' if gap > 0 else 'few'}{share}" if gap else "none", gap)


def _against(gap: Estimate | None) -> str | None:
    if gap is None:
        return None
    if not gap.value:
        return "the same"
    verdict = "worse" if gap.value > 0 else "better"
    return f"perhaps {verdict}" if gap.holds_zero else verdict


def _totals(findings: Findings, tests: Mapping[str, ForecastScores]) -> Markup:
    words = findings.words
    columns = [
        Column("Forecast from"),
        Column(words.translate("Edits expected"), formats.count),
        Column(words.translate("Edits made"), formats.count),
        Column("Miss", str),
        Column("People expected to stay", formats.count),
        Column("Stayed", formats.count),
        *(Column(f"Against {rival}") for rival in _RIVALS.values()),
    ]
    rows = []
    for cutoff, scores in tests.items():
        totals = scores.calibration
        edits = (totals.expected_edits, totals.actual_edits)
        people = (totals.expected_active, totals.actual_active)
        verdicts = (_against(scores.rmsle_minus_baseline.get(rival)) for rival in _RIVALS)
        rows.append([unbroken(cutoff[:10]), *edits, _miss(*edits), *people, *verdicts])
    note = (
        f"The method was run as of each date, and checked over the next "
        f"{plural(findings.model.horizon_days, 'day')}. These count only the editors of the year before that "
        "date, so they are below the whole community's totals. To stay is to make any edit. "
        'The comparisons go person by person; "perhaps" marks a gap that could be chance.'
    )
    return table(
        words.translate("Each editor's forecast, tested"),
        columns,
        rows,
        note=words.translate(note),
        search="",
    )


def _outcome(score: ListScore, outcome: ListOutcome, words: Terms, is_over: bool) -> Cell:
    if score.group == NEWCOMER:
        did, work = "became regular" if is_over else "on course", f", making {words.edits(outcome.edits)}"
    else:
        did, work = "dropped" if is_over else "far down", f", a loss of {words.edits(outcome.edits)}"
    return Cell(f"{outcome.right} of {score.tested} {did}{work if outcome.right else ''}", outcome.edits)


def _lists(title: str, tests: Mapping[str, list[ListScore]], words: Terms, is_over: bool = True) -> Markup:
    columns = [Column("List"), Column("Its first names", wide=True), Column("The sort by silence", wide=True)]
    rows = [
        [
            Markup("{}, {}").format(TITLES[group], unbroken(cutoff[:10])),
            *(_outcome(score, outcome, words, is_over) for outcome in (score.listed, score.by_silence)),
        ]
        for group in TITLES
        for cutoff, scores in tests.items()
        for score in scores
        if score.group == group and score.tested
    ]
    note = (
        f"The first {SCORED_NAMES} names of each list, beside as many people of the same kind sorted by "
        "their last edit: the longest silent, or for newcomers the most recently seen. "
        "The better list finds more of the work."
    )
    so_far = "So far, against an even pace: someone who is only taking a break counts as far down."
    return table(title, columns, rows, note=words.translate(note) if is_over else so_far, first=12, search="")


def _month(score: MonthScore) -> Cell:
    where = "outside" if score.is_missed else "in"
    return Cell(f"{score.actual:,} ({where} {score.low:,.0f} to {score.high:,.0f})", score.actual)


def _months(months: list[MonthScore], words: Terms) -> Markup:
    by_month = groupby(months, lambda score: score.month)
    rows = [[unbroken(month), *map(_month, scores)] for month, scores in by_month]
    titles = dict.fromkeys(words.translate(score.measure.replace("_", " ").capitalize()) for score in months)
    held = sum(not score.is_missed for score in months)
    note = f"{held} of {len(months)} figures fell in their 80% ranges. About four in five should."
    columns = [Column("Month"), *(Column(title, str) for title in titles)]
    return table("Its outlook, and what happened", columns, rows, note=note, first=12)


def _issue(score: IssuedForecastScore, words: Terms) -> Iterator[str]:
    is_over = score.days_passed == score.horizon_days
    days = plural(score.horizon_days, "day")
    when = f"Over its {days}" if is_over else f"In the first {score.days_passed:,.0f} of its {days}"
    yield (
        f"{when}, the {words.editors(score.editors)} that it covered made {words.edits(score.actual_edits)}. "
        f"It expected {score.expected_edits:,}{'' if is_over else ' by now'}. "
        f"It expected {score.expected_active:,} of them to stay, and {score.actual_active:,} "
        + ("did." if is_over else f"{'has' if score.actual_active == 1 else 'have'} been seen so far.")
    )
    if score.editors_missing:
        yield f"Not scored, since the history no longer has them: {words.editors(score.editors_missing)}."
    yield _months(score.months, words)
    yield _lists("Its lists", {score.cutoff: score.lists}, words, is_over)


def earlier_forecasts(findings: Findings) -> Section:
    record, words = findings.track_record, findings.words
    blocks: list[str] = []
    if record.forecasts:
        latest, *older = record.forecasts
        first, *others = _issue(latest, words)
        blocks += [f"The last forecast was from {latest.cutoff[:10]}. {first}", *others]
        before = (folded(f"From {score.cutoff[:10]}", *_issue(score, words)) for score in older)
        blocks.append(folded(plural(len(older), "earlier forecast"), *before))
    if dates := ", ".join(cutoff[:10] for cutoff in record.not_comparable):
        blocks.append(
            words.translate(f"Not scored, since the history then counted other edits than now: {dates}.")
        )
    return Section("Was the last forecast right?", blocks)


def trust(findings: Findings) -> Section:
    words, trials = findings.words, _trials(findings)
    tests = {cutoff: scores for trial in trials for cutoff, scores in trial.by_cutoff.items()}
    lists = {cutoff: scores for trial in trials for cutoff, scores in trial.lists.items()}
    blocks = [
        caution(findings),
        "The history goes on past this forecast's period, so the first row checks this very forecast."
        if findings.metrics.forecast
        else None,
        _totals(findings, tests),
        _lists("The lists, tested", lists, words) or bool(trials) * "The lists were empty in every test.",
        *outlook_tests(findings.outlook, words),
    ]
    return Section("How far to trust it", blocks)
