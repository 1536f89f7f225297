"""Reading vocabularies, and finding the concept that a label means."""

import gzip
import json
import random

import pytest
from pyoxigraph import RdfFormat, parse, serialize
from support import shared

from wikicast.corpus.settings import LabelFilterSettings
from wikicast.corpus.vocabulary import statements
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.corpus.vocabulary.matching import match_labels
from wikicast.corpus.vocabulary.read import read_label_names, read_vocabulary
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError

X = "http://x.example/"
PREFIXES = f"""@prefix : <{X}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
TURTLE = f"""{PREFIXES}
:scheme a skos:ConceptScheme ; skos:prefLabel "The scheme" .
:Place rdfs:subClassOf skos:Concept .
:rail a skos:Concept ; skos:prefLabel "Bahn"@de, "Rail"@en ; skos:altLabel "Trains"@en ;
    skos:notation "01.10" ; rdfs:label "01.10 Rail"@en ; skos:narrower :tram ;
    skos:related :bern ; skos:inScheme :scheme .
:tram a skos:Concept ; skos:prefLabel "Tram"@de-CH ; skos:hiddenLabel "Trams" .
:bern a :Place ; xl:prefLabel [ xl:literalForm "Bern"@de ] ; xl:altLabel [ xl:literalForm "Berne"@fr ] .
:bank1 a skos:Concept ; skos:prefLabel "Bank"@en .
:bank2 a skos:Concept ; skos:prefLabel "Bank"@en ; owl:deprecated false .
:steam owl:deprecated true ; rdfs:label "Steam"@en ; dct:isReplacedBy :engines .
:engines a skos:Concept ; owl:deprecated true ; skos:prefLabel "Engines"@en, "Bahn"@de ;
    dct:isReplacedBy :rail .
:split a skos:Concept ; owl:deprecated true ; dct:isReplacedBy :bank1, :bank2 .
:gone a skos:Concept ; owl:deprecated true ; skos:prefLabel "Gone"@en ; dct:isReplacedBy :gone, :elsewhere .
:money a skos:Collection ; skos:prefLabel "Money"@en ; skos:member :bank1, :inner .
:inner a skos:Collection ; skos:member :bank2, :money .
"""
LIVE = [f"{X}{name}" for name in ("bank1", "bank2", "bern", "rail", "tram")]
XML = (
    '<!DOCTYPE r [{}]><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:s="http://www.w3.org/2004/02/skos/core#"><s:Concept r:about="&x;a"></s:Concept></r:RDF>'
)


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.fixture
def concepts(file):
    return read_vocabulary(file("v.ttl", TURTLE))


def rows(concepts):
    return {row["id"].removeprefix(X): row for row in concepts.table.to_pylist()}


def names(row):
    return [Name(**name) for name in row["names"]]


def test_skos_keeps_names_notations_relations_and_deprecation(concepts):
    found = rows(concepts)
    assert concepts.live().ids == LIVE and len(concepts) == 9
    assert names(found["rail"]) == [Name("Rail", "en"), Name("Bahn", "de"), Name("Trains", "en", False)]
    assert names(found["bern"]) == [Name("Bern", "de"), Name("Berne", "fr", False)]
    assert names(found["steam"]) == [Name("Steam", "en")]
    assert found["rail"]["notations"] == ["01.10"]
    assert (
        found["tram"]["broader"]
        == found["bern"]["related"]
        == found["engines"]["replaced_by"]
        == [f"{X}rail"]
    )
    assert found["bank2"]["collections"] == [f"{X}inner", f"{X}money"]


@pytest.mark.parametrize("name", ["v.{}", "v.{}.gz", "download"])
@pytest.mark.parametrize(
    "syntax", [RdfFormat.TURTLE, RdfFormat.RDF_XML, RdfFormat.N_TRIPLES, RdfFormat.JSON_LD]
)
def test_neither_the_syntax_nor_the_order_changes_the_concepts(file, concepts, syntax, name):
    quads = list(parse(TURTLE, RdfFormat.TURTLE))
    random.Random(name).shuffle(quads)
    content = b"\xef\xbb\xbf" + serialize(quads, format=syntax)
    assert read_vocabulary(file(name.format(syntax.file_extension), content)).table.equals(concepts.table)


def test_xml_may_abbreviate_with_an_entity(file):
    assert read_vocabulary(file("v.rdf", XML.format(f'<!ENTITY x "{X}">'))).ids == [f"{X}a"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.ttl", f"{PREFIXES}:a a skos:Concept ; skos:prefLabel", "not valid Turtle.*line 4"),
        ("v.ttl", f"{PREFIXES}:a a :Thing .", "no skos:Concept"),
        ("v.ttl", f"{PREFIXES}:a a skos:Concept ; owl:deprecated true .", "every concept is deprecated"),
        ("v.rdf", XML.format(f'<!ENTITY x "{X}">')[:-8], "not valid RDF/XML.*line 1"),
        ("v.rdf", XML.format('<!ENTITY x SYSTEM "other.txt">'), "entity x"),
        ("v.rdf", XML.format('<!ENTITY y "y"><!ENTITY x "&y;&y;">'), "entity x"),
        ("v.jsonld", '{"@context": "file:///context.json", "@id": "a:b"}', "is not fetched"),
        ("v.tsv", "", "empty"),
        ("v.csv", "uri\nhttp://x.example/1\n", "two columns"),
        ("v.csv", "uri,notation\nhttp://x.example/1,12\n", "no column holds names"),
    ],
)
def test_a_bad_file_is_explained(file, name, content, message):
    with pytest.raises(WikicastError, match=f"{name}.*{message}"):
        read_vocabulary(file(name, content))


def test_too_many_concepts_are_refused(file, monkeypatch):
    monkeypatch.setattr(statements, "MAX_CONCEPTS", 3)
    with pytest.raises(WikicastError, match="limit of 3 concepts"):
        read_vocabulary(file("v.ttl", TURTLE))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.tsv", f'<{X}1>\tTitle\n<{X}2>\tArt, "modern"; new\t07\n<{X}3>\t\n'),
        ("v.txt", f'My subjects\n\n{X}1\tTitle\n{X}2\tArt, "modern"; new\t07\n{X}3\t\t\n'),
        ("v.tsv", f'\tTitle\t<{X}1>\n07\tArt, "modern"; new\t<{X}2>\n\t\t<{X}3>\n2\t\tTotal\n'),
        ("v.csv", f'{X}2;"Art, ""modern""; new";07\n{X}1;Title\n{X}3\n'),
        ("v.csv", f'{X}1,Title,\n{X}2,"Art, ""modern""; new",07\n{X}3,,\n'),
        ("v.csv.gz", f'uri,notation,label_en\n{X}1,,Title\n{X}2,07,"Art, ""modern""; new"\n{X}3,,\n'),
        ("v.csv", f'Subjects\n\nName;Notation;URI\nTitle;;{X}1\n"Art, ""modern""; new";07;{X}2\n;;{X}3\n'),
        ("v.csv", f'Adresse,Benennung,Notation\n{X}1,Title,\n{X}2,"Art, ""modern""; new",07\n{X}3,,\n'),
    ],
)
def test_tables_with_and_without_a_header(file, name, content):
    concepts = read_vocabulary(file(name, content))
    assert concepts.ids == [f"{X}1", f"{X}2", f"{X}3"] and len(concepts.live()) == 2
    assert Vocabulary(concepts).names(concepts.ids[:2]) == ["Title", 'Art, "modern"; new']
    assert Vocabulary(concepts).notations(concepts.ids) == ["", "07", ""]


@pytest.mark.parametrize(
    ("before", "after"),
    [("id,", "Concept,,Relations,\nid,"), (",1,", ",1.0,")],
    ids=["groups above the header", "gaps among numbers"],
)
def test_a_spreadsheets_habits_change_no_concept(file, before, after):
    plain = "id,name,broader,deprecated\n1,Birds,,no\n2,Owls,1,no\n3,Night birds,1,yes\n"
    expected = read_vocabulary(file("plain.csv", plain)).table.to_pylist()
    assert expected[1]["broader"] == ["1"]
    assert read_vocabulary(file("kept.csv", plain.replace(before, after))).table.to_pylist() == expected


def test_a_table_may_hold_all_that_skos_does(file):
    content = (
        "id,label_de,label_en,altLabel@en,broader,related,type,deprecated,replaced by,description\n"
        "a,Bahn,Rail,Trains|Railways,,b,Topic,no,,All about it\nb,Tram,,,a,,Topic,,,\nc,Alt,Old,,,,,yes,a,\n"
        "b,Elektrische\n"
    )
    found = rows(read_vocabulary(file("v.csv", content)))
    alternatives = [Name("Railways", "en", False), Name("Trains", "en", False)]
    assert names(found["a"]) == [Name("Rail", "en"), Name("Bahn", "de"), *alternatives]
    assert names(found["b"]) == [Name("Tram", "de"), Name("Elektrische", "de", False)]
    assert found["b"]["broader"] == found["b"]["related"] == found["c"]["replaced_by"] == ["a"]
    assert [row["deprecated"] for row in found.values()] == [False, False, True]


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        *((label, "rail") for label in (f"{X}rail", "https://x.example/rail/", "example:rail", "01.10")),
        *((label, "rail") for label in ("Rail", "RAIL", "Bahn", "trains", "Steam", f"{X}engines")),
        *((label, "ambiguous") for label in ("Bank", f"{X}split")),
        *(
            (label, "unknown")
            for label in ("1.1", "http://y.example/rail", "other:rail", "Money", f"{X}RAIL")
        ),
        ("Gone", "deprecated"),
    ],
)
def test_a_label_is_a_uri_a_notation_or_a_name(concepts, label, meant):
    match = match_labels(concepts, [label])[label]
    assert (match.problem or match.id.removeprefix(X)) == meant


def test_the_other_labels_settle_a_doubtful_one():
    plain = [Concept(f"{X}{at}", [Name(f"N{at}", "de")], [str(at)], types=["Class"]) for at in range(30)]
    rivals = [
        Concept(f"{X}english", [Name("N1", "en")], types=["Class"]),
        Concept(f"{X}form", [], ["2"], types=["Form"]),
        Concept(f"{X}3.09", [Name("N4", "de")], ["3"], types=["Class"]),
    ]
    concepts = Concepts.from_rows(plain + rivals)
    by_name, by_number = (match_labels(concepts, [f"{mark}{at}" for at in range(30)]) for mark in ("N", ""))
    assert [by_name["N1"].id, by_number["2"].id, by_number["3"].id] == [f"{X}1", f"{X}2", f"{X}3"]
    assert by_name["N4"].problem == match_labels(concepts, ["N1"])["N1"].problem == "ambiguous"


@pytest.mark.parametrize("seed", range(5))
def test_replacements_are_followed_as_a_plain_search_follows_them(seed):
    draw, ids = random.Random(seed), [f"c{at}" for at in range(40)]
    successors = {id: draw.sample(ids, draw.choice([0, 1, 1, 1, 2])) for id in draw.sample(ids, 28)}

    def ends(id, path):
        if id not in successors:
            return {id}
        return {end for new in successors[id] if new not in path for end in ends(new, {*path, new})}

    listed = (Concept(id, replaced_by=successors.get(id, ()), deprecated=id in successors) for id in ids)
    for id, match in match_labels(Concepts.from_rows(listed), ids).items():
        assert ({match.id} if match.id else set(match.candidates)) == ends(id, {id})


@pytest.mark.parametrize(
    ("language", "shown"),
    [(None, "Rail"), ("de", "Bahn"), ("de_AT", "Bahn"), ("fr", "Rail"), (False, "Rail")],
)
def test_a_name_falls_back_on_another_language(concepts, language, shown):
    vocabulary = Vocabulary(concepts, True, LabelFilterSettings(language=language))
    assert vocabulary.names([f"{X}rail", f"{X}bern", "other"]) == [shown, "Bern", "other"]


@pytest.mark.parametrize(
    ("settings", "excluded"),
    [
        ({"exclude": [f"<{X}tram>", "01.10"]}, "rail tram"),
        ({"exclude": "Bank"}, "bank1 bank2"),
        ({"exclude": [f"{X}steam", f"{X}split"]}, ""),
        ({"exclude": "list.txt"}, "bern tram"),
        ({"exclude_type": "ex:Place"}, "bern"),
        ({"exclude_collection": [f"{X}money", "scheme"]}, "bank1 bank2 rail"),
    ],
)
def test_exclusion(file, concepts, settings, excluded, monkeypatch):
    monkeypatch.chdir(file("list.txt", f"# not these\n<{X}tram>\tTram\n\nBerne\n").parent)
    vocabulary = Vocabulary.checked(concepts, True, LabelFilterSettings(**settings), "c")
    kept = [id for id in LIVE if id.removeprefix(X) not in excluded.split()]
    assert vocabulary.available.ids == list(filter(None, vocabulary.current(LIVE))) == kept


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"exclude_type": "Plaice"}, f"has .*{X}Place"), ({"exclude_type": "skos:Concept"}, "every concept")],
)
def test_a_mistaken_exclusion_is_explained(concepts, settings, message):
    with pytest.raises(WikicastError, match=message):
        Vocabulary.checked(concepts, True, LabelFilterSettings(**settings), "c")


def test_label_names_may_be_skos_and_leave_the_labels_as_they_are(file):
    named = read_label_names(file("v.ttl", TURTLE), {"01.10", f"{X}tram", f"{X}steam", "other"})
    assert dict(zip(named.ids, Vocabulary(named).names(named.ids), strict=True)) == {
        "01.10": "Rail",
        f"{X}steam": "Steam",
        f"{X}tram": "Tram",
    }
    assert rows(named)["tram"]["broader"] == ["01.10"]


def test_real_files_agree_with_one_another():
    turtle, xml, *tables = (
        read_vocabulary(shared(f"formats/annif/{name}"))
        for name in ("yso-archaeology.ttl", "yso-archaeology.rdf", "subjects.csv", "subjects.tsv")
    )
    assert turtle.table.equals(xml.table)
    for table in tables:
        assert Vocabulary(table).names(table.ids) == Vocabulary(turtle).names(table.ids, "fi")
    with gzip.open(shared("formats/annif/documents.jsonl.gz")) as lines:
        uris = {subject["uri"] for line in lines for subject in json.loads(line)["subjects"]}
    assert {match.id for match in match_labels(turtle, uris).values()} - {None} == uris & set(turtle.ids)


def test_a_language_is_given_by_its_code():
    with pytest.raises(WikicastError, match="'German' is not a language's code"):
        LabelFilterSettings.checked({"language": "German"}, "config")


def test_a_model_of_format_1_keeps_its_names(file):
    folder = file("tagger.json", json.dumps({"label_names": {"a": "Art"}})).parent
    assert Vocabulary.load(folder).names(["a", "b"]) == ["Art", "b"]
