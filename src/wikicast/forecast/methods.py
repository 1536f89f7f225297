"""The forecast methods, as presets. The stages read a preset's fields, and never test for its name."""

from typing import NamedTuple


class ForecastMethod(NamedTuple):
    """The choices in which one forecast method differs from another."""

    kinds: tuple[str, ...] | None  # the keys of `models.registry.MODELS` that it trains; None is all
    uses_prior: bool
    published_features_only: bool
    trees_hold_out_editors: bool  # if False they hold out rows, so one editor can be on both sides
    weighs_each_tree: bool  # if False the trees' mean is weighed as one member


METHODS = {
    "blend": ForecastMethod(
        kinds=None,
        uses_prior=True,
        published_features_only=False,
        trees_hold_out_editors=True,
        weighs_each_tree=False,
    ),
    "herring": ForecastMethod(
        kinds=("trees",),
        uses_prior=False,
        published_features_only=True,
        trees_hold_out_editors=False,
        weighs_each_tree=True,
    ),
}
