"""Keeping a bare clone of a repository's default branch under `resources`.

clones/NAME-DIGEST/clone.json      the format's version, and the URL
clones/NAME-DIGEST/repository.git
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from wikicast.errors import WikicastError
from wikicast.io.files import PARTIAL, StrPath, atomic
from wikicast.io.remote import web
from wikicast.io.remote.addresses import file_name, folder_name
from wikicast.runtime.jobs import NOTICE, log

_BRANCH = "fetched"  # follows the server's HEAD, under whatever name
# Nobody sees a job's prompt. A credential helper, ~/.netrc or an ssh agent still answers.
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "600",
}


class CloneRecord(web.StoreRecord):
    """The contents of clone.json."""

    format_version: int = 1
    url: str


class GitFetchError(WikicastError):
    """Git could not fetch a repository. `said` is the first line of its error."""

    def __init__(self, url: str, said: str) -> None:
        super().__init__(
            f"{url}: git cannot fetch this ({said}); check the URL. No password is asked for, so a private "
            "repository needs a credential helper or an ssh agent, and an ssh server must be a known host"
        )
        self.said = said


def _git(url: str, repository: Path, *arguments: str) -> None:
    try:
        result = subprocess.run(
            ["git", f"--git-dir={repository}", "-c", "gc.autoDetach=false", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # ssh would prompt on the terminal itself
        )
    except FileNotFoundError:
        raise WikicastError(f"{url}: fetching a repository needs git; install it") from None
    if result.returncode:
        said = result.stderr.decode(errors="replace").splitlines()
        lines = (line for line in said if line and not line.lower().startswith("warning"))
        raise GitFetchError(url, re.sub(r"[\x00-\x1f]|^fatal: ", "", next(lines, "no reason given"))[:300])


def _fetch(url: str, repository: Path) -> None:
    """Fetch the default branch. Git moves the local branch only once it has every commit."""
    address = re.sub(r"(?i)^git\+|[?#].*", "", url)
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow"]
    _git(url, repository, "fetch", *options, "--", address, f"+HEAD:refs/heads/{_BRANCH}")


def repository_of(url: str, resources: StrPath) -> Path:
    """Return the folder in which a URL's clone is stored."""
    return Path(resources, "clones", folder_name(file_name(url), url), "repository.git")


def clone(url: str, resources: StrPath, refresh: str | None = None) -> Path:
    """Return the stored clone of a URL, fetching it if it is missing or `refresh` has a new value."""
    repository = repository_of(url, resources)
    record_path = repository.with_name("clone.json")
    with FileLock(repository.with_name("clone.lock")):
        record = CloneRecord.load(record_path)
        if repository.is_dir() and record and record.has_refreshed(refresh):
            return repository
        log.log(NOTICE, "%s: fetching its commits into %s", url, repository.parent)
        if repository.is_dir():
            # A killed git leaves its lock behind, and ours keeps any other out.
            (repository / f"refs/heads/{_BRANCH}.lock").unlink(missing_ok=True)
            _fetch(url, repository)
        else:
            for abandoned in repository.parent.glob(f"{PARTIAL}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with atomic(repository) as draft:
                _git(url, draft, "init", "--quiet", "--bare", "--template=", f"--initial-branch={_BRANCH}")
                _fetch(url, draft)
        CloneRecord(url=url).save(record_path, record, refresh)
    return repository
