"""wikimedia:NAME, against a mirror on loopback."""

import bz2
import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from history import formats
from history.formats import History
from mirror_support import ROWS, Mirror, articles
from support import JOB_LOG, jobs_run, snakemake

from wikicast import Forecaster
from wikicast.errors import WikicastError
from wikicast.io.remote.addresses import CONTENT, HISTORY
from wikicast.io.remote.listing import entries
from wikicast.io.remote.settings import MirrorAccess
from wikicast.io.remote.snapshot_store import SnapshotStore

SAMPLES = Path(__file__).parent / "samples"
MONTHS = ["2024-10", "2024-11", "2024-12", "2025-01", "2025-02"]
NOISE = b"edits\n" + random.Random(0).randbytes(100_000)


@pytest.fixture
def mirror():
    with Mirror() as mirror:
        yield mirror


@pytest.fixture
def store_of(mirror, tmp_path):
    def store_of(wiki="testwiki", dataset=HISTORY):
        return SnapshotStore(dataset, wiki, MirrorAccess(mirror=mirror.url), tmp_path)

    return store_of


def fetched(store, *refreshes):
    snapshot = store.choose(refreshes)
    return [store.fetch(snapshot.date, name) for name in snapshot.files]


@pytest.mark.parametrize("style", ROWS)
def test_the_newest_snapshot_is_found_with_its_sizes(mirror, store_of, style, caplog):
    mirror.style = style
    mirror.add_history("2024-12", MONTHS[:3])
    paths = mirror.add_history("2025-01", MONTHS, content=NOISE)
    mirror.files["/other/mediawiki_history/readme.html"] = b"about"
    snapshot = store_of().choose()
    assert snapshot.files == pytest.approx(
        {Path(path).name: len(mirror.files[path]) for path in paths}, 0.001
    )
    assert "downloading 5 files of snapshot 2025-01, 504 kB" in caplog.text and "set `contact" in caplog.text
    assert len(mirror.ranges(paths[0])) == (style == "bare")


def test_only_plain_names_within_a_folder_are_taken_from_its_listing():
    links = ["a.bz2", "./b/", "/top/c", "http://m.example/top/d", "../up", "..%2Fup", "%2e%2e", "sub/deep"]
    links += ["//other.example/top/e", "/etc/f", ".hidden", "-g", "{h}", "i%0A", "j?k", "http://["]
    page = "".join(f'<a href="{link}">x</a>' for link in links).encode()
    assert list(entries(page, "http://m.example/top/")) == ["a.bz2", "b", "c", "d"]
    assert entries(b"", "http://m.example/") == {}


@pytest.mark.parametrize(
    ("before", "newest", "fault"),
    [
        (["all-time"], [], "lacks this wiki"),
        (MONTHS[:3], MONTHS[:3], "stops at 2024-12"),
        (["2023", "2024"], ["2023", "2024"], "stops at 2024"),
        (MONTHS[:3], MONTHS[:2] + MONTHS[3:], "has no file for 2024-12"),
        (["all-time"], ["2022", "2024", "2025"], "has no file for 2023"),
        (MONTHS[:3], MONTHS[1:], "has no file for 2024-10"),
    ],
)
def test_an_unfinished_snapshot_gives_way_to_the_one_before(mirror, store_of, caplog, before, newest, fault):
    mirror.add_history("2024-12", before)
    mirror.add_history("2025-01", newest)
    mirror.add_history("2025-01", ["all-time"], "otherwiki")
    assert store_of().choose().date == "2024-12"
    assert f"snapshot 2025-01 {fault}; using 2024-12" in caplog.text


def test_an_unknown_layout_is_noticed_before_the_download(mirror, store_of, tmp_path, caplog):
    line = formats.wikimedia_tsv([formats.revision(1)], 78).encode()
    wider = line.replace(b"\n", b"\t\n")
    (path,) = mirror.add_history(
        "2025-01", ["all-time"], content=wider + random.Random(0).randbytes(1_200_000)
    )
    mirror.cut[path] = 1_000_000  # so the answer cannot come from the whole file
    with pytest.raises(WikicastError, match=r"none was downloaded: 2025-01 has 79 columns.*upgrade wikicast"):
        store_of().choose()
    assert not list(tmp_path.rglob("*.bz2"))
    mirror.add_history("2024-12", ["all-time"], content=line)
    assert [bz2.decompress(file.read_bytes()) for file in fetched(store_of())] == [line]
    assert "2025-01 has 79 columns" in caplog.text and "using 2024-12" in caplog.text


def test_a_file_of_an_unknown_layout_is_refused(tmp_path):
    wider = formats.wikimedia_tsv([formats.revision(1)], 78).replace("\n", "\t\n")
    with pytest.raises(
        WikicastError, match=r"line 1: .* 79 columns.*upgrade wikicast, or give the files of an"
    ):
        formats.read(tmp_path, formats.write(tmp_path / "2025-01.testwiki.all-time.tsv", wider))


def test_a_gap_after_a_few_imported_edits_is_no_hole_but_one_in_every_snapshot_is(mirror, store_of):
    for date in ("2024-11", "2024-12"):
        mirror.add_history(date, ["2001"])
        mirror.add_history(date, ["2023", "2024"], content=NOISE)
        mirror.add_history(date, ["2022", "2024"], "holewiki", NOISE)
    assert store_of().choose().date == "2024-12"
    with pytest.raises(WikicastError, match=r"no whole snapshot \(2024-12 has no file for 2023, and 2024-11"):
        store_of("holewiki").choose()


@pytest.mark.parametrize("dataset", [HISTORY, CONTENT])
@pytest.mark.parametrize(
    ("given", "meant"), [("simplwiki", "simplewiki"), ("de", "dewiki"), ("enwikipedia", "enwiki")]
)
def test_an_unknown_name_suggests_near_ones(mirror, store_of, dataset, given, meant):
    with pytest.raises(WikicastError, match="no wiki is listed here; set a `mirror`"):
        store_of(given, dataset).choose()
    for wiki in ("dewiki", "enwiki", "enwikibooks", "simplewiki"):
        mirror.add_history("2024-12", ["all-time"], wiki)
        mirror.publish_export("2025-01-01", "pages", wiki=wiki)
    with pytest.raises(WikicastError, match=rf"no such wiki; the nearest names are wikimedia:{meant}\b"):
        store_of(given, dataset).choose()


def test_a_snapshot_stays_until_a_refresh_and_goes_when_the_next_is_whole(mirror, store_of):
    mirror.add_history("2024-11", ["all-time"])
    (old,) = fetched(store := store_of())
    mirror.add_history("2024-12", ["2023", "2024"])
    mirror.requests.clear()
    assert fetched(store) == [old] and not mirror.requests
    first, second = store.choose(["now"]).files
    assert store.fetch("2024-12", first).is_file() and old.is_file()
    assert store.fetch("2024-12", second).is_file() and not old.parent.exists()

    mirror.remove("2024-12")
    assert store.choose(["now", "a mirror that lags"]).date == "2024-12"
    mirror.requests.clear()
    assert store.choose(["now"]).date == store.choose().date == "2024-12" and not mirror.requests


def test_a_snapshot_that_vanishes_half_way_asks_for_a_refresh(mirror, store_of):
    mirror.add_history("2024-11", ["2023", "2024"])
    kept = store_of().fetch("2024-11", min(store_of().choose().files))
    mirror.remove("2024-11")
    mirror.add_history("2024-12", ["2023", "2024"])
    with pytest.raises(WikicastError, match=r"no longer has this file of snapshot 2024-11.*`refresh`"):
        fetched(store_of())
    assert kept.is_file()
    assert {path.parent.name for path in fetched(store_of(), "now")} == {"2024-12"} and not kept.exists()


def test_the_disk_is_checked_before_anything_is_fetched_or_chosen(mirror, store_of, monkeypatch):
    mirror.add_history("2024-11", ["all-time"])
    fetched(store_of())
    (path,) = mirror.add_history("2024-12", ["all-time"], content=NOISE)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50_000))
    with pytest.raises(
        WikicastError, match=r"needs 101 kB.*has 50 kB free; make room \(what it replaces.*2024-11"
    ):
        store_of().choose(["now"])
    assert store_of().choose().date == "2024-11"
    assert len(mirror.ranges(path)) == 1  # only to read its first line
    with pytest.raises(WikicastError, match="has 50 kB free"):
        store_of().fetch("2024-12", Path(path).name)


@pytest.mark.parametrize("change", [None, "no ranges", "shorter", "longer"])
def test_a_cut_download_goes_on_where_it_can(mirror, store_of, change):
    (path,) = mirror.add_history("2024-12", ["all-time"], content=NOISE)
    mirror.cut[path] = 60_000
    with pytest.raises(WikicastError, match="it will go on from 60 kB"):
        fetched(store_of())
    assert not (store_of().folder / "2024-12" / Path(path).name).exists()
    mirror.cut, mirror.requests, mirror.heeds_ranges = {}, [], change != "no ranges"
    content = {"shorter": b"little", "longer": NOISE[::-1] + NOISE}.get(change, NOISE)
    mirror.add_history("2024-12", ["all-time"], content=content)
    assert bz2.decompress(fetched(store_of())[0].read_bytes()) == content
    assert mirror.ranges(path) == ["bytes=60000-"] + [None] * (content is not NOISE)


def test_a_connection_that_keeps_breaking_is_taken_up_within_one_run(mirror, store_of):
    (path,) = mirror.add_history("2024-12", ["all-time"], content=NOISE)
    store_of().choose()
    mirror.requests.clear()

    def answer(request):
        mirror.cut[path] = 20_000 * len(mirror.ranges(path))
        return mirror.serve(request)

    mirror.answer = answer
    assert fetched(store_of())[0].read_bytes() == mirror.files[path]
    assert mirror.ranges(path) == [None, *(f"bytes={20_000 * n}-" for n in range(1, 6))]


@pytest.mark.parametrize(
    "content", [b"<html>Please log in</html>", bz2.compress(NOISE)[:-1]], ids=["page", "short"]
)
def test_what_is_no_whole_bz2_file_is_not_kept(mirror, store_of, content):
    (path,) = mirror.add_history("2024-12", ["all-time"])
    mirror.files[path] = content
    with pytest.raises(WikicastError, match="not a whole bz2 file"):
        fetched(store_of())
    assert not list(store_of().folder.rglob("*.bz2"))


def test_three_connections_are_shared_by_all_wikis(mirror, store_of):
    paths = [path for wiki in ("awiki", "bwiki") for path in mirror.add_history("2025-01", MONTHS[:3], wiki)]
    three, fourth = threading.Barrier(3), threading.Event()

    def answer(request):
        if len(mirror.busy) > 3:
            fourth.set()
        three.wait(30)
        fourth.wait(0.5)  # time for one too many to come
        return mirror.serve(request)

    mirror.answer = answer
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda path: store_of(path.parent.name).fetch("2025-01", path.name), map(Path, paths)))
    assert mirror.most_busy == 3


@pytest.mark.parametrize("fault", ["no sums", "a file to come", "../up.xml.bz2", "/top.xml.bz2"])
def test_an_export_is_whole_only_with_its_checksums_and_all_that_they_list(mirror, store_of, fault):
    whole = mirror.publish_export("2024-12-01", "one", "two")
    path, _ = mirror.publish_export("2025-01-01", "one", "two")
    sums = f"{Path(path).parent}/SHA256SUMS"
    mirror.files[sums] += f"{'0' * 64}  {fault}\n".encode()
    mirror.remove({"no sums": sums, "a file to come": path}.get(fault, "nothing"))
    assert [path.name for path in fetched(store_of(dataset=CONTENT))] == [Path(path).name for path in whole]


def test_a_wrong_checksum_is_refused_and_not_kept(mirror, store_of):
    (path,) = mirror.publish_export("2025-01-01", "right")
    mirror.files[path] = bz2.compress(b"wrong")
    with pytest.raises(WikicastError, match="checksum is not the one in SHA256SUMS, so it was not kept"):
        fetched(store := store_of(dataset=CONTENT))
    assert not list(store.folder.rglob("*.bz2"))
    mirror.publish_export("2025-01-01", "mended")
    assert bz2.decompress(fetched(store)[0].read_bytes()) == b"mended"


def test_a_store_of_format_1_opens_and_its_transfer_goes_on(mirror, store_of, tmp_path):
    shutil.copytree(SAMPLES / "wikimedia-v1", tmp_path / "wikimedia")
    (path,) = mirror.add_history("2024-12", ["2024"])
    assert [bz2.decompress(path.read_bytes()) for path in fetched(store_of(), "2025-01-10")] == [b"edits"] * 2
    assert [(request.path, request.headers["Range"]) for request in mirror.requests] == [(path, "bytes=20-")]
    (store_of().folder / "snapshot.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(WikicastError, match=r"format 2.*upgrade wikicast"):
        store_of().choose()


def test_the_workflow_reads_each_file_once_and_moves_on_only_at_a_refresh(mirror, tmp_path):
    revisions, _ = formats.simulated()
    earlier = [r for r in revisions if f"{r['time']:%Y-%m}" <= "2024-11"]
    mirror.publish_history("2024-11", earlier)
    mirror.publish_export("2024-12-01", articles(0, 20), articles(20, 30))
    wiki = {"history": "wikimedia:testwiki", "mirror": mirror.url}
    corpus = {"train": "wikimedia:testwiki", "mirror": mirror.url}
    config = {"communities": {"wiki": wiki}, "corpora": {"pages": corpus}}

    def jobs():
        return [name for name in jobs_run(snakemake(tmp_path, config, "ingest", JOB_LOG)) if name != "ingest"]

    def assert_holds(revisions):
        expected = formats.expected(revisions)
        assert formats.only(History(tmp_path / "results/forecast/wiki").edits, expected[0]) == expected

    assert jobs().count("read_source") == 2
    assert_holds(earlier)
    assert json.loads((tmp_path / "results/tags/pages/corpus.json").read_text())["documents"] == 30

    wiki["refresh"] = corpus["refresh"] = "too early"
    assert not {"read_source", "download_snapshot_file"} & set(jobs())

    mirror.publish_history("2024-12", revisions)
    mirror.requests.clear()
    wiki["contact"] = "me@x.example"
    assert not jobs() and not mirror.requests

    wiki["refresh"] = "now"
    last = max(path for path in mirror.files if "/2024-12/" in path)
    mirror.cut[last] = 100
    assert "it will go on from 100 bytes" in snakemake(tmp_path, config, "ingest", check=False).stdout
    assert_holds(earlier)
    mirror.cut.clear()
    assert "read_train" not in jobs()
    assert_holds(revisions)
    assert not list(tmp_path.glob("res*/**/*2024-11*"))


def test_a_forecaster_takes_a_name(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    revisions, _ = formats.simulated()
    mirror.publish_history("2024-12", revisions)
    forecaster = Forecaster(mirror=mirror.url, offsets=2, trees=2, smooth_models=0)
    named = forecaster.fit("wikimedia:testwiki").predict()
    assert len(named) and named.equals(forecaster.fit("resources/wikimedia/**/*.tsv.bz2").predict())


def test_a_refresh_that_finds_nothing_new_reads_nothing_again(mirror, tmp_path):
    revisions, _ = formats.simulated()
    mirror.publish_history("2024-12", revisions)
    wiki = {"history": "wikimedia:testwiki", "mirror": mirror.url}
    snakemake(tmp_path, {"communities": {"wiki": wiki}}, "ingest")
    refreshed = snakemake(tmp_path, {"communities": {"wiki": wiki | {"refresh": "now"}}}, "ingest", JOB_LOG)
    assert "choose_snapshot" in jobs_run(refreshed) and "read_source" not in jobs_run(refreshed)
