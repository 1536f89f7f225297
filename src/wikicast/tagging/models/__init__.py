"""The base learners. A new one is a file that defines a `Learner`, and a line here.

Files are named and not imported, so that editing one retrains only the members that use it.
"""

# Each learner's file, in which it is the name in capitals.
LEARNER_FILES = {
    **dict.fromkeys(["bayes", "pitman-yor-bayes", "feedback-bayes"], "bayes"),
    **dict.fromkeys(["kernel-density", "tied-mixture"], "../puurula_read/mixture"),
    **dict.fromkeys(["centroids", "neighbours", "profiles"], "neighbours"),
    **dict.fromkeys(["l1-logistic", "l2-logistic", "l1-svm", "l2-svm", "sgd"], "linear"),
    **dict.fromkeys(["sentence-names", "sentence-neighbours"], "sentences"),
    "label-tree": "label_tree",
    "towers": "two_tower",
    "network": "network",
    "tree": "tree",
}
