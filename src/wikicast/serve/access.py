"""Access control: the server's token, and which web pages may call the API.

There are two independent checks:

- Whatever reads or writes stored documents needs the token. The caller's address counts for nothing, because
  a reverse proxy and the machine's other users all connect from loopback.
- A web page may call the API only from the server's own origin, or from one given with `--allow-origin`.
  Annif's clients are not web pages, so they get suggestions without a token, under any host name.
"""

import base64
import hmac
import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from wikicast.errors import WikicastError

# Sent by the review page, to tell its browser tabs apart.
SESSION_HEADER = "x-review-session"
_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def parse_origin(given: str) -> str:
    """Spell a value of `--allow-origin` as browsers do: in lower case, with no default port or last slash."""
    if given == "*":
        return given
    if not (match := _ORIGIN.fullmatch(given.lower())):
        raise WikicastError(
            f"--allow-origin {given}: give a scheme and a host with no path, such as "
            "https://catalogue.example.org, or '*' for every web page"
        )
    scheme, host, port = match.groups()
    return f"{scheme}://{host}" if port in (None, _DEFAULT_PORTS[scheme]) else f"{scheme}://{host}:{port}"


def _credential(authorization: str) -> bytes:
    """Read a bearer token, or the password of a client that can only put the token in the URL."""
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).partition(b":")[2]
    return given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _is_cross_origin(headers: Mapping[str, str]) -> bool:
    """Whether a browser sent the request for a page of another origin. No script can forge these headers."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP there is only Origin, and a proxy may have rewritten Host. Our own page is then known by
    # its header, which another origin cannot send without a CORS preflight.
    if "origin" not in headers or SESSION_HEADER in headers:
        return False
    host = headers.get("host", "").lower()
    return headers["origin"].lower() not in (f"http://{host}", f"https://{host}")


@dataclass(frozen=True)
class AccessPolicy:
    """Decides from a request's headers what its sender may do."""

    token: str = field(repr=False)
    allowed_origins: tuple[str, ...] = ()  # see `parse_origin`
    host_names: tuple[str, ...] = ()  # this server's own names, besides localhost
    is_new_token: bool = False  # made for this start, since the user set none

    def has_token(self, headers: Mapping[str, str]) -> bool:
        """Whether the request carries the server's token."""
        credential = _credential(headers.get("authorization", ""))
        return bool(credential) and hmac.compare_digest(credential, self.token.encode())

    def origin_error(self, headers: Mapping[str, str], check_host: bool = False) -> str | None:
        """Say why the web page that sent a request may not call the API. Return None if it may, or is none.

        In DNS rebinding, another site points its own name at this server, and its page then has the same
        origin. So a page under an unknown name needs the token. Browsers name the page in `Origin` on every
        POST, but not on a GET: `check_host` judges by `Host` then, and may refuse other clients too.
        """
        origin = headers.get("origin", "").lower()
        if "*" in self.allowed_origins or origin in self.allowed_origins:
            return None
        remedy = "start the server with --allow-origin and that page's origin"
        if _is_cross_origin(headers):
            return f"A web page from another origin may not call this server. To let it, {remedy}"
        if not (origin or check_host) or self.has_token(headers):
            return None
        # Browsers send this header only to localhost or over TLS, where the certificate proves the name.
        is_secure = headers.get("sec-fetch-site") == "same-origin" or origin.startswith("https://")
        if is_secure or self._is_own_address(origin or f"http://{headers.get('host', '').lower()}"):
            return None
        return f"Under this host name, a web page needs the server's token. To do without it, {remedy}"

    def _is_own_address(self, origin: str) -> bool:
        """Whether no other site can control where the origin's host leads, as with an IP address."""
        allowed_names = (urlsplit(allowed).hostname for allowed in self.allowed_origins)
        with suppress(ValueError):
            name = urlsplit(origin).hostname or ""
            return name in ("localhost", *self.host_names, *allowed_names) or bool(ipaddress.ip_address(name))
        return False
