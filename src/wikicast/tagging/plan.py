"""The parameters of each stage of training.

A record holds only what changes its stage's result. The workflow passes it to the stage's rule, so that a
changed setting reruns only the stages that it affects.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Aim = Literal["mean", "micro", "macro"]
Stacking = Literal["boosting", "voting"]

# Feature sets with a special role. Every model has word counts. The other two are not counts: they are the
# label names found in a text, and its sentence embedding.
WORDS, NAMES, SENTENCES = "words", "names", "sentences"
# The feature sets of topic models, and the number of topics of each.
TOPIC_MODELS = {f"topics{size}": size for size in (50, 100, 150, 200, 300)}


class VectorizerPlan(NamedTuple):
    """How to fit the vectorizer of one feature set."""

    name: str
    boost_opening: bool = True  # word counts: whether a text's first words count more than the rest
    max_tokens: int | None = None  # topic models: the most words to sample on
    sweeps: int = 0  # topic models: passes of Gibbs sampling
    seed: int = 0


class EncoderPlan(NamedTuple):
    """Which sentence model to load, and how many tokens of each text it reads."""

    model: str
    max_tokens: int


class SplitPlan(NamedTuple):
    """How to split the training documents for validation."""

    folds: int | None  # None for the published split into base, development and ensemble parts
    refit: bool = True  # whether members are finally trained on all the documents
    time_ordered: bool = False
    seed: int = 0
    max_entries: int | None = None  # of the counts that one model trains on


class Transformation(NamedTuple):
    """A problem transformation, which reduces multi-label learning to binary or multi-class problems."""

    kind: str
    group_size: int = 3  # labels in each group
    max_groups: int | None = None  # groups grow so that this many cover every label
    prune: int = 0  # label sets seen at most this often are dropped
    subsets: int = 2  # a document of a dropped set is added back under this many of its subsets
    max_sets: int | None = None  # prune further, until at most this many sets are left
    top_sets: int = 20  # the likeliest sets that share a document's vote; 1 is a hard vote


class SearchPlan(NamedTuple):
    """The budget of a member's hyperparameter search."""

    iterations: int
    batch: int  # points tried in each iteration
    max_documents: int | None


class EstimatorSpec(NamedTuple):
    """The specification of one member of the ensemble.

    The learner's hyperparameters are searched if `search` is given. Otherwise they are the learner's
    defaults, or random if `randomized`, and `parameters` overrides some of them.
    """

    feature_set: str
    learner: str
    transformation: Transformation
    parameters: Mapping[str, float] = {}
    search: SearchPlan | None = None
    randomized: bool = False
    feature_share: float = 1  # the share of the features that it learns from, drawn at random
    document_share: float = 1
    subset: tuple[int, int] | None = None  # (i, n): learn from part i of n disjoint parts of the documents
    max_documents: int | None = None
    always_kept: bool = False  # whether selection may not drop it
    number: int = 0  # its position in the pool; with `seed`, this seeds its random choices
    seed: int = 0
    for_many_labels: "EstimatorSpec | None" = None  # replaces it if there are many labels; same feature set

    def resolve(self, many_labels: bool) -> "EstimatorSpec":
        """Return the variant of this specification that suits the number of labels."""
        if many_labels and self.for_many_labels:
            return self.for_many_labels._replace(number=self.number, seed=self.seed)
        return self

    @property
    def name(self) -> str:
        """The member's name in members.json and in the model's folder."""
        return f"{self.number:03}-{self.learner}-{self.feature_set}"

    @property
    def description(self) -> str:
        """A line that describes the member in logs and reports."""
        notes = [f"{self.learner} on {self.feature_set}", self.transformation.kind]
        if self.subset:
            notes.append(f"exclusive subset {self.subset[0] + 1} of {self.subset[1]}")
        if self.randomized:
            notes.append(
                f"{self.feature_share:.0%} of the features, {self.document_share:.0%} of the documents"
            )
        return ", ".join(notes)


class PoolOptions(NamedTuple):
    """The settings that shape a method's pool, which is its list of candidate members."""

    search: SearchPlan
    max_documents: int | None  # for members that are slow to train
    max_label_groups: int | None
    seed: int


class CombinePlan(NamedTuple):
    """How to select the members and stack them."""

    stacking: Stacking
    restarts: int  # of the tabu search that selects them
    steps: int
    size_penalty: float  # the score that a member must add to be kept
    penalty_by_size: float  # the share of that penalty that is proportional to the member's size in bytes
    seed: int
    use_names: bool = False  # whether to add the lexical model, which matches the labels' names
    by_kind: bool = False  # whether titles, unfamiliar texts and front matter get their own treatment


class DecisionPlan(NamedTuple):
    """How to turn a document's label scores into its tags."""

    aim: Aim  # the average of F1 to maximise
    top_share: float | None = None  # if given, tag what scores above this share of the top score instead
    max_labels: int | None = None  # the most tags that a document gets
    may_abstain: bool = False  # whether a document with no plausible label gets no tag


class TaggingPlan(NamedTuple):
    """The parameters of every stage of training a tagger."""

    method: str
    vectorizers: dict[str, VectorizerPlan]  # by feature set; words come first, as the others build on them
    splits: SplitPlan
    members: dict[str, EstimatorSpec]  # by number, since the name depends on the number of labels
    combining: CombinePlan
    deciding: DecisionPlan
    encoder: EncoderPlan | None = None
