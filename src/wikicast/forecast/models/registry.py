"""The kinds of base model. To add one, write a module in this package and give it a line in MODELS.

The module defines `train(matrix, rng) -> TrainingResult`, whose predictor is a storable `Regressor`. If
held-out predictions are cheaper to compute again than to store, `train` returns None for them, and the module
also defines `predict_held_out(predictor, matrix, rng)`.

The Snakefile imports this module, so it imports no model until one is asked for.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class ModelKind:
    """How one kind of base model is found, scheduled and weighed."""

    module: str  # in this package
    label: str  # for the report
    count: str | int  # how many to train, or the name of the setting that says
    weight: float = 1.0  # the kind's default weight in the ensemble, relative to the other kinds'
    per_job: str | int = 4  # how many one job trains, or the name of the setting that says
    averaged: bool = False  # whether the mean of all is weighed as one member
    stored_in: str | None = None  # the module with its predictor's class, if it is another

    def load(self) -> ModuleType:
        """Import the module that trains this kind."""
        return import_module(f"{__package__}.{self.module}")


# A key seeds its models' random generators and is written to saved models, so it never changes.
MODELS = {
    # Trees have a low weight: held-out editors share their dates with the training ones, which flatters them.
    "trees": ModelKind(
        "trees",
        "Random trees",
        count="trees",
        weight=0.3,
        per_job="trees_per_job",
        averaged=True,
        stored_in="forest",
    ),
    "boosters": ModelKind("boosters", "Boosters", count="boosters", stored_in="forest"),
    "smooth": ModelKind("softplus", "Softplus regressions", count="smooth_models", weight=2.0),
}


def import_predictors() -> None:
    """Import the class of every kind's predictor, which `storage.load` needs in order to build one."""
    for kind in MODELS.values():
        import_module(f"{__package__}.{kind.stored_in or kind.module}")
