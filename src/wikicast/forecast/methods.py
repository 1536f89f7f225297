"""The forecast methods. The stages ask a method what to do, and never for its name."""

from typing import NamedTuple


class Method(NamedTuple):
    members: dict[str, int]  # the kinds that it can have, and how many of each unless the config says
    uses_prior: bool
    published_features_only: bool
    trees_hold_out_editors: bool  # or rows, and then one editor can be on both sides
    weighs_each_tree: bool  # or their mean, as one member


METHODS = {
    "blend": Method(
        members={"trees": 200, "boosters": 4, "smooth": 4},
        uses_prior=True,
        published_features_only=False,
        trees_hold_out_editors=True,
        weighs_each_tree=False,
    ),
    "herring": Method(
        members={"trees": 200},
        uses_prior=False,
        published_features_only=True,
        trees_hold_out_editors=False,
        weighs_each_tree=True,
    ),
}
