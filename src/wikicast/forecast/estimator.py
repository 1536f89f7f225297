"""`Forecaster`: the whole forecast from Python, with the same results as the workflow."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Self

import pandas as pd

from wikicast.community.contacts.people import forecast_table
from wikicast.community.contacts.table import contact_table, explained
from wikicast.community.groups.breakdown import Breakdown
from wikicast.community.pipeline import CommunityAnalysis, TrainedForecast
from wikicast.community.track_record import Issued
from wikicast.errors import WikicastError
from wikicast.forecast.api import community_name, history_name, ingested
from wikicast.forecast.keywords import ForecasterSettings
from wikicast.forecast.pipeline import ForecastFit
from wikicast.forecast.settings import TermsName
from wikicast.forecast.timeline.record import Timeline
from wikicast.forecast.total import forecast_total
from wikicast.history.ingest import HistoryInput
from wikicast.history.settings import DateOrder, Overlap, ServerAccess
from wikicast.io.files import StrPath
from wikicast.report.forecast.estimator_views import ReportMixin

NamesOrFile = Sequence[str] | StrPath


class Forecaster(ReportMixin):
    """Forecast how much each editor of a community will edit.

    The keywords are `seed` and the settings of a community in the config, and give exactly the workflow's
    results. A `Forecaster` works on one core and holds the whole history in memory.

    Parameters
    ----------
    method : {"blend", "herring"}, default "blend"
        "blend" fits several kinds of model to a prior's residuals. "herring" is Herring's method of 2011.
    horizon_days : int, default 153
        How many days ahead to count edits.
    editors : list of str or path, optional
        Forecast only these editors. Everyone is still learnt from.
    offsets : int, default 32
        Learn from this many past dates, 30 days apart.
    max_samples : int, default 3000000
        A larger training set is subsampled at random.
    quitter_share : float or "auto", optional
        Herring's bias correction: the share of quitters to train on, or "auto" to match `editors`.
    trees, boosters, smooth_models : int, default 200, 0 and 4
        How many random trees, LightGBM models and softplus regressions to train. "herring" has only trees.
    prior : path, "shipped" or None, default "shipped"
        The model pretrained on other communities, such as a file from `wikicast prior`.
    weights : {"solved", "equal"}, default "solved"
        Whether the members' weights are fitted to their held-out errors.
    shrinkage : float, default 1
        How strongly the fitted weights are shrunk toward the default ones.
    backtests : int, default 3
        At how many earlier cutoffs `metrics` reruns the method.
    active_edits : int, default 5
        The edits in a month that make an active editor, in `monthly` and `outlook`.
    by : str or list of str
        Break the measures down by "organisation", "area", "source" or any column of a table.
    organisations : dict or path, optional
        Names for e-mail domains, as in ``{"ibm.com": "IBM"}``, or a table of `domain` and `organisation`.
    cohorts : dict, optional
        People to follow from a date, as in ``{"mentees": {"date": "2023-03-01", "people": ["Ann", "Bo"]}}``.
    events : dict, optional
        Dates to mark on the charts, as in ``{"2023-06-01": "New review policy"}``.
    terms : {"wiki", "git", "forum"}, optional
        The nouns of the report and the reasons. A forum has posts and members. By default, the source's.
    pseudonyms : bool, default False
        Add a `pseudonym` column to the tables of editors, use it in the report, and pool small groups.
    seed : int, default 0
        Decides every random choice.
    cutoff, blocks : optional
        Defaults for the arguments of `fit`.
    columns : dict, optional
        A table's own column names, as in ``{"user": "Who", "timestamp": "When"}``.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For a table whose dates could be read two ways.
    encoding : str, optional
        Of text files, such as "cp1250".
    co_authors : bool, default False
        Count a commit for each person in its Co-authored-by lines too.
    bots, humans : list of str or path
        More accounts to leave out, and accounts to keep though they look like bots.
    temporary_names : str or list of str
        The wiki's own patterns of temporary accounts, as in "Guest-*".
    start : str or date, optional
        Leave out the edits before this date.
    outages : list of str or date
        A date within each real closure, whose silence would otherwise be taken for missing data.
    imports : list of str or date
        Days on which accounts were imported in bulk. Their edits are left out.
    campaigns : list of str or date
        Days with a real crowd of editors, which would otherwise be taken for an import.
    overlap : {"same", "separate"}, optional
        Whether equal rows of two files are one edit.
    namespaces : list of int
        Count only these namespaces. Empty means all.
    pages : list of str or path
        Count only these pages. Empty means all.
    simulated : bool, default False
        Mark every result as coming from simulated data.
    refresh : str, optional
        Any new value, such as today's date, fetches what is new from a server.
    mirror : str
        Where ``wikimedia:NAME`` is fetched from.
    contact : str, optional
        Your e-mail address or user page, which a wiki's API needs.
    requests_per_minute : float, default 180
        The rate of requests to a wiki's API.
    login, password_env : str
        For a private wiki: a bot password's name, and the environment variable that holds the password.
    **other
        The rest of a community's config is accepted, so that it can be passed whole. A nested `forecast`
        section overrides the keywords. `history`, `shards`, `offsets_per_job`, `trees_per_job` and
        `submission` have no effect. Any other name raises `WikicastError`.

    Examples
    --------
    >>> from wikicast import Forecaster
    >>> forecaster = Forecaster(horizon_days=153).fit("dumps/*.xml.gz", cutoff="2024-01-01")
    >>> forecaster.predict().head()
    >>> forecaster.save("model")
    """

    def __init__(
        self,
        *,
        method: Literal["blend", "herring"] = "blend",
        horizon_days: int = 153,
        editors: NamesOrFile | None = None,
        offsets: int = 32,
        max_samples: int = 3_000_000,
        quitter_share: float | Literal["auto"] | None = None,
        trees: int = 200,
        boosters: int = 0,
        smooth_models: int = 4,
        prior: StrPath | None = "shipped",
        weights: Literal["solved", "equal"] = "solved",
        shrinkage: float = 1,
        backtests: int = 3,
        active_edits: int = 5,
        by: str | Sequence[str] = (),
        organisations: Mapping[str, str | None] | StrPath | None = None,
        cohorts: Mapping[str, Mapping[str, Any]] | None = None,
        events: Mapping[Any, str] | None = None,
        terms: TermsName | None = None,
        pseudonyms: bool = False,
        seed: int = 0,
        cutoff: str | date | None = None,
        blocks: StrPath | Sequence[StrPath] = (),
        columns: Mapping[str, str | None] | None = None,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        co_authors: bool = False,
        bots: NamesOrFile = (),
        humans: NamesOrFile = (),
        temporary_names: str | Sequence[str] = (),
        start: str | date | None = None,
        outages: Sequence[str | date] = (),
        imports: Sequence[str | date] = (),
        campaigns: Sequence[str | date] = (),
        overlap: Overlap | None = None,
        namespaces: Sequence[int] = (),
        pages: NamesOrFile = (),
        simulated: bool = False,
        refresh: str | None = None,
        mirror: str = "https://dumps.wikimedia.org",
        contact: str | None = None,
        requests_per_minute: float = 180,
        login: str | None = None,
        password_env: str = "WIKICAST_PASSWORD",
        **other: Any,
    ) -> None:
        keywords = {name: value for name, value in locals().items() if name not in ("self", "other")}
        keywords["columns"] = {} if columns is None else columns
        other.pop("history", None)  # `fit` is always given one
        section = other.pop("forecast", None) or {}
        if not isinstance(section, Mapping):
            raise WikicastError(f"Forecaster: forecast: expected a dict of settings, not {section!r}")
        self.settings = ForecasterSettings.from_keywords({**keywords, **other, **section})
        self.seed = self.settings.fit.seed

    @property
    def timeline_(self) -> Timeline:
        """The history before the cutoff."""
        return self.community_.timeline

    @property
    def fit_(self) -> ForecastFit:
        """The training matrix, the base models and the final model."""
        return self._trained().fit

    def read(
        self, history: HistoryInput, cutoff: str | date | None = None, *, blocks: "HistoryInput | None" = None
    ) -> Self:
        """Read a history as `fit` does, with the same arguments, but train nothing. Returns this object.

        That is enough for every method but those on each editor's forecast, which raise `WikicastError`.

        Examples
        --------
        >>> Forecaster().read("edits.csv").summary()
        """
        self._community, self._forecast = self._read(history, cutoff, blocks), None
        self._title = community_name(history)
        return self

    def fit(
        self, history: HistoryInput, cutoff: str | date | None = None, *, blocks: "HistoryInput | None" = None
    ) -> Self:
        """Train on a history up to the cutoff.

        Parameters
        ----------
        history : DataFrame, str, path or list
            A table with at least the columns `user` and `timestamp`; or ``wikimedia:NAME``, a path, glob,
            git repository, URL or API, or a list of them. What is fetched is kept in ``resources/``.
        cutoff : str or date, optional
            Forecast from here. Nothing at or after it is learnt from. By default, where activity ends.
        blocks : DataFrame, str, path or list, optional
            The block log: a table of `user`, `start` and `end`, or a logging dump.

        Returns
        -------
        Forecaster
            This object.
        """
        community = self._read(history, cutoff, blocks)
        self._forecast = TrainedForecast(community, self.settings.history.model_dump(mode="json"))
        self._community, self._title = community, community_name(history)
        return self

    def predict(self, *, explain: bool = False) -> pd.DataFrame:
        """Forecast each editor who edited in the year before the cutoff.

        Parameters
        ----------
        explain : bool, default False
            Add each editor's contact list and the reasons for it.

        Returns
        -------
        DataFrame
            The rows of forecast.parquet, busiest editor first: `user`, the point forecast `edits`,
            `p_active`, the 80% interval `edits_low` to `edits_high`, `mean_edits` and `p_drop`.
        """
        people = self._trained().people
        return explained(people, self.community_.terms) if explain else forecast_table(people)

    def total(self) -> dict[str, int]:
        """Forecast the edits that the editors of `predict` will make together. Newcomers are not included.

        Returns
        -------
        dict
            The content of total.json: the number of `editors`, the expected total `value`, and its 80%
            interval `low` to `high`.
        """
        return forecast_total(self._trained().people["mean_edits"]).model_dump()

    def outlook(self) -> pd.DataFrame:
        """Forecast the whole community for the next twelve months, as the rows of outlook.csv."""
        return self.community_.outlook.table.copy()

    def monthly(self) -> pd.DataFrame:
        """Count the community's activity in each month so far, as the rows of monthly.csv."""
        return self.community_.monthly.copy()

    def groups(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Count each group's activity by month, as the rows of groups.csv. `by` overrides the setting."""
        return self._breakdown(by).table

    def group_summary(self, by: str | Sequence[str] | None = None) -> dict[str, Any]:
        """Give each group's share, trend and how few people it rests on, as the content of groups.json."""
        return self._breakdown(by).summary.model_dump(mode="json")

    def newcomers(self) -> pd.DataFrame:
        """List the arrivals of the last 30 days, with `p_return`, as the rows of newcomers.parquet."""
        return self.community_.newcomers.table.copy()

    def cohorts(self) -> pd.DataFrame:
        """Compare each of the `cohorts` with people like it, as the rows of cohorts.csv."""
        return self.community_.cohorts.table()

    def events(self) -> pd.DataFrame:
        """Compare the months after the `events` with the outlook from before, as the rows of events.csv."""
        return self.community_.events.table()

    def contacts(self) -> pd.DataFrame:
        """List whom to contact, as the rows of contacts.parquet are with no earlier forecast."""
        return contact_table(self._trained().people, self.community_.terms)

    def issue(self, store: StrPath) -> Issued:
        """Keep this forecast in a folder, and score the earlier ones there.

        A forecast whose history goes on past its cutoff is a backtest, and is not kept.

        Parameters
        ----------
        store : path
            The folder of this community's issued forecasts.

        Returns
        -------
        Issued
            The rows of contacts.parquet and the content of track_record.json.
        """
        return self._trained().issue(store)

    def importance(self) -> pd.DataFrame:
        """Compute each feature's and each family's permutation importance, as the rows of importance.csv."""
        return self._trained().importance.copy()

    def metrics(self) -> dict[str, Any]:
        """Train the backtests, score them beside the baselines, and return the content of metrics.json."""
        return self._trained().metrics.model_dump()

    def save(self, folder: StrPath) -> None:
        """Write the model to a folder, for `wikicast.forecast.api.predict` and `wikicast predict`."""
        self.fit_.model.save(folder)

    def _read(
        self, history: HistoryInput, cutoff: str | date | None, blocks: "HistoryInput | None"
    ) -> CommunityAnalysis:
        settings, reading, defaults = self.settings
        with ingested(
            history,
            cutoff or defaults.cutoff,
            blocks=defaults.blocks if blocks is None else blocks,
            fetching=defaults.pick(*ServerAccess.model_fields, "refresh"),
            **reading.model_dump(mode="json"),
        ) as (timeline, folder):
            return CommunityAnalysis.from_folder(history_name(history), timeline, folder, settings, self.seed)

    def _breakdown(self, by: str | Sequence[str] | None) -> Breakdown:
        return self.community_.groups_by(self.settings.forecast.by if by is None else by)

    def _trained(self) -> TrainedForecast:
        if self._forecast is None:
            raise WikicastError("this Forecaster is not fitted yet; call fit(history) first")
        return self._forecast
