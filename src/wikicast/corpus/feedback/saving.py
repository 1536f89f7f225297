"""Saving decisions while others review: retries store nothing twice, and outdated saves are refused."""

from collections.abc import Iterable

from wikicast.corpus.feedback.latest import DocumentKey, LatestDecisions
from wikicast.corpus.feedback.store import (
    FeedbackStore,
    FeedbackTransaction,
    NewDecision,
    StoredDecision,
    digest_of,
)


class OutdatedDecisionError(Exception):
    """The decision on a document changed after the reviewer opened it.

    `current` is the decision that counts now, or None if it has been undone.
    """

    def __init__(self, current: StoredDecision | None) -> None:
        super().__init__("The decision on this document has changed since it was opened")
        self.current = current


def _current_decision(transaction: FeedbackTransaction, new: NewDecision) -> StoredDecision | None:
    document = DocumentKey(new.unique_id, digest_of(new.text))
    return LatestDecisions(transaction.related_decisions(document.id, document.digest)).get(document)


def _is_repeat(new: NewDecision, current: StoredDecision) -> bool:
    """Whether the same reviewer gives the same document the same labels again."""
    return (
        (new.reviewer, new.document_id or None) == (current.reviewer, current.document_id)
        and bool(new.unique_id) == (current.known_by == "id")
        and digest_of(new.text) == current.digest
        and set(new.labels) == set(current.labels)
    )


def save_decisions(feedback: FeedbackStore, decisions: Iterable[NewDecision]) -> list[int]:
    """Store decisions in place of any earlier ones, and return their numbers.

    This is idempotent: a repeat of the decision that counts is not stored, and gets that one's number.
    """
    numbers = []
    with feedback.transaction() as transaction:
        for new in decisions:
            current = _current_decision(transaction, new)
            numbers.append(
                current.number if current and _is_repeat(new, current) else transaction.insert(new)
            )
    return numbers


def save_if_unchanged(feedback: FeedbackStore, new: NewDecision, based_on: int | None) -> int:
    """Store a decision under optimistic locking, and return its number. Idempotent, as `save_decisions` is.

    `based_on` is the number of the decision that the reviewer saw, or None if the document was undecided.
    Raises `OutdatedDecisionError` if that is no longer the one that counts.
    """
    with feedback.transaction() as transaction:
        current = _current_decision(transaction, new)
        if current and _is_repeat(new, current):
            return current.number
        if based_on != (current.number if current else None):
            raise OutdatedDecisionError(current)
        return transaction.insert(new)
