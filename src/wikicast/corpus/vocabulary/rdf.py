"""Parse an RDF file within stated limits. Nothing that a file points at is ever fetched."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO
from xml.parsers import expat

import ijson
from pyoxigraph import Quad, RdfFormat, parse

from wikicast.corpus.parse_errors import parser_message
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary, open_text

# The parser's time or memory grows with the square of the depth, and nested triple terms overflow its stack.
MAX_JSON_DEPTH = 100
MAX_XML_DEPTH = 5_000
MAX_TRIPLE_TERMS = 1_000
_MAX_ENTITY_CHARACTERS = 1_000
_HEAD = 4096
_BLOCK = 1 << 20
_ENDINGS = {
    "ttl|turtle": RdfFormat.TURTLE,
    "n3": RdfFormat.N3,
    "nt|ntriples": RdfFormat.N_TRIPLES,
    "nq": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "jsonld|json-ld": RdfFormat.JSON_LD,
}
# What a file starts with, where its name says nothing certain. N-Triples is a part of Turtle.
_STARTS = {
    r"\s*<(\?xml|!DOCTYPE|!--|(\w+:)?\w+\s+xml)": RdfFormat.RDF_XML,
    r'\s*(\[\s*)?\{[\s\S]*"@(context|graph|id)"': RdfFormat.JSON_LD,
    r"(?>(\s|#.*\n)*)(?i:@?prefix|@?base)\s+[\w.-]*:?\s*<": RdfFormat.TURTLE,
    r"(?>(\s|#.*\n)*)(<\S+>|_:\S+)\s+(<\S+>|a)\s+[<\"_]": RdfFormat.TURTLE,
}


def _head(path: StrPath) -> bytes:
    with open_binary(path) as stream:
        return stream.read(_HEAD)


def syntax_of(path: StrPath) -> RdfFormat | None:
    """Find a file's RDF syntax from its name, or else from its start. Returns None if it is not RDF."""
    for endings, syntax in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.\w+)?$", Path(path).name, re.IGNORECASE):
            return syntax
    if Path(path).suffix.lower() in (".xlsx", ".xlsm", ".ods"):
        return None
    head = _head(path)
    start = head.decode(json.detect_encoding(head), "replace")
    return next((syntax for pattern, syntax in _STARTS.items() if re.match(pattern, start)), None)


def _declared_encoding(path: StrPath) -> str | None:
    """Return the encoding in an XML declaration, unless a byte order mark comes first and overrules it."""
    head, declared, parser = _head(path).lstrip(), [], expat.ParserCreate("iso-8859-1")
    parser.XmlDeclHandler = lambda version, encoding, standalone: declared.append(encoding)
    with suppress(expat.ExpatError):
        parser.Parse(head)
    return declared[0] if declared and head.startswith(b"<?xml") else None


@contextmanager
def _open_text(path: StrPath, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open text whose faults are the file's own, since the setting `encoding` does not apply to RDF."""
    with open_text(path, encoding) as stream:
        try:
            yield stream
        except UnicodeError:
            raise SyntaxError(f"its text is not all {encoding or 'in one encoding'}") from None


@contextmanager
def _open_xml(path: StrPath) -> Iterator[IO[str]]:
    """Open XML as text, past its declaration, since the RDF parser refuses to see any encoding but UTF-8."""
    encoding = _declared_encoding(path)
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise SyntaxError(f"it declares the unknown encoding '{encoding}'") from None
    with _open_text(path, encoding) as stream:
        declaration = re.match(r"\s*<\?xml\s[^>]*\?>", stream.read(_HEAD))
    with _open_text(path, encoding) as stream:
        stream.read(declaration.end() if declaration else 0)
        yield stream


def _too_deep(path: StrPath, limit: int) -> WikicastError:
    return WikicastError(
        f"{path}: nested deeper than the limit of {limit:,} levels; export it flat, or as Turtle or N-Triples"
    )


def _check_xml(path: StrPath, stream: IO[str]) -> None:
    """The RDF parser takes a file that is cut short for a whole one, and expands entities without limit."""
    depth = 0

    def check_entity(name: str, is_parameter: int, value: str | None, *_: object) -> None:
        if value is None or value.count("&") > 1 or len(value) > _MAX_ENTITY_CHARACTERS:
            raise SyntaxError(f"the entity {name} is more than a short text; write it out")

    def enter(name: str, attributes: object) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_XML_DEPTH:
            raise _too_deep(path, MAX_XML_DEPTH)

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler, parser.EndElementHandler = (
        check_entity,
        enter,
        leave,
    )
    for block in iter(partial(stream.read, _BLOCK), ""):
        parser.Parse(block)
    parser.Parse("", True)


def _check_json(path: StrPath, stream: IO[str]) -> None:
    steps = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
    depth, events = 0, ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    for block in iter(partial(stream.read, _BLOCK), ""):
        parser.send(block.encode())
        for event, _ in events:
            depth += steps.get(event, 0)
            if depth > MAX_JSON_DEPTH:
                raise _too_deep(path, MAX_JSON_DEPTH)
        events.clear()
    parser.close()


def _check_turtle(path: StrPath, stream: IO[str]) -> None:
    if sum(block.count("<<(") for block in iter(partial(stream.read, _BLOCK), "")) > MAX_TRIPLE_TERMS:
        raise WikicastError(
            f"{path}: it has more triple terms, <<( ... )>>, than the limit of {MAX_TRIPLE_TERMS:,}; "
            "export it as RDF 1.1"
        )


def read_quads(path: StrPath, syntax: RdfFormat, receive: Callable[[Quad], None]) -> None:
    """Check a file against the limits, and then pass each of its statements to `receive`."""
    opened = _open_xml if syntax == RdfFormat.RDF_XML else _open_text
    check = {RdfFormat.RDF_XML: _check_xml, RdfFormat.JSON_LD: _check_json}.get(syntax, _check_turtle)
    try:
        with opened(path) as stream:
            check(path, stream)
        with opened(path) as stream:
            for quad in parse(stream, syntax, lenient=True):
                receive(quad)
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise WikicastError(
            f"{path}: one text or URI in it is longer than the limit of 16 MB; shorten it, "
            "or look for a missing quotation mark"
        ) from None
    except (SyntaxError, expat.ExpatError, ijson.JSONError) as error:
        if "remote context" in str(error):
            raise WikicastError(
                f"{path}: its @context is elsewhere, and is not fetched; paste it in, or export Turtle"
            ) from None
        problem = parser_message(error)
        raise WikicastError(
            f"{path}: not valid {syntax.name}: {problem}; correct it, or download it again"
        ) from None
