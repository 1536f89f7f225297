"""The Jinja2 templates. They escape every string that is not Markup already."""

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
TEMPLATES.filters["share"] = lambda fraction: f"{100 * fraction:z.2f}%"


def render(template: str, **values: Any) -> Markup:
    """Render the template of this name, without its .html, to markup."""
    return Markup(TEMPLATES.get_template(f"{template}.html").render(values))
