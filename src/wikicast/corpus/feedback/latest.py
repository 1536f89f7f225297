"""Which decision counts for a document: the latest on its id, or else on its exact text."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.feedback.store import Decision, FeedbackStore, digest_of
from wikicast.corpus.readers.records import clean_text
from wikicast.errors import WikicastError


def are_row_numbers(ids: Sequence[str]) -> bool:
    """Whether they count up by one, as those that readers give to a file without ids."""
    first = int(ids[0]) if ids and ids[0].isdecimal() and len(ids[0]) < 20 else 0
    return all(id == str(number) for number, id in enumerate(ids, first))


class Identity(NamedTuple):
    id: str | None  # None unless it tells the document from every other
    digest: bytes

    @classmethod
    def of(cls, id: str | None, text: str) -> "Identity":
        return cls(id, digest_of(clean_text([text])))

    def unless(self, unreliable: Container[str]) -> "Identity":
        return self._replace(id=None) if self.id in unreliable else self


def shared_ids(documents: Iterable[Identity]) -> set[str]:
    """Those that several different texts have."""
    texts = Counter(id for id, _ in set(documents))
    return {id for id, count in texts.items() if id and count > 1}


class Latest:
    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.by_id: dict[str | None, Decision] = {}
        self.by_text: dict[bytes, Decision] = {}  # of those that are known by nothing else
        self.on_text: dict[bytes, Decision] = {}
        self._last: Decision | None = None
        self._count = 0
        self._add(decisions)

    def _add(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._last, self._count = decision, self._count + 1
            self.on_text[decision.digest] = decision
            if decision.known_by == "id":
                self.by_id[decision.document_id] = decision
            else:
                self.by_text[decision.digest] = decision

    def caught_up(self, feedback: FeedbackStore) -> "Latest":
        """With the file's newer decisions. All are read again only if an older one has gone."""
        if self._last and feedback.count(self._last.number) == self._count:
            since = feedback.decisions(self._last.number)
            if since[:1] == [self._last]:
                self._add(since[1:])
                return self
        return Latest(feedback.decisions())

    def on(self, document: Identity) -> Decision | None:
        """Two ids are two documents, even with one text: many records are titled "Annual report"."""
        if document.id is None:
            return self.on_text.get(document.digest)
        own = self.by_id.get(document.id)
        found = [own, self.by_text.get(document.digest), own and self.by_text.get(own.digest)]
        return max(filter(None, found), default=None)

    def beyond(self, known: Iterable[Identity] = ()) -> Iterator[Decision]:
        """For each decided document that is not `known`: the decision that counts, under its own id."""
        known = set(known)
        ids, digests = {one.id for one in known}, {one.digest for one in known}
        for id, own in self.by_id.items():
            digests.add(own.digest)
            if id not in ids and Identity(None, own.digest) not in known:
                yield (self.on(Identity(id, own.digest)) or own)._replace(document_id=id)
        yield from (decision for digest, decision in self.by_text.items() if digest not in digests)


class Corrected(NamedTuple):
    """`documents` has the file's rows in their order, and then the documents that it lacks."""

    documents: Documents
    decided: list[int]  # rows


def corrected(documents: Documents, feedback: FeedbackStore, numbered: bool = False) -> Corrected:
    """Each decided document gets the labels of its decision, and the text that they were chosen for.

    `numbered` says that the ids are only row numbers.
    """
    if not documents.is_text:
        raise WikicastError(f"{feedback.path}: feedback holds texts, and the corpus vectors; unset feedback")
    given = list(map(Identity.of, documents.ids, documents.texts))
    unreliable = set(documents.ids) if numbered else shared_ids(given)
    latest, known = Latest(feedback.decisions()), [one.unless(unreliable) for one in given]
    decided = {row: found for row, one in enumerate(known) if (found := latest.on(one))}
    added = dict(enumerate(sorted(latest.beyond(known)), len(known)))
    # A row number, or an id that the file uses for another text, would pass for that other document.
    taken = set(documents.ids)
    ids = documents.ids + [f"feedback-{one.id}" if one.id in taken else one.id for one in added.values()]
    decided |= added
    texts = feedback.texts(decided.values())
    rows = (
        Document(id, texts[decided[row].number], labels=decided[row].labels)
        if row in decided
        else Document(id, documents.texts[row], labels=documents.labels[row])
        for row, id in enumerate(ids)
    )
    return Corrected(Documents.from_rows(rows), list(decided))
