"""The Jinja2 templates. They escape every string that is not Markup already."""

from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

TEMPLATES = Environment(
    loader=PackageLoader("wikicast.report.components"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _path_data(runs: Iterable[Any], width: float, height: float, end: str = "") -> str:
    """Write SVG path data for runs of points, each (across, up) from 0 to 1, in a box of this size."""
    return "".join(
        "M" + "L".join(f"{width * x:.1f} {height * (1 - y):.1f}" for x, y in run) + end for run in runs
    )


TEMPLATES.filters["drawn"] = _path_data
TEMPLATES.filters["share"] = lambda fraction: f"{100 * fraction:z.2f}%"


def render(template: str, **values: Any) -> Markup:
    """Render the template of this name, without its .html, to markup."""
    return Markup(TEMPLATES.get_template(f"{template}.html").render(values))
