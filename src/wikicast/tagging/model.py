"""A trained tagger: its folder, and how it tags documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import check_model, saving_model
from wikicast.runtime.jobs import NOTICE, log
from wikicast.tagging.ensemble.combine import Combiner
from wikicast.tagging.ensemble.decision import Decision
from wikicast.tagging.evaluation.confidence import accepting
from wikicast.tagging.evaluation.ranking import DEPTH
from wikicast.tagging.explain import Examples, driving_words
from wikicast.tagging.label_filter import LabelFilter, TopK
from wikicast.tagging.matrices import Matrix, lengths_of
from wikicast.tagging.models import bayes, network, sentences, tree, two_tower  # noqa: F401
from wikicast.tagging.models.member import Member
from wikicast.tagging.outputs import TaggedDocument
from wikicast.tagging.puurula_read import mixture  # noqa: F401
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.vectorizers.build import Vectorizer
from wikicast.tagging.vectorizers.embeddings import encoder  # noqa: F401 (stored classes)

KIND = "tagging"
FORMAT_VERSION = 2
_EXPLAINED_AT_ONCE = 256


class TaggingPrediction(NamedTuple):
    probabilities: Ranked
    chosen: np.ndarray  # which of its places are tags
    words: Matrix


class ModelMetadata(NamedTuple):
    """tagger.json. The caller gives the first five, and training the rest."""

    settings: Mapping[str, Any] = {}  # those that it takes to train the same way again
    reading: Mapping[str, Any] = {}  # how to read files like the training file
    classes: Sequence[str | int] = ()  # the columns of the matrix of labels, if it learnt from one
    simulated: bool = False
    name: str = ""  # of its corpus
    method: str = ""
    aim: str = ""
    content: str = ""
    feature_names: Sequence[str] = ()
    labels: Sequence[str] = ()  # as they were learnt; see Model.labels
    uses: Sequence[int] = ()  # the training documents of each
    acceptance: Sequence[tuple[float, float]] = ()  # a precision, and the least score that gave it held out
    headings: Mapping[str, Any] = {}  # how MARC records wrote the labels; see Headings
    accept_threshold = property(lambda self: self.line)

    @property
    def line(self) -> tuple[float, float] | None:
        return accepting(self.acceptance)


@dataclass(frozen=True)
class TaggingModel:
    about: ModelMetadata
    views: dict[str, Vectorizer]
    members: dict[str, Member]
    combiner: Combiner
    decision: Decision
    examples: Examples | None
    vocabulary: Vocabulary
    learnt: np.ndarray  # the marks of the training documents
    metadata = property(lambda self: self.about)
    vectorizers = property(lambda self: self.views)
    label_filter = property(lambda self: self.offer)
    training_fingerprints = property(lambda self: self.learnt)
    with_vocabulary = property(lambda self: self.offering)
    context_size = property(lambda self: self.combiner.margin)

    @classmethod
    def load(cls, folder: StrPath, explain: bool = True, mapped: bool = False) -> Self:
        """Without `explain`, the index of the training documents is not read. See storage for `mapped`."""
        check_model(folder, KIND, FORMAT_VERSION)
        about = read_json(Path(folder, "tagger.json"))
        about.pop("label_names", None)

        def part(name: str) -> Any:
            return storage.load(Path(folder, f"{name}.npz"), mapped=mapped)

        views = {name: part(f"views/{name}") for name in about.pop("views")}
        members = {name: part(f"members/{name}") for name in about.pop("members")}
        examples = part("examples") if explain else None
        vocabulary = Vocabulary.load(folder)
        learnt = part("learnt") if about.get("uses") else np.zeros(0, np.uint64)  # not in format 1
        return cls(
            ModelMetadata(**about),
            views,
            members,
            part("combiner"),
            part("decision"),
            examples,
            vocabulary,
            learnt,
        )

    def save(self, folder: StrPath) -> None:
        parts: dict[str, object] = {
            "combiner": self.combiner,
            "decision": self.decision,
            "examples": self.examples,
            "learnt": self.learnt,
        }
        parts |= {f"views/{name}": view for name, view in self.views.items()}
        parts |= {f"members/{name}": member for name, member in self.members.items()}
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            for name, part in parts.items():
                storage.save(draft / f"{name}.npz", part)
            listing = {"members": list(self.members), "views": list(self.views)}
            write_json(draft / "tagger.json", listing | self.about._asdict())
            self.vocabulary.save(draft)

    @cached_property
    def offer(self) -> LabelFilter:
        return LabelFilter.of(self.about.labels, self.vocabulary)

    @property
    def labels(self) -> list[str]:
        """What each column of a prediction is given as."""
        return self.offer.labels

    def offering(self, vocabulary: Vocabulary, origin: str) -> Self:
        """The same model under another edition of its vocabulary, or other settings."""
        model = replace(self, vocabulary=vocabulary)
        if not model.offer.given:
            raise WikicastError(
                f"{origin}: this leaves none of the model's labels, such as {self.about.labels[0]!r}; "
                "give an edition of the vocabulary that it learnt"
            )
        vocabulary.tell_of_losses(self.about.labels, origin)
        return model

    def predict(self, documents: Documents) -> TaggingPrediction:
        """An empty document gets no tags."""
        if documents.content != self.about.content:
            raise WikicastError(
                f"the model was trained on {self.about.content}, and the documents are {documents.content}; "
                "give them in the form of the training file"
            )
        words = self.views["words"].transform(documents, None)
        counts = {"words": words}
        counts |= {
            name: view.transform(documents, words) for name, view in self.views.items() if name != "words"
        }
        rankings = [member.rank(counts[member.view]) for member in self.members.values()]
        ranked = self.combiner.combine(rankings, lengths_of(words))
        ranked, chosen = self.offer.decide(self.decision, ranked)
        if documents.is_text:
            held = np.array([[bool(text.strip())] for text in documents.texts])
        else:
            held = lengths_of(documents.features())[:, None] > 0
        return TaggingPrediction(Ranked(ranked.labels, ranked.scores * held), chosen & held, words)

    def stream(
        self, batches: Iterable[Documents]
    ) -> Iterator[tuple[Documents, TaggingPrediction, np.ndarray]]:
        """Predictions, and which of their rows are due. The sizes of the batches change nothing."""
        for documents, first, end in _with_margins(batches, self.combiner.margin):
            yield documents, self.predict(documents), np.arange(first, end)

    def tag(
        self,
        batches: Iterable[Documents],
        explain: bool = False,
        cut: TopK | None = None,
        rankings: list[list[str]] | None = None,
        top_k: TopK | None = None,
    ) -> Iterator[TaggedDocument]:
        """`rankings` gains the best labels of each document whose own are known, for scoring."""
        cut = cut or top_k
        for documents, (ranked, chosen, words), due in self.stream(batches):
            line = self.about.line
            accepted = chosen & (TopK(threshold=line[1]).choose(ranked) if line else False)
            if cut:
                chosen = cut.choose(ranked)
                if chosen.shape[1] < min(cut.limit or 0, len(self.offer.given)):
                    _tell_of_places(chosen.shape[1])
            if rankings is not None:
                best, known = (
                    TopK(limit=DEPTH).choose(ranked),
                    (row for row in due if documents.labels[row] is not None),
                )
                rankings += ([self.labels[at] for at in ranked.labels[row, best[row]]] for row in known)
            for rows in np.array_split(due, -(-len(due) // _EXPLAINED_AT_ONCE)):
                tags = [ranked.labels[row, chosen[row]] for row in rows]
                plain = [
                    self._tagged(
                        documents.ids[row], own, ranked.scores[row, chosen[row]], accepted[row, chosen[row]]
                    )
                    for row, own in zip(rows, tags, strict=True)
                ]
                yield from (
                    self._explained(plain, documents.take(rows), words[rows], tags) if explain else plain
                )

    def _tagged(self, id: str, tags: np.ndarray, scores: np.ndarray, accepted: np.ndarray) -> TaggedDocument:
        labels, vocabulary = [self.labels[at] for at in tags], self.vocabulary
        names = vocabulary.names(labels) if vocabulary.concepts else None
        notations = vocabulary.notations(labels) if vocabulary.has_notations else None
        return TaggedDocument(
            id, labels, scores.tolist(), names, notations=notations, accepted=accepted.tolist()
        )

    def _explained(
        self, plain: list[TaggedDocument], documents: Documents, words: Matrix, tags: list[np.ndarray]
    ) -> Iterator[TaggedDocument]:
        assert self.examples, "the model was loaded without explain"
        members, names = self.members.values(), self.about.feature_names
        driving = driving_words(members, self.views, documents, words, tags, names)
        for tagged, own, similar in zip(plain, driving, self.examples.similar(words), strict=True):
            yield tagged._replace(words=own, similar=similar)


@cache  # once, and not for every batch
def _tell_of_places(places: int) -> None:
    log.log(NOTICE, "this model weighs %d candidates for a document, and gives no more than those", places)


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
