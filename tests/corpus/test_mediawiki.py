import bz2
import csv
import json
import tracemalloc
from xml.sax.saxutils import escape

import numpy as np
import pytest
from support import shared, snakemake

from wikicast.corpus.ingest import read_train
from wikicast.corpus.readers.read import parse_dump_part, read_documents, read_rows
from wikicast.corpus.readers.source import DocumentSource
from wikicast.corpus.settings import PrepareSettings, ReadSettings
from wikicast.errors import WikicastError
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.predict import predict_file

NAMESPACES = {"": 0, "Käyttäjä": 2, "Tiedosto": 6, "Malline": 10, "Luokka": 14}
TOPICS = {
    "Linnut": "siipi nokka pesä muna höyhen muutto poikanen laulu parvi pyrstö",
    "Järvet": "ranta saari syvyys lahti kalastus vesistö selkä laskujoki kaisla jää",
    "Rautatiet": "asema veturi raide laituri vaunu aikataulu kisko opastin rata matkustaja",
    "Säveltäjät": "sinfonia ooppera piano orkesteri nuotti kuoro sonaatti viulu konsertto teos",
    "Ruoat": "uuni taikina suola voi keitto jauho resepti peruna kastike leipä",
}
EVERYDAY = "on ja se vuonna suuri pieni vanha uusi tunnettu suomalainen myös usein"


def page(title, text, *, day=1, head="", tail=""):
    namespace = NAMESPACES.get(title.partition(":")[0], 0)
    return (
        f"<page><title>{escape(title)}</title><ns>{namespace}</ns><id>1</id>{head}<revision>"
        f"<id>{9 - day}</id><timestamp>2024-01-0{day}T00:00:00Z</timestamp>{tail}"
        f"<text>{escape(text)}</text></revision></page>\n"
    )


def dump(pages, case="first-letter"):
    names = "".join(f'<namespace key="{key}">{name}</namespace>' for name, key in NAMESPACES.items())
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="fi">'
        f"<siteinfo><case>{case}</case><namespaces>{names}</namespaces></siteinfo>"
        f"{''.join(pages)}</mediawiki>"
    )


def read(tmp_path, content, **settings):
    (tmp_path / "wiki.xml").write_text(content, encoding="utf-8")
    source = DocumentSource(tmp_path / "wiki.xml", ReadSettings(**settings), labels="required")
    return {row.id: (row.text, row.labels) for row in read_rows(source)}, source.skipped


def test_the_files_of_one_wikis_dump_are_read_as_one(tmp_path):
    words = TOPICS["Linnut"].split()
    birds = [page(word, f"{word} [[Luokka:Linnut]] [[Luokka:Huolto]]") for word in words]
    files = {
        "1.xml": ("fiwiki", birds),
        "other.xml": ("sewiki", [page("Muu", "muu [[Luokka:Huolto]]")]),
        "2.xml": ("fiwiki", [page("Luokka:Huolto", "__HIDDENCAT__")]),
        "3.xml": ("fiwiki", [page("siipi", "uusi [[Luokka:Osat]]", day=2)]),
    }
    for name, (site, pages) in files.items():
        (tmp_path / name).write_text(dump(pages).replace("<case>", f"<dbname>{site}</dbname><case>"), "utf-8")
    first, *others = (tmp_path / name for name in files)
    train = read_train(DocumentSource(first, labels="required"), PrepareSettings(), others=others).train
    expected = {word: ["Linnut"] for word in words} | {"siipi": ["Osat"], "Muu": ["Huolto"]}
    assert dict(zip(train.ids, map(list, train.labels), strict=True)) == expected

    # Parsed by jobs of their own, the files need only their headers afterwards.
    parts = {path: path.with_suffix(".parquet") for path in (first, *others)}
    for number, part in enumerate(parts.values()):
        parse_dump_part(list(parts), number, ReadSettings(), part)
    first.write_text(first.read_text("utf-8").replace("Linnut", "Kalat"), "utf-8")
    source = DocumentSource(first, labels="required", parsed_parts=parts)
    again = read_train(source, PrepareSettings(), others=others).train
    assert again.in_memory().table.equals(train.in_memory().table)


def test_each_article_is_read_once_at_its_newest(tmp_path):
    pages = [
        page("Sääksi", "'''Uusi''' [[luokka:linnut]]", day=3, tail="<origin>5</origin>"),
        page("Luokka on sana: kyllä", "Sana [[Category:Sanat]]"),
        page("Sääksi", "Vanha [[Luokka:Kalat]]", day=2),
        page("Kalasääski", "#OHJAUS [[Sääksi]]", head='<redirect title="Sääksi"/>'),
        page("Vanha ohjaus", "#redirect [[Sääksi]]"),
        page("Käyttäjä:Joku", "Minä [[Luokka:Käyttäjät]]"),
        page("Data", "{}", tail="<model>json</model>"),
        page("Tyhjä", ""),
        page("Sotku", "{{" * 3000 + "a" + "}}" * 3000),
    ]
    rows, skipped = read(tmp_path, dump(pages))
    assert rows == {
        "Sääksi": ("Sääksi\nUusi", ["Linnut"]),
        "Luokka on sana: kyllä": ("Luokka on sana: kyllä\nSana", ["Sanat"]),
    }
    assert skipped == {"redirect": 2, "other_namespace": 1, "not_wikitext": 1, "no_text": 1, "unreadable": 1}
    assert list(read(tmp_path, dump(pages), namespaces=[2])[0]) == ["Käyttäjä:Joku"]
    assert read(tmp_path, dump(pages, "case-sensitive"))[0]["Sääksi"][1] == ["linnut"]


def test_categories_by_template_redirect_and_hidden_ones(tmp_path):
    pages = [
        page("A", "a [[Luokka:Siivekkäät]] [[Luokka:Huolto]] [[Luokka:Lähteetön]]"),
        page("B", "b {{lintu|x=1}}"),
        page("C", "c {{Tynkä}}"),
        page("Malline:Lintu", "#OHJAUS [[Malline:Eläin]]"),
        page("Malline:Eläin", "{{Pohja}}<noinclude>[[Luokka:Mallineet]]</noinclude>"),
        page("Malline:Pohja", "{{Eläin}}<includeonly>[[Luokka:Linnut]]</includeonly>"),
        page("Malline:Tynkä", "[[Luokka:Tyngät]]"),
        page("Malline:Piilo", "<includeonly>__HIDDENCAT__</includeonly>"),
        page("Luokka:Siivekkäät", "#OHJAUS [[:Luokka:Linnut]]"),
        page("Luokka:Huolto", "__PIILOLUOKKA__"),
        page("Luokka:Lähteetön", "{{Piilo}}"),
    ]
    assert [labels for _, labels in read(tmp_path, dump(pages))[0].values()] == [["Linnut"], ["Linnut"], []]


@pytest.mark.parametrize(
    ("content", "message"),
    [(dump([page("A", "")]), "not a stub"), (dump([page("A", "a")])[:-30], "cut short"), ("<html/>", "dump")],
    ids=["stub", "cut", "html"],
)
def test_unusable_dumps(tmp_path, content, message):
    with pytest.raises(WikicastError, match=f"wiki.xml.*{message}"):
        read(tmp_path, content)


def test_old_revisions_are_not_kept_in_memory(tmp_path):
    (tmp_path / "wiki.xml").write_text(dump([page("A", "word " * 2000)] * 2000), encoding="utf-8")
    list(read_documents(tmp_path / "wiki.xml"))  # for the imports that it brings
    tracemalloc.start()
    (batch,) = read_documents(tmp_path / "wiki.xml")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (batch.ids, batch.labels) == (["A"], [None])
    assert peak < 8e6


def test_real_dump():
    path = next(shared("formats/xml").glob("aawiki*current.xml.bz2"))
    source = DocumentSource(path, ReadSettings(namespaces=range(16)), labels="required")
    rows = list(read_rows(source))
    assert len(rows) + source.skipped.total() == 507
    assert any(row.labels for row in rows)
    assert not any("[[Category:" in row.text for row in rows)


def test_a_wiki_gets_the_right_suggestions(tmp_path):
    random = np.random.default_rng(0)
    pages, uncategorised, forgotten = [], {}, set()
    for number in range(300):
        title = f"Sivu {number}"
        topics = random.choice(list(TOPICS), 1 + (number % 3 == 0), replace=False).tolist()
        words = [word for topic in topics for word in random.choice(TOPICS[topic].split(), 12)]
        words = random.permutation([*words, *random.choice(EVERYDAY.split(), 20)])
        if number % 10 == 1:
            uncategorised[title], topics = set(topics), []
        elif number % 60 == 0:
            forgotten.add((title, topics.pop()))
        links = "".join(f"\n[[Luokka:{topic}|{number}]]" for topic in topics)
        pages.append(page(title, f"{{{{Tynkä}}}}'''{title}''' [[{words[0]}]] {' '.join(words[1:])}{links}"))
    (tmp_path / "wiki.xml.bz2").write_bytes(bz2.compress(dump(pages).encode()))

    corpus = {"train": "wiki.xml.bz2", "namespaces": [0, 2], "fast": True, "baseline": False}
    snakemake(tmp_path, {"corpora": {"wiki": corpus}}, cores=1)

    results = tmp_path / "results/tags/wiki"
    tags = map(json.loads, (results / "tags.jsonl").read_text(encoding="utf-8").splitlines())
    assert {row["id"]: set(row["labels"]) for row in tags} == uncategorised
    with (results / "missing_labels.csv").open(encoding="utf-8-sig") as stream:
        assert {(row["id"], row["label"]) for row in csv.DictReader(stream)} == forgotten
    assert json.loads((results / "metrics.json").read_text(encoding="utf-8"))["scored_on"] == "held_out"
    assert "Likely missing categories" in (results / "report.html").read_text(encoding="utf-8")

    (tmp_path / "new.xml").write_text(
        dump([page("A", "nokka"), page("Käyttäjä:B", "veturi")]), encoding="utf-8"
    )
    for reading, titles in ({}, ["A", "Käyttäjä:B"]), ({"namespaces": 0}, ["A"]):
        predict_file(results / "model", tmp_path / "new.xml", tmp_path / "new.jsonl", reading=reading)
        assert [tagged.id for tagged in read_tags(tmp_path / "new.jsonl")] == titles
