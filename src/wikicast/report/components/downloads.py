"""The SVG and CSV files of each chart. They are held in its links, so a page needs no other file."""

import base64
import csv
import html
import io
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup, escape

from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, atomic
from wikicast.io.spreadsheet import as_text
from wikicast.report.components.templating import TEMPLATES

# The light theme's series colours in page.css. Office programs and image editors read no CSS variables.
PALETTE = ("#1f6fb8", "#d9700a", "#12906a", "#b4509a", "#7a6ad8", "#96790a", "#8994a2")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SVG_END = "</text></svg>"  # the last element is the line that names the chart's source
_LINKS = re.compile(
    r'<p class="save" data-title="([^"]*)">[^<]*<a href="data:image/svg\+xml;charset=utf-8,([^"]*)"'
    r'[^>]*>SVG</a>[^<]*<a href="data:text/csv;charset=utf-8,([^"]*)"'
)
_MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class ChartFiles:
    """A chart's title, the chart as a self-contained SVG document, and its numbers as CSV."""

    title: str
    svg: str = field(repr=False)
    csv: str = field(repr=False)

    def save(self, path: StrPath) -> None:
        """Write the chart as SVG, or its numbers as CSV, by the ending of `path`."""
        file = Path(path).expanduser()
        if (content := {".svg": self.svg, ".csv": self.csv}.get(file.suffix.lower())) is None:
            raise WikicastError(
                f"{path}: a chart is saved as .svg or .csv; give the file one of these endings"
            )
        with atomic(file) as draft:
            draft.write_bytes(content.encode())

    def _repr_html_(self) -> str:
        image = Markup('<img alt="{}" style="max-width:100%" src="data:image/svg+xml;base64,{}">')
        return str(image.format(self.title, base64.b64encode(self.svg.encode()).decode()))

    def _repr_svg_(self) -> str:
        return self.svg


def _wrapped(text: str, width: int, lines: int | None = None) -> list[str]:
    plain = text.striptags() if isinstance(text, Markup) else str(text)
    return textwrap.wrap(plain, width, max_lines=lines, placeholder="\N{HORIZONTAL ELLIPSIS}")


def _csv_cell(value: Any) -> object:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:z.12g}" if math.isfinite(value) else ""


def _percent_encoded(text: str) -> str:
    return quote(text, safe=" /=:,.;()")


def save_links(template: str, rows: Iterable[Sequence[Any]], /, *, title: str, **values: Any) -> Markup:
    """Render the links that save a chart.

    The SVG `template` draws it from the same `values` as the page. `rows` are the CSV's, heading first.
    """
    drawing = TEMPLATES.get_template(f"{template}.svg").render(
        values, title=title, palette=PALETTE, wrapped=_wrapped
    )
    numbers = io.StringIO()
    csv.writer(numbers).writerows([_csv_cell(value) for value in row] for row in rows)
    return Markup(
        '<p class="save" data-title="{title}">Save as '
        '<a href="data:image/svg+xml;charset=utf-8,{svg}" download="{name}.svg" '
        'aria-label="Save as SVG: {title}">SVG</a> or '
        '<a href="data:text/csv;charset=utf-8,{csv}" download="{name}.csv" '
        'aria-label="Save as CSV: {title}">CSV</a></p>'
    ).format(
        title=title,
        name="-".join(re.findall(r"\w+", title.lower()))[:_MAX_NAME_LENGTH] or "chart",
        svg=_percent_encoded(_NOT_XML.sub("\ufffd", drawing)),
        csv=_percent_encoded(numbers.getvalue()),
    )


def with_source(markup: str, source: str, *, simulated: bool) -> str:
    """Write `source` at the foot of each chart's SVG file, which will be read without its page."""
    line = escape(" ".join(_wrapped(f"Simulated data. {source}" if simulated else source, 120, 1)))
    # A quotation mark in users' text is always escaped, so this matches only the end of a link's address.
    end = f'{_percent_encoded(_SVG_END)}" download'
    return str(markup).replace(end, _percent_encoded(_NOT_XML.sub("\ufffd", line)) + end)


def charts_in(markup: str) -> list[ChartFiles]:
    """Collect the files of every chart in a page or a part of one, in the order in which they stand."""
    return [
        ChartFiles(html.unescape(title), unquote(svg), unquote(numbers))
        for title, svg, numbers in _LINKS.findall(markup)
    ]
