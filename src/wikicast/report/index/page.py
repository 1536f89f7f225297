"""The page index.html, which sets the communities side by side."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

from markupsafe import Markup

from wikicast.community.health.monthly import RETURN_DAYS
from wikicast.community.index.rows import CommunityFigures, IndexRow
from wikicast.config import INDEX_TABLE
from wikicast.io.files import StrPath
from wikicast.report.components import formats
from wikicast.report.components.page import (
    Section,
    bullets,
    code,
    file_link,
    folded,
    link,
    notice,
    paragraph,
    strong,
    unbroken,
    write_page,
)
from wikicast.report.components.table import Cell, Cells, Column, sparkline, table_of
from wikicast.report.forecast.outlook import MIN_CONFIDENCE, mean_text
from wikicast.report.index.moves import COMPARED, ComparedFigure, moved

# Exports that are made every month can end this far apart.
_USUAL_DAYS_BEHIND = 62
_STEEP_FALL = -0.2
_VERDICTS = {
    "Down": "down",
    "Up": "up",
    "Too close to call": "too close to call",
    "No verdict": "too quiet to tell",
}
_NAMES_LISTED = 5
_ROWS_SHOWN, _ROWS_PRINTED = 100, 10_000
_ARROW = "\N{RIGHTWARDS ARROW}"


def _listed(rows: Sequence[IndexRow]) -> str:
    names = ", ".join(row.name for row in rows[:_NAMES_LISTED])
    return f"{names} and {len(rows) - _NAMES_LISTED:,} more" if len(rows) > _NAMES_LISTED else names


def index_headline(rows: Sequence[IndexRow]) -> str:
    """Count the verdicts, and name the communities that are expected to shrink or that have no result."""
    counts = []
    for verdict, words in _VERDICTS.items():
        if found := [row for row in rows if row.figures and row.figures.verdict == verdict]:
            counts.append(f"{len(found):,} {words}" + (f" ({_listed(found)})" if verdict == "Down" else ""))
    sentences = [f"The outlook for editors: {', '.join(counts)}."] if counts else []
    for status in ("failed", "stale"):
        if without_result := [row for row in rows if row.status == status]:
            sentences.append(f"{status.capitalize()}: {_listed(without_result)}.")
    return " ".join(sentences) or "There is no community."


def _warning_signs(rows: Sequence[IndexRow]) -> Markup:
    """Name the communities whose last year was worrying, whatever their outlook."""
    trends = {row.name: row.figures.trend or 0 for row in rows if row.figures}
    shrunk = [row for row in rows if trends.get(row.name, 0) <= _STEEP_FALL]
    signs = {
        "Lost a fifth or more of their editors in the last year": sorted(
            shrunk, key=lambda row: trends[row.name]
        ),
        "One person did half of the work": [
            row for row in rows if row.figures and row.figures.absence_factor == 1
        ],
    }
    return bullets(f"{sign}: {_listed(found)}." for sign, found in signs.items() if found)


def _name(row: IndexRow) -> Markup:
    """Name a community. The name is a link only to a current report."""
    parts: list[str] = [row.name]
    if row.report and row.report.is_current and row.figures:
        parts = [link(row.name, quote(row.report.path))]
    elif row.report:
        parts.append(Markup("({})").format(link("older report", quote(row.report.path))))
    return Markup(" ").join([*parts, "(simulated)"] if row.simulated else parts)


def _verdict(row: IndexRow) -> str:
    if not row.figures:
        return strong(row.status.capitalize())
    verdict = strong("Down") if row.figures.verdict == "Down" else row.figures.verdict
    return Markup("{}{}").format(verdict, "*" if row.caution else "")


def _of_figures(cell: Callable[[CommunityFigures], object]) -> Callable[[IndexRow], object]:
    return lambda row: cell(row.figures) if row.figures else ""


def _with_detail(text: str, detail: str, order: float) -> Cell:
    return Cell(Markup("{} <wbr><small>({})</small>").format(text, detail), order)


def _expected(figures: CommunityFigures) -> Cell:
    detail = f"{mean_text(figures.low)} to {mean_text(figures.high)}"
    return _with_detail(mean_text(figures.value), detail, figures.value)


def _retention(figures: CommunityFigures) -> Cell | None:
    if (share := figures.newcomer_retention) is None:
        return None
    return _with_detail(formats.percent(share), f"of {figures.newcomers:,}", share)


def _trend(row: IndexRow) -> Cell | str:
    if not row.figures:
        return ""
    change = formats.shown(row.figures.trend, "{:+z,.0%}".format)
    bars = sparkline(row.monthly_editors, "Editors in each month").content
    return Cell(Markup("{} <wbr>{}").format(change, bars), row.figures.trend)


def _last_edit(row: IndexRow) -> Cell | str:
    return Cell(unbroken(str(row.last_edit)), row.last_edit.toordinal()) if row.last_edit else ""


def _overview(rows: Sequence[IndexRow]) -> Markup:
    cells: Cells[IndexRow] = {
        Column("Community"): _name,
        Column("Verdict"): _verdict,
        Column("Chance of growth", formats.percent): _of_figures(lambda figures: figures.p_growth),
        Column("Editors a month", mean_text): _of_figures(lambda figures: figures.last),
        Column("Expected next year", mean_text): _of_figures(_expected),
        Column("Trend", str): _trend,
        Column("Newcomers who came back", formats.percent): _of_figures(_retention),
        Column("People who do half", formats.count): _of_figures(lambda figures: figures.absence_factor),
        Column("Last edit", str): _last_edit,
    }
    note = "Those without a result come first, then those least likely to grow."
    if any(row.caution for row in rows):
        note += " * Treat with care: the outlook did poorly on this community's past."
    return table_of(
        "All communities",
        rows,
        cells,
        note=note,
        first=_ROWS_SHOWN,
        printed=_ROWS_PRINTED,
        search="Find a community",
        always_search=True,
    )


def _failures(rows: Sequence[IndexRow]) -> Markup:
    cells: Cells[IndexRow] = {
        Column("Community"): _name,
        Column("Status"): _verdict,
        Column("Cause", wide=True): lambda row: row.cause.removeprefix(f"{row.name}: "),
        Column("Last result from"): lambda row: unbroken(
            row.previous.cutoff[:10] if row.previous else "never"
        ),
    }
    return table_of(
        "Without a result",
        (row for row in rows if not row.figures),
        cells,
        note="Mend the cause and run again, which redoes only these.",
        first=_NAMES_LISTED,
        printed=_ROWS_PRINTED,
    )


def _old_data(rows: Sequence[IndexRow]) -> Markup | None:
    behind = [row for row in rows if row.figures and (row.days_behind or 0) > _USUAL_DAYS_BEHIND]
    if not behind:
        return None
    newest = max(row.data_end for row in rows if row.data_end)
    return notice(
        strong("Not all of the data is equally fresh. "),
        f"The newest reaches {newest}. Over two months behind: ",
        f"{_listed(sorted(behind, key=lambda row: -(row.days_behind or 0)))}.",
    )


def _move(figure: ComparedFigure) -> Callable[[IndexRow], Cell]:
    """Make the cell function of one figure. Numbers sort by their change."""

    def cell(row: IndexRow) -> Cell:
        assert row.previous and row.figures
        old, new = figure.texts(row.previous, row.figures)
        before, now = getattr(row.previous, figure.field), getattr(row.figures, figure.field)
        change = None if isinstance(now, str) or None in (before, now) else now - before
        return Cell(new if old == new else Markup("{} {} {}").format(old, _ARROW, strong(new)), change)

    return cell


def _moves(rows: Sequence[IndexRow]) -> Section:
    title = "What moved since the last run"
    compared = [(row, row.previous, row.figures) for row in rows if row.previous and row.figures]
    if not compared:
        return Section(title, ["Nothing yet: no community has different figures from an earlier run."])
    new_verdict = [row for row, before, now in compared if before.verdict != now.verdict]
    others = [row for row, before, now in compared if before.verdict == now.verdict and moved(before, now)]
    finding = f"The verdict changed for {_listed(new_verdict)}." if new_verdict else "No verdict changed."
    cells: Cells[IndexRow] = {
        Column("Community"): _name,
        Column("Cutoff"): _cutoffs,
        **{Column(item.title, None if item.format is str else str): _move(item) for item in COMPARED},
    }
    note = "Each community is compared with the last run in which its data or its figures were different."
    moves = table_of("Changes", [*new_verdict, *others], cells, note=note, printed=_ROWS_PRINTED)
    return Section(title, [finding, moves or "Nor did any other figure."])


def _cutoffs(row: IndexRow) -> Markup:
    days = dict.fromkeys(figures.cutoff[:10] for figures in (row.previous, row.figures) if figures)
    return Markup(f" {_ARROW} ").join(map(unbroken, days))


def _explanations(rows: Sequence[IndexRow]) -> Section:
    meanings = {
        "Verdict": f"Up or Down if the chance is at least {formats.percent(MIN_CONFIDENCE)} that the twelve "
        "months from the cutoff have more, or fewer, editors a month than the twelve before.",
        "Editors a month": "People with an edit, commit or post, on average in the last twelve whole months.",
        "Expected next year": "The same for the next twelve, with a range that holds about 4 times in 5.",
        "Trend": "The change in editors a month, from the year before last to the last year. The bars are "
        "those months.",
        "Newcomers who came back": "The share who were active {} to {} days after their first day, of those "
        "who joined in the last twelve months for which that is known.".format(*RETURN_DAYS),
        "People who do half": "The fewest people who did half of the work of the last twelve whole months "
        "(CHAOSS's contributor absence factor). The lower, the more is lost if they leave.",
        "Stale": "The history ends too long before the cutoff to forecast from it.",
    }
    cautions = (f"{row.name}: {row.caution}." for row in rows if row.caution)
    blocks = [
        bullets(Markup("{} {}").format(strong(f"{term}."), meaning) for term, meaning in meanings.items()),
        folded("Why to treat some verdicts with care", bullets(cautions)),
        paragraph("The figures are in ", file_link(INDEX_TABLE), "."),
    ]
    if any(row.figures and not (row.report and row.report.is_current) for row in rows):
        blocks.append(
            paragraph(
                "A name without a link has no current report. The workflow's target ",
                code("outlook_reports"),
                " writes short ones without training, and its default target the full ones.",
            )
        )
    return Section("How to read this", blocks)


def _subtitle(rows: Sequence[IndexRow]) -> str:
    cutoffs = sorted({row.figures.cutoff[:10] for row in rows if row.figures})
    if len(cutoffs) > 1:
        return f"Twelve months ahead from each one's own cutoff, between {cutoffs[0]} and {cutoffs[-1]}."
    return f"Twelve months ahead from {cutoffs[0]}." if cutoffs else ""


def write_index_page(path: StrPath, rows: Sequence[IndexRow]) -> None:
    """Write index.html, with the rows in the order given."""
    write_page(
        path,
        title="Communities",
        subtitle=_subtitle(rows),
        headline=index_headline(rows),
        simulated=bool(rows) and all(row.simulated for row in rows),
        lead=[_warning_signs(rows), _old_data(rows), _failures(rows), _overview(rows)],
        sections=[_moves(rows), _explanations(rows)],
    )
