"""A saved tagger, and how it tags documents."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json
from wikicast.io.model_folder import check_model
from wikicast.tagging.combine.decision import Decision, without_no_label
from wikicast.tagging.combine.ensemble import Combiner
from wikicast.tagging.explain import Examples, driving_words
from wikicast.tagging.matrices import Matrix, lengths_of
from wikicast.tagging.members.member import Member
from wikicast.tagging.outputs import Tagged
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.views.build import View

KIND = "tagging"
FORMAT_VERSION = 1
_EXPLAINED_AT_ONCE = 256


class Prediction(NamedTuple):
    probabilities: Ranked
    chosen: np.ndarray  # which of its places are tags
    words: Matrix


class Model:
    def __init__(self, folder: StrPath) -> None:
        check_model(folder, KIND, FORMAT_VERSION)
        self.folder = Path(folder)
        self.about = read_json(self.folder / "tagger.json")
        self.labels: list[str] = self.about["labels"]
        self.members: list[Member] = [self._load(f"members/{name}") for name in self.about["members"]]
        self.views: dict[str, View] = {name: self._load(f"views/{name}") for name in self.about["views"]}
        self.combiner: Combiner = self._load("combiner")
        self.decision: Decision = self._load("decision")

    def _load(self, name: str) -> Any:
        return storage.load(self.folder / f"{name}.npz")

    @cached_property
    def examples(self) -> Examples:
        return self._load("examples")

    def predict(self, documents: Documents) -> Prediction:
        """An empty document gets no tags."""
        content = "text" if documents.is_text else "vectors"
        if content != self.about["content"]:
            raise WikicastError(
                f"{self.folder}: this model was trained on {self.about['content']}, and the documents are "
                f"{content}; give them in the form of the training file"
            )
        words = self.views["words"].transform(documents, None)
        counts = {"words": words}
        counts |= {
            name: view.transform(documents, words) for name, view in self.views.items() if name != "words"
        }
        rankings = [member.rank(counts[member.view]) for member in self.members]
        ranked = self.combiner.combine(rankings, lengths_of(words))
        filled = (
            [bool(text.strip()) for text in documents.texts]
            if documents.is_text
            else lengths_of(documents.features()) > 0
        )
        scores, chosen = without_no_label(self.decision, ranked, self.labels)
        held = np.asarray(filled)[:, None]
        return Prediction(Ranked(ranked.labels, scores * held), chosen & held, words)

    def stream(self, batches: Iterable[Documents]) -> Iterator[tuple[Documents, Prediction, np.ndarray]]:
        """Predictions, and which of their rows are due. The sizes of the batches change nothing."""
        for documents, first, end in _with_margins(batches, self.combiner.margin):
            yield documents, self.predict(documents), np.arange(first, end)

    def tag(self, batches: Iterable[Documents], explain: bool = False) -> Iterator[Tagged]:
        for documents, (ranked, chosen, words), due in self.stream(batches):
            for rows in np.array_split(due, -(-len(due) // _EXPLAINED_AT_ONCE)):
                tags = [ranked.labels[row, chosen[row]] for row in rows]
                reasons = (
                    self._reasons(documents.take(rows), words[rows], tags)
                    if explain
                    else [(None, None)] * len(rows)
                )
                for row, own, (driving, similar) in zip(rows, tags, reasons, strict=True):
                    labels, scores = [self.labels[at] for at in own], ranked.scores[row, chosen[row]].tolist()
                    yield Tagged(documents.ids[row], labels, scores, None, driving, similar)

    def _reasons(
        self, documents: Documents, words: Matrix, tags: list[np.ndarray]
    ) -> list[tuple[list[list[str]], list[str]]]:
        driving = driving_words(self.members, self.views, documents, words, tags, self.about["feature_names"])
        return list(zip(driving, self.examples.similar(words), strict=True))


def _with_margins(batches: Iterable[Documents], margin: int) -> Iterator[tuple[Documents, int, int]]:
    """Batches, and the range of each that is due, with up to `margin` neighbours on either side."""
    held, first = None, 0
    for batch in batches:
        table = batch.table if held is None else pa.concat_tables([held, batch.table])
        end = max(first, table.num_rows - margin)
        if end > first:
            yield Documents(table), first, end
        held, first = table.slice(max(end - margin, 0)), min(end, margin)
    if held is not None and held.num_rows > first:
        yield Documents(held), first, held.num_rows
