"""The scraper, against a real MediaWiki that holds the simulated history."""

import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import yaml
from history import formats
from history.formats import History, only, read
from history.servers import Server, Wiki, relay
from support import BIN, ROOT, jobs_run, snakemake

from wikicast.errors import WikicastError
from wikicast.history.combine import combine
from wikicast.history.ingest import ingest
from wikicast.history.remote import wiki_api
from wikicast.history.remote.scrape import REVISIONS, Scrape, shards
from wikicast.history.remote.scraped import plan_scrape, scrape_shard
from wikicast.history.settings import EditFilterSettings, ServerAccess

SIMULATED, BLOCKS = formats.simulated()
ACCESS = {"contact": "me@example.org", "requests_per_minute": 60_000}
BUSY_YEAR = "2024-20250101T000000Z"


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    wiki = Wiki(tmp_path_factory.mktemp("wiki"))
    try:
        wiki.load("edits.xml", formats.dump_xml(SIMULATED))
        wiki.load("blocks.xml", formats.logging_xml(BLOCKS))
        yield wiki
    finally:
        wiki.run("stop")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(wiki_api, "BUSY_SECONDS", 0.02)
    monkeypatch.setattr(wiki_api, "DROPPED_SECONDS", 0.01)


def scraper(folder, url, **access):
    return Scrape(url, ServerAccess(**ACCESS | access), folder / "resources")


def scrape(folder, url, cutoff=None, refresh=None, **access):
    source = scraper(folder, url, **access)
    names = plan_scrape(source, folder / "wiki", cutoff, refresh)
    for shard in names:
        scrape_shard(source, shard, folder / shard)
    combine([folder / name for name in ["wiki", *names]], folder / "out", EditFilterSettings())
    return History(folder / "out")


def check_simulated(history):
    """The wiki gives pages and revisions its own ids, and other tests add edits of today."""
    expected = formats.expected(SIMULATED)
    edits = [edit for edit in history.edits if edit["timestamp"] <= SIMULATED[-1]["time"]]
    names = [name for name in expected[0] if name not in ("page", "revision_id")]
    assert only(edits, names) == only(expected, names)
    pairs = {(ours["page"], theirs["page"]) for ours, theirs in zip(edits, expected, strict=True)}
    assert len(pairs) == len({edit["page"] for edit in edits}) == len({edit["page"] for edit in expected})
    assert [block for block in history.blocks if block[0].startswith("Editor")] == BLOCKS
    assert history.skipped["anonymous"] == sum(r["anonymous"] for r in SIMULATED)
    assert "duplicate" not in history.skipped


def test_ingest_scrapes_as_the_workflow_does(tmp_path, wiki, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ingest(wiki.url, tmp_path / "out", fetching=ACCESS)
    check_simulated(History(tmp_path / "out"))


def test_the_scrape_is_the_simulated_history_and_the_wikis_own_dump(tmp_path, wiki):
    history = scrape(tmp_path, wiki.url)
    check_simulated(history)
    for name, options in {"stub.xml": ["--full", "--stub"], "log.xml": ["--logs"]}.items():
        wiki.run("maint", "dumpBackup.php", "--quiet", *options, f"--output=file:{tmp_path / name}")
    dumped = read(tmp_path, tmp_path / "stub.xml", blocks=tmp_path / "log.xml")
    check_simulated(dumped)
    assert only(dumped.edits, ["page", "revision_id"]) == only(history.edits, ["page", "revision_id"])


def test_a_refresh_fetches_only_what_is_new(tmp_path, wiki):
    def edit(user, title, summary="by hand", text="words"):
        wiki.run("maint", "edit.php", "--user", user, "--summary", summary, title, text=text)

    for account in (["Before"], ["--bot", "Sweeper"]):
        wiki.run("maint", "createAndPromote.php", *account, "a long test password")
    edit("Before", "User interface")
    with Server(lambda request: relay(wiki, request)) as server:
        url = f"{server.url}/api.php"
        first = scrape(tmp_path, url)
        assert [edit["namespace"] for edit in first.edits if edit["user"] == "Before"] == [0]

        admin = wiki.as_admin()
        wiki.run("maint", "/usr/share/mediawiki/extensions/Renameuser/maintenance/renameUser.php",
                 "--oldname=Before", "--newname=After", "--performer=Admin")  # fmt: skip
        edit("After", "Shortcut", text="#REDIRECT [[User interface]]")
        edit("Sweeper", "Swept")
        for hide in ("user", "comment"):
            made = admin(action="edit", title=f"Hidden {hide}", text="a", summary="a secret")["edit"]
            admin(action="revisiondelete", type="revision", ids=made["newrevid"], hide=hide)
        admin(action="block", user="After", expiry="3 days")
        admin(
            action="block",
            user="Admin",
            expiry="3 days",
            partial=1,
            allowusertalk=1,
            namespacerestrictions=10,
        )

        server.requests.clear()
        assert scrape(tmp_path, url, cutoff="2024-06-01T00:00:00Z").edits == first.edits
        assert not server.requests
        second = scrape(tmp_path, url, refresh="one")
        years = {request.fields.get("arvstart", "")[:4] for request in server.asked("allrevisions")}
        assert not years & {"2023", "2024", "2025"}
        server.requests.clear()
        assert scrape(tmp_path, url, refresh="one").edits == second.edits
        assert not server.requests

    check_simulated(second)
    new = [(e["user"], e["comment_length"], e["is_auto"]) for e in second.edits if e["user"][0] != "E"]
    assert new == [("Admin", None, None), ("After", 7, False), ("After", 7, True)]
    assert (second.skipped["hidden"], second.skipped["bot"]) == (1, first.skipped["bot"] + 1)
    assert [
        (user, round((end - start).total_seconds() / 3600)) for user, start, end in second.blocks[:1]
    ] == [("After", 72)]
    assert len(second.blocks) == len(BLOCKS) + 1


def test_a_later_cutoff_moves_the_end(tmp_path, wiki):
    source = scraper(tmp_path, wiki.url)
    record = source.plan()
    (source.folder / "scrape.json").write_text(
        json.dumps(record.model_dump() | {"end": 1_717_200_000, "format_version": 1})
    )
    assert shards(source.plan("2024-06-01T00:00:00Z")) == ["2023-20240101T000000Z", "2024-20240601T000000Z"]
    early = scrape(tmp_path, wiki.url)
    assert early.summary["last"] < early.summary["source_last"] == "2024-05-31T23:59:59Z"
    check_simulated(scrape(tmp_path, wiki.url, cutoff="2024-06-02T00:00:00Z"))


def test_a_private_wiki_opens_to_a_bot_password_that_is_kept_nowhere(tmp_path, wiki):
    password = "abcdefghijklmnopqrstuvw012345678"
    wiki.run("maint", "createBotPassword.php", "--appid=test", "--grants=basic,delete", "Admin", password)
    admin = wiki.as_admin()
    made = admin(action="edit", title="Private", text="a", summary="for administrators")["edit"]
    admin(action="revisiondelete", type="revision", ids=made["newrevid"], hide="comment|user")
    config = {"communities": {"w": {"history": wiki.url, "login": "Admin@test", **ACCESS}}}
    with wiki.configured("$wgGroupPermissions['*']['read'] = false;"):
        with pytest.raises(WikicastError, match=r"readapidenied.*Special:BotPasswords"):
            scrape(tmp_path, wiki.url)
        with pytest.raises(WikicastError, match=r"\$WIKICAST_PASSWORD is not"):
            scrape(tmp_path, wiki.url, login="Admin@test")
        with (
            pytest.MonkeyPatch.context() as patch,
            pytest.raises(WikicastError, match="cannot log in as Admin"),
        ):
            patch.setenv("OTHER", password[::-1])
            scrape(tmp_path, wiki.url, login="Admin@test", password_env="OTHER")
        result = snakemake(tmp_path, config, "ingest", cores=1, env={"WIKICAST_PASSWORD": password})
    check_simulated(History(tmp_path / "results/forecast/w"))
    assert password not in result.stdout
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and password.encode() in path.read_bytes()
    ]
    source = scraper(tmp_path, wiki.url)
    (row,) = (row for row in source.rows(REVISIONS, shards(source.record())[-1]) if row["title"] == "Private")
    assert not row.keys() & {"user", "userid", "comment"}


def test_a_password_is_never_sent_in_the_clear(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKICAST_PASSWORD", "secret")
    monkeypatch.setattr(wiki_api, "LOOPBACK_HOSTS", ())
    with Server(lambda request: None) as server, pytest.raises(WikicastError, match="use the https address"):
        scrape(tmp_path, f"{server.url}/api.php", login="Me@test")
    assert not server.requests


def test_maxlag_is_waited_out(tmp_path, wiki, monkeypatch):
    pauses = []
    monkeypatch.setattr(wiki_api.web.HostLimiter, "pause", lambda self, seconds: pauses.append(seconds))
    lag = "$wgHooks['ApiMaxLagInfo'][] = function ( &$i ) { $i['lag'] = 9; };"
    with wiki.configured(lag), pytest.raises(WikicastError, match=r"no answer in 6 tries \(maxlag"):
        scrape(tmp_path, wiki.url)
    assert pauses == [5] * 6


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"list": "allrevisions", "arvstart": "soon"}, "badtimestamp"), ({"list": "nothing"}, "Unrecognized")],
)
def test_errors_and_warnings_that_come_with_http_200(tmp_path, wiki, fields, message):
    with pytest.raises(WikicastError, match=message):
        list(wiki_api.WikiApi(wiki.url, ServerAccess(**ACCESS), tmp_path).query(**fields))


def test_refusals_dropped_connections_and_empty_replies(tmp_path, wiki):
    faults = [
        (429, {"Retry-After": "1"}, b"<html>Too many requests</html>"),
        None,
        (503, {}, b""),
        (200, {"Content-Length": 999}, b'{"query"'),
        (200, {}, b'{"continue": {"continue": "-||"}, "query": {"allrevisions": []}}'),
    ]

    def answer(request):
        return (
            faults.pop(0)
            if faults and "arvcontinue" not in request.fields and is_2024(request)
            else relay(wiki, request)
        )

    def is_2024(request):
        return request.fields.get("arvstart", "").startswith("2024")

    with Server(answer) as server:
        check_simulated(scrape(tmp_path, f"{server.url}/api.php"))
    refused, again, *_ = filter(is_2024, server.requests)
    assert not faults and again.time - refused.time >= 1


def test_jobs_take_turns_keep_the_rate_and_say_who_they_are(tmp_path, wiki):
    def job(shard):
        scraper(tmp_path, f"{server.url}/api.php", requests_per_minute=600).fetch(REVISIONS, shard)

    with Server(lambda request: relay(wiki, request)) as server, ThreadPoolExecutor(3) as pool:
        list(pool.map(job, ["2023-20240101T000000Z", BUSY_YEAR, BUSY_YEAR]))
    assert (server.most_busy, len(server.requests)) == (1, 5)
    assert min(later.time - earlier.time for earlier, later in pairwise(server.requests)) >= 0.1
    for request in server.requests:
        assert "(me@example.org)" in request.headers["User-Agent"] and request.fields["maxlag"] == "5"


def test_a_killed_run_resumes_and_no_setting_or_failure_refetches(tmp_path, wiki):
    half_way, killed = threading.Event(), threading.Event()

    def answer(request):
        if not killed.is_set() and sum("arvcontinue" in seen.fields for seen in server.requests) == 2:
            half_way.set()
            killed.wait(120)
            return None
        return relay(wiki, request)

    with Server(answer) as server:
        community = {"history": f"{server.url}/api.php", **ACCESS}
        config = {"communities": {"w": community}, "pathvars": {"resources": "kept"}}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        command = [
            BIN / "snakemake",
            "ingest",
            "-s",
            ROOT / "Snakefile",
            "-c1",
            "--configfile",
            "config.yaml",
        ]
        with subprocess.Popen(
            command, cwd=tmp_path, start_new_session=True, stderr=subprocess.DEVNULL
        ) as run:
            while not half_way.wait(0.1):
                assert run.poll() is None
            os.killpg(run.pid, signal.SIGKILL)
        killed.set()
        time.sleep(0.1)
        server.requests.clear()
        snakemake(tmp_path, config, "ingest", "--nolock", "--rerun-incomplete", cores=1)
        resumed = History(tmp_path / "results/forecast/w")
        check_simulated(resumed)
        starts = [request.fields["arvstart"] for request in server.asked("allrevisions")]
        assert len([start for start in starts if start.startswith("2024")]) == 2  # of 4

        server.requests.clear()
        stored = {path: path.read_bytes() for path in (tmp_path / "kept/scrapes").rglob("*.json*")}
        community |= {"contact": "other@example.org", "namespaces": [0]}
        assert jobs_run(snakemake(tmp_path, config, "ingest", "-n")) == ["combine_history", "ingest"]
        community |= {"namespaces": [], "cutoff": "2024-06-01"}
        snakemake(tmp_path, config, "ingest", "--nolock", "--forceall", cores=1)
        assert not server.requests
    assert stored and stored == {path: path.read_bytes() for path in stored}
    assert History(tmp_path / "results/forecast/w").edits == resumed.edits
