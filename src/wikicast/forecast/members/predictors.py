"""The two forms that a trained member takes, as plain arrays. Both forecast log1p(edits)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wikicast.forecast.features.encoding import Inputs
from wikicast.forecast.features.smooth_inputs import NAMES
from wikicast.forecast.members.tree_kernels import LEAF, add_trees
from wikicast.runtime.kernels import frozen
from wikicast.stats.links import softplus


@dataclass(frozen=True)
class Forest:
    """The prior's level plus a sum of trees. Nodes lie tree after tree; `child` counts from the root."""

    roots: np.ndarray
    feature: np.ndarray  # a row of the bins, or LEAF
    cut: np.ndarray  # the last bin that goes left
    child: np.ndarray  # the left one; the right one follows it
    value: np.ndarray

    @classmethod
    def mean(cls, forests: Sequence[Self]) -> Self:
        firsts = np.cumsum([0, *(len(forest.value) for forest in forests[:-1])])
        return cls(
            np.concatenate([forest.roots + first for forest, first in zip(forests, firsts, strict=True)]),
            np.concatenate([forest.feature for forest in forests]),
            np.concatenate([forest.cut for forest in forests]),
            np.concatenate([forest.child for forest in forests]),
            np.concatenate([forest.value for forest in forests]) / np.float32(len(forests)),
        )

    def predict(self, inputs: Inputs) -> np.ndarray:
        out = inputs.level.copy()
        arrays = (inputs.bins, self.roots, self.feature, self.cut, self.child, self.value)
        add_trees(out, *map(frozen, arrays))
        return out

    @cached_property
    def _root_of_node(self) -> np.ndarray:
        return np.repeat(self.roots, np.diff(self.roots, append=len(self.value)))

    def reading(self, bin_rows: Sequence[int]) -> Self:
        """The part of this predictor that a change to those rows of the bins can move."""
        return replace(self, roots=np.unique(self._root_of_node[np.isin(self.feature, bin_rows)]))

    def is_sound(self, bin_rows: int) -> bool:
        """Whether the kernel, which checks no index, would stay inside the arrays and end."""
        nodes = len(self.value)
        kinds = [
            (array.dtype.name, array.shape) for array in (self.feature, self.cut, self.child, self.value)
        ]
        if kinds != [(kind, (nodes,)) for kind in ("int16", "uint8", "uint32", "float32")]:
            return False
        if self.roots.dtype != np.int64 or self.roots[0] or (np.diff(self.roots, append=nodes) <= 0).any():
            return False
        inner = np.flatnonzero(self.feature != LEAF)
        left, root = (self._root_of_node + self.child)[inner], self._root_of_node[inner]
        return bool(
            ((self.feature >= LEAF) & (self.feature < bin_rows)).all()
            and ((left > inner) & (left + 1 < nodes)).all()
            and (self._root_of_node[left + 1] == root).all()
        )


@dataclass(frozen=True)
class Softplus:
    """softplus(the prior's logit + a linear function of the smooth inputs). The intercept comes last."""

    coefficients: np.ndarray

    @classmethod
    def mean(cls, models: Sequence[Self]) -> Self:
        return cls(np.mean([model.coefficients for model in models], axis=0))

    def predict(self, inputs: Inputs) -> np.ndarray:
        slopes, intercept = np.split(self.coefficients.astype(np.float32), [-1])
        return softplus(inputs.logit + np.einsum("i,ij->j", slopes, inputs.smooth) + intercept)

    def reading(self, bin_rows: Sequence[int]) -> Self:
        return self

    def is_sound(self, bin_rows: int) -> bool:
        return self.coefficients.shape == (len(NAMES) + 1,)


Predictor = Forest | Softplus
