"""Describe the rows and files that were not used, for the terminal and the report."""

from collections.abc import Mapping
from itertools import islice

from wikicast.io.wording import plural
from wikicast.runtime.jobs import NOTICE, log

_FILES_NAMED = 10
_REASONS = {
    "deleted": "marked as deleted by the repository",
    "unlabelled": "without labels",
    "empty": "without text",
    "outside_the_vocabulary": "with no label that is in the vocabulary",
    "corrected": "replaced by a later row",
    "without_a_tab": "without a tab",
    "above_header": "above the header",
    "empty_row": "empty",
    "comment_row": "starting with # as a comment does",
    "repeated_header": "repeating the header",
    "broken": "broken, as the log explains",
    "redirect": "redirecting to another page",
    "other_namespace": "in other namespaces",
    "not_wikitext": "not in wikitext",
    "unreadable": "with markup nested too deeply to read",
    "no_text": "without text in the dump",
}


def describe_reason(reason: str) -> str:
    """Put a key of `skipped` in corpus.json into words, such as "without labels"."""
    return _REASONS.get(reason, reason.replace("_", " "))


def describe_skipped(skipped: Mapping[str, int]) -> str:
    """List counts of skipped records, such as "3 without labels, 1 above the header"."""
    return ", ".join(f"{count:,} {describe_reason(reason)}" for reason, count in skipped.items() if count)


def log_not_read(origin: object, skipped: Mapping[str, int], unread_files: Mapping[str, str]) -> None:
    """Tell the user how many records and files of `origin` were not read, and name the first few files."""
    if any(skipped.values()):
        log.log(NOTICE, "%s: records left out: %s", origin, describe_skipped(skipped))
    if unread_files:
        lines = [f"{file}: {reason}" for file, reason in islice(unread_files.items(), _FILES_NAMED)]
        if len(unread_files) > len(lines):
            lines.append(f"and {len(unread_files) - len(lines):,} more")
        log.log(
            NOTICE, "%s: %s not read:\n  %s", origin, plural(len(unread_files), "file"), "\n  ".join(lines)
        )
