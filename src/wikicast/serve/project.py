"""A saved model as the server uses it. Nothing else here knows how a model works."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.readers.records import clean_text
from wikicast.errors import WikicastError
from wikicast.io.model_folder import MANIFEST
from wikicast.serve.schemas import AcceptanceLine, Hit, Subject
from wikicast.serve.subjects import Subjects
from wikicast.tagging.explain import driving_words
from wikicast.tagging.model import TaggingModel

_DECIMALS = 4  # as in tags.jsonl


class Asking(NamedTuple):
    limit: int
    threshold: float = 0
    language: str | None = None
    similar: bool = False
    explain: bool = False  # every hit, and not only the decided ones


class Answer(NamedTuple):
    hits: list[Hit]
    decided: list[str]
    similar: list[str] | None


class Project:
    def __init__(self, folder: Path, mapped: bool = False) -> None:
        self._model = TaggingModel.load(folder, mapped=mapped)
        about = self._model.about
        if about.content != "text":
            raise WikicastError(f"{folder}: this model reads {about.content}; only one of text can be served")
        self.corpus, self.method, self.simulated = about.name, about.method, about.simulated
        self.modified = datetime.fromtimestamp((folder / MANIFEST).stat().st_mtime, UTC).isoformat()
        self.lines = [AcceptanceLine(aim=aim, score=score) for aim, score in about.acceptance]
        self.line = next((line for line in self.lines if (line.aim, line.score) == about.line), None)
        self._columns = {label: at for at, label in enumerate(self._model.labels)}
        self._fields = list(about.reading.get("text_columns") or ())
        self.subjects = Subjects(self._model.vocabulary, self._model.offer.given)
        # The first call compiles and imports. It also proves that the model works.
        self.suggest([" ".join(self.subjects.names(self._model.offer.given[:3]))], Asking(1, similar=True))

    @property
    def metadata_fields(self) -> list[str]:
        return [field for field in self._fields if field != "text"]

    def text_of(self, text: str, metadata: Mapping[str, str]) -> str:
        """The text as the corpus's reader would have joined it, had the metadata been columns."""
        given = {**metadata, "text": text}
        return clean_text(given.get(field) for field in dict.fromkeys([*self._fields, "text"]))

    def suggest(self, texts: Sequence[str], asking: Asking) -> list[Answer]:
        # A time-ordered model looks at a document's neighbours, and those in a request are strangers.
        batches = [[text] for text in texts] if self._model.combiner.margin else [texts] * bool(texts)
        return [answer for batch in batches for answer in self._answers(_documents(batch), asking)]

    def _answers(self, documents: Documents, asking: Asking) -> Iterator[Answer]:
        model, labels = self._model, self._model.labels
        ranked, chosen, words = model.predict(documents)
        scores = ranked.scores.astype(float).round(_DECIMALS)
        places = [np.flatnonzero((own > 0) & (own >= asking.threshold))[: asking.limit] for own in scores]
        explained = [own if asking.explain else own[chosen[row, own]] for row, own in enumerate(places)]
        columns = [ranked.labels[row, own] for row, own in enumerate(explained)]
        reasons = driving_words(model.members.values(), model.views, documents, words, columns, ())
        similar = model.examples.similar(words) if asking.similar and model.examples else None
        for row, own in enumerate(places):
            subjects = self.subjects.describe([labels[at] for at in ranked.labels[row, own]], asking.language)
            why = dict(zip(explained[row], reasons[row], strict=True))
            hits = (
                self._hit(subject, scores[row, place], bool(chosen[row, place]), why.get(place))
                for place, subject in zip(own, subjects, strict=True)
            )
            decided = [labels[at] for at in ranked.labels[row, chosen[row]]]
            yield Answer(list(hits), decided, similar[row] if similar else None)

    def _hit(self, subject: Subject, score: float, decided: bool, words: list[str] | None) -> Hit:
        accepted = bool(decided and self.line and score >= self.line.score)
        return Hit(**dict(subject), score=score, decided=decided, accepted=accepted, words=words)

    def words_behind(self, text: str, labels: Sequence[str]) -> dict[str, list[str]]:
        """For those of `labels` that the model knows."""
        model, documents = self._model, _documents([text])
        known = [label for label in labels if label in self._columns]
        columns = np.array([self._columns[label] for label in known], int)
        words = model.views["words"].transform(documents, None)
        (reasons,) = driving_words(model.members.values(), model.views, documents, words, [columns], ())
        return dict(zip(known, reasons, strict=True))


def _documents(texts: Sequence[str]) -> Documents:
    return Documents.from_rows(Document(str(at), text) for at, text in enumerate(texts))
