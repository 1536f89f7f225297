"""Extract the text of one file: plain text, HTML (with lxml) or PDF (with PDFium)."""

import re
from collections.abc import Iterator
from pathlib import Path

from wikicast.corpus.files import split_ending
from wikicast.errors import WikicastError
from wikicast.io.streams import MAX_LINE_CHARACTERS, open_binary, open_text

MAX_PDF_BYTES = 2**30
_HTML_ENDINGS = (".html", ".htm", ".xhtml")
_NOT_CONTENT = "//script | //style | //template | //noscript | //svg | //nav | //*[@hidden]"
_INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp small span strong sub sup time "  # noqa: SIM905
    "tt u var wbr".split()
)
# How PDFium reports a hyphen that splits a word at the end of a line.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")


class UnreadableFile(Exception):
    """A file has no text that can be extracted. The message gives the cause and the remedy."""


def is_pdf(path: Path) -> bool:
    """Return whether a file's content starts as a PDF's does."""
    with open_binary(path) as stream:
        return stream.read(1024).lstrip().startswith(b"%PDF-")


def _too_long(path: Path) -> WikicastError:
    return WikicastError(f"{path}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters; shorten it")


def read_plain_text(path: Path, encoding: str | None) -> str:
    """Return the whole content of a text file."""
    with open_text(path, encoding) as stream:
        text = stream.read(MAX_LINE_CHARACTERS + 1)
    if len(text) > MAX_LINE_CHARACTERS:
        raise _too_long(path)
    return text


def _html_text(markup: str) -> str:
    """Return the title and the visible text, a line for each block, without navigation."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(" ".join(markup.split()).encode() or b"<p>", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise UnreadableFile(f"its HTML cannot be parsed ({fatal[0].message[:60]}); save it as text")
    if root is None:
        return ""
    for element in root.xpath(_NOT_CONTENT):
        element.clear(keep_tail=True)
    parts = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag not in _INLINE_TAGS:
            parts.append("\n")
        parts.append((element.text if event == "start" else element.tail) or "")
    return "\n".join(filter(None, map(str.strip, "".join(parts).splitlines())))


def _pdf_pages(path: Path) -> Iterator[str]:
    import pypdfium2

    with open_binary(path) as stream:
        content = stream.read(MAX_PDF_BYTES + 1)
    if len(content) > MAX_PDF_BYTES:
        raise UnreadableFile(f"it is larger than the limit of {MAX_PDF_BYTES >> 30} GiB; save it as text")
    try:
        with pypdfium2.PdfDocument(content) as pdf:
            for page in pdf:
                yield page.get_textpage().get_text_bounded()
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UnreadableFile("it needs a password; save a copy without one") from None
        raise UnreadableFile("it is damaged or not a PDF; download or copy it again") from None


def _pdf_text(path: Path) -> str:
    pages, length = [], 0
    for page in _pdf_pages(path):
        pages.append(_LINE_END_HYPHEN.sub("", page))
        if (length := length + len(page)) > MAX_LINE_CHARACTERS:
            raise _too_long(path)
    if not any(map(str.strip, pages)):
        raise UnreadableFile("it has no text layer, as with a scan; run OCR on it")
    return "\n".join(pages)


def extract_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of a plain, HTML or PDF file. Raise UnreadableFile if none can be extracted."""
    ending = split_ending(path)[1]
    if ending == ".pdf" or is_pdf(path):
        return _pdf_text(path)
    text = read_plain_text(path, encoding)
    return _html_text(text) if ending in _HTML_ENDINGS else text
