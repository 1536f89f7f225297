"""The forecast methods. The stages ask a method what to do, and never for its name."""

from typing import NamedTuple


class Method(NamedTuple):
    kinds: tuple[str, ...]  # of the members that it can have
    uses_prior: bool
    published_features_only: bool
    trees_hold_out_editors: bool  # or rows, and then one editor can be on both sides
    weighs_each_tree: bool  # or their mean, as one member


METHODS = {
    "blend": Method(
        kinds=("trees", "boosters", "smooth"),
        uses_prior=True,
        published_features_only=False,
        trees_hold_out_editors=True,
        weighs_each_tree=False,
    ),
    "herring": Method(
        kinds=("trees",),
        uses_prior=False,
        published_features_only=True,
        trees_hold_out_editors=False,
        weighs_each_tree=True,
    ),
}
