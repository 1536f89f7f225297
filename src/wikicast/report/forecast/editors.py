"""The forecast report's lists of people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.community.activity import edits_by_period
from wikicast.forecast.community.reasons import main_reasons
from wikicast.forecast.evaluate.groups import NEWCOMER_DAYS, group_of
from wikicast.forecast.features.definition import POSITION
from wikicast.forecast.features.samples import ACTIVE_DAYS, Samples, edits_in
from wikicast.forecast.timeline.record import DAY, Timeline
from wikicast.report.components import formats
from wikicast.report.components.page import Section
from wikicast.report.components.table import Cell, Column, meter, sparkline, table

MOST_LISTED = 50
VALUABLE_SHARE, FEWEST_VALUABLE, FEWEST_ACTIVE_DAYS = 0.1, 20, 3
LEAST_RISK = 0.1
GONE_DAYS = 120  # those quiet for longer would fill the list with people who have left already


@dataclass(frozen=True)
class People:
    """`table` is the forecast, with each editor's `row` in the samples and the `name` to show."""

    table: pd.DataFrame
    ensemble: Ensemble
    samples: Samples
    timeline: Timeline

    @classmethod
    def of(cls, forecast: pd.DataFrame, ensemble: Ensemble, samples: Samples, timeline: Timeline) -> "People":
        rows = pd.Index(timeline.names()[samples.editors]).get_indexer(forecast["user"])
        last_year = edits_in(timeline, samples.end - ACTIVE_DAYS * DAY, samples.end)
        described = forecast.assign(
            row=rows,
            name=forecast.get("pseudonym", forecast["user"]),
            group=group_of(samples.features)[rows],
            last_year=last_year[samples.editors[rows]],
            active_days=samples.features[POSITION["active_days_365d"], rows],
            quiet_days=samples.features[POSITION["days_since_edit_1"], rows],
        )
        return cls(described, ensemble, samples, timeline)

    def valuable(self) -> pd.DataFrame:
        busiest = self.table.nlargest(
            max(FEWEST_VALUABLE, round(VALUABLE_SHARE * len(self.table))), "last_year"
        )
        return busiest[(busiest["active_days"] >= FEWEST_ACTIVE_DAYS) & (busiest["quiet_days"] <= GONE_DAYS)]

    def listing(
        self, title: str, listed: pd.DataFrame, peers: pd.DataFrame, note: str, *, staying: bool
    ) -> Markup:
        rows = listed["row"].to_numpy()
        reasons = main_reasons(self.ensemble, self.samples, rows, peers["row"].to_numpy(), raising=staying)
        months = edits_by_period(self.timeline, self.samples.editors[rows], 30, 12)
        columns = [
            Column("Editor"),
            Column("Edits last year", formats.count),
            Column("By month"),
            Column("Chance of staying" if staying else "Chance of no edit", formats.percent),
            Column("Forecast (80% range)", formats.count),
            Column("Main reasons", wide=True),
        ]
        cells = [
            [
                editor.name,
                editor.last_year,
                sparkline(recent, "Edits in each of the last 12 months"),
                meter(editor.p_active if staying else 1 - editor.p_active),
                Cell(
                    f"{editor.edits:,.0f} ({editor.edits_low:,.0f} to {editor.edits_high:,.0f})", editor.edits
                ),
                "; ".join(why),
            ]
            for editor, recent, why in zip(listed.itertuples(), months, reasons, strict=True)
        ]
        return table(title, columns, cells, note=note)


def at_risk(people: People) -> Section:
    valuable = people.valuable()
    listed = valuable[valuable["p_active"] <= 1 - LEAST_RISK]
    # The edits that would be missed, on the log scale on which the forecast is made.
    stake = (1 - listed["p_active"]) * np.log1p(listed["last_year"])
    note = (
        f"Among the {formats.plural(len(valuable), 'editor')} who did most last year and have edited in the "
        f"last {GONE_DAYS} days, by risk and by how much they did. "
        "The reasons are what lowers each forecast most, against the safest of these editors."
    )
    peers = valuable.nlargest(len(valuable) // 4 + 1, "p_active")
    listing = people.listing(
        "Most at risk", listed.loc[stake.nlargest(MOST_LISTED).index], peers, note, staying=False
    )
    nobody = f"No regular contributor has a {LEAST_RISK:.0%} chance or more of making no edit."
    return Section("Valuable editors at risk", [listing or nobody])


def promising(people: People) -> Section:
    newcomers = people.table[people.table["group"] == "newcomers"]
    note = (
        f"Among the {formats.plural(len(newcomers), 'editor')} who joined in the last {NEWCOMER_DAYS} days. "
        "The reasons are what raises each forecast most, against the typical newcomer."
    )
    listing = people.listing("Most promising", newcomers.head(MOST_LISTED), newcomers, note, staying=True)
    return Section("Promising newcomers", [listing or f"Nobody joined in the last {NEWCOMER_DAYS} days."])
