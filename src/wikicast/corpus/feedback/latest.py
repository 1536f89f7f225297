"""Which decision counts for a document (the latest on its id, or else on its text), and applying it."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.feedback.store import FeedbackStore, StoredDecision, digest_of
from wikicast.corpus.readers.records import clean_text
from wikicast.errors import WikicastError


def are_row_numbers(ids: Sequence[str]) -> bool:
    """Whether the ids count up by one, as do those that readers give to a file without ids."""
    first = int(ids[0]) if ids and ids[0].isdecimal() and len(ids[0]) < 20 else 0
    return all(id == str(number) for number, id in enumerate(ids, first))


class DocumentKey(NamedTuple):
    """What matches a document with its decisions: its id, if that is unique, and the hash of its text."""

    id: str | None
    digest: bytes

    @classmethod
    def of(cls, id: str | None, text: str) -> "DocumentKey":
        """Make the key of a document, cleaning its text as the corpus readers do."""
        return cls(id, digest_of(clean_text([text])))

    def without_id_in(self, unreliable_ids: Container[str]) -> "DocumentKey":
        """Drop the id if it is one of `unreliable_ids`, so that only the text identifies the document."""
        return self._replace(id=None) if self.id in unreliable_ids else self


def ambiguous_ids(documents: Iterable[DocumentKey]) -> set[str]:
    """Find the ids that belong to several different texts."""
    texts_per_id = Counter(id for id, _ in set(documents))
    return {id for id, count in texts_per_id.items() if id and count > 1}


class LatestDecisions:
    """An index of the decision that counts for each document, built from decisions given oldest first."""

    def __init__(self, decisions: Iterable[StoredDecision] = ()) -> None:
        self._by_id: dict[str | None, StoredDecision] = {}
        self._by_text_only: dict[bytes, StoredDecision] = {}  # decisions without a unique id
        self._by_text: dict[bytes, StoredDecision] = {}  # all decisions
        self._last: StoredDecision | None = None
        self._count = 0
        self._add(decisions)

    def _add(self, decisions: Iterable[StoredDecision]) -> None:
        for decision in decisions:
            self._last, self._count = decision, self._count + 1
            self._by_text[decision.digest] = decision
            if decision.known_by == "id":
                self._by_id[decision.document_id] = decision
            else:
                self._by_text_only[decision.digest] = decision

    def refreshed(self, feedback: FeedbackStore) -> "LatestDecisions":
        """Return an index that is up to date with the file. All is read again only if a decision has gone."""
        if self._last and feedback.count(self._last.number) == self._count:
            since = feedback.decisions(self._last.number)
            if since[:1] == [self._last]:
                self._add(since[1:])
                return self
        return LatestDecisions(feedback.decisions())

    def get(self, document: DocumentKey) -> StoredDecision | None:
        """Return the decision that counts for a document, or None if it is undecided.

        Two ids are two documents, even with one text: many records are titled "Annual report".
        """
        if document.id is None:
            return self._by_text.get(document.digest)
        on_id = self._by_id.get(document.id)
        on_text = self._by_text_only.get(document.digest)
        on_decided_text = on_id and self._by_text_only.get(on_id.digest)
        return max(filter(None, [on_id, on_text, on_decided_text]), default=None)

    def excluding(self, known: Iterable[DocumentKey] = ()) -> Iterator[StoredDecision]:
        """Yield the decision that counts for each decided document not in `known`, under its own id."""
        known = set(known)
        ids, digests = {one.id for one in known}, {one.digest for one in known}
        for id, on_id in self._by_id.items():
            digests.add(on_id.digest)
            if id not in ids and DocumentKey(None, on_id.digest) not in known:
                yield (self.get(DocumentKey(id, on_id.digest)) or on_id)._replace(document_id=id)
        yield from (decision for digest, decision in self._by_text_only.items() if digest not in digests)


class CorrectedCorpus(NamedTuple):
    """A corpus with feedback applied: the file's rows in order, then the decided documents that it lacks."""

    documents: Documents
    decided: list[int]  # the rows whose labels are from feedback


def apply_feedback(documents: Documents, feedback: FeedbackStore, numbered: bool = False) -> CorrectedCorpus:
    """Give each decided document the labels of its decision, and the text that they were chosen for.

    `numbered` says that the ids are only row numbers.
    """
    if not documents.is_text:
        raise WikicastError(
            f"{feedback.path}: feedback holds texts, but this corpus holds feature vectors; "
            "remove its `feedback` setting"
        )
    keys = list(map(DocumentKey.of, documents.ids, map(bytes.decode, documents.contents())))
    unreliable_ids = set(documents.ids) if numbered else ambiguous_ids(keys)
    keys = [key.without_id_in(unreliable_ids) for key in keys]
    latest = LatestDecisions(feedback.decisions())
    decided = {row: decision for row, key in enumerate(keys) if (decision := latest.get(key))}
    added = dict(enumerate(sorted(latest.excluding(keys)), len(keys)))
    # A row number, or an id that the file uses for another text, would pass for that other document.
    taken = set(documents.ids)
    ids = documents.ids + [f"feedback-{one.id}" if one.id in taken else one.id for one in added.values()]
    decided |= added
    texts = feedback.texts(decided.values())
    given = map(bytes.decode, documents.contents())
    rows = (
        Document(id, texts[decided[row].number], labels=decided[row].labels)
        if row in decided
        else Document(id, text, labels=documents.labels[row])
        for row, (id, text) in enumerate(zip_longest(ids, given))
    )
    return CorrectedCorpus(documents.replaced_by(rows), list(decided))
