"""What is kept under resources: downloads, and scrapes of every released format."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from history import formats
from history.formats import History, when
from history.servers import Server
from support import jobs_run, snakemake

from wikicast.errors import WikicastError
from wikicast.history.combine import combine
from wikicast.history.readers.read import read_source
from wikicast.history.remote.download import download
from wikicast.history.remote.scrape import Scrape
from wikicast.history.remote.scraped import plan_scrape, scrape_shard
from wikicast.history.settings import EditFilterSettings, ReadOptions, ServerAccess
from wikicast.io.remote import web
from wikicast.io.remote.web import HostLimiter

SAMPLES = Path(__file__).parent / "samples"
MODIFIED = "Wed, 01 Jan 2025 00:00:00 GMT"


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_a_url_is_downloaded_once_and_again_only_on_a_refresh(tmp_path):
    answers = [(503, {}, b""), (200, {"Last-Modified": MODIFIED}, b"one"), (304, {}, b""), (200, {}, b"two")]
    with Server(lambda request: answers.pop(0)) as server:
        url = f"{server.url}/a%20b/..%2Fedits.csv?v=1"
        contents = [
            download(url, tmp_path, refresh=token).read_bytes() for token in (None, None, "a", "b", "a")
        ]
    assert contents == [b"one", b"one", b"one", b"two", b"two"]
    assert [request.headers.get("If-Modified-Since") for request in server.requests[1:3]] == [None, MODIFIED]
    assert files_in(tmp_path / "downloads") == ["download.json", "edits.csv"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {"Content-Length": 99}, b"half"), "no part of it was kept"),
        (None, "no part of it was kept"),
        ((403, {}, b"no"), "set `contact"),
        ((404, {}, b"gone"), "404 Not Found"),
        ((200, {}, b"\n<!DOCTYPE html><html>"), "this is a web page"),
    ],
)
def test_a_failed_download_keeps_nothing_and_loses_nothing(tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr(web, "RETRY", web.RETRY.new(total=1))
    with Server(lambda request: answer) as server:
        url = f"{server.url}/edits.csv"
        with pytest.raises(WikicastError, match=message):
            download(url, tmp_path)
        assert not files_in(tmp_path / "downloads")
        server.answer = lambda request: (200, {}, b"whole")
        stored = download(url, tmp_path)
        server.answer = lambda request: answer
        with pytest.raises(WikicastError, match=message):
            download(url, tmp_path, refresh="now")
    assert stored.read_bytes() == b"whole"


@pytest.mark.parametrize("heeds_if_range", [True, False])
def test_a_url_resumes_only_within_one_version_of_its_file(tmp_path, heeds_if_range):
    def answer(request):
        if "Range" not in request.headers or (heeds_if_range and request.headers["If-Range"] != tag):
            return 200, {"ETag": tag, "Content-Length": 8}, content
        return 206, {"ETag": tag, "Content-Range": "bytes 4-7/8", "Content-Length": 4}, content[4:]

    with Server(answer) as server:
        for name, (later_tag, later) in {
            "same": ('"1"', b"old,last"),
            "changed": ('"2"', b"new,last"),
        }.items():
            tag, content = '"1"', b"old,"
            with pytest.raises(WikicastError, match="will go on from 4 bytes"):
                download(f"{server.url}/{name}.csv", tmp_path)
            tag, content = later_tag, later
            assert download(f"{server.url}/{name}.csv", tmp_path).read_bytes() == later
            assert ("Range" in server.requests[-1].headers) == (name == "same" or heeds_if_range)
    assert files_in(tmp_path / "downloads") == ["changed.csv", "download.json", "download.json", "same.csv"]


def test_the_workflow_reads_urls_globs_and_git_and_rereads_only_what_changed(tmp_path):
    revisions, blocks = formats.simulated()
    served = gzip.compress(formats.dump_xml(revisions[:1000]).encode())
    folder = tmp_path / "my {data}"
    folder.mkdir()
    formats.write_table(folder / "a.csv", formats.table_rows(revisions[1000:]))
    formats.write(tmp_path / "log.xml", formats.logging_xml(blocks))
    formats.write_repository(tmp_path / "code", [formats.revision(1)])
    with Server(lambda request: (200, {}, served)) as server:
        wiki = {"history": [f"{server.url}/dump.xml.gz", "my {data}/*.csv"], "blocks": "log.xml"}
        config = {"communities": {"wiki": wiki, "code": {"history": "code"}}}
        snakemake(tmp_path, config, "ingest", cores=1)
        history, expected = History(tmp_path / "results/forecast/wiki"), formats.expected(revisions)
        assert (formats.only(history.edits, expected[0]), history.blocks) == (expected, blocks)

        formats.write(folder / "b.csv", "user,timestamp\nAnn,the other day\n")
        formats.write_repository(tmp_path / "code", [formats.revision(2, **{"from": "refs/heads/main^0"})])
        planned = sorted(jobs_run(snakemake(tmp_path, config, "ingest", "-n")))
        assert planned == ["combine_history"] * 2 + ["count_shards", "ingest"] + ["read_source"] * 2

        del config["communities"]["code"]
        shutil.rmtree(tmp_path / "results/forecast/wiki/downloads")
        failed = snakemake(tmp_path, config, "ingest", "-k", "--forcerun", "download", cores=1, check=False)
    assert "b.csv, line 2: 'the other day'" in failed.stdout and "Traceback" not in failed.stdout
    assert len(server.requests) == 1
    assert [path.read_bytes() for path in (tmp_path / "resources").rglob("*.gz")] == [served]


@pytest.fixture
def stored(tmp_path):
    """The committed scrape. Reading it must need no request."""
    with Server(lambda request: None) as server:
        scrape = Scrape(f"{server.url}/api.php", ServerAccess(), tmp_path)
        shutil.copytree(SAMPLES / "scrape-v1", scrape.folder)
        yield scrape
    assert not server.requests


def open_stored(scrape, folder):
    names = plan_scrape(scrape, folder / "wiki", None, None)
    for shard in names:
        scrape_shard(scrape, shard, folder / shard)
    combine([folder / name for name in ["wiki", *names]], folder / "out", EditFilterSettings())
    return History(folder / "out")


def test_a_scrape_of_format_1_opens(tmp_path, stored):
    history = open_stored(stored, tmp_path)
    assert history.skipped == {"anonymous": 1, "bot": 1, "hidden": 1, "temporary": 1}
    assert (history["user"], history["is_new"]) == (["Editor 1", "Editor 1"], [True, False])
    assert (history["is_auto"], history["is_reverted"]) == ([False, True], [None, True])
    assert history.blocks == [("Editor 1", when("2024-03-01"), when("2024-03-02"))]
    assert history.summary["source_last"] == "2024-05-31T23:59:59Z"


def test_a_table_prefix_makes_no_second_wiki(tmp_path, stored):
    path = stored.folder / "scrape.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"site": "club-mw_"}))
    plan_scrape(stored, tmp_path / "wiki", None, None)
    for site in ("club", "clu"):
        dump = formats.dump_xml([formats.revision(1), formats.revision(2)], site=site)
        read_source(formats.write(tmp_path / "dump.xml", dump), tmp_path / site, "edits", ReadOptions())
    assert combine([tmp_path / "wiki", tmp_path / "club"], tmp_path / "out", EditFilterSettings()).edits == 2
    with pytest.raises(WikicastError, match="two wikis"):
        combine([tmp_path / "wiki", tmp_path / "clu"], tmp_path / "out", EditFilterSettings())


def test_wikimedias_hosts_share_their_turns(tmp_path):
    hosts = ["en.wikipedia.org", "www.wikidata.org", "dumps.wikimedia.org", "notwikipedia.org"]
    names = [HostLimiter(f"https://{host}/", tmp_path).name for host in hosts]
    assert names == ["wikimedia.org"] * 3 + ["notwikipedia.org"]


def test_a_newer_or_damaged_scrape_is_refused(tmp_path, stored):
    chunk = next(stored.folder.rglob("*.gz"))
    chunk.write_bytes(chunk.read_bytes()[:-20])
    with pytest.raises(WikicastError, match="this part of a scrape is damaged"):
        open_stored(stored, tmp_path)
    (stored.folder / "scrape.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(WikicastError, match=r"format 2.*upgrade wikicast"):
        open_stored(stored, tmp_path)


def test_a_download_of_format_1_opens(tmp_path):
    url = "http://127.0.0.1/edits.csv"
    shutil.copytree(SAMPLES / "downloads-v1", tmp_path / "downloads")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HostLimiter, "connection", lambda *_: pytest.fail("fetched again"))
        assert download(url, tmp_path, refresh="2025-01-01").read_text().startswith("user,timestamp")


def test_a_scrapes_folder_keeps_its_name(tmp_path):
    urls = ["http://wiki.example/w/api.php", "https://wiki.example/w/api.php?action=help"]
    assert {Scrape(url, ServerAccess(), tmp_path).folder.name for url in urls} == {
        "wiki.example-b37d7485f759"
    }
