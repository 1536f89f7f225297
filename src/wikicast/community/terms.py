"""What a community calls its work and its people."""

import re
from dataclasses import dataclass

from wikicast.forecast.timeline.shards import AnyTimeline
from wikicast.io.wording import plural


@dataclass(frozen=True)
class Terms:
    edit: str
    editor: str
    place: str

    def edits(self, amount: float) -> str:
        return plural(amount, self.edit)

    def editors(self, amount: float) -> str:
        return plural(amount, self.editor)

    def say(self, text: str) -> str:
        """`text`, written for a wiki, in these words. It must hold nobody's name."""
        swaps = {"edit": self.edit, "editor": self.editor, "community": self.place}
        swaps |= {word.capitalize(): swap.capitalize() for word, swap in swaps.items()}
        text = re.sub(rf"\b({'|'.join(swaps)})(?=s?\b)", lambda found: swaps[found[1]], text)
        return re.sub(r"\b([Aa])n (?=commit|contributor)", r"\1 ", text)


WIKI = Terms("edit", "editor", "community")
GIT = Terms("commit", "contributor", "project")


def terms_of(timeline: AnyTimeline) -> Terms:
    return GIT if timeline.is_git else WIKI
