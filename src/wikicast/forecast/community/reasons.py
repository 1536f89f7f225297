"""Why an editor's forecast is what it is: which aspects of their record move it most."""

from dataclasses import replace

import numpy as np

from wikicast.forecast.combine.ensemble import Ensemble
from wikicast.forecast.features.definition import COLUMNS, FAMILIES, POSITION
from wikicast.forecast.features.samples import Samples

ASPECTS = ("recency", "volume", "regularity", "tenure", "block", "kind")
MOST_REASONS = 2
_SMALLEST_EFFECT = 0.05  # in log1p(edits)
_RECENT_DAYS = 60


def _aspect(family: str, column: str) -> str:
    days = column.rsplit("_", 1)[-1].removesuffix("d")
    if "block" in family:
        return "block"
    if family == "age" or column == "span_days":
        return "tenure"
    if (
        family == "recency"
        or column.startswith("days_since")
        or (days.isdigit() and int(days) <= _RECENT_DAYS)
    ):
        return "recency"
    if family.startswith("active") or family == "gaps" or "time" in family.split()[1:]:
        return "regularity"
    return "volume"


_ASPECT_OF = np.array(
    [
        "kind" if family.source else _aspect(family.name, column)
        for family in FAMILIES
        for column in family.columns
    ]
)


def _count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def _in_words(aspect: str, features: np.ndarray) -> str:
    value = dict(zip(COLUMNS, features.tolist(), strict=True))
    quiet_days = value["days_since_edit_1"]
    return {
        "recency": f"no edit for {_count(quiet_days, 'day')}"
        if quiet_days >= 14
        else f"active on {value['active_days_30d']:.0f} of the last 30 days",
        "volume": f"{_count(value['edits_per_day_365d'] * 365, 'edit')} in the last year",
        "regularity": f"active in {_count(min(value['active_weeks_365d'], 52), 'week')} of the last year",
        "tenure": f"joined {_count(value['age_days'], 'day')} ago",
        "block": f"blocked {_count(value['blocked_days'], 'day')} ago" if value["blocked"] else "not blocked",
        "kind": f"worked on {_count(value['pages_total'], 'page')}"
        if value["pages_total"]
        else "the kind of edits",
    }[aspect]


def main_reasons(
    ensemble: Ensemble, samples: Samples, rows: np.ndarray, peers: np.ndarray, *, raising: bool
) -> list[list[str]]:
    """The aspects that most raise, or lower, the forecast of each of `rows` against the median `peers`."""
    if not len(rows):
        return []
    own = samples.features[:, rows]
    typical = np.median(samples.features[:, peers], axis=1, keepdims=True)
    variants = np.hstack(
        [own, *(np.where(_ASPECT_OF[:, None] == aspect, typical, own) for aspect in ASPECTS)]
    )
    inputs = ensemble.encoder.encode(replace(samples, features=variants), np.arange(variants.shape[1]))
    forecasts = ensemble.log_edits(inputs).reshape(-1, len(rows))
    effects = (forecasts[0] - forecasts[1:]) * (1 if raising else -1)
    # Too few editors are blocked for a model to learn it well, and a reader needs to know.
    effects[ASPECTS.index("block"), (own[POSITION["blocked"]] > 0) & (not raising)] = np.inf
    reasons = []
    for features, effect in zip(own.T, effects.T, strict=True):
        first, *others = np.argsort(-effect, kind="stable")[:MOST_REASONS]
        strongest = [first, *(aspect for aspect in others if effect[aspect] > _SMALLEST_EFFECT)]
        reasons.append([_in_words(ASPECTS[aspect], features) for aspect in strongest])
    return reasons
