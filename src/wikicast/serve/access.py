"""Who may write decisions and read stored documents. Anyone may ask for suggestions."""

import base64
import hmac
import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

TOKEN_VARIABLE = "WIKICAST_TOKEN"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def _names_loopback(host_header: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    return False


def _is_from_another_page(headers: Mapping[str, str]) -> bool:
    """Browsers set these headers, and no script can. Other clients send neither."""
    host = headers.get("host", "").lower()
    is_own_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
    return not is_own_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _credential(authorization: str) -> bytes:
    """A bearer token, or the password of a client that can only put it in the URL."""
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).partition(b":")[2]
    return given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


@dataclass(frozen=True)
class Access:
    on_loopback: bool = True
    token: str = field(default="", repr=False)

    def objection(self, headers: Mapping[str, str]) -> str | None:
        """Why this caller lacks the right, if it does."""
        if _is_from_another_page(headers):
            return "A page from another origin may only ask for suggestions"
        if self.token:
            is_right = hmac.compare_digest(_credential(headers.get("authorization", "")), self.token.encode())
            return None if is_right else "This needs the server's token, as `Authorization: Bearer TOKEN`"
        # Another site's name can be pointed at this machine, and its page is then of the same origin.
        is_direct = _names_loopback(headers.get("host", "")) and not any(map(headers.get, _PROXY_HEADERS))
        if self.on_loopback and is_direct:
            return None
        return f"Off loopback this needs a token; start the server with one in {TOKEN_VARIABLE}"
