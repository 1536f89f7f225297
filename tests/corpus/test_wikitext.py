import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikicast.corpus.readers.wiki_hidden import is_hidden
from wikicast.corpus.readers.wiki_titles import Titles
from wikicast.corpus.readers.wikitext import parse, parse_template

GERMAN = Titles({"": 0, "Kategorie": 14, "Datei": 6, "Vorlage": 10, "Kategorie Diskussion": 15}, "de")


@pytest.mark.parametrize(
    ("wikitext", "text", "categories"),
    [
        ("'''Der''' ''[[Fluss|Strom]] [[fließ]]t.[[Kategorie:Fluss]]", "Der Strom fließt.", ["Fluss"]),
        (
            "[[ category : alte_Stadt |Key {{PAGENAME}}]][[KATEGORIE:A &amp; B#x]]",
            "",
            ["Alte Stadt", "A & B"],
        ),
        ("[[Kategorie:Ort\u200e<!-- x -->]][[Kategorie:{{PAGENAME}}]][[Kategorie:]]", "", ["Ort"]),
        ("[[:Kategorie:Ort]] [[:Kategorie:Ort|siehe]]", "siehe", []),
        ("<!-- [[Kategorie:A]] --><nowiki>so [[Kategorie:B]]</nowiki><pre>[[Kategorie:C]]</pre>", "so", []),
        ("<includeonly>[[Kategorie:A]]</includeonly><noinclude>[[Kategorie:B]]</noinclude>", "", ["B"]),
        ("[[Datei:a.png|mini|Ein [[Hund|alter Hund]]]] [[Bild:b.JPG|links|200px]]", "Ein alter Hund", []),
        ("{{Infobox|Art=Hund|Bild=a.jpg|x=[[Kategorie:Tier]]}}{{DEFAULTSORT:Z}}__NOTOC__", "Hund", ["Tier"]),
        (
            "== Titel ==\n* eins<ref>Buch</ref><br>zwei [http://x.example drei] http://y.example",
            "Titel\neins zwei drei",
            [],
        ),
        ('{| class="wikitable"\n! Kopf\n|-\n|a||b\n|}', "Kopf\na b", []),
        ("[[en:River]] [[Star Wars: Episode]] [[Kategorie]]", "Star Wars: Episode Kategorie", []),
        ('<center><font color="red">R<b>o</b>t<p>und', "Rot und", []),
        ("A<!-- never closed [[Kategorie:A]]", "A", []),
    ],
)
def test_words_and_categories(wikitext, text, categories):
    parsed = parse(wikitext, GERMAN)
    assert (parsed.text, parsed.categories) == (text, categories)


def test_each_wiki_has_its_own_spelling():
    assert parse("[[Kategorie:A]][[分类:b]]", Titles({"Category": 14})).categories == ["B"]
    assert parse("[[Thể_loại:sông]]", Titles({"Thể loại": 14}, capitalised=False)).categories == ["sông"]
    assert parse("[[კატეგორია:მდინარე]]", Titles({"კატეგორია": 14})).categories == ["მდინარე"]


@pytest.mark.parametrize(
    ("language", "site", "namespace", "link", "categories"),
    [
        ("ja", "jawiki", "Category", "カテゴリ:川", ["川"]),
        ("zh-Hant-TW", "", "分類", "分类:河", ["河"]),
        ("zh", "zhwiki", "Category", "CAT:河", ["河"]),
        ("ru", "ruwiki", "Категория", "К:реки", ["Реки"]),
        ("ru", "ours", "Категория", "К:реки", []),
        ("en", "enwiki", "Category", "Cat: a history", []),
        ("en", "", "Category", "分类:河", []),
        ("en", "", "Категорія", "Категория:річки", ["Річки"]),
        ("tr", "", "Kategori", "KATEGORİ:ilçeler", ["İlçeler"]),
        ("tr", "", "Kategori", "Kategori:ırmaklar", ["Irmaklar"]),
        ("az", "", "Kateqoriya", "Kateqoriya:idman", ["İdman"]),
        ("sv", "", "Kategori", "Kategori:idrott", ["Idrott"]),
    ],
)
def test_a_language_has_its_own_names_and_capitals(language, site, namespace, link, categories):
    assert parse(f"[[{link}]]", Titles({namespace: 14}, language, site)).categories == categories


TEMPLATES = {
    "Versteckt": "{{#ifeq:{{NAMESPACE}}|{{ns:14}}|__HIDDENCAT__}}<noinclude>Hilfe</noinclude>",
    "Wartung": "<includeonly>{{#ifeq:{{lc:{{{hidden|}}}}}|yes|{{Versteckt}}|sichtbar}}</includeonly>",
    "Art": "{{#switch:{{{1}}}|a|b=__HIDDENCAT__|c=|#default={{#if:{{{2|}}}|__HIDDENCAT__}}}}",
    "Nur hier": "<noinclude>__HIDDENCAT__</noinclude>",
    "Kreis": "{{Kreis}}{{Kreis}}",
    **{f"Stufe{at}": f"{{{{Stufe{at + 1}|{{{{{{1}}}}}}{{{{{{1}}}}}}}}}}" * 2 for at in range(40)},
}
HIDING = [
    "__WARTUNGSKATEGORIE__",
    "__NOTOC____HIDDENCAT__",
    "<div>a__HIDDENCAT__b</div>",
    "{|\n|-\n| {{Versteckt}}\n|}",
    "{{versteckt}}",
    "{{Wartung|hidden = Yes}}",
    "{{Art|a}}",
    "{{Art|z|x}}",
    "{{#if:x|a=__HIDDENCAT__}}",
    "{{#ifeq:{{NAMESPACE}}|Kategorie|__HIDDENCAT__}}",
    "{{#ifexpr:{{PAGESINCATEGORY:A}}<9|__HIDDENCAT__}}",
    "{{Stufe0|x}}__HIDDENCAT__",
]
NOT_HIDING = [
    "__CATCACHEE__ __hiddencat__",
    "<nowiki>__HIDDENCAT__</nowiki><!-- __HIDDENCAT__ --><includeonly>__HIDDENCAT__</includeonly>",
    "{{Wartung}}{{Wartung|hidden=no}}{{Nur hier}}{{Kreis}}",
    "{{Art|c|x}}{{Art|z}}",
    "{{#ifeq:{{NAMESPACE}}|{{ns:Template}}|__HIDDENCAT__}}",
    "{{#if:|__HIDDENCAT__}}{{#if:}}{{#ifeq:}}{{#switch:}}",
]


@pytest.mark.parametrize("wikitext", HIDING + NOT_HIDING)
def test_hidden_categories(wikitext):
    assert is_hidden(wikitext, GERMAN, lambda name: TEMPLATES.get(name, "")) == (wikitext in HIDING)


def test_a_template_gives_only_what_it_always_includes():
    wikitext = (
        "<includeonly>[[Kategorie:A]]{{#if:{{{1|}}}|[[Kategorie:B]]}}[[Kategorie:{{{2}}}]]{{vorlage:box}}"
        "</includeonly><noinclude>[[Kategorie:Vorlagen]]"
    )
    parsed = parse_template(wikitext, GERMAN)
    assert (parsed.categories, parsed.templates) == (["A"], ["Box"])


PIECES = [
    "[[",
    "]]",
    "{{",
    "}}",
    "|",
    "''",
    "<b>",
    "<nowiki>",
    "</nowiki>",
    "\n",
    "=",
    "&#x110000;",
    ":",
    "a",
    "{|",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_broken_markup_keeps_the_category_out_of_the_text(noise):
    parsed = parse(f"[[Kategorie:Geheim]]\n{noise}", GERMAN)
    assert parsed.categories == ["Geheim"]
    assert "Geheim" not in parsed.text
