"""The registry of learners. To add one, write a module that defines a `Learner`, and list it here.

A learner is imported only when it is used. The workflow can therefore plan its jobs without loading Numba,
and editing a learner's module retrains only the members that use it.
"""

from importlib import import_module
from typing import Literal, NamedTuple


class LearnerEntry(NamedTuple):
    """Where a learner is defined, and which inputs it needs besides features and labels."""

    module: str  # within wikicast.tagging
    attribute: str  # the name of its `Learner` in that module
    # The form in which it needs the labels' names, as `LearningTask.label_features`.
    label_features: Literal["ngrams", "embeddings"] | None = None

    @property
    def source_file(self) -> str:
        """The module's path within the package wikicast."""
        return f"tagging/{self.module.replace('.', '/')}.py"


LEARNERS = {
    "l1-svm": LearnerEntry("models.linear", "L1_SVM"),
    "l2-svm": LearnerEntry("models.linear", "L2_SVM"),
    "l1-logistic": LearnerEntry("models.linear", "L1_LOGISTIC"),
    "l2-logistic": LearnerEntry("models.linear", "L2_LOGISTIC"),
    "sgd": LearnerEntry("models.linear", "SGD"),
    "network": LearnerEntry("models.network", "NETWORK"),
    "tree": LearnerEntry("models.tree", "TREE"),
    "neighbours": LearnerEntry("models.neighbours", "NEIGHBOURS"),
    "centroids": LearnerEntry("models.neighbours", "CENTROIDS"),
    "profiles": LearnerEntry("models.neighbours", "SPARSE_CENTROIDS"),
    "bayes": LearnerEntry("models.bayes", "BAYES"),
    "pitman-yor-bayes": LearnerEntry("models.bayes", "PITMAN_YOR_BAYES"),
    "feedback-bayes": LearnerEntry("models.bayes", "FEEDBACK_BAYES"),
    "kernel-density": LearnerEntry("puurula_read.mixture", "KERNEL_DENSITY"),
    "tied-mixture": LearnerEntry("puurula_read.mixture", "TIED_MIXTURE"),
    "label-tree": LearnerEntry("models.label_tree", "LABEL_TREE"),
    "towers": LearnerEntry("models.two_tower", "TWO_TOWER", label_features="ngrams"),
    "sentence-neighbours": LearnerEntry("models.sentences", "SENTENCE_NEIGHBOURS"),
    "sentence-names": LearnerEntry("models.sentences", "SENTENCE_NAMES", label_features="embeddings"),
}


def import_learners() -> None:
    """Import every learner's module, so that `io.storage` knows the classes that a saved member may hold."""
    for entry in LEARNERS.values():
        import_module(f"wikicast.tagging.{entry.module}")
