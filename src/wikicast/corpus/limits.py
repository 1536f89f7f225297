"""Limits on a document's id and labels, which every reader and `prepare` enforce."""

from collections.abc import Sequence

# Far above the longest subject headings and URLs. Later stages need memory in proportion to a label's length.
MAX_LABEL_CHARACTERS = 2_000
MAX_ID_CHARACTERS = 4_096
MAX_LABELS_PER_DOCUMENT = 10_000
MAX_LABEL_CELL_CHARACTERS = 1_000_000


def check_length(text: str, limit: int, what: str) -> None:
    """Raise ValueError if `text` has more than `limit` characters. `what` names it in the message."""
    if len(text) > limit:
        raise ValueError(
            f"the {what} that starts {text[:40]!r} has {len(text):,} characters, and the limit is {limit:,}; "
            "shorten it, or check that it is not the document's text"
        )


def check_label_count(count: int) -> None:
    """Raise ValueError if a document has too many labels."""
    if count > MAX_LABELS_PER_DOCUMENT:
        raise ValueError(
            f"it has {count:,} labels, and the limit is {MAX_LABELS_PER_DOCUMENT:,}; "
            "remove some, or check that they are not the document's text"
        )


def check_limits(document_id: str, labels: Sequence[str] | None) -> None:
    """Raise ValueError if a document's id or a label is too long, or if it has too many labels."""
    check_length(document_id, MAX_ID_CHARACTERS, "id")
    if not labels:
        return
    check_length(max(labels, key=len), MAX_LABEL_CHARACTERS, "label")
    check_label_count(len(labels))
