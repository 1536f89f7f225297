"""The nouns for a community's work and people: a wiki has edits, a git project commits, a forum posts."""

import re
from dataclasses import dataclass

from wikicast.forecast.settings import TermsName
from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.wording import plural


@dataclass(frozen=True)
class CommunityTerms:
    """The singular nouns for one contribution, one contributor and the whole community."""

    edit: str
    editor: str
    place: str

    def edits(self, amount: float) -> str:
        """Format a number of edits, such as "1,200 commits"."""
        return plural(amount, self.edit)

    def editors(self, amount: float) -> str:
        """Format a number of editors, such as "1 contributor"."""
        return plural(amount, self.editor)

    def translate(self, text: str) -> str:
        """Replace a wiki's nouns in `text` with these. Pass no user names: they would be changed too."""
        swaps = {"edit": self.edit, "editor": self.editor, "community": self.place}
        swaps |= {word.capitalize(): swap.capitalize() for word, swap in swaps.items()}
        text = re.sub(rf"\b({'|'.join(swaps)})(?=s?\b)", lambda found: swaps[found[1]], text)
        return re.sub(r"\b([Aa])n (?=commit|contributor|post|member)", r"\1 ", text)


WIKI = CommunityTerms("edit", "editor", "community")
GIT = CommunityTerms("commit", "contributor", "project")
FORUM = CommunityTerms("post", "member", "forum")


def terms_of(timeline: AnyTimeline, name: TermsName | None = None) -> CommunityTerms:
    """Return the nouns that the setting `terms` names, or else those that fit the timeline's source."""
    if name:
        return {"wiki": WIKI, "git": GIT, "forum": FORUM}[name]
    return GIT if timeline.is_git else WIKI
