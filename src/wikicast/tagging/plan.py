"""What each stage of training is told. A record holds only what changes its stage's result."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Aim = Literal["mean", "micro", "macro"]
Stacking = Literal["boosting", "voting"]
# The views that are not counts, and that stages of their own make.
NAMES, SENTENCES = "names", "sentences"


class VectorizerPlan(NamedTuple):
    name: str
    plain: bool = False  # words: the opening ones count no more than the rest
    tokens: int | None = None  # topics: the most words to sample on
    sweeps: int = 0
    seed: int = 0


class EncoderPlan(NamedTuple):
    model: str
    tokens: int


class SplitPlan(NamedTuple):
    folds: int | None  # None for the published base, development and ensemble parts
    refit: bool = True
    time_ordered: bool = False
    seed: int = 0


class Transformation(NamedTuple):
    kind: str
    size: int = 3  # labels in a group
    groups: int | None = None  # at most this many; groups grow to cover every label
    prune: int = 0  # label sets seen at most this often are dropped,
    subsets: int = 2  # and their documents come back under this many subsets
    max_sets: int | None = None  # prune further, until at most this many are left
    mixed: int = 20  # the likeliest sets that share a document's vote; 1 is the textbook's hard vote


class Search(NamedTuple):
    iterations: int
    batch: int
    documents: int | None


class EstimatorSpec(NamedTuple):
    """One member. Its learner's parameters are searched, or drawn, or the usual ones but for `parameters`."""

    view: str
    learner: str
    transformation: Transformation
    parameters: Mapping[str, float] = {}
    search: Search | None = None
    drawn: bool = False
    features: float = 1  # the share of features, drawn at random
    instances: float = 1  # and of documents
    subset: tuple[int, int] | None = None  # or part i of n parts that exclude one another
    max_documents: int | None = None
    number: int = 0
    seed: int = 0
    at_scale: "EstimatorSpec | None" = None  # takes its place, on the same view, if there are many labels

    def suited(self, many_labels: bool) -> "EstimatorSpec":
        if many_labels and self.at_scale:
            return self.at_scale._replace(number=self.number, seed=self.seed)
        return self

    @property
    def name(self) -> str:
        return f"{self.number:03}-{self.learner}-{self.view}"

    @property
    def description(self) -> str:
        notes = [f"{self.learner} on {self.view}", self.transformation.kind]
        if self.subset:
            notes.append(f"exclusive subset {self.subset[0] + 1} of {self.subset[1]}")
        if self.drawn:
            notes.append(f"{self.features:.0%} of the features, {self.instances:.0%} of the documents")
        return ", ".join(notes)


class CombinePlan(NamedTuple):
    stacking: Stacking
    restarts: int
    steps: int
    size_penalty: float
    by_size: float  # the share of the penalty that follows a member's size
    seed: int
    names: bool = False  # whether the labels' names and relations take part


class DecisionPlan(NamedTuple):
    aim: Aim
    top_share: float | None = None  # if given, the published rule


class TaggingPlan(NamedTuple):
    method: str
    views: dict[str, VectorizerPlan]  # words first
    segments: SplitPlan
    recipes: dict[str, EstimatorSpec]  # by number, since the data decides which form each takes
    combining: CombinePlan
    deciding: DecisionPlan
    encoder: EncoderPlan | None = None


Plan = TaggingPlan  # OLD NAME
