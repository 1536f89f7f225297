"""A model's vocabulary: which labels it may give, and what it calls them. None of this is learnt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikicast.corpus.readers.labels import clean_label
from wikicast.corpus.settings import LabelFilterSettings, exclusion_file
from wikicast.corpus.vocabulary.concepts import Concepts, Name
from wikicast.corpus.vocabulary.matching import local_names, match_labels
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath, read_json, write_json
from wikicast.io.tables import read_names
from wikicast.runtime.jobs import NOTICE, log

_GROUP_COLUMNS = {"exclude_type": "types", "exclude_collection": "collections"}
_MAX_EXAMPLES = 8


def _primary_language(language: str) -> str:
    return language.partition("-")[0]


def _display_name(names: list[Name], language: str) -> str:
    """Choose the name in `language`, else in another regional form of it, else the default name."""
    return min(
        names,
        key=lambda name: (
            not name.preferred,
            *(
                (name.language != language, _primary_language(name.language) != _primary_language(language))
                if language
                else ()
            ),
        ),
    ).text


@dataclass(frozen=True)
class Vocabulary:
    """Concepts, with the settings that choose their language and exclude some of them.

    A `closed` vocabulary keeps the model from giving labels that it does not list. Any other only
    names them.
    """

    concepts: Concepts = field(default_factory=lambda: Concepts.from_rows([]))
    closed: bool = False
    settings: LabelFilterSettings = field(default_factory=LabelFilterSettings)

    @classmethod
    def checked(
        cls, concepts: Concepts | None, closed: bool, settings: LabelFilterSettings, origin: str
    ) -> "Vocabulary":
        """Build a vocabulary from a user's settings, and check them. `origin` names them in messages.

        If `exclude` names a file, it is replaced by the labels in that file.
        """
        file = exclusion_file(settings)
        listed = read_names(file, ("uri", "id", "label", "notation", "name")) if file else settings.exclude
        lines = (label.partition("\t")[0] for label in listed if not (file and label.startswith("#")))
        exclude = tuple(filter(None, map(clean_label, lines)))
        settings = LabelFilterSettings(**settings.filter_settings() | {"exclude": exclude})
        vocabulary = cls(concepts or cls().concepts, closed, settings)
        vocabulary._check(origin)
        return vocabulary

    @classmethod
    def load(cls, folder: StrPath) -> "Vocabulary":
        """Read the vocabulary in a model's folder. A model of format 1 has only the labels' names."""
        if not Path(folder, "vocabulary.json").exists():
            return cls(Concepts.named(read_json(Path(folder, "tagger.json"))["label_names"]))
        stored = read_json(Path(folder, "vocabulary.json"))
        return cls(
            Concepts.load(Path(folder, "vocabulary.parquet")),
            stored.pop("closed"),
            LabelFilterSettings(**stored),
        )

    def save(self, folder: Path) -> None:
        """Write the vocabulary into a model's folder."""
        self.concepts.save(folder / "vocabulary.parquet")
        write_json(folder / "vocabulary.json", {"closed": self.closed} | self.settings.filter_settings())

    def _check(self, origin: str) -> None:
        for setting, column in _GROUP_COLUMNS.items():
            for group in getattr(self.settings, setting):
                if not len(self._members(column, group)):
                    known = ", ".join(
                        sorted(pc.unique(self.concepts.flat(column)[1]).to_pylist())[:_MAX_EXAMPLES]
                    )
                    raise WikicastError(
                        f"{origin}: {setting} has '{group}', which no concept does; "
                        f"the vocabulary has {known or f'no {column}'}"
                    )
        if self.closed and not len(self.available):
            raise WikicastError(f"{origin}: every concept is excluded; exclude fewer")
        matches = match_labels(self.concepts, self.settings.exclude if self.closed else ())
        if unknown := [label for label, match in matches.items() if match.problem == "unknown"]:
            log.log(
                NOTICE,
                "%s: %d labels to exclude, such as %r, are not in the vocabulary",
                origin,
                len(unknown),
                unknown[0],
            )
        if (
            self.language
            and self.languages
            and _primary_language(self.language) not in map(_primary_language, self.languages)
        ):
            known = ", ".join(self.languages[:_MAX_EXAMPLES])
            log.log(NOTICE, "%s: no name is in '%s', so others are shown: %s", origin, self.language, known)

    @property
    def language(self) -> str | None:
        """The language in which names are shown, if one is set."""
        return self.settings.language

    @cached_property
    def languages(self) -> list[str]:
        """The codes of the languages that the concepts have names in."""
        return sorted(filter(None, pc.unique(self.concepts.flat("names")[1].field("language")).to_pylist()))

    def _members(self, column: str, group: str) -> np.ndarray:
        """Find the rows in a type or a collection, given as its URI or as the end of it, as in ex:Place."""
        rows, groups = self.concepts.flat(column)
        known, group = pc.unique(groups), clean_label(group)
        if group in known.to_pylist() or "://" in group:
            wanted = pa.array([group])
        else:
            wanted = known.filter(pc.equal(local_names(known), group.rpartition(":")[2]))
        return rows[pc.is_in(groups, wanted).to_numpy(zero_copy_only=False)]

    @cached_property
    def _excluded(self) -> set[str]:
        """A name that several concepts share excludes them all. A deprecated one's replacement stays."""
        excluded = set(self.settings.exclude)
        for match in match_labels(self.concepts, self.settings.exclude).values():
            if not match.replaced:
                excluded.update([match.id] if match.id else match.candidates)
        for setting, column in _GROUP_COLUMNS.items():
            for group in getattr(self.settings, setting):
                excluded.update(self.concepts.table["id"].take(self._members(column, group)).to_pylist())
        return excluded

    @cached_property
    def available(self) -> Concepts:
        """The concepts that may be given: those that are live and not excluded."""
        live = self.concepts.live().table
        return Concepts(live.filter(pc.invert(pc.is_in(live["id"], pa.array(self._excluded, pa.string())))))

    def _live_ids(self, labels: Sequence[str]) -> list[str | None]:
        if not self.closed:
            return list(labels)
        # Nearly all of a model's labels are live ids, and there may be millions.
        others = [label for label in labels if label not in self._rows or label in self._deprecated]
        matches = match_labels(self.concepts, others) if others else {}
        return [matches[label].id if label in matches else label for label in labels]

    @cached_property
    def _deprecated(self) -> set[str]:
        return set(self.concepts.table["id"].filter(self.concepts.table["deprecated"]).to_pylist())

    def current(self, labels: Sequence[str]) -> list[str | None]:
        """Map each label to its concept's id or its replacement's, or to None if it is never given."""
        return [None if id in self._excluded else id for id in self._live_ids(labels)]

    def log_removed_concepts(self, learnt: Sequence[str], origin: str) -> None:
        """Log how many of the labels that a model learnt are no longer in the vocabulary."""
        if lost := [
            label for label, id in zip(learnt, self._live_ids(learnt), strict=True) if label and not id
        ]:
            message = "%s: %d of the model's concepts, such as %r, are no longer in use or given"
            log.log(NOTICE, message, origin, len(lost), lost[0])

    def to_current_ids(self, label_lists: Iterable[Sequence[str] | None]) -> list[list[str] | None]:
        """Write true labels as the model gives them. One that it cannot give stays, to count as missed."""
        lists = list(label_lists)
        labels = sorted({label for labels in lists for label in labels or ()})
        ids = dict(zip(labels, self._live_ids(labels), strict=True))
        return [
            None if given is None else list(dict.fromkeys(ids[label] or label for label in given))
            for given in lists
        ]

    def only_available(self, label_lists: Iterable[Sequence[str] | None]) -> list[list[str]]:
        """Write true labels as the model would give them, and drop those that it cannot give."""
        lists = self.to_current_ids(label_lists)
        given = set(self.current(sorted({label for labels in lists for label in labels or ()})))
        return [[label for label in labels or () if label in given] for labels in lists]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.concepts.ids)}

    def _cells(self, column: str, labels: Sequence[str]) -> list[list | None]:
        rows = pa.array([self._rows.get(label) for label in labels], pa.int64())
        return self._table[column].take(rows).to_pylist()

    @cached_property
    def _table(self) -> pa.Table:
        return self.concepts.table.select(["names", "notations"]).combine_chunks()

    def names(self, labels: Sequence[str], language: str | None = None) -> list[str]:
        """Return the name to show for each label. A label without a name is shown as it is."""
        language = (language or self.language or "").lower()
        return [
            _display_name([Name(**name) for name in names], language) if names else label
            for label, names in zip(labels, self._cells("names", labels), strict=True)
        ]

    @cached_property
    def has_notations(self) -> bool:
        """Whether tags are given with notations."""
        return self.closed and len(self.concepts.flat("notations")[1]) > 0

    def notations(self, labels: Sequence[str]) -> list[str]:
        """Return each label's first notation, or an empty text."""
        return [notations[0] if notations else "" for notations in self._cells("notations", labels)]
