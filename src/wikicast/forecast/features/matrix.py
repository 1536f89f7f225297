"""The samples of all offsets as one training matrix, which every member's job maps into memory."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from wikicast.errors import WikicastError
from wikicast.forecast.features import correction
from wikicast.forecast.features.definition import COLUMNS, PUBLISHED_COUNT
from wikicast.forecast.features.encoding import EDGES, Encoder, Inputs, find_edges
from wikicast.forecast.features.samples import Samples
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.prior.network import Prior
from wikicast.io.files import StrPath
from wikicast.runtime.jobs import log, progress

SURVEY_ROWS = 200_000
_SORT_KEYS = [NAMES.index("days_since_edit_1"), NAMES.index("log_edits_3650d")]


@dataclass(frozen=True)
class Matrix(Inputs):
    method: str
    has_prior: bool
    columns: np.ndarray
    edges: np.ndarray
    future: np.ndarray
    target: np.ndarray  # log1p(future)
    offset: np.ndarray  # 0 is the latest
    editor: np.ndarray  # numbered from 0, in random order
    correction_json: str

    @property
    def correction(self) -> dict[str, Any] | None:
        """What the bias correction did, if it was on."""
        return json.loads(self.correction_json)

    def recency(self, half_life: float) -> np.ndarray:
        """Each row's weight, which halves every `half_life` offsets."""
        return np.exp2(self.offset / -half_life).astype(np.float32)


def _pieces(folders: Sequence[StrPath], rows: np.ndarray) -> Iterator[tuple[Samples, np.ndarray]]:
    """Each offset with its part of `rows`. One is mapped at a time, which bounds a job's memory."""
    first = 0
    for folder in progress(folders, "offsets"):
        samples = Samples.load(folder)
        start, stop = np.searchsorted(rows, [first, first + len(samples.editors)])
        yield samples, rows[start:stop] - first
        first += len(samples.editors)


def _thinned(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _features(folders: Sequence[StrPath], rows: np.ndarray) -> np.ndarray:
    return np.hstack([samples.features.take(own, 1) for samples, own in _pieces(folders, rows)])


def like_with_like(smooth: Sequence[np.ndarray]) -> np.ndarray:
    """The order of the matrix's rows. A tree's node then finds its rows close together, and grows faster."""
    return np.lexsort(np.hstack([offset[_SORT_KEYS] for offset in smooth]))


def _corrected(
    folders: Sequence[StrPath],
    quit: np.ndarray,
    wanted: np.ndarray,
    share: float | Literal["auto"],
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[str, Any]]:
    survey = np.union1d(*(_thinned(np.flatnonzero(kind), SURVEY_ROWS // 2, rng) for kind in (quit, ~quit)))
    training, natural = _features(folders, survey), float(quit.mean())
    if share == "auto":
        share = correction.matching_share(training, quit[survey], wanted) or natural
    log.info("quitters: %.0f%% of the samples, corrected to %.0f%%", 100 * natural, 100 * share)
    ratios = correction.distribution_ratios(training, quit[survey], wanted, natural, share)
    return correction.rows_with_share(quit, share, rng), {
        "natural": natural,
        "chosen": share,
        "ratios": ratios,
    }


def build_matrix(
    folders: Sequence[StrPath],
    prior: Prior | None,
    *,
    method: str,
    max_samples: int,
    seed: int,
    quitter_share: float | Literal["auto"] | None = None,
    wanted: np.ndarray | None = None,
) -> Matrix:
    """Stack the offsets in `folders`, latest first. `wanted` has the features of those to forecast."""
    rng = np.random.default_rng(seed)
    offsets = [Samples.load(folder) for folder in folders]
    future = np.concatenate([samples.future for samples in offsets])
    rows, summary = np.arange(len(future)), None
    if quitter_share and wanted is not None and wanted.size and future.any() and not future.all():
        rows, summary = _corrected(folders, future == 0, wanted, quitter_share, rng)
    rows = _thinned(rows, max_samples, rng)
    log.info("training on %d of %d samples", len(rows), len(future))

    survey = _features(folders, _thinned(rows, SURVEY_ROWS, rng))
    edges = np.array(
        [find_edges(values) for values in survey[: PUBLISHED_COUNT if method == "herring" else None]]
    )
    varies = np.flatnonzero(np.isfinite(edges[:, 0]))
    encoder = Encoder(tuple(COLUMNS[column] for column in varies), edges[varies].reshape(-1, EDGES), prior)
    parts = [encoder.encode(samples, own) for samples, own in _pieces(folders, rows)]

    order = like_with_like([part.smooth for part in parts])
    stacked = {
        field.name: np.hstack([getattr(part, field.name) for part in parts]).take(order, -1)
        for field in fields(Inputs)
    }
    rows, sizes = rows[order], [len(samples.editors) for samples in offsets]
    editors, editor = np.unique(
        np.concatenate([samples.editors for samples in offsets])[rows], return_inverse=True
    )
    return Matrix(
        **stacked,
        method=method,
        has_prior=prior is not None,
        columns=np.array(encoder.columns, dtype=str),
        edges=encoder.edges,
        future=future[rows],
        target=np.log1p(future[rows]).astype(np.float32),
        offset=np.repeat(np.arange(len(sizes), dtype=np.uint16), sizes)[rows],
        editor=rng.permutation(len(editors)).astype(np.uint32)[editor],
        correction_json=json.dumps(summary),
    )


def refuse_too_short(name: str, matrix: Matrix, latest: Samples) -> None:
    """Raise if there is nothing to learn from. `latest` is offset 0."""
    if len(matrix) or matrix.has_prior:
        return
    days, horizon = latest.days_observed + latest.horizon_days, latest.horizon_days
    problem = (
        f"the history covers {days:.0f} days before the cutoff, and training needs more than {horizon}"
        if days <= horizon
        else "nobody edited in the year before any offset"
    )
    raise WikicastError(
        f"{name}: {problem}; give a longer history, shorten forecast.horizon_days to fit, "
        "or use forecast.method blend with its prior"
    )
