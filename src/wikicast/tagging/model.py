"""A trained tagger: how it is saved and loaded, and how it tags documents."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.errors import WikicastError
from wikicast.io import storage
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.model_folder import MANIFEST, check_model, read_manifest, saving_model
from wikicast.runtime.jobs import NOTICE, log
from wikicast.tagging.classification.broader import BroaderClasses
from wikicast.tagging.ensemble.combine import Combiner
from wikicast.tagging.ensemble.decision import DecisionRule
from wikicast.tagging.ensemble.evidence import EvidenceModel, TextEvidence
from wikicast.tagging.evaluation.ranking import MAX_K
from wikicast.tagging.evaluation.thresholds import auto_accept_threshold
from wikicast.tagging.explain import SimilarityIndex, driving_words
from wikicast.tagging.headings.model import HeadingModel
from wikicast.tagging.label_filter import LabelFilter, TopK
from wikicast.tagging.matrices import Matrix, row_lengths
from wikicast.tagging.models.lexical.matching import NameMatcher
from wikicast.tagging.models.member import TaggingMember
from wikicast.tagging.models.registry import import_learners
from wikicast.tagging.outputs import TaggedDocument
from wikicast.tagging.plan import NAMES, SENTENCES, WORDS
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.safeguards import Safeguards, mentions_a_name
from wikicast.tagging.vectorizers.build import Vectorizer
from wikicast.tagging.vectorizers.embeddings.encoder import SentenceEncoder
from wikicast.tagging.vectorizers.text import TextVectorizer

KIND = "tagging"
FORMAT_VERSION = 4
_DOCUMENTS_EXPLAINED_AT_ONCE = 256
_OPTIONAL_PARTS = "safeguards", "headings", "broader", "evidence"

# What computes a feature set: counts, sentence embeddings, or matches of the labels' names.
FeatureExtractor = Vectorizer | SentenceEncoder | NameMatcher


class TaggingPrediction(NamedTuple):
    """A model's output for a batch of documents."""

    probabilities: Ranked
    chosen: np.ndarray  # a mask over `probabilities`, of the labels that are tags
    word_counts: Matrix
    documents: Documents  # as they were read, which is without their front matter
    unfamiliar: np.ndarray  # a mask of the texts that are unlike the training documents


class ModelMetadata(NamedTuple):
    """The content of tagger.json, whose keys are these fields."""

    # Given by whoever trains the model.
    settings: Mapping[str, Any] = {}  # those that it takes to train the same way again
    reading: Mapping[str, Any] = {}  # the settings for reading files like the training file
    classes: Sequence[Any] = ()  # the columns of `y`, or its values, where `Tagger.fit` must keep them
    single_label: bool = False  # whether `y` was a vector of classes
    columns: Sequence[str] = ()  # those of `X`, if it was a DataFrame
    simulated: bool = False
    name: str = ""  # of the corpus
    # Filled in by training.
    method: str = ""
    aim: str = ""
    max_labels: int | None = None
    content: str = ""  # "text" or "vectors"
    feature_names: Sequence[str] = ()
    labels: Sequence[str] = ()  # as they were in training; see `TaggingModel.labels`
    uses: Sequence[int] = ()  # each label's number of training documents
    acceptance: Sequence[tuple[float, float]] = ()  # target precisions, each with the threshold that gave it
    # Given: how MARC records wrote the labels. See `Headings`.
    headings: Mapping[str, Any] = {}

    @property
    def accept_threshold(self) -> tuple[float, float] | None:
        """The target precision and the score from which a tag is marked as accepted, if there is one."""
        return auto_accept_threshold(self.acceptance)


@dataclass(frozen=True)
class TaggingModel:
    """A trained ensemble, with everything that it needs to tag documents and explain the tags."""

    metadata: ModelMetadata
    vectorizers: dict[str, FeatureExtractor]  # by feature set
    members: dict[str, TaggingMember]
    combiner: Combiner
    decision: DecisionRule
    examples: SimilarityIndex | None
    vocabulary: Vocabulary
    training_fingerprints: np.ndarray  # see `corpus.fingerprints`
    safeguards: Safeguards | None = None  # only for texts, and not for `puurula-read` or formats 1 and 2
    headings: HeadingModel | None = None  # only if many labels have subdivisions
    broader: BroaderClasses | None = None  # only if the labels have broader classes that can be accepted
    evidence: EvidenceModel | None = None  # only for many labels that have names

    @classmethod
    def load(cls, folder: StrPath, explain: bool = True, mapped: bool = False) -> Self:
        """Load a model of any format version.

        Without `explain`, the index of the training documents is not read. With `mapped`, the arrays of a
        folder from `copy_uncompressed` are memory-mapped, so it must not be overwritten while in use.
        """
        check_model(folder, KIND, FORMAT_VERSION)
        import_learners()

        def load_part(name: str) -> Any:
            return storage.load(Path(folder, f"{name}.npz"), mapped=mapped)

        stored = read_json(Path(folder, "tagger.json"))
        feature_sets, member_names = stored.pop("views"), stored.pop("members")
        stored.pop("label_names", None)  # of format 1; `Vocabulary.load` reads them
        metadata = ModelMetadata(**stored)
        is_format_1 = not metadata.uses
        return cls(
            metadata=metadata,
            vectorizers={name: load_part(f"views/{name}") for name in feature_sets},
            members={name: load_part(f"members/{name}") for name in member_names},
            combiner=load_part("combiner"),
            decision=load_part("decision"),
            examples=load_part("examples") if explain else None,
            vocabulary=Vocabulary.load(folder),
            training_fingerprints=np.zeros(0, np.uint64) if is_format_1 else load_part("learnt"),
            **{name: load_part(name) for name in _OPTIONAL_PARTS if Path(folder, f"{name}.npz").exists()},
        )

    def save(self, folder: StrPath) -> None:
        """Write the model atomically. A saved model in `folder` is replaced, and anything else is refused."""
        parts: dict[str, object] = {
            "combiner": self.combiner,
            "decision": self.decision,
            "examples": self.examples,
            "learnt": self.training_fingerprints,
            **{name: part for name in _OPTIONAL_PARTS if (part := getattr(self, name))},
            **{f"views/{name}": vectorizer for name, vectorizer in self.vectorizers.items()},
            **{f"members/{name}": member for name, member in self.members.items()},
        }
        with saving_model(folder, KIND, FORMAT_VERSION) as draft:
            for name, part in parts.items():
                storage.save(draft / f"{name}.npz", part, compressed=True)
            listing = {"members": list(self.members), "views": list(self.vectorizers)}
            write_json(draft / "tagger.json", listing | self.metadata._asdict())
            self.vocabulary.save(draft)

    @cached_property
    def label_filter(self) -> LabelFilter:
        """The mapping from the training labels to those that the vocabulary now allows."""
        return LabelFilter.of(self.metadata.labels, self.vocabulary, self.metadata.max_labels)

    @property
    def labels(self) -> list[str]:
        """The label that each index in a prediction stands for."""
        return self.label_filter.labels

    @property
    def context_size(self) -> int:
        """The number of documents on either side of one that can affect its tags."""
        return self.combiner.context_size

    def with_vocabulary(self, vocabulary: Vocabulary, origin: str) -> Self:
        """Apply another edition of the vocabulary, or other exclusions. `origin` names it in messages."""
        model = replace(self, vocabulary=vocabulary)
        if not model.label_filter.available:
            raise WikicastError(
                f"{origin}: this leaves none of the model's labels, such as {self.metadata.labels[0]!r}; "
                "give an edition of the vocabulary that it learnt"
            )
        vocabulary.log_removed_concepts(self.metadata.labels, origin)
        return model

    def predict(self, documents: Documents) -> TaggingPrediction:
        """Compute the label probabilities and the tags of a batch. An empty document gets none."""
        if documents.content != self.metadata.content:
            raise WikicastError(
                f"the model was trained on {self.metadata.content}, and the documents are "
                f"{documents.content}; give them in the same form as the training documents"
            )
        words = self.vectorizers[WORDS]
        if self.safeguards and isinstance(words, TextVectorizer):
            documents = self.safeguards.without_front_matter(
                documents, words.vocabulary, lambda pieces: self._predict_whole(pieces).probabilities
            )
        return self._predict_whole(documents)

    def _predict_whole(self, documents: Documents) -> TaggingPrediction:
        word_counts: Any = self.vectorizers[WORDS].transform(documents, None)
        features = {
            name: word_counts if name == WORDS else vectorizer.transform(documents, word_counts)
            for name, vectorizer in self.vectorizers.items()
        }
        rankings = [member.rank(features[member.feature_set]) for member in self.members.values()]
        if documents.is_text:
            has_content = np.array([bool(text.strip()) for text in documents.texts])
        else:
            has_content = row_lengths(documents.features()) > 0

        if safeguards := self.safeguards:
            profiles = safeguards.familiarity.profile(documents.texts)
            ranked = safeguards.combine(self.combiner, rankings, profiles, self._read_evidence(documents))
            if self.headings:
                ranked = self.headings.rank(ranked, documents, word_counts)
            ranked, chosen = self.label_filter.decide(self.decision, ranked)
            unfamiliar = safeguards.familiarity.is_unfamiliar(profiles)
            is_unreadable = safeguards.familiarity.is_unreadable(documents.texts, profiles)
            # A label's name, or a sentence model, can make sense of words that no training document has.
            is_unreadable &= ~mentions_a_name(rankings) & (SENTENCES not in features)
            unfamiliar = (unfamiliar | is_unreadable) & has_content
            has_content &= ~is_unreadable
            ranked = safeguards.lower_scores(
                ranked, profiles, unfamiliar, None if self.headings else word_counts
            )
        else:
            ranked = self.combiner.combine(rankings, row_lengths(word_counts))
            ranked, chosen = self.label_filter.decide(self.decision, ranked)
            unfamiliar = np.zeros(len(documents), bool)
        return TaggingPrediction(
            probabilities=Ranked(ranked.labels, ranked.scores * has_content[:, None]),
            chosen=chosen & has_content[:, None],
            word_counts=word_counts,
            documents=documents,
            unfamiliar=unfamiliar,
        )

    def _read_evidence(self, documents: Documents) -> TextEvidence | None:
        matcher = self.vectorizers.get(NAMES)
        return (
            self.evidence.read(documents, matcher)
            if self.evidence and isinstance(matcher, NameMatcher)
            else None
        )

    def broader_classes(self, prediction: TaggingPrediction) -> list[list[str]]:
        """List, for each document, the narrowest classes above its labels that can be accepted unread."""
        if self.broader is None:
            return [[] for _ in prediction.chosen]
        ranked, n_labels = prediction.probabilities, len(self.labels)
        familiar = Ranked(ranked.labels, ranked.scores * ~prediction.unfamiliar[:, None])
        accepted = ranked.matrix(n_labels, prediction.chosen & self._reaches_accept_threshold(ranked))
        return self.broader.as_lists(
            self.broader.choose(familiar.matrix(n_labels), accepted), self.vocabulary
        )

    def stream(
        self, batches: Iterable[Documents]
    ) -> Iterator[tuple[Documents, TaggingPrediction, np.ndarray]]:
        """Predict a stream of batches, whose sizes do not change the result.

        Yields documents, their prediction, and the rows to use. Any other rows are only context for those.
        """
        for documents, start, end in _with_context(batches, self.context_size):
            yield documents, self.predict(documents), np.arange(start, end)

    def tag(
        self,
        batches: Iterable[Documents],
        explain: bool = False,
        top_k: TopK | None = None,
        rankings: list[list[str]] | None = None,
    ) -> Iterator[TaggedDocument]:
        """Tag a stream of documents.

        With `top_k`, a document gets its best labels instead of the set that the decision rule chooses. If a
        list of `rankings` is given, each labelled document's best candidates are appended to it, for scoring.
        """
        for documents, prediction, rows in self.stream(batches):
            ranked, chosen, word_counts = prediction.probabilities, prediction.chosen, prediction.word_counts
            accepted = chosen & self._reaches_accept_threshold(ranked)
            broader = self.broader_classes(prediction)
            if top_k:
                chosen = top_k.choose(ranked)
                if chosen.shape[1] < min(top_k.limit or 0, len(self.label_filter.available)):
                    _log_candidate_limit(chosen.shape[1])
            if rankings is not None:
                best = TopK(limit=MAX_K).choose(ranked)
                labelled = (row for row in rows if documents.labels[row] is not None)
                rankings += ([self.labels[i] for i in ranked.labels[row, best[row]]] for row in labelled)

            for chunk in np.array_split(rows, -(-len(rows) // _DOCUMENTS_EXPLAINED_AT_ONCE)):
                tags = [ranked.labels[row, chosen[row]] for row in chunk]
                tagged = [
                    self._tagged_document(
                        documents.ids[row],
                        labels,
                        ranked.scores[row, chosen[row]],
                        accepted[row, chosen[row]],
                        broader[row],
                    )._replace(unfamiliar=bool(prediction.unfamiliar[row]) or None)
                    for row, labels in zip(chunk, tags, strict=True)
                ]
                if explain:
                    tagged = self._with_explanations(
                        tagged, prediction.documents.take(chunk), word_counts[chunk], tags
                    )
                yield from tagged

    def explain(
        self, documents: Documents, word_counts: Matrix, tags: list[np.ndarray]
    ) -> list[list[list[str]]]:
        """List the words behind each tag of each document. `tags` holds each document's label indices."""
        if list(self.members) == [NAMES] and isinstance(matcher := self.vectorizers[NAMES], NameMatcher):
            return list(matcher.matching_words(documents.texts, tags))
        if self.headings:
            tags = list(map(self.headings.nearest_whole, tags))
        members, feature_names = self.members.values(), self.metadata.feature_names
        return driving_words(members, self.vectorizers, documents, word_counts, tags, feature_names)

    def _reaches_accept_threshold(self, ranked: Ranked) -> np.ndarray:
        if self.metadata.accept_threshold is None:
            return np.zeros(ranked.scores.shape, bool)
        _, threshold = self.metadata.accept_threshold
        return TopK(threshold=threshold).choose(ranked)

    def _tagged_document(
        self, id: str, tags: np.ndarray, scores: np.ndarray, accepted: np.ndarray, broader: list[str]
    ) -> TaggedDocument:
        labels, vocabulary = [self.labels[tag] for tag in tags], self.vocabulary
        return TaggedDocument(
            id=id,
            labels=labels,
            scores=scores.tolist(),
            names=vocabulary.names(labels) if vocabulary.concepts else None,
            notations=vocabulary.notations(labels) if vocabulary.has_notations else None,
            accepted=accepted.tolist(),
            broader=broader if self.broader else None,
            broader_names=vocabulary.names(broader) if self.broader and vocabulary.concepts else None,
        )

    def _with_explanations(
        self, tagged: list[TaggedDocument], documents: Documents, word_counts: Matrix, tags: list[np.ndarray]
    ) -> list[TaggedDocument]:
        assert self.examples, "the model was loaded without explain"
        words = self.explain(documents, word_counts, tags)
        similar = self.examples.similar(word_counts)
        return [document._replace(words=words[i], similar=similar[i]) for i, document in enumerate(tagged)]


def copy_uncompressed(folder: Path, copy: Path) -> None:
    """Copy a saved model of any format version, so that the copy's arrays can be memory-mapped."""
    with TemporaryDirectory(dir=copy.parent, prefix=".") as scratch:
        # Only a copy can be checked and then read without a change in between.
        original = Path(shutil.copytree(folder, Path(scratch, "model")))
        try:
            version = check_model(original, KIND, FORMAT_VERSION)
        except WikicastError as error:
            raise WikicastError(str(error).replace(str(original), str(folder))) from error
        import_learners()
        with saving_model(copy, KIND, version) as draft:
            for name in read_manifest(original)["sha256"]:
                if name.endswith(".npz"):
                    storage.save(draft / name, storage.load(original / name))
                else:
                    shutil.copy(original / name, draft / name)
        shutil.copystat(original / MANIFEST, copy / MANIFEST)


@cache  # once, and not for every batch
def _log_candidate_limit(n_candidates: int) -> None:
    message = "this model weighs %d candidates for a document, and gives no more than those"
    log.log(NOTICE, message, n_candidates)


def _with_context(batches: Iterable[Documents], context_size: int) -> Iterator[tuple[Documents, int, int]]:
    """Overlap the batches. Yield each with the range of rows that have their neighbours on both sides."""
    carried, start = None, 0
    for batch in batches:
        table = batch.table if carried is None else pa.concat_tables([carried, batch.table])
        end = max(start, table.num_rows - context_size)
        if end > start:
            yield Documents(table), start, end
        carried, start = table.slice(max(end - context_size, 0)), min(end, context_size)
    if carried is not None and carried.num_rows > start:
        yield Documents(carried), start, carried.num_rows
