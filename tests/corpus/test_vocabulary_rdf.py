"""RDF vocabularies as their publishers write them, and the limits on them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared

from wikicast.corpus.vocabulary.concepts import Name
from wikicast.corpus.vocabulary.matching import match_labels
from wikicast.corpus.vocabulary.read import read_vocabulary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError

X, SKOS = "http://x.example/", "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""@prefix : <{X}> . @prefix y: <http://y.example/> . @prefix s: <{SKOS}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix g: <https://d-nb.info/standards/elementset/gnd#> . @prefix m: <http://id.nlm.nih.gov/mesh/vocab#> .
"""
XML = f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}">{{}}</r:RDF>'
XML_CONCEPT = XML.format(f'<s:Concept r:about="{X}a"><s:prefLabel>{{}}</s:prefLabel></s:Concept>')


def read(folder, content, name="v.ttl"):
    content = PREFIXES + content if name == "v.ttl" else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_vocabulary(folder / name)


def rows(concepts):
    found = {row["id"].removeprefix(X): row for row in concepts.table.to_pylist()}
    return {id: row | {"names": [Name(**name) for name in row["names"]]} for id, row in found.items()}


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        *((name, name) for name in ("ISO-8859-1", "windows-1252", "US-ASCII", "UTF-16", "utf8", "Shift_JIS")),
        ("UTF-8", "utf-16"),
        ("ISO-8859-1", "utf-8-sig"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, declared, actual):
    text = f'<?xml version="1.0" encoding="{declared}"?>\n' + XML_CONCEPT.format("Fähre §")
    concepts = read(tmp_path, text.encode(actual, "xmlcharrefreplace"), "v.rdf")
    assert rows(concepts)["a"]["names"] == [Name("Fähre §")]


@pytest.mark.parametrize(
    ("declared", "message"), [("UTF-8", "not all UTF-8"), ("runic", "unknown encoding 'runic'")]
)
def test_a_wrong_declaration_is_named(tmp_path, declared, message):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + XML_CONCEPT.format("Fähre")
    with pytest.raises(WikicastError, match=message):
        read(tmp_path, text.encode("latin-1"), "v.rdf")


@pytest.mark.parametrize(
    ("content", "own"),
    [
        (":a s:inScheme :v; s:exactMatch :b .", "a"),
        (":a s:inScheme :v; s:closeMatch :b . :b s:inScheme y:v .", "a"),
        (":a s:inScheme :v; s:exactMatch :b . :b s:exactMatch :a .", "a"),
        (":a s:exactMatch y:c . y:c a s:Concept .", "ab"),
        (":a s:inScheme :v; s:relatedMatch :b . :b s:inScheme :v .", "ab"),
        (":a s:topConceptOf :v; s:relatedMatch :b; s:narrower :b .", "ab"),
        (":a s:exactMatch :b .", "ab"),
    ],
)
def test_a_concept_that_is_only_mapped_to_is_another_vocabularys(tmp_path, content, own):
    assert list(rows(read(tmp_path, f":a a s:Concept . :b a s:Concept . {content}"))) == list(own)


@pytest.mark.parametrize(
    "membership",
    [
        ":collection_Subdivisions s:member :a, :c .",
        ":a <http://www.loc.gov/mads/rdf/v1#isMemberOfMADSCollection> :collection_TopicSubdivisions .",
    ],
)
def test_a_heading_wins_over_a_subdivision_of_its_name(tmp_path, membership):
    concepts = read(
        tmp_path, f':a s:prefLabel "Maps". :b s:prefLabel "Maps". :c s:prefLabel "Uses". {membership}'
    )
    assert [match.id for match in match_labels(concepts, ["Maps", "Uses"]).values()] == [f"{X}b", f"{X}c"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_gnds_ontology(tmp_path, scheme):
    content = f"""{PREFIXES}
    :ferry a g:SubjectHeadingSensoStricto; g:gndIdentifier "1-1"; g:preferredNameForTheSubjectHeading "Fähre";
        g:variantNameForTheSubjectHeading "Fährschiff"; g:broaderTermGeneral :ship; g:relatedTerm :kiel;
        g:gndSubjectCategory y:transport; <https://d-nb.info/standards/elementset/dnb#deprecatedUri> "{X}old".
    :kiel g:preferredNameForThePlaceOrGeographicName "Kiel".
    :doe g:preferredNameForThePerson "Doe, Jane"; g:preferredNameEntityForThePerson [g:surname "Doe"].
    """
    concepts = read(tmp_path, content.replace("https://d-nb", f"{scheme}://d-nb"), "gnd.ttl")
    found = rows(concepts)
    assert list(rows(concepts.live())) == ["doe", "ferry", "kiel"]
    assert found["ferry"]["names"] == [Name("Fähre"), Name("Fährschiff", "", False)]
    assert (found["ferry"]["broader"], found["kiel"]["related"]) == ([f"{X}ship"], [f"{X}ferry"])
    assert found["ferry"]["collections"] == ["http://y.example/transport"]
    assert {match.id for match in match_labels(concepts, ["1-1", f"{X}old"]).values()} == {f"{X}ferry"}


def test_meshs_ontology(tmp_path):
    content = """
    :D1 a m:TopicalDescriptor; rdfs:label "Gout"@en; m:active true; m:broaderDescriptor :D2;
        m:preferredConcept :M1; m:concept :M2; m:preferredTerm :T1 .
    :D2 a m:GeographicalDescriptor; rdfs:label "Gone"@en; m:active false .
    :M1 a m:Concept; rdfs:label "Gout"@en; m:preferredTerm :T1 . :M2 a m:Concept; m:term :T2; m:active false .
    :T1 a m:Term; m:prefLabel "Gout"@en; m:altLabel "Gouts"@en . :T2 a m:Term; m:prefLabel "Podagra"@en .
    :Q1 a m:Qualifier; rdfs:label "therapy"@en .
    """
    found = rows(read(tmp_path, content))
    assert {id: row["deprecated"] for id, row in found.items()} == {"D1": False, "D2": True}
    assert found["D1"]["names"] == [
        Name("Gout", "en"),
        Name("Gouts", "en", False),
        Name("Podagra", "en", False),
    ]
    assert found["D1"]["broader"] == [f"{X}D2"]


@given(st.sets(st.tuples(st.integers(1, 6), st.integers(0, 6))))
def test_a_concept_is_in_every_collection_that_a_plain_search_reaches(tmp_path_factory, members):
    lines = (f":n{outer} s:member :n{inner} ." for outer, inner in members)
    concepts = read(tmp_path_factory.mktemp("nested"), ":n0 a s:Concept ." + "\n".join(lines))
    reached = {0}
    for _ in range(7):
        reached |= {outer for outer, inner in members if inner in reached}
    assert rows(concepts)["n0"]["collections"] == [f"{X}n{outer}" for outer in sorted(reached - {0})]


def test_a_language_tag_has_no_letter_case(tmp_path):
    content = json.dumps({"@id": f"{X}a", f"{SKOS}prefLabel": {"@value": "Fähre", "@language": "DE-ch"}})
    assert rows(read(tmp_path, content, "v.jsonld"))["a"]["names"] == [Name("Fähre", "de-ch")]


def chain(predicate, depth):
    return "\n".join(f":n{level} {predicate} :n{level + 1} ." for level in range(depth))


def nested_json(depth):
    inner = json.dumps({"@id": f"{X}a", f"{SKOS}prefLabel": "A"})
    return f'{{"@id": "{X}b", "{SKOS}narrower": ' * (depth - 1) + inner + "}" * (depth - 1)


PAST_A_LIMIT = {
    "a name": ("v.ttl", lambda: f':a s:prefLabel "{"x" * 10_001}" .', f"the name of {X}a .* limit is 10,000"),
    "20 MB": ("v.ttl", lambda: f':a s:prefLabel "{"x" * 20_000_000}" .', "limit of 16 MB"),
    "an XML name": ("v.rdf", lambda: XML_CONCEPT.format("x" * 10_001), "limit is 10,000"),
    "a cell": ("v.csv", lambda: f"id,name\n1,{'x' * 10_001}", "limit is 10,000"),
    "an id": ("v.ttl", lambda: f":{'x' * 2000} a s:Concept .", "the id .* limit is 2,000"),
    "JSON": ("v.jsonld", lambda: nested_json(3000), "limit of 100 levels"),
    "XML": ("v.rdf", lambda: XML.format("<s:Concept><s:related>" * 3000), "limit of 5,000 levels"),
    "triple terms": (
        "v.ttl",
        lambda: ":a :p " + "<<( :a :p " * 50_000 + "1" + " )>>" * 50_000 + ".",
        "of 1,000",
    ),
    "collections": ("v.ttl", lambda: chain("s:member", 3000), "more collections than the limit of 100"),
    "classes": ("v.ttl", lambda: ":a a :n0 ." + chain("rdfs:subClassOf", 3000), "more superclasses than"),
    "shared labels": (
        "v.ttl",
        lambda: "".join(f':c{n} xl:altLabel :one . :one xl:literalForm "{n}" .' for n in range(100)),
        "share the same label",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused(tmp_path, case):
    name, content, message = PAST_A_LIMIT[case]
    with pytest.raises(WikicastError, match=f"{name}: .*{message}"):
        read(tmp_path, content(), name)


def test_a_file_at_the_limits_is_read(tmp_path):
    assert read(tmp_path, nested_json(100), "v.jsonld").ids == [f"{X}a"]
    concepts = read(tmp_path, f':n100 s:prefLabel "{"x" * 10_000}" .' + chain("s:member", 100))
    assert len(rows(concepts)["n100"]["collections"]) == 100


def test_a_long_run_of_combining_marks_is_broken_up_and_still_matches(tmp_path):
    name = "a" + "\u0316\u0301" * 2000
    concepts = read(tmp_path, f':a s:prefLabel "{name}" .')
    assert "\u034f" in rows(concepts)["a"]["names"][0].text
    assert match_labels(concepts, [name])[name].id == f"{X}a"


@pytest.mark.parametrize(
    ("name", "count", "label", "shown"),
    [
        ("rdfxml-declared-encoding/latin1.rdf", 4, "http://example.org/es/4", "Música"),
        ("rdfxml-declared-encoding/spelt-utf8.rdf", 4, "http://example.org/es/4", "Música"),
        ("skos-matched-concepts/subjects.rdf", 4, "Birøkt", "Birøkt"),
        ("lcsh-subdivision.ttl", 2, "History", "History"),
        ("gnd-ontology.ttl", 1, "Tram", "Straßenbahn"),
        ("mesh.nt", 1, "mesh:D001249", "Asthma"),
    ],
)
def test_reported_files(name, count, label, shown):
    concepts = read_vocabulary(shared(f"faults/{name}"))
    assert len(concepts) == count
    assert Vocabulary(concepts).names([match_labels(concepts, [label])[label].id]) == [shown]
