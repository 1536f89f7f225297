"""A client of MediaWiki's Action API, which keeps to its rate limits and `maxlag`."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import Retry
from urllib3.exceptions import InvalidHeader

from wikicast.errors import WikicastError
from wikicast.history.settings import ServerAccess
from wikicast.io.files import StrPath
from wikicast.io.remote import web
from wikicast.runtime.jobs import log

MAXLAG_SECONDS = 5
ATTEMPTS = 6
BUSY_SECONDS = 5  # Wikimedia asks for this pause after a refusal, and after a reply that took over a second
DROPPED_SECONDS = 1
_WIKIMEDIA_REQUESTS_PER_MINUTE = 200
_TEMPORARY_ERRORS = ("maxlag", "ratelimited", "readonly", "internal_api_error_DB")
LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

Reply = dict[str, Any]


class _TryAgain(Exception):
    """A temporary failure, with the first backoff in seconds and the server's Retry-After, if any."""

    def __init__(self, cause: str, seconds: float, asked: str = "") -> None:
        super().__init__(cause)
        self.seconds, self.asked = seconds, None
        with suppress(InvalidHeader):
            self.asked = Retry().parse_retry_after(asked)


class WikiApi:
    """A session with one wiki's API. Nothing is sent, not even a login, until the first query."""

    def __init__(self, url: str, access: ServerAccess, resources: StrPath) -> None:
        self.url = url
        self._access = access
        self._host = web.HostLimiter(url, resources)
        self._session = web.new_session(access.contact)
        self._logged_in = False

    def _send(self, fields: Reply, secret: bool) -> Reply:
        try:
            if secret:
                # A redirect could carry the password to another host.
                reply = self._session.post(
                    self.url, fields, timeout=web.TIMEOUT_SECONDS, allow_redirects=False
                )
            else:
                reply = self._session.get(self.url, params=fields, timeout=web.TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise _TryAgain(type(error).__name__, DROPPED_SECONDS) from None
        asked = reply.headers.get("Retry-After", "")
        if reply.status_code in (429, 500, 502, 503, 504):
            raise _TryAgain(f"HTTP {reply.status_code}", BUSY_SECONDS, asked)
        try:
            content = dict(reply.json())
        except (ValueError, TypeError):
            if reply.ok and reply.text.startswith("{"):
                raise _TryAgain("a reply was cut short", DROPPED_SECONDS) from None
            content = {}
        if error_found := content.get("error"):
            code, said = str(error_found.get("code")), error_found.get("info")
            if code.startswith(_TEMPORARY_ERRORS):
                raise _TryAgain(f"{code}: {said}", BUSY_SECONDS, asked)
            remedy = "what was fetched is kept, so run again when that is mended"
            if code == "readapidenied":
                remedy = (
                    "make a bot password at Special:BotPasswords, set `login` to its name, "
                    f"and put the password in ${self._access.password_env}"
                )
            raise WikicastError(f"{self.url}: the wiki answers {code} ({said}); {remedy}")
        if reply.status_code == 403:
            raise WikicastError(f"{self.url}: {web.FORBIDDEN}")
        if reply.status_code != 200 or not content:
            raise WikicastError(
                f"{self.url}: the answer (HTTP {reply.status_code}) is not MediaWiki's API; "
                "the wiki's Special:Version page gives the right URL"
            )
        return content

    def _request(self, fields: Reply, secret: bool = False) -> Reply:
        """Send one request at the allowed rate, retrying with exponential backoff."""
        fields = fields | {"format": "json", "formatversion": 2, "maxlag": MAXLAG_SECONDS}
        rate = self._access.requests_per_minute
        for attempt in range(ATTEMPTS):
            with self._host.turn():
                started, pause = time.monotonic(), 60 / rate
                try:
                    content = self._send(fields, secret)
                    if time.monotonic() - started > 1 and rate <= _WIKIMEDIA_REQUESTS_PER_MINUTE:
                        pause = max(pause, BUSY_SECONDS)
                    return content
                except _TryAgain as error:
                    cause = str(error)
                    backoff = error.seconds * 2**attempt if attempt < ATTEMPTS - 1 else 0
                    pause = max(pause, backoff if error.asked is None else error.asked)
                    log.info("%s: %s; pausing for %.0f s", self.url, cause, pause)
                finally:
                    self._host.pause(pause)
        raise WikicastError(
            f"{self.url}: no answer in {ATTEMPTS} tries ({cause}); run again later to go on from here"
        )

    def _log_in(self, name: str) -> None:
        variable, address = self._access.password_env, urlsplit(self.url)
        if not (password := os.environ.get(variable)):
            raise WikicastError(
                f"{self.url}: `login` is set, but ${variable} is not; put the bot password there"
            )
        if address.scheme != "https" and address.hostname not in LOOPBACK_HOSTS:
            raise WikicastError(f"{self.url}: the password would travel unencrypted; use the https address")
        token = self._request({"action": "query", "meta": "tokens", "type": "login"})["query"]["tokens"]
        fields = {"action": "login", "lgname": name, "lgpassword": password, "lgtoken": token["logintoken"]}
        try:
            outcome = self._request(fields, secret=True).get("login", {})
            if outcome.get("result") != "Success":
                reason = outcome.get("reason") or outcome.get("result")
                raise WikicastError(
                    f"{self.url}: cannot log in as {name} ({reason}); check `login` and ${variable}"
                )
        except WikicastError as error:
            raise WikicastError(str(error).replace(password, "***")) from None
        self._logged_in = True

    def query(self, **fields: Any) -> Iterator[Reply]:
        """Yield each reply to a query, following `continue`. An empty reply may still have a successor."""
        if self._access.login and not self._logged_in:
            self._log_in(self._access.login)
        fields |= {"action": "query"} | ({"assert": "user"} if self._logged_in else {})
        position: Reply = {}
        while True:
            reply = self._request(fields | position)
            # A wiki only warns about a list or a property that it lacks, and leaves the data out.
            warned = str(reply.get("warnings", ""))
            absent = (
                "list" in fields and "continue" not in reply and fields["list"] not in reply.get("query", {})
            )
            if "Unrecognized" in warned or absent:
                raise WikicastError(
                    f"{self.url}: the wiki cannot answer a query ({warned or 'its list is missing'}); "
                    "scraping needs MediaWiki 1.27 or later, so use a dump"
                )
            yield reply
            if "continue" not in reply:
                return
            if reply["continue"] == position:
                raise WikicastError(f"{self.url}: the wiki repeats one reply without end; use a dump")
            position = reply["continue"]
