"""SKOS as Turtle, RDF/XML, N-Triples or JSON-LD. Nothing that a file points at is ever fetched."""

import re
import unicodedata
from pathlib import Path
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Literal, Quad, RdfFormat, parse

from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.statements import ALTERNATIVE, NOTATION, Statements
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary, open_text

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_DCT = "http://purl.org/dc/terms/"

_PREFERRED, _STAND_IN, _FORM = 0, 10, 20
# Names with no language are shown first, then English ones, then the others.
_LANGUAGE_RANKS = {"": 0, "en": 1}
_TEXTS = {
    f"{_SKOS}prefLabel": _PREFERRED,
    f"{_RDFS}label": _STAND_IN,
    f"{_XL}literalForm": _FORM,
    f"{_SKOS}altLabel": ALTERNATIVE,
    f"{_SKOS}hiddenLabel": ALTERNATIVE,
    f"{_SKOS}notation": NOTATION,
}
_FORWARD = {
    f"{_RDF}type": "types",
    f"{_RDFS}subClassOf": "superclasses",
    f"{_SKOS}broader": "broader",
    f"{_SKOS}related": "related",
    f"{_SKOS}inScheme": "collections",
    f"{_SKOS}topConceptOf": "collections",
    f"{_DCT}isReplacedBy": "replaced_by",
    f"{_XL}prefLabel": "preferred_forms",
    f"{_XL}altLabel": "other_forms",
    f"{_XL}hiddenLabel": "other_forms",
}
_BACKWARD = {
    f"{_SKOS}narrower": "broader",
    f"{_SKOS}related": "related",
    f"{_SKOS}member": "collections",
    f"{_DCT}replaces": "successors",
}
_DEPRECATED = f"{_OWL}deprecated"
_NO_CONCEPTS = (
    *(f"{_SKOS}{name}" for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(f"{_OWL}{name}" for name in ("Ontology", "ObjectProperty", "DatatypeProperty", "AnnotationProperty")),
    f"{_RDF}Property",
    f"{_XL}Label",
)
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


def syntax_of(path: StrPath) -> RdfFormat | None:
    """None for a file that is not RDF."""
    for endings, syntax in _ENDINGS.items():
        if re.search(rf"\.({endings})(\.\w+)?$", Path(path).name, re.IGNORECASE):
            return syntax
    if Path(path).suffix.lower() in (".xlsx", ".xlsm", ".ods"):
        return None
    with open_binary(path) as stream:
        start = stream.read(4096).decode("utf-8-sig", "replace")
    return next((syntax for pattern, syntax in _STARTS.items() if re.match(pattern, start)), None)


def _check_xml(path: StrPath) -> None:
    """The RDF parser takes a file that is cut short for a whole one, and expands entities without limit."""

    def check_entity(name: str, _: int, value: str | None, *__: object) -> None:
        if value is None or value.count("&") > 1 or len(value) > 1000:
            raise SyntaxError(f"the entity {name} is more than a short text; write it out")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = check_entity
    with open_binary(path) as stream:
        parser.ParseFile(stream)


def _note(said: Statements, quad: Quad) -> None:
    predicate = quad.predicate.value
    if (rank := _TEXTS.get(predicate)) is not None:
        if isinstance(literal := quad.object, Literal):
            language = literal.language or ""
            rank += _LANGUAGE_RANKS.get(language, 2) if rank < ALTERNATIVE else 0
            text = " ".join(unicodedata.normalize("NFC", literal.value).split())
            said.text(quad.subject.value, rank, text, language)  # type: ignore[union-attr]
    elif predicate in _FORWARD or predicate in _BACKWARD or predicate == _DEPRECATED:
        subject, value = quad.subject.value, getattr(quad.object, "value", "")  # type: ignore[union-attr]
        if predicate in _FORWARD:
            said.link(_FORWARD[predicate], subject, value)
        if predicate in _BACKWARD:
            said.link(_BACKWARD[predicate], value, subject)
        if predicate == _DEPRECATED and value.strip().lower() in ("true", "1"):
            said.link("deprecated", subject, subject)


def _inherit(said: Statements, relation: str, upward: str) -> None:
    """What is of a class, or in a collection, is also of or in all those above it."""
    links, steps = said.links(relation), said.links(upward)
    steps = steps[np.isin(steps[:, 0], np.union1d(links[:, 1], steps[:, 1]))]
    above: dict[int, set[int]] = {}
    for lower, upper in steps.tolist():
        above.setdefault(lower, set()).add(upper)
    links = links[np.argsort(links[:, 1])]
    targets = links[:, 1].copy()
    for start, nearest in above.items():
        reached, frontier = {start}, nearest
        while frontier := frontier - reached:
            reached |= frontier
            frontier = set().union(*(above.get(own, ()) for own in frontier))
        sources = links[slice(*np.searchsorted(targets, [start, start + 1])), 0]
        for upper in reached - {start}:
            said.add_links(relation, np.column_stack([sources, np.full(len(sources), upper)]))


def _texts(said: Statements) -> pa.Table:
    """SKOS-XL's names go to their concepts, and rdfs:label stands in where a language has no prefLabel."""
    texts = said.texts()
    kinds = texts["rank"].to_numpy() // 10 * 10
    forms, parts = texts.filter(kinds == _FORM), [texts.filter(kinds != _FORM)]
    for relation in ("preferred_forms", "other_forms"):
        owners, nodes = said.links(relation).T
        places = pc.index_in(pa.array(nodes), forms["owner"].combine_chunks())
        own, owners = forms.take(places.drop_null()), owners[places.is_valid().to_numpy(False)]
        ranks = own["rank"].to_numpy() - _FORM
        if relation == "other_forms":
            ranks[:] = ALTERNATIVE
        parts.append(own.set_column(0, "owner", [owners]).set_column(1, "rank", [ranks]))
    texts = pa.concat_tables(parts)
    ranks, languages = texts["rank"].to_numpy(), texts["language"].combine_chunks().dictionary_encode()
    keys = (
        texts["owner"].to_numpy().astype(np.int64) * len(languages.dictionary) + languages.indices.to_numpy()
    )
    return texts.filter((ranks // 10 * 10 != _STAND_IN) | ~np.isin(keys, keys[ranks < _STAND_IN]))


def _concepts(said: Statements) -> Concepts:
    _inherit(said, "types", "superclasses")
    _inherit(said, "collections", "collections")
    texts, types = _texts(said), said.links("types")

    def typed(*classes: str) -> np.ndarray:
        return types[np.isin(types[:, 1], [said.numbers.get(name, -1) for name in classes]), 0]

    said.add_links("replaced_by", said.links("successors"))
    deprecated = np.union1d(said.links("deprecated")[:, 0], said.links("replaced_by")[:, 0])
    concepts = typed(f"{_SKOS}Concept")
    if not len(concepts):
        concepts = texts["owner"].to_numpy()[texts["rank"].to_numpy() < _STAND_IN]
    # A deprecated concept often loses its type.
    chosen = np.union1d(concepts, np.setdiff1d(deprecated, typed(*_NO_CONCEPTS)))
    chosen = np.setdiff1d(chosen, np.setdiff1d(typed(*_NO_CONCEPTS), typed(f"{_SKOS}Concept")))
    if not len(chosen):
        raise WikicastError(f"{said.path}: no skos:Concept is in this file; give a SKOS vocabulary")
    return said.concepts(chosen, deprecated, texts)


def read_skos(path: StrPath, syntax: RdfFormat) -> Concepts:
    said = Statements(path)
    try:
        if syntax == RdfFormat.RDF_XML:
            _check_xml(path)
        with open_text(path) as stream:
            for quad in parse(stream, syntax, lenient=True):
                _note(said, quad)
    except (SyntaxError, expat.ExpatError) as error:
        if "remote context" in str(error):
            raise WikicastError(
                f"{path}: its @context is elsewhere, and is not fetched; paste it in, or export Turtle"
            ) from None
        raise WikicastError(
            f"{path}: not valid {syntax.name}: {error.args[0][:300]}; correct it, or download it again"
        ) from None
    return _concepts(said)
