"""What moved between a community's previous figures and its current ones."""

from typing import NamedTuple

from wikicast.community.index.rows import CommunityFigures
from wikicast.report.components import formats
from wikicast.report.components.formats import Format, shown
from wikicast.report.forecast.outlook import mean_text


class ComparedFigure(NamedTuple):
    """A field of `CommunityFigures` that is compared between runs, with its title and its format."""

    field: str
    title: str
    format: Format

    def texts(self, before: CommunityFigures, now: CommunityFigures) -> tuple[str, str]:
        """Format the earlier value and the current one."""
        return shown(getattr(before, self.field), self.format), shown(getattr(now, self.field), self.format)


COMPARED = (
    ComparedFigure("verdict", "Verdict", str),
    ComparedFigure("last", "Editors a month", mean_text),
    ComparedFigure("value", "Expected next year", mean_text),
    ComparedFigure("p_growth", "Chance of growth", formats.percent),
    ComparedFigure("newcomer_retention", "Newcomers who came back", formats.percent),
    ComparedFigure("absence_factor", "People who do half", formats.count),
)


def moved(before: CommunityFigures, now: CommunityFigures) -> str:
    """List the figures that differ when rounded, as in "Verdict: Up to Down; Editors a month: 9 to 7"."""
    texts = {figure.title: figure.texts(before, now) for figure in COMPARED}
    return "; ".join(f"{title}: {old} to {new}" for title, (old, new) in texts.items() if old != new)
