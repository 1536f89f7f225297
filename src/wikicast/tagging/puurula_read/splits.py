"""The published split of the training documents into base, development and ensemble parts."""

import numpy as np

from wikicast.tagging.cross_validation.splits import Partition

MAX_PUBLISHED_LABELS = 50_000
# Of its 68,857 documents, the contest's entry set 5,000 aside for development, and 5,000 for the ensemble.
_SHARE = 5000 / 68857
_DEVELOPMENT_FOLDS = 5


def published_partition(groups: np.ndarray, ordered: bool, max_held_out: int) -> Partition:
    """Split groups of documents: members train on the base part, and predict the last part for the stack.

    Either half of that last part is an outer fold. If the groups are `ordered`, only the later half is.
    """
    n_groups = len(groups)
    # A small corpus gives a fifth to each part. The ensemble's is scored too, and so may grow further.
    share = min(round(_SHARE * n_groups), max_held_out)
    development_size = max(share, min(n_groups // 5, 200))
    ensemble_size = max(share, min(n_groups // 5, 1000))
    base_size = n_groups - development_size - ensemble_size
    base, development, ensemble = np.split(groups, [base_size, base_size + development_size])
    halves = np.array_split(ensemble, 2)
    return Partition(
        folds=[[base, ensemble]],
        development=np.array_split(development, min(_DEVELOPMENT_FOLDS, development_size)),
        outer_folds=halves[1:] if ordered else halves,
    )
