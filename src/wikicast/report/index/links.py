"""Which reports the index links to. The DAG is built from this, so it imports little."""

import csv
from pathlib import Path

from wikicast.config import INDEX_TABLE
from wikicast.io.spreadsheet import unguarded

_REPORTS = ("report.html", "outlook.html")  # the fuller one first


def find_report(folder: Path, name: str) -> tuple[str, bool] | None:
    """Find a community's report: its path from `folder`, and whether it is as new as the outlook."""
    outlook = folder / name / "outlook.json"
    made = outlook.stat().st_mtime_ns if outlook.is_file() else float("inf")
    paths = (f"{name}/{file}" for file in _REPORTS if (folder / name / file).is_file())
    found = [(path, (folder / path).stat().st_mtime_ns >= made) for path in paths]
    return max(found, key=lambda report: report[1], default=None)


def has_outdated_links(folder: Path) -> bool:
    """Tell whether reports were written or deleted since the index in `folder` was, if there is one."""
    if not (folder / INDEX_TABLE).is_file():
        return False
    try:
        with (folder / INDEX_TABLE).open(encoding="utf-8", newline="") as stream:
            linked = {
                unguarded(row["community"]): (unguarded(row["report"]), row["report_is_current"] == "True")
                for row in csv.DictReader(stream)
            }
    except (KeyError, TypeError, ValueError, csv.Error):  # a spreadsheet has saved over it
        return True
    return any(link != (find_report(folder, name) or ("", False)) for name, link in linked.items())
