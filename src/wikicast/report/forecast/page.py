"""The forecast's report.html."""

from typing import Any

import numpy as np
import pandas as pd

from wikicast.forecast.community.activity import (
    PERIODS,
    activity,
    chart_period,
    retention,
    share_from_outside,
)
from wikicast.forecast.features.correction import Correction
from wikicast.forecast.features.samples import Samples, edits_in
from wikicast.forecast.model import Model
from wikicast.forecast.timeline.record import DAY, Timeline, iso
from wikicast.io.files import StrPath
from wikicast.report.components import formats
from wikicast.report.components.axes import Axis
from wikicast.report.components.charts import Line, line_chart
from wikicast.report.components.page import Section, Tile, bullets, notice, side_by_side, write_page
from wikicast.report.components.table import heatmap
from wikicast.report.forecast.editors import People, at_risk, promising
from wikicast.report.forecast.trust import trust, workings


def _tiles(people: People, metrics: dict[str, Any]) -> list[Tile]:
    table, samples, valuable = people.table, people.samples, people.valuable()
    before = edits_in(people.timeline, samples.end - samples.horizon_days * DAY, samples.end)
    made = before[samples.editors[table["row"]]].sum()
    tiles = [
        Tile(
            "Expected edits",
            formats.count(table["mean_edits"].sum()),
            f"these editors made {made:,} in the last {samples.horizon_days} days",
        ),
        Tile(
            "Expected to stay",
            formats.count(table["p_active"].sum()),
            f"of {formats.plural(len(table), 'editor')}",
        ),
        Tile(
            "Valuable editors at risk",
            formats.count((valuable["p_active"] < 0.5).sum()),
            f"of the top {len(valuable):,} are more likely to stop than to go on",
        ),
    ]
    if scores := metrics["forecast"] or metrics["backtest"]:
        ours, theirs = (scores["rmsle"][method]["value"] for method in ("forecast", "persistence"))
        lost = bool(scores["baseline_wins"])
        note = (
            "a baseline did better: see below" if lost else f"against {theirs:.2f} for the last period again"
        )
        tiles.append(Tile("Error when tested (RMSLE)", f"{ours:.2f}", note, "warning" if lost else "good"))
    return tiles


def _outlook(people: People) -> Section:
    timeline, horizon = people.timeline, people.samples.horizon_days
    days = chart_period(timeline)
    past, period = activity(timeline, days), PERIODS[days]
    ahead = np.array([timeline.cutoff, timeline.cutoff + horizon * DAY], "datetime64[s]")
    expected = [people.table["mean_edits"].sum() * days / horizon] * 2
    lines = [
        Line("Everyone, so far", past.ends, past.edits),
        Line("Forecast editors", ahead, expected, dashed=True),
    ]
    caveat = "The outlook does not include future newcomers, or editors who return after more than a year."
    if (outside := share_from_outside(timeline, horizon)) is not None:
        caveat += f" In the last {horizon} days such people made {formats.percent(outside)} of all edits."
    charts = side_by_side(
        line_chart(f"Edits a {period}", lines, y=Axis("Edits", formats.count)),
        line_chart(
            f"Active editors a {period}",
            [Line("Editors", past.ends, past.editors)],
            y=Axis("Editors", formats.count),
        ),
    )
    return Section("Activity and outlook", [charts, caveat])


def _cohorts(timeline: Timeline) -> Section:
    period, starts, sizes, active = retention(timeline)
    chart = heatmap(
        f"Share of each cohort that edits in each later {period}",
        [f"{iso(int(start))[:10]} ({size:,})" for start, size in zip(starts, sizes, strict=True)],
        [f"+{later}" for later in range(1, active.shape[1] + 1)],
        active,
        corner=f"Joined in the {period} from (editors)",
    )
    return Section("Retention by cohort", [chart])


def _left_out(people: People, history: dict[str, Any]) -> Section:
    timeline = people.timeline
    counts = {
        f"Records skipped as {reason.replace('_', ' ')}": count
        for reason, count in history["skipped"].items()
    }
    counts |= {
        "Edits from the cutoff on, used only to score the forecast": history["edits"] - len(timeline.times),
        "Editors with no edit in the last year": len(timeline.starts) - 1 - len(people.samples.editors),
        "Active editors who are not on the list to forecast": len(people.samples.editors) - len(people.table),
        "Listed editors with no edit in the last year": len(people.table.attrs["inactive"]),
    }
    items = bullets(f"{what}: {count:,}" for what, count in counts.items() if count)
    return Section("What was left out", [items or "Nothing."])


def write_report(
    path: StrPath,
    name: str,
    *,
    forecast: pd.DataFrame,
    model: Model,
    samples: Samples,
    timeline: Timeline,
    history: dict[str, Any],
    metrics: dict[str, Any],
    importance: pd.DataFrame,
    correction: Correction | None,
) -> None:
    people = People.of(forecast, model.ensemble, samples, timeline)
    start, stop = (iso(samples.end + days * DAY)[:10] for days in (0, model.horizon_days))
    write_page(
        path,
        title=f"Editor forecast: {name}",
        subtitle=f"The {formats.plural(model.horizon_days, 'day')} from {start} to {stop}",
        simulated=model.simulated,
        tiles=_tiles(people, metrics),
        lead=[
            notice("Names are replaced with pseudonyms.", tone="plain") if "pseudonym" in forecast else None
        ],
        sections=[
            _outlook(people),
            at_risk(people),
            promising(people),
            trust(metrics),
            _cohorts(timeline),
            workings(model, importance, correction),
            _left_out(people, history),
        ],
    )
