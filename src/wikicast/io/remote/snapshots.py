"""Finding the newest complete snapshot of a wiki on a mirror of Wikimedia's dumps."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated

from pydantic import StringConstraints

from wikicast.errors import WikicastError
from wikicast.io.json_model import JsonModel
from wikicast.io.mediawiki_history_layouts import LAYOUTS, describe_unknown_layout
from wikicast.io.remote.addresses import CONTENT, HISTORY, WIKIMEDIA, Dataset
from wikicast.io.remote.listing import SAFE_NAME, Mirror
from wikicast.runtime.jobs import NOTICE, log

CHECKSUMS = "SHA256SUMS"
# A month with no event has no file, which happens among the edits imported from before a wiki opened.
_QUIET_SHARE = 0.001

Name = Annotated[str, StringConstraints(pattern=f"^{SAFE_NAME}$")]


class Snapshot(JsonModel):
    """One dated release of a wiki's dump files."""

    date: Name
    files: dict[Name, int | None]  # in order, with the sizes that the mirror lists, which may be rounded


class _Unusable(Exception):
    """A snapshot cannot be used. The message says why."""


class _UnknownLayout(_Unusable):
    """A snapshot's files have a layout that this release cannot read."""


def folder_on_mirror(dataset: Dataset, wiki: str, date: str) -> str:
    """Return a snapshot's folder, relative to the mirror's URL."""
    return f"other/{dataset}/" + (f"{date}/{wiki}/" if dataset == HISTORY else f"{wiki}/{date}/xml/bzip2/")


def _period(name: str) -> str:
    """Read from a mediawiki_history file's name what it covers: all-time, 2024 or 2024-01."""
    return name.split(".")[2]


def checksums(mirror: Mirror, folder: str) -> dict[str, str]:
    """Fetch a folder's SHA-256 digests by file name. The names may not be safe as paths."""
    reply = mirror.page(folder + CHECKSUMS)
    text = reply.content.decode(errors="replace") if reply else ""
    lines = re.findall(r"(?m)^([0-9a-fA-F]{64})[ \t]+\*?(?:\./)?(.*\.bz2)\s*$", text)
    return {name: digest.lower() for digest, name in lines}


def _sized(mirror: Mirror, folder: str, files: dict[str, int | None]) -> dict[str, int | None]:
    return {name: mirror.size(folder + name) if size is None else size for name, size in files.items()}


def _dates(mirror: Mirror, folder: str, pattern: str) -> list[str]:
    return sorted((name for name in mirror.names(folder) if re.fullmatch(pattern, name)), reverse=True)


def _next_period(period: str) -> str:
    year, _, month = period.partition("-")
    return f"{int(year) + int(month) // 12}-{int(month) % 12 + 1:02}" if month else str(int(year) + 1)


def _history_files(mirror: Mirror, wiki: str, date: str) -> dict[str, int | None]:
    """List a snapshot's files: one for all time, or else one for each month or year."""
    listed = sorted(mirror.names(folder_on_mirror(HISTORY, wiki, date)).items())
    for period in ("all-time", r"\d{4}-(0[1-9]|1[0-2])", r"\d{4}"):
        if files := {
            name: size for name, size in listed if re.fullmatch(rf"{date}\.{wiki}\.{period}\.tsv\.bz2", name)
        }:
            return files
    return {}


def _check_periods(snapshot: Snapshot, earlier: Iterable[str]) -> None:
    """Raise if a snapshot stops early, skips a period, or lacks one that the `earlier` snapshot has."""
    sizes = {_period(name): size or 0 for name, size in snapshot.files.items()}
    last = max(sizes)
    if last < snapshot.date[: len(last)]:
        raise _Unusable(f"stops at {last}")
    lacking = {period for period in map(_period, earlier) if len(period) == len(last)} - sizes.keys()
    quiet = _QUIET_SHARE * max(sizes.values())
    lacking |= {
        _next_period(period)
        for period, following in pairwise(sizes)
        if _next_period(period) != following and not 0 < sizes[period] < quiet
    }
    if lacking := {period for period in lacking if period <= snapshot.date}:
        raise _Unusable(f"has no file for {min(lacking)}")


def _check_layout(mirror: Mirror, wiki: str, snapshot: Snapshot) -> None:
    """Count the columns of one line, so that no snapshot is downloaded only to be refused."""
    line = mirror.first_line(folder_on_mirror(HISTORY, wiki, snapshot.date) + max(snapshot.files))
    if (width := line.count(b"\t") + 1) > 1 and width not in LAYOUTS:
        raise _UnknownLayout(f"{describe_unknown_layout(width)} (upgrade wikicast to read it)")


def _history(mirror: Mirror, wiki: str, date: str, before: str | None) -> Snapshot | None:
    if not (files := _history_files(mirror, wiki, date)):
        return None
    snapshot = Snapshot(date=date, files=_sized(mirror, folder_on_mirror(HISTORY, wiki, date), files))
    if _period(min(files)) != "all-time":
        _check_periods(snapshot, _history_files(mirror, wiki, before) if before else ())
    return snapshot


def _export(mirror: Mirror, wiki: str, date: str) -> Snapshot:
    folder = folder_on_mirror(CONTENT, wiki, date)
    if not (names := checksums(mirror, folder)):
        raise _Unusable(f"has no {CHECKSUMS} that lists its files")
    listed = mirror.names(folder)
    if absent := sorted(names.keys() - listed.keys()):
        raise _Unusable(f"lacks {absent[0][:100]!r}, which its {CHECKSUMS} lists")
    by_page = sorted(names, key=lambda name: (list(map(int, re.findall(r"\d+", name))), name))
    return Snapshot(date=date, files=_sized(mirror, folder, {name: listed[name] for name in by_page}))


def _wikis(mirror: Mirror, dataset: Dataset, dates: list[str]) -> Iterator[str]:
    for folder in [f"{date}/" for date in dates[:2]] if dataset == HISTORY else [""]:
        yield from mirror.names(f"other/{dataset}/{folder}")


def _unknown(mirror: Mirror, dataset: Dataset, wiki: str, dates: list[str]) -> WikicastError:
    if not (wikis := sorted(set(_wikis(mirror, dataset, dates)))):
        return WikicastError(
            f"{mirror.url}/other/{dataset}/: no wiki is listed here; set a `mirror` that has this folder"
        )
    if wiki in wikis:
        return WikicastError(
            f"{WIKIMEDIA}{wiki}: {mirror.url} has no file of it; run again later, or set another `mirror`"
        )
    # People write a language's code, or "wikipedia" in full.
    meant = wiki.replace("wikipedia", "wiki") if "wik" in wiki else f"{wiki}wiki"
    near = ", ".join(WIKIMEDIA + name for name in get_close_matches(meant, wikis))
    remedy = f"the nearest names are {near}" if near else f"see the names below {mirror.url}/other/{dataset}/"
    return WikicastError(f"{WIKIMEDIA}{wiki}: {mirror.url} has no such wiki; {remedy}")


def newest_snapshot(mirror: Mirror, dataset: Dataset, wiki: str, stored_date: str | None = None) -> Snapshot:
    """Find the newest snapshot of a wiki that is complete and that this release can read.

    A snapshot takes days to appear, wiki by wiki and file by file. The layout of the snapshot of
    `stored_date`, which was chosen before, is not checked again.
    """
    if dataset == HISTORY:
        dates = _dates(mirror, f"other/{dataset}/", r"\d{4}-\d\d")
    else:
        dates = _dates(mirror, f"other/{dataset}/{wiki}/", r"\d{4}-\d\d-\d\d")
    faults, is_known, has_new_layout = [], False, False
    for date, before in zip(dates, [*dates[1:], None], strict=False):
        try:
            snapshot = (
                _history(mirror, wiki, date, before) if dataset == HISTORY else _export(mirror, wiki, date)
            )
            if snapshot and dataset == HISTORY and date != stored_date:
                _check_layout(mirror, wiki, snapshot)
        except _Unusable as fault:
            has_new_layout |= isinstance(fault, _UnknownLayout)
            faults.append(f"{date} {fault}")
            is_known = True
            continue
        if snapshot:
            if faults:
                log.log(NOTICE, "%s%s: snapshot %s; using %s", WIKIMEDIA, wiki, ", and ".join(faults), date)
            return snapshot
        faults.append(f"{date} lacks this wiki")
    if not is_known:
        raise _unknown(mirror, dataset, wiki, dates)
    if has_new_layout:
        raise WikicastError(
            f"{WIKIMEDIA}{wiki}: no snapshot on {mirror.url} can be read, so none was downloaded: "
            f"{', and '.join(faults[:3])}; upgrade wikicast, or set a `mirror` that keeps earlier months"
        )
    raise WikicastError(
        f"{WIKIMEDIA}{wiki}: {mirror.url} has no whole snapshot ({', and '.join(faults[:3])}); "
        "run again later, or set another `mirror`"
    )
