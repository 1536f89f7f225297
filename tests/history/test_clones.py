"""Repositories from URLs, on loopback."""

import subprocess
import tarfile
from pathlib import Path

import pytest
from history.formats import git, read, revision, write_repository
from history.servers import Server
from mirror_support import served_repositories

from wikicast.errors import WikicastError
from wikicast.history.remote.clone import clone
from wikicast.history.remote.urls import fetch_url

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_repository(tmp_path / "project", [revision(1, "Ann"), revision(2, "Bo")])


@pytest.fixture
def server(origin):
    with served_repositories(origin.parent) as server:
        yield server


def editors(url, refresh=None):
    return read(Path(), url, fetching={"refresh": refresh})["user"]


@pytest.mark.parametrize("ending", [".git", "", "/", "?tab=readme#top"])
def test_a_url_is_cloned_once_and_follows_the_default_branch_on_a_refresh(origin, server, ending):
    url = f"{server.url}/project{ending}"
    assert editors(url) == ["Ann", "Bo"]
    write_repository(origin, [revision(3, "Cy", **{"from": "refs/heads/main^"})], branch="rewritten")
    git(origin, "symbolic-ref", "HEAD", "refs/heads/rewritten")
    server.requests.clear()
    assert editors(url) == ["Ann", "Bo"] and not server.requests
    assert editors(url, "now") == ["Ann", "Cy"]
    server.requests.clear()
    assert editors(url, "now") == ["Ann", "Cy"] and not server.requests


def test_a_broken_fetch_keeps_nothing_and_loses_nothing(origin, server):
    url, whole = f"{server.url}/project.git", server.answer

    def broken(request):
        status, headers, body = whole(request)
        return status, headers, body[: len(body) // 2] if request.body else body

    server.answer = broken
    with pytest.raises(WikicastError, match="git cannot fetch this"):
        editors(url)
    assert not list(Path("resources").rglob("HEAD"))
    server.answer = whole
    editors(url)
    write_repository(origin, [revision(3, "Cy", **{"from": "refs/heads/main^0"})])
    server.answer = broken
    with pytest.raises(WikicastError, match="git cannot fetch this"):
        editors(url, "now")
    assert editors(url) == ["Ann", "Bo"]
    server.answer = whole
    assert editors(url, "now") == ["Ann", "Bo", "Cy"]


def test_a_page_that_is_no_repository_is_refused(server):
    with pytest.raises(WikicastError, match=r"this is a web page.*Nor can git fetch it"):
        editors(f"{server.url}/elsewhere")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_no_password_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ASKPASS", script(tmp_path / "ask", f"touch {tmp_path}/asked"))
    with (
        Server(lambda request: (401, {"WWW-Authenticate": 'Basic realm="x"'}, b"")) as server,
        pytest.raises(WikicastError, match="needs a credential helper"),
    ):
        fetch_url(f"{server.url}/private.git", tmp_path)
    assert not (tmp_path / "asked").exists()


@pytest.mark.parametrize("form", ["git@localhost:{}", "ssh://git@localhost{}", "file://{}"])
def test_other_addresses_reach_git(origin, tmp_path, monkeypatch, form):
    # In place of ssh: runs the server's command here.
    monkeypatch.setenv("GIT_SSH_COMMAND", script(tmp_path / "shell", 'exec sh -c "git ${2#git-}"'))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    assert editors(form.format(origin)) == ["Ann", "Bo"]


@pytest.mark.parametrize("url", ["--upload-pack=touch ran", "ext::touch ran"])
def test_a_url_is_never_an_option_or_a_command(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ext:file")
    with pytest.raises(WikicastError, match="git cannot fetch this"):
        clone(url, tmp_path)
    assert not list(tmp_path.rglob("ran"))


def test_a_clone_of_format_1_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("fetched again"))
    with tarfile.open(SAMPLES / "clones-v1.tar.xz") as archive:
        archive.extractall("resources", filter="data")
    assert editors("http://127.0.0.1/project.git", "2025-01-01") == ["Ann", "Bo"]
