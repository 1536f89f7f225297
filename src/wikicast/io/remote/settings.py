"""Settings for downloads, which communities and corpora share."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from wikicast.io.remote.addresses import WIKI_PATTERN, wiki_of
from wikicast.runtime.settings import Settings

Refresh = Annotated[str, BeforeValidator(str)] | None


class MirrorAccess(Settings):
    """The mirror to download from, and the contact address to send. Neither changes what is stored."""

    mirror: str = Field("https://dumps.wikimedia.org", description="where wikimedia:NAME is fetched from")
    contact: str | None = Field(
        None, description="your e-mail address or user page; Wikimedia asks for it, and an API needs it"
    )

    @field_validator("mirror")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        if re.match(r"(?i)https?://[^/]*@", url):
            raise ValueError("this URL holds a password, which would reach the logs; put it in ~/.netrc")
        if not re.fullmatch(r"(?i)https?://[^\s/?#]+[^\s?#]*", url):
            raise ValueError(
                "give the URL of the folder that holds other/, such as https://dumps.wikimedia.org"
            )
        return re.sub(r"(/other(/mediawiki_\w+)?)?/*$", "", url, count=1)


def check_wiki_names(locations: Iterable[str]) -> None:
    """Raise ValueError unless the wikimedia:NAME locations are well formed and name a single wiki."""
    wikis = {wiki for wiki in map(wiki_of, locations) if wiki is not None}
    for wiki in wikis:
        if not re.fullmatch(WIKI_PATTERN, wiki):
            raise ValueError(
                f"'{wiki}' is not a wiki's database name; write wikimedia:enwiki for en.wikipedia.org, "
                "or wikimedia:dewiktionary for de.wiktionary.org"
            )
    if len(wikis) > 1:
        raise ValueError(f"{' and '.join(sorted(wikis))} do not mix; give each wiki an entry of its own")
