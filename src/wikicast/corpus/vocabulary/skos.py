"""Read the concepts of an RDF vocabulary: SKOS, or the GND or MeSH ontology."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Literal, Quad, RdfFormat

from wikicast.corpus.vocabulary import ontologies
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.corpus.vocabulary.ontologies import FALLBACK, LABEL_NODE
from wikicast.corpus.vocabulary.rdf import read_quads
from wikicast.corpus.vocabulary.statements import ALTERNATIVE, Statements
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.unicode import normalize

MAX_ANCESTORS = 100  # the collections that one collection is in, or the superclasses of one class
_MAX_JOIN_GROWTH = 10
# Names with no language are shown first, then English ones, then the others.
_LANGUAGE_RANKS = {"": 0, "en": 1}


def _record(statements: Statements, quad: Quad) -> None:
    """Keep what one RDF statement says about a concept, if anything."""
    predicate = quad.predicate.value
    if (rank := ontologies.TEXT_PREDICATES.get(predicate)) is not None:
        if isinstance(literal := quad.object, Literal):
            subject, language = getattr(quad.subject, "value", ""), (literal.language or "").strip().lower()
            rank += _LANGUAGE_RANKS.get(language, 2) if rank < ALTERNATIVE else 0
            statements.check_length(subject, text := literal.value)
            statements.add_text(subject, rank, " ".join(normalize("NFC", text).split()), language)
            if predicate in ontologies.GND_NAMES:
                statements.add_link("gnd_entities", subject, subject)
        return
    forward = ontologies.FORWARD_PREDICATES.get(predicate)
    backward = ontologies.BACKWARD_PREDICATES.get(predicate)
    flag = ontologies.FLAG_PREDICATES.get(predicate)
    if forward or backward or flag:
        subject, value = getattr(quad.subject, "value", ""), getattr(quad.object, "value", "")
        if forward:
            statements.add_link(forward, subject, value)
        if backward:
            statements.add_link(backward, value, subject)
        if flag and value.strip().lower() in flag[1]:
            statements.add_link(flag[0], subject, subject)


def _inherit(statements: Statements, relation: str, upward: str) -> None:
    """Extend `relation` through every step of `upward`: to all superclasses, or all enclosing collections."""
    links, steps = statements.links(relation), statements.links(upward)
    steps = steps[np.isin(steps[:, 0], np.union1d(links[:, 1], steps[:, 1]))]
    parents: dict[int, set[int]] = {}
    for child, parent in steps.tolist():
        parents.setdefault(child, set()).add(parent)
    links = np.unique(links[np.isin(links[:, 1], list(parents))][:, ::-1], axis=0)
    groups, starts = np.unique(links[:, 0], return_index=True)
    for group, members in zip(groups.tolist(), np.split(links[:, 1], starts)[1:], strict=True):
        ancestors: set[int] = set()
        frontier = parents[group]
        while frontier := frontier - ancestors:
            ancestors |= frontier
            if len(ancestors) > MAX_ANCESTORS:
                raise WikicastError(
                    f"{statements.path}: {list(statements.numbers)[group][:200]} is nested in more {upward} "
                    f"than the limit of {MAX_ANCESTORS}; flatten them, or leave them out"
                )
            frontier = set().union(*(parents.get(ancestor, ()) for ancestor in frontier))
        pairs = np.repeat(members, len(ancestors)), np.tile(list(ancestors), len(members))
        statements.add_links(relation, np.column_stack(pairs))


def _join(path: StrPath, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices, into `left` and into `right`, of every pair of equal values."""
    order = np.argsort(right, kind="stable")
    starts, ends = np.searchsorted(right[order], left), np.searchsorted(right[order], left, side="right")
    counts = ends - starts
    if counts.sum() > _MAX_JOIN_GROWTH * (len(left) + len(right)):
        raise WikicastError(f"{path}: too many concepts share the same label resources; give each its own")
    offsets = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.arange(len(left)), counts), order[np.repeat(starts, counts) + offsets]


def _linked_names(path: StrPath, links: np.ndarray, label_nodes: pa.Table, preferred: bool) -> pa.Table:
    """Give the source of each link the texts of its target, which is a label resource."""
    link_rows, text_rows = _join(path, links[:, 1], label_nodes["owner"].to_numpy())
    names = label_nodes.take(text_rows)
    ranks = names["rank"].to_numpy() - LABEL_NODE if preferred else np.full(len(names), ALTERNATIVE, np.int16)
    return names.set_column(0, "owner", [links[link_rows, 0]]).set_column(1, "rank", [ranks])


def _mesh_entry_terms(statements: Statements, label_nodes: pa.Table, names: pa.Table) -> pa.Table:
    """Follow each MeSH descriptor to its concepts and their terms, but for the one that is its own name."""
    concepts, terms = statements.links("mesh_concepts"), statements.links("mesh_terms")
    concept_rows, term_rows = _join(statements.path, concepts[:, 1], terms[:, 0])
    links = np.column_stack([concepts[concept_rows, 0], terms[term_rows, 1]])
    entry_terms = _linked_names(statements.path, links, label_nodes, preferred=False)
    if not len(entry_terms):
        return entry_terms
    return entry_terms.join(names, ["owner", "text"], join_type="left anti", use_threads=False)


def _without_unneeded_fallbacks(texts: pa.Table) -> pa.Table:
    """Drop each rdfs:label in a language in which its resource has a preferred name."""
    ranks, languages = texts["rank"].to_numpy(), texts["language"].combine_chunks().dictionary_encode()
    owners = texts["owner"].to_numpy().astype(np.int64)
    keys = owners * len(languages.dictionary) + languages.indices.to_numpy()
    is_fallback = (ranks >= FALLBACK) & (ranks < LABEL_NODE)
    return texts.filter(~is_fallback | ~np.isin(keys, keys[ranks < FALLBACK]))


def _names_and_notations(statements: Statements) -> pa.Table:
    """Return every resource's texts, with those that it has through a label resource."""
    texts = statements.texts()
    ranks = texts["rank"].to_numpy()
    is_label_node = (ranks >= LABEL_NODE) & (ranks < ALTERNATIVE)
    label_nodes, direct = texts.filter(is_label_node), texts.filter(~is_label_node)
    parts = [
        direct,
        _linked_names(statements.path, statements.links("preferred_labels"), label_nodes, preferred=True),
        _linked_names(statements.path, statements.links("alternative_labels"), label_nodes, preferred=False),
        _mesh_entry_terms(statements, label_nodes, direct),
    ]
    return _without_unneeded_fallbacks(pa.concat_tables(parts))


def _foreign_concepts(statements: Statements, concepts: np.ndarray) -> np.ndarray:
    """Find the concepts of other vocabularies, which the file describes only because its own map to them.

    The target of a mapping is still the file's own if it shares a scheme with, or is related to, a concept
    that is no such target. Where there are no schemes, it is enough to share a namespace with a source.
    """
    mappings = statements.links("mappings")
    targets = np.intersect1d(mappings[:, 1], concepts)
    if not len(targets):
        return targets
    others, memberships = np.setdiff1d(concepts, targets), statements.links("collections")
    schemes = memberships[np.isin(memberships[:, 0], others if len(others) else concepts), 1]
    if len(schemes):
        own = memberships[np.isin(memberships[:, 1], schemes), 0]
    else:
        uris = pa.array(statements.numbers.keys(), pa.string(), size=len(statements.numbers))
        namespaces = pc.replace_substring_regex(uris, r"[^/#:]*$", "").dictionary_encode().indices.to_numpy()
        own = targets[np.isin(namespaces[targets], namespaces[mappings[:, 0]])]
    links = np.concatenate([statements.links(relation) for relation in ("broader", "related", "replaced_by")])
    links = np.concatenate([links, links[:, ::-1]])
    return np.setdiff1d(targets, np.union1d(own, links[np.isin(links[:, 0], others), 1]))


def _concepts(statements: Statements) -> Concepts:
    _inherit(statements, "types", upward="superclasses")
    _inherit(statements, "collections", upward="collections")
    texts, types = _names_and_notations(statements), statements.links("types")

    def instances(classes: tuple[str, ...]) -> np.ndarray:
        return types[np.isin(types[:, 1], [statements.numbers.get(name, -1) for name in classes]), 0]

    typed = np.union1d(instances(ontologies.CONCEPT_CLASSES), statements.links("gnd_entities")[:, 0])
    named = texts["owner"].to_numpy()[texts["rank"].to_numpy() < FALLBACK]
    deprecated = np.union1d(statements.links("deprecated")[:, 0], statements.links("replaced_by")[:, 0])
    # A deprecated concept often loses its type, and some files give no types at all.
    untyped = deprecated if len(typed) else np.union1d(deprecated, named)
    chosen = np.union1d(typed, np.setdiff1d(untyped, instances(ontologies.OTHER_CLASSES)))
    chosen = np.setdiff1d(chosen, _foreign_concepts(statements, chosen))
    if not len(chosen):
        raise WikicastError(
            f"{statements.path}: no skos:Concept is in this file; "
            "give a SKOS vocabulary, or the RDF that GND or MeSH publishes"
        )
    return statements.concepts(chosen, np.union1d(deprecated, statements.links("inactive")[:, 0]), texts)


def read_skos(path: StrPath, syntax: RdfFormat) -> Concepts:
    """Read every concept of an RDF file, the deprecated ones too."""
    statements = Statements(path)
    read_quads(path, syntax, partial(_record, statements))
    return _concepts(statements)
