"""A project in Annif's sense: one loaded tagging model. No other module of the server looks inside one."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.readers.records import clean_text
from wikicast.errors import WikicastError
from wikicast.io.model_folder import MANIFEST
from wikicast.serve.schemas import AcceptanceInfo, SubjectSuggestion, SuggestOptions, SuggestResponse
from wikicast.serve.subjects import SubjectIndex
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.model import TaggingModel

_DECIMALS = 4  # as in tags.jsonl


class SuggestQuery(NamedTuple):
    """A text to tag, as a request gave it, and what to return for it."""

    text: str
    options: SuggestOptions
    metadata: Mapping[str, str] = {}
    every_tag: bool = False  # return the decided subjects too that the options leave out

    @property
    def characters(self) -> int:
        """The length of the text and its metadata."""
        return len(self.text) + sum(map(len, self.metadata.values()))

    def returned_ranks(self, scores: np.ndarray, is_tag: np.ndarray) -> np.ndarray:
        """Choose the subjects to return, from the text's candidates in the order of their scores."""
        ranks = np.flatnonzero((scores > 0) & (scores >= self.options.threshold))[: self.options.limit]
        return np.union1d(ranks, np.flatnonzero(is_tag & (scores > 0))) if self.every_tag else ranks


class Project:
    """A saved tagging model, loaded to answer requests. With `mapped`, its arrays are memory-mapped."""

    def __init__(self, folder: Path, mapped: bool = False) -> None:
        self._model = TaggingModel.load(folder, mapped=mapped)
        metadata = self._model.metadata
        if metadata.content != "text":
            raise WikicastError(
                f"{folder}: this model reads {metadata.content}; only one of text can be served"
            )
        self.corpus, self.method, self.simulated = metadata.name, metadata.method, metadata.simulated
        self.modified = datetime.fromtimestamp((folder / MANIFEST).stat().st_mtime, UTC).isoformat()
        self.thresholds = [AcceptanceInfo(aim=aim, score=score) for aim, score in metadata.acceptance]
        in_use = metadata.accept_threshold
        self.threshold = AcceptanceInfo(aim=in_use[0], score=in_use[1]) if in_use else None
        self._columns = {label: at for at, label in enumerate(self._model.labels)}
        self._fields = list(metadata.reading.get("text_columns") or ())
        self.subjects = SubjectIndex(self._model.vocabulary, self._model.label_filter.available)
        # The first call compiles and imports. It also proves that the model works.
        sample = " ".join(self.subjects.names(self._model.label_filter.available[:3]))
        self.suggest([SuggestQuery(sample, SuggestOptions(limit=1, similar=True))])

    @property
    def metadata_fields(self) -> list[str]:
        """The corpus's text columns other than `text`, which a request may give as metadata."""
        return [field for field in self._fields if field != "text"]

    def join_text(self, text: str, metadata: Mapping[str, str]) -> str:
        """Join a text and its metadata as the corpus's reader joins the text columns."""
        given = {**metadata, "text": text}
        return clean_text(given.get(field) for field in dict.fromkeys([*self._fields, "text"]))

    def suggest(self, queries: Sequence[SuggestQuery]) -> list[SuggestResponse]:
        """Suggest subjects for each text. No answer depends on the other queries."""
        if not queries:
            return []
        # A time-ordered model looks at a document's neighbours, and these texts are unrelated.
        batches = [[query] for query in queries] if self._model.context_size else [queries]
        return [answer for batch in batches for answer in self._suggest_batch(batch)]

    def _suggest_batch(self, queries: Sequence[SuggestQuery]) -> Iterator[SuggestResponse]:
        model, labels = self._model, self._model.labels
        prediction = model.predict(_documents([self.join_text(one.text, one.metadata) for one in queries]))
        # `ranked` and `is_tag` have shape (documents, top k), with the most probable label first.
        ranked, is_tag, features = prediction.probabilities, prediction.chosen, prediction.word_counts
        scores = ranked.scores.astype(float).round(_DECIMALS)
        returned = [query.returned_ranks(scores[row], is_tag[row]) for row, query in enumerate(queries)]
        explained = [
            ranks if queries[row].options.explain else ranks[is_tag[row, ranks]]
            for row, ranks in enumerate(returned)
        ]
        columns = [ranked.labels[row, ranks] for row, ranks in enumerate(explained)]
        words = model.explain(prediction.documents, features, columns)
        broader = model.broader_classes(prediction)
        similar = self._similar(features, [row for row, query in enumerate(queries) if query.options.similar])
        for row, ranks in enumerate(returned):
            language = queries[row].options.language
            subjects = self.subjects.describe([labels[at] for at in ranked.labels[row, ranks]], language)
            words_by_rank = dict(zip(explained[row], words[row], strict=True))
            results = [
                SubjectSuggestion(
                    **vars(subject),
                    score=scores[row, rank],
                    decided=bool(is_tag[row, rank]),
                    accepted=bool(is_tag[row, rank]) and self._reaches_threshold(scores[row, rank]),
                    words=words_by_rank.get(rank),
                )
                for rank, subject in zip(ranks, subjects, strict=True)
            ]
            yield SuggestResponse(
                results=results,
                decided=[labels[column] for column in ranked.labels[row, is_tag[row]]],
                broader=self.subjects.describe(broader[row], language),
                unfamiliar=bool(prediction.unfamiliar[row]),
                acceptance=self.threshold,
                similar=similar.get(row),
            )

    def _similar(self, word_counts: Matrix, rows: list[int]) -> dict[int, list[str]]:
        if not rows or not self._model.examples:
            return {}
        return dict(zip(rows, self._model.examples.similar(word_counts[rows]), strict=True))

    def _reaches_threshold(self, score: float) -> bool:
        return bool(self.threshold and score >= self.threshold.score)

    def explain(self, text: str, labels: Sequence[str]) -> dict[str, list[str]]:
        """Find the text's words that contribute most to each of the `labels` that the model knows."""
        model, documents = self._model, _documents([text])
        known = [label for label in labels if label in self._columns]
        columns = np.array([self._columns[label] for label in known], int)
        features = model.vectorizers["words"].transform(documents, None)
        (words,) = model.explain(documents, features, [columns])
        return dict(zip(known, words, strict=True))


def _documents(texts: Sequence[str]) -> Documents:
    return Documents.from_rows(Document(str(at), text) for at, text in enumerate(texts))
