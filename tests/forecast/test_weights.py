import numpy as np
import osqp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from wikicast.errors import WikicastError
from wikicast.forecast.ensemble.moments import error_moments
from wikicast.forecast.ensemble.simplex import nearest_semidefinite, simplex_weights
from wikicast.forecast.ensemble.weights import shrunk_weights
from wikicast.forecast.herring.weights import sequential_weights
from wikicast.forecast.models.base import CandidateModel


def members(seed, count, rows=9000, in_bag=0.3):
    rng = np.random.default_rng(seed)
    target = rng.random(rows, np.float32)
    errors = rng.normal(size=rows) + rng.normal(size=(count, rows)) * rng.uniform(0.1, 1.5, (count, 1))
    held_out = (target + errors + rng.normal(0, 0.3, (count, 1))).astype(np.float16)
    held_out[rng.random((count, rows)) < in_bag] = np.nan
    return held_out, target


def plain_moments(held_out, target):
    errors = held_out.astype(float) - target
    return np.array([[np.nanmean(one * other) for other in errors] for one in errors])


def nnls_weights(moments):
    """An active-set solver: min |R w|^2 with a heavy row that makes the weights sum to 1."""
    values, vectors = np.linalg.eigh(moments)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    return optimize.nnls(np.vstack([root, np.full(len(root), 1e4)]), np.append(np.zeros(len(root)), 1e4))[0]


def test_moments_are_uncentred_and_taken_on_intersections():
    held_out, target = members(0, 5)
    np.testing.assert_allclose(error_moments(held_out, target), plain_moments(held_out, target), rtol=1e-5)
    twice = np.arange(len(target)) < 3000
    repeated = np.append(np.arange(len(target)), np.flatnonzero(twice))
    weighted = error_moments(held_out, target, (1 + twice).astype(np.float32))
    np.testing.assert_allclose(weighted, plain_moments(held_out[:, repeated], target[repeated]), rtol=1e-5)


def test_members_with_no_row_in_common_are_taken_to_err_alike():
    held_out = np.array([[2, np.nan], [np.nan, 3]], np.float16)
    assert error_moments(held_out, np.zeros(2, np.float32)).tolist() == [[4, 6], [6, 9]]


@given(st.integers(0, 2**32), st.integers(1, 25))
def test_osqp_agrees_with_an_active_set_solver(seed, count):
    moments = plain_moments(*members(seed, count, rows=300, in_bag=0))
    found, expected = simplex_weights(moments), nnls_weights(moments)
    assert found == pytest.approx(expected, abs=1e-4)
    assert (found[expected == 0] == 0).all()


@given(st.integers(0, 2**32))
def test_indefinite_moments_are_solved_too(seed):
    moments = nearest_semidefinite(plain_moments(*members(seed, 20, rows=60, in_bag=0.4)))
    found, expected = simplex_weights(moments), nnls_weights(moments)
    assert found.min() >= 0 and found.sum() == pytest.approx(1)
    assert found @ moments @ found == pytest.approx(expected @ moments @ expected, abs=1e-5)


def test_sequential_solve_is_the_published_loop():
    held_out, target = members(3, 70, rows=2000)
    moments, kept = plain_moments(held_out, target), []
    for member in range(70):
        kept.append(member)
        weights = nnls_weights(moments[np.ix_(kept, kept)])
        kept, weights = np.array(kept)[weights > 1e-10].tolist(), weights[weights > 1e-10]
    found = sequential_weights([CandidateModel(None, row.view) for row in held_out], target)
    assert len(kept) < 50
    assert found == pytest.approx(dict(zip(kept, weights, strict=True)), abs=1e-3)


def test_shrinkage_runs_from_the_solve_to_the_even_weights():
    moments, even = plain_moments(*members(1, 4)), np.array([0.5, 0.3, 0.1, 0.1])
    assert shrunk_weights(moments, even, 0) == pytest.approx(nnls_weights(moments), abs=1e-4)
    assert shrunk_weights(moments, even, 1e5) == pytest.approx(even, abs=1e-4)


def test_an_unfinished_solve_counts_only_if_its_weights_are_as_good_as_any(monkeypatch):
    moments, setup = plain_moments(*members(1, 6)), osqp.OSQP.setup
    limits = {"max_iter": 300, "eps_abs": 1e-30, "eps_rel": 1e-30}
    monkeypatch.setattr(osqp.OSQP, "setup", lambda *given, **options: setup(*given, **options | limits))
    assert simplex_weights(moments) == pytest.approx(nnls_weights(moments), abs=1e-4)
    limits["max_iter"] = 1
    with pytest.raises(WikicastError, match="maximum iterations"):
        simplex_weights(moments)
