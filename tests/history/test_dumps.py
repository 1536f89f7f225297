"""XML dumps and mediawiki_history files: the faults that have broken other tools, and real files."""

import bz2
import gzip
from itertools import islice

import phpserialize
import py7zr
import pytest
from history import formats
from history.formats import dump_xml, logitem_xml, page_xml, php_terms, read, revision, when, wrap_xml, write
from support import shared

from wikicast.errors import WikicastError
from wikicast.history.blocks import expiry
from wikicast.history.readers.times import microseconds
from wikicast.io.mediawiki_xml import Page, open_dump

TWO = [revision(1), revision(2, parent=1)]


def read_xml(tmp_path, text, **options):
    return read(tmp_path, write(tmp_path / "dump.xml", text), **options)


def test_unfamiliar_elements_are_neither_fatal_nor_counted(tmp_path):
    upload = (
        "<upload><timestamp>2021-01-01T00:00:00Z</timestamp><contributor><username>Up</username><id>9</id>"
        "</contributor><comment>file</comment></upload>"
    )
    thread = "<discussionthreadinginfo><ThreadAuthor>Lq</ThreadAuthor></discussionthreadinginfo><!-- note -->"
    slot = '<content><role>mediainfo</role><text bytes="999">{}</text></content><future><id>77</id></future>'
    page = page_xml([TWO[0] | {"extra": slot}, TWO[1]], extra=upload + thread)
    history = read_xml(tmp_path, wrap_xml("<novelty><id>3</id></novelty>" + page))
    assert (history["user"], history["revision_id"], history.skipped) == (["Ann", "Ann"], [1, 2], {})
    assert history["size_change"] == [10, 0]


def test_memory_stays_flat(tmp_path):
    """One page with very many revisions, and very many pages."""
    long_page = page_xml([revision(n) for n in range(1, 5000)])
    with open_dump(
        write(tmp_path / "dump.xml", wrap_xml(long_page + page_xml([revision(1)]) * 5000))
    ) as dump:
        sampled = islice(dump.entries(), 0, None, 500)
        attached = max(len(list(element.getroottree().iter())) for _, element in sampled)
    assert attached < 4000  # of 120,000 elements


@pytest.mark.parametrize("schema", [3, 11])
def test_namespaces_need_a_colon_and_a_known_name(tmp_path, schema):
    titles = [("User interface", 0), ("Talk", 0), ("Star Wars: Talk", 0), ("Ann", 2), ("Talk:A", 3)]
    revisions = [revision(n, page=n, title=t, namespace=ns) for n, (t, ns) in enumerate(titles, 3)]
    assert read_xml(tmp_path, dump_xml(TWO + revisions, schema))["namespace"] == [0, 0, 0, 0, 0, 2, 3]


def test_the_three_kinds_of_id_are_kept_apart(tmp_path):
    history = read_xml(tmp_path, dump_xml([revision(n, user_id=500, page=40) for n in (7, 8)]))
    assert (history["revision_id"], history["page"]) == ([7, 8], [40, 40])


@pytest.mark.parametrize("schema", [3, 11])
def test_a_page_in_several_blocks_and_dumps_is_created_once(tmp_path, schema):
    one, two, three = (revision(n, parent=n - 1) for n in (1, 2, 3))
    write(tmp_path / "a.xml", wrap_xml(page_xml([three], schema) + page_xml([two], schema), schema))
    write(tmp_path / "b.xml", dump_xml([one, two], schema))
    history = read(tmp_path, tmp_path / "*.xml")
    assert (history["is_new"], history.skipped) == ([True, False, False], {"duplicate": 1})


def test_imported_revisions_go_by_time_and_not_by_id(tmp_path):
    history = read_xml(tmp_path, dump_xml([*TWO, revision(9, time=when("2010-01-01"))]))
    assert (history["revision_id"], history["is_new"]) == ([9, 1, 2], [True, False, False])


def test_who_is_left_out(tmp_path):
    others = [(None, 0), (None, 0), ("de>Fritz", 0), ("Lost", 0), ("~2024-17", 8), ("ClueBot NG", 9)]
    revisions = [revision(n, user, user_id) for n, (user, user_id) in enumerate(others, 3)]
    revisions += [revision(20, "Conversion script", anonymous=True), revision(21, "Talbot", 5, comment=None)]
    history = read_xml(tmp_path, dump_xml(TWO + revisions))
    assert history.skipped == {"anonymous": 1, "bot": 1, "hidden": 2, "imported": 2, "temporary": 1}
    assert (history["user"], history["comment_length"]) == (["Ann", "Ann", "Talbot"], [0, 0, None])


def test_an_editor_hidden_in_a_newer_dump_stays_hidden(tmp_path):
    write(tmp_path / "old.xml", dump_xml(TWO))
    write(tmp_path / "new.xml", dump_xml([TWO[0], TWO[1] | {"user": None}]))
    assert read(tmp_path, tmp_path / "*.xml").skipped == {"duplicate": 2, "hidden": 1}


@pytest.mark.parametrize("kind", ["xml", "gz", "bz2", "7z"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.999])
def test_a_file_that_is_cut_short_says_so(tmp_path, kind, share):
    whole = dump_xml([revision(n, comment=str(n**7)) for n in range(1, 300)]).encode().strip()
    if kind == "7z":
        with py7zr.SevenZipFile(tmp_path / "whole", "w") as archive:
            archive.writestr(whole, "dump.xml")
    packers = {"xml": bytes, "gz": gzip.compress, "bz2": bz2.compress}
    packed = packers[kind](whole) if kind in packers else (tmp_path / "whole").read_bytes()
    (tmp_path / f"dump.{kind}").write_bytes(packed[: int(len(packed) * share)])
    with pytest.raises(WikicastError, match=f"dump.{kind}: this file is cut short"):
        read(tmp_path, tmp_path / f"dump.{kind}")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("entity", ['"&#97;&#97;"', 'SYSTEM "secret.txt"'])
def test_entities_are_refused(tmp_path, entity, encoding):
    text = f"<!DOCTYPE mediawiki [<!ENTITY a {entity}>]>" + dump_xml(TWO).replace("Ann", "&a;")
    with pytest.raises(WikicastError, match="entity expansion is refused"):
        read(tmp_path, write(tmp_path / "dump.xml", text, encoding))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dump_xml([revision(1), revision(2, page=2)]), "only the latest revisions and is not a history"),
        (wrap_xml(page_xml([revision(1)]) * 2), "not a history"),
        (wrap_xml(""), "there are no edits"),
        (formats.logging_xml([("Ann", when("2020-01-01"), None)]), "there are no edits"),
        ('<?xml version="1.0"?><feed/>', "this XML is <feed>"),
        (dump_xml(TWO).replace("</id>", "</di>", 1), "not valid XML .*line 3"),
        (dump_xml(TWO).replace("<id>2<", "<id>two<"), r"line \d+: this revision's id"),
        (dump_xml(TWO).replace("2020-01-03T", "soon"), "revision 2: 'soon.*' .* is not a whole date"),
    ],
)
def test_what_is_no_history_is_refused(tmp_path, text, message):
    with pytest.raises(WikicastError, match=f"dump.xml.*{message}"):
        read_xml(tmp_path, text)


def test_two_wikis_are_not_mixed(tmp_path):
    for site in ("enwiki", "dewiki"):
        write(tmp_path / f"{site}.xml", dump_xml(TWO, site=site))
    with pytest.raises(WikicastError, match=r"from dewiki and .* from enwiki"):
        read(tmp_path, tmp_path / "*.xml")


def test_the_block_log_is_replayed(tmp_path):
    def day(number):
        return when(f"2020-03-{number:02d}")

    log = [
        ("Expires", 1, "block", "2 days\nnocreate"),
        ("Expires", 9, "unblock", ""),
        ("Expires", 10, "block", ""),
        ("Lifted", 1, "block", php_terms("infinity")),
        ("Lifted", 4, "unblock", "a:0:{}"),
        ("Longer", 1, "block", php_terms("1 week")),
        ("Longer", 3, "reblock", php_terms("2020-03-20T00:00:00Z")),
        ("Narrowed", 1, "block", php_terms("1 year")),
        ("Narrowed", 5, "reblock", php_terms("1 year", sitewide=False)),
        ("Partial", 1, "block", php_terms("indefinite", sitewide=False)),
        ("Odd", 1, "block", "until further notice"),
        (None, 1, "block", ""),
        ("192.0.2.1", 1, "block", "1 day"),
    ]
    items = [logitem_xml(n, user, day(at), action, terms) for n, (user, at, action, terms) in enumerate(log)]
    items.append(logitem_xml(99, "Partial", day(1), "rights", kind="rights"))
    users = ["Expires", "Lifted", "Longer", "Narrowed", "Partial", "Odd"]
    edits = dump_xml([revision(n, user, n) for n, user in enumerate(users, 1)])
    history = read_xml(
        tmp_path, edits, blocks=write(tmp_path / "log.xml", wrap_xml("".join(reversed(items))))
    )
    assert history.blocks == [
        ("Expires", day(1), day(3)),
        ("Expires", day(10), None),
        ("Lifted", day(1), day(4)),
        ("Longer", day(1), day(20)),
        ("Narrowed", day(1), day(5)),
    ]
    assert history.summary["unreadable_blocks"] == 2


@pytest.mark.parametrize(
    ("duration", "end"),
    [
        ("31 hours", "2021-02-01T07:00"),
        ("1 month", "2021-03-03"),
        ("1 year, 2 weeks and 1 day", "2022-02-15"),
        ("+1 fortnight", "2021-02-14"),
        ("Sat, 06 Feb 2021 10:00:00 GMT", "2021-02-06T10:00"),
        ("Indefinite", None),
        ("99999999 years", None),
    ],
)
def test_durations(duration, end):
    assert expiry(microseconds(when("2021-01-31")), duration) == (end and microseconds(when(end)))


def test_pages_come_with_their_revisions(tmp_path):
    redirect = page_xml([revision(3, page=2, namespace=1)]).replace("</id>", "</id><redirect/>", 1)
    with open_dump(write(tmp_path / "dump.xml", wrap_xml(page_xml(TWO) + redirect))) as dump:
        entries = [(page, dump.text(element, "id")) for page, element in dump.entries()]
    first = Page(1, "Page 1", 0, False)
    assert entries == [(first, "1"), (first, "2"), (Page(2, "Talk:Page 2", 1, True), "3")]


def test_a_logging_dump_adds_the_blocks_that_have_no_terms(tmp_path):
    start = when("2020-03-01")
    events = formats.wikimedia_tsv(TWO, 70, [("Ann", start, None)]).replace("nocreate", "")
    log = write(tmp_path / "log.xml", formats.logging_xml([("Ann", start, None)]))
    assert read(tmp_path, write(tmp_path / "history.tsv", events), blocks=log).blocks == [
        ("Ann", start, None)
    ]


def test_several_blocks_at_once(tmp_path):
    def day(number):
        return when(f"2020-03-{number:02d}")

    log = [
        ("Both", 1, "block", {"5::duration": "10 days", "blockId": 1}),
        ("Both", 2, "block", {"5::duration": "1 day", "blockId": 2}),
        ("Both", 4, "block", {"5::duration": "infinity", "blockId": 3, "sitewide": False}),
        ("Both", 5, "unblock", {"blockId": 3}),
        ("Old", 1, "block", {"5::duration": "infinity"}),
        ("Old", 2, "block", {"5::duration": "infinity", "blockId": 5}),
        ("Old", 3, "unblock", {"blockId": 5}),
        ("Old", 4, "reblock", {"5::duration": "5 days", "blockId": 4}),
    ]
    items = [
        logitem_xml(n, user, day(at), action, phpserialize.dumps(terms).decode())
        for n, (user, at, action, terms) in enumerate(log)
    ]
    edits = dump_xml([revision(1, "Both", 1), revision(2, "Old", 2)])
    history = read_xml(tmp_path, edits, blocks=write(tmp_path / "log.xml", wrap_xml("".join(items))))
    assert history.blocks == [("Both", day(1), day(11)), ("Old", day(1), day(9))]


def test_wikimedias_blocks_without_terms_and_its_guessed_expiries(tmp_path):
    def event(user, time, **more):
        return revision(9, None, None, entity="user", type="alterblocks", target=user, **more) | {
            "time": when(time)
        }

    events = [
        *(event("Ann", time, user_then="Admin") for time in ("2020-03-01", "2020-04-01", "2020-05-01")),
        event("Bo", "2020-03-01", user_then="Admin", target_blocks="nocreate"),
        event("Bo", "2020-03-31"),  # a month, taken as 30 days
    ]
    path = write(tmp_path / "history.tsv", formats.wikimedia_tsv([*TWO, revision(3, "Bo", 3), *events], 76))
    ann = [("Ann", when("2020-03-01"), when("2020-04-01")), ("Ann", when("2020-05-01"), None)]
    assert read(tmp_path, path).blocks == [*ann, ("Bo", when("2020-03-01"), when("2020-03-31"))]
    log = write(tmp_path / "log.xml", wrap_xml(logitem_xml(1, "Bo", when("2020-03-01"), params="1 month")))
    assert read(tmp_path, path, blocks=log).blocks == [*ann, ("Bo", when("2020-03-01"), when("2020-04-01"))]


def test_a_hidden_size_is_unknown(tmp_path):
    text = dump_xml(
        [revision(n, size=size, parent=n - 1) for n, size in enumerate([10, 77, 30, 35], 1)], stub=True
    )
    history = read_xml(tmp_path, text.replace('bytes="77"', 'bytes="-1" deleted="deleted"'))
    assert history["size_change"] == [10, None, None, 5]


def test_outside_english_a_summary_may_be_a_stock_one(tmp_path):
    revisions = [revision(n, comment=text) for n, text in enumerate(["Seite neu angelegt", "←Neu", ""], 1)]
    dump = dump_xml(revisions).replace("<mediawiki ", '<mediawiki xml:lang="de" ')
    tsv = write(tmp_path / "history.tsv", formats.wikimedia_tsv(revisions, 70).replace("testwiki", "dewiki"))
    assert read_xml(tmp_path, dump)["is_auto"] == read(tmp_path, tsv)["is_auto"] == [None, True, False]


def test_wikimedia_flags(tmp_path):
    revisions = [
        revision(1, "New name", user_then="Old name", comment='a\\tb "c', tags="mobile edit,mw-blank"),
        revision(2, "Talbot", 2, bot_then="name", bot_now="name", hidden="comment"),
        revision(3, "Sweeper", 3, bot=True),
        revision(4, None, None, hidden="user", anonymous=True),
        revision(5, "Guest 5", 5, temporary=True),
        revision(6, "Fritz", None, cross_wiki=True),
        revision(7, None, None, user_then="192.0.2.7", anonymous=True),
    ]
    history = read(tmp_path, write(tmp_path / "history.tsv", formats.wikimedia_tsv(revisions, 78)))
    assert history.skipped == dict.fromkeys(["anonymous", "bot", "hidden", "imported", "temporary"], 1)
    assert history["user"] == ["New name", "Talbot"]
    assert (history["comment_length"], history["is_auto"]) == ([6, None], [True, None])


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda text: text.replace("\n", "\t\n"), "77 columns"), (lambda text: text[:-30], "cut short")],
)
def test_wikimedia_faults(tmp_path, change, message):
    with pytest.raises(WikicastError, match=message):
        read(tmp_path, write(tmp_path / "history.tsv", change(formats.wikimedia_tsv(TWO, 76))))


@pytest.mark.parametrize(
    ("name", "revisions", "by_address", "hidden"),
    [
        ("xml/aawiki-20260101-pages-meta-history.xml.7z", 1307, 131, 0),
        ("xml/commonswiki-sample.xml", 59, 0, 21),
        ("xml/simplewiki-sample.xml", 33, 7, 4),
        ("xml/pair-0.10.xml", 4, 0, 0),
        ("xml/pear-0.3.xml", 4, 1, 0),
        ("tables/challenge-training.tsv", 10, 0, 0),
        ("tables/mediawiki-history-70.tsv", 2, 0, 0),
        ("tables/wikichron-comma.csv", 877, 0, 0),
        ("tables/wikichron-semicolon.csv", 833, 0, 0),
    ],
)
def test_real_files(tmp_path, name, revisions, by_address, hidden):
    history = read(tmp_path, shared(f"formats/{name}"))
    assert len(history.edits) + sum(history.skipped.values()) == revisions
    assert (history.skipped.get("anonymous", 0), history.skipped.get("hidden", 0)) == (by_address, hidden)
    assert not any("|" in user for user in history["user"])


@pytest.mark.parametrize(
    "name",
    ["aawiki-20260101-pages-meta-current.xml.bz2", "macbre-dump.xml.bz2", "dbpedia-mappings-ar-0.8.xml"],
)
def test_real_dumps_of_latest_revisions(tmp_path, name):
    with pytest.raises(WikicastError, match="is not a history"):
        read(tmp_path, shared(f"formats/xml/{name}"))
