"""One self-contained page, built from blocks. A block is Markup; any plain string is escaped."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata, resources
from typing import Literal

from markupsafe import Markup, escape

from wikicast.io.files import StrPath, write_text
from wikicast.report.components.downloads import with_source
from wikicast.report.components.templating import render

Tone = Literal["plain", "good", "warning"]


@dataclass(frozen=True)
class Tile:
    """A key figure, shown in a box at the top of the page."""

    label: str
    value: str
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Section:
    """A titled part of the page. A plain string is a paragraph; empty blocks and sections are omitted."""

    title: str
    blocks: Sequence[str | None]


def _flow(blocks: Iterable[str | None]) -> Markup:
    return Markup("\n").join(
        block if isinstance(block, Markup) else paragraph(block) for block in blocks if block
    )


def paragraph(*parts: str) -> Markup:
    """Join text and markup into a paragraph."""
    return Markup("<p>{}</p>").format(Markup().join(parts))


def strong(text: str) -> Markup:
    """Set text in bold."""
    return Markup("<strong>{}</strong>").format(text)


def code(text: str) -> Markup:
    """Set text as code, such as the name of a setting."""
    return Markup("<code>{}</code>").format(text)


def file_link(name: str) -> Markup:
    """Link to a file in the page's own folder."""
    return Markup('<a href="{0}">{0}</a>').format(name)


def link(text: str, address: str) -> Markup:
    """Link to a web page, or to a path relative to this page. Any other kind of address gives plain text."""
    if not re.match(r"(?i)https?://|[\w.%][^:]*$", address):
        return escape(text)
    return Markup('<a href="{}" rel="noreferrer">{}</a>').format(address, text)


def isolated(name: str) -> Markup:
    """Isolate a name within a sentence, so that a right-to-left script cannot reorder the other words."""
    return Markup("<bdi>{}</bdi>").format(name)


def unbroken(text: str) -> Markup:
    """Keep text, such as a date, on one line."""
    return Markup('<span class="unbroken">{}</span>').format(text)


def notice(*parts: str, tone: Tone = "warning") -> Markup:
    """Render a highlighted paragraph."""
    return Markup('<p class="notice {}" role="note">{}</p>').format(tone, Markup().join(parts))


def bullets(items: Iterable[str]) -> Markup:
    """Render a bulleted list, or nothing if there are no items."""
    listed = Markup().join(Markup("<li>{}</li>").format(item) for item in items)
    return listed and Markup("<ul>{}</ul>").format(listed)


def chips(items: Iterable[str]) -> Markup:
    """Render short names as a row of badges, such as a document's labels."""
    return Markup(" ").join(Markup('<bdi class="chip">{}</bdi>').format(item) for item in items)


def side_by_side(*blocks: str | None) -> Markup:
    """Lay blocks out in a row where the screen is wide enough."""
    content = _flow(blocks)
    return content and Markup('<div class="side-by-side">{}</div>').format(content)


def folded(summary: str, *blocks: str | None) -> Markup:
    """Collapse blocks under a `summary` that opens them on a click."""
    content = _flow(blocks)
    return content and Markup("<details><summary>{}</summary>{}</details>").format(summary, content)


def _asset(name: str) -> Markup:
    return Markup(
        (resources.files("wikicast.report.components") / "templates" / name).read_text(encoding="utf-8")
    )


def write_page(
    path: StrPath,
    *,
    title: str,
    subtitle: str = "",
    headline: str,
    caveat: str = "",
    simulated: bool,
    tiles: Sequence[Tile] = (),
    lead: Sequence[str | None] = (),
    overview: Sequence[str | None] = (),
    sections: Iterable[Section | None] = (),
) -> None:
    """Write the page: a banner if `simulated`, headline, tiles, `lead`, contents, `overview` and sections.

    The `caveat` follows the `headline` in smaller type. Both make the page's description, which a run prints.
    """
    script = _asset("page.js")
    flows = [(section.title, _flow(section.blocks)) for section in sections if section]
    page = render(
        "page",
        title=title,
        subtitle=subtitle,
        headline=headline,
        caveat=caveat,
        simulated=simulated,
        tiles=tiles,
        lead=_flow(lead),
        overview=_flow(overview),
        sections=[(heading, content) for heading, content in flows if content],
        style=_asset("page.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=metadata.version("wikicast"),
    )
    write_text(path, with_source(page, title, simulated=simulated))
