"""Links to the pages of a wiki, from what its sources say about it.

A *page prefix* is the URL to which a title is appended, such as https://en.wikipedia.org/wiki/.
"""

import re
from urllib.parse import quote

_PROJECTS = "wiktionary|wikibooks|wikinews|wikiquote|wikisource|wikiversity|wikivoyage|wiki"
_MULTILINGUAL_HOSTS = {
    "commonswiki": "commons.wikimedia.org",
    "incubatorwiki": "incubator.wikimedia.org",
    "mediawikiwiki": "www.mediawiki.org",
    "metawiki": "meta.wikimedia.org",
    "specieswiki": "species.wikimedia.org",
    "wikidatawiki": "www.wikidata.org",
}


def prefix_from_main_page(url: str | None) -> str | None:
    """Derive the page prefix from the main page's URL, which a dump gives as `<base>`."""
    found = re.match(r"(https?://[^/?#\s]+)(\S*?[?&]title=|[^?#\s]*/(?=[^/]))?", (url or "").strip())
    return found and found[1] + (found[2] or "/?title=")


def prefix_from_api(url: str) -> str:
    """Derive the page prefix from the URL of api.php, which MediaWiki keeps beside index.php."""
    return f"{url.removesuffix('api.php')}index.php?title="


def prefix_from_wikimedia_name(site: str) -> str | None:
    """Derive the page prefix from the database name of a Wikimedia wiki, such as `dewiktionary`."""
    host = _MULTILINGUAL_HOSTS.get(site)
    if found := re.fullmatch(rf"([a-z]{{2,3}}(?:_[a-z_]+)?|simple)({_PROJECTS})", site):
        host = f"{found[1].replace('_', '-')}.{'wikipedia' if found[2] == 'wiki' else found[2]}.org"
    return host and f"https://{host}/wiki/"


def user_talk_url(page_prefix: str | None, user: str) -> str | None:
    """Return the URL of a user's talk page. MediaWiki accepts the namespace's English name on any wiki."""
    if not page_prefix or "#" in user:  # no account has this character: it marks a namesake's former name
        return None
    return f"{page_prefix}User_talk:{quote(user.replace(' ', '_'), safe='')}"
