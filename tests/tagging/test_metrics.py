import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import f1_score

from wikicast.tagging.evaluation.metrics import label_matrix, macro_f1, mean_f1, micro_f1


@given(st.integers(0, 10_000), st.floats(0.05, 0.9))
def test_scores_match_scikit_learn(seed, density):
    truth, tags = np.random.default_rng(seed).random((2, 12, 5)) < density
    truth[0, 0] = True
    matrices = sparse.csr_array(truth * 1.0), sparse.csr_array(tags * 0.3)
    seen = np.flatnonzero((truth | tags).any(axis=0))
    assert mean_f1(*matrices) == pytest.approx(f1_score(truth, tags, average="samples", zero_division=1))
    assert micro_f1(*matrices) == pytest.approx(f1_score(truth, tags, average="micro"))
    assert macro_f1(*matrices) == pytest.approx(f1_score(truth, tags, average="macro", labels=seen))


def test_label_matrix_ignores_repeats_and_unknown_labels():
    assert label_matrix([["b", "b", "z"], None, ["b", "a"]], "ab").toarray().tolist() == [
        [0, 1],
        [0, 0],
        [1, 1],
    ]
