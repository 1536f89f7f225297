"""A model's vocabulary: which labels it may give, and what it calls them. None of this is learnt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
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

_GROUPS = {"exclude_type": "types", "exclude_collection": "collections"}
_SHOWN = 8


def _base(language: str) -> str:
    return language.partition("-")[0]


def _shown(names: list[Name], language: str) -> str:
    """In the language, else in another form of it, else the default name."""
    return min(
        names,
        key=lambda name: (
            not name.preferred,
            *((name.language != language, _base(name.language) != _base(language)) if language else ()),
        ),
    ).text


@dataclass(frozen=True)
class Vocabulary:
    """Only a `closed` one keeps the model from giving labels that it does not list."""

    concepts: Concepts = field(default_factory=lambda: Concepts.from_rows([]))
    closed: bool = False
    settings: LabelFilterSettings = field(default_factory=LabelFilterSettings)

    @classmethod
    def checked(
        cls, concepts: Concepts | None, closed: bool, settings: LabelFilterSettings, origin: str
    ) -> "Vocabulary":
        """With settings that a user has just written. A file of labels to exclude becomes their list."""
        file = exclusion_file(settings)
        listed = read_names(file, ("uri", "id", "label", "notation", "name")) if file else settings.exclude
        lines = (label.partition("\t")[0] for label in listed if not (file and label.startswith("#")))
        exclude = tuple(filter(None, map(clean_label, lines)))
        settings = LabelFilterSettings(**settings.offering() | {"exclude": exclude})
        vocabulary = cls(concepts or cls().concepts, closed, settings)
        vocabulary._check(origin)
        return vocabulary

    @classmethod
    def load(cls, folder: StrPath) -> "Vocabulary":
        """From a model's folder. One of format 1 has just the labels' names."""
        if not Path(folder, "vocabulary.json").exists():
            return cls(Concepts.named(read_json(Path(folder, "tagger.json"))["label_names"]))
        about = read_json(Path(folder, "vocabulary.json"))
        return cls(
            Concepts.load(Path(folder, "vocabulary.parquet")),
            about.pop("closed"),
            LabelFilterSettings(**about),
        )

    def save(self, folder: Path) -> None:
        self.concepts.stamped(None).save(folder / "vocabulary.parquet")
        write_json(folder / "vocabulary.json", {"closed": self.closed} | self.settings.offering())

    def _check(self, origin: str) -> None:
        for setting, column in _GROUPS.items():
            for group in getattr(self.settings, setting):
                if not len(self._members(column, group)):
                    known = ", ".join(sorted(pc.unique(self.concepts.flat(column)[1]).to_pylist())[:_SHOWN])
                    raise WikicastError(
                        f"{origin}: {setting} has '{group}', which no concept does; "
                        f"the vocabulary has {known or f'no {column}'}"
                    )
        if self.closed and not len(self.offered):
            raise WikicastError(f"{origin}: every concept is excluded; exclude fewer")
        matches = match_labels(self.concepts, self.settings.exclude if self.closed else ())
        if unknown := [label for label, match in matches.items() if match.problem == "unknown"]:
            log.log(
                NOTICE, "%s: %d to exclude, such as %r, are no concepts", origin, len(unknown), unknown[0]
            )
        if self.language and self.languages and _base(self.language) not in map(_base, self.languages):
            known = ", ".join(self.languages[:_SHOWN])
            log.log(NOTICE, "%s: no name is in '%s', so others are shown: %s", origin, self.language, known)

    @property
    def language(self) -> str | None:
        return self.settings.language

    @cached_property
    def languages(self) -> list[str]:
        return sorted(filter(None, pc.unique(self.concepts.flat("names")[1].field("language")).to_pylist()))

    def _members(self, column: str, group: str) -> np.ndarray:
        """The rows in a type or a collection, which may go by the end of its URI, as in ex:Place."""
        rows, groups = self.concepts.flat(column)
        known, group = pc.unique(groups), clean_label(group)
        if group in known.to_pylist() or "://" in group:
            meant = pa.array([group])
        else:
            meant = known.filter(pc.equal(local_names(known), group.rpartition(":")[2]))
        return rows[pc.is_in(groups, meant).to_numpy(zero_copy_only=False)]

    @cached_property
    def _excluded(self) -> set[str]:
        """A name that several concepts share excludes them all. A deprecated one's replacement stays."""
        excluded = set(self.settings.exclude)
        for match in match_labels(self.concepts, self.settings.exclude).values():
            if not match.replaced:
                excluded.update([match.id] if match.id else match.candidates)
        for setting, column in _GROUPS.items():
            for group in getattr(self.settings, setting):
                excluded.update(self.concepts.table["id"].take(self._members(column, group)).to_pylist())
        return excluded

    @cached_property
    def offered(self) -> Concepts:
        """The concepts that may be given."""
        live = self.concepts.live().table
        return Concepts(live.filter(pc.invert(pc.is_in(live["id"], pa.array(self._excluded, pa.string())))))

    def _ids(self, labels: Sequence[str]) -> list[str | None]:
        if not self.closed:
            return list(labels)
        # Nearly all of a model's labels are live ids, and there may be millions.
        is_old = self.concepts.table["deprecated"].take(self.concepts.rows_of(labels)).fill_null(True)
        matches = match_labels(self.concepts, compress(labels, is_old.to_numpy()))
        return [matches[label].id if label in matches else label for label in labels]

    def current(self, labels: Sequence[str]) -> list[str | None]:
        """What each label is given as today: its concept's id or its replacement's, or None for never."""
        return [None if id in self._excluded else id for id in self._ids(labels)]

    def tell_of_losses(self, learnt: Sequence[str], origin: str) -> None:
        if lost := [label for label, id in zip(learnt, self._ids(learnt), strict=True) if label and not id]:
            said = (
                "%s: %d of the model's concepts, such as %r, are removed or deprecated, and no longer given"
            )
            log.log(NOTICE, said, origin, len(lost), lost[0])

    def respelt(self, label_lists: Iterable[Sequence[str] | None]) -> list[list[str] | None]:
        """True labels as the model would give them. One that it cannot give stays, and counts as missed."""
        lists = list(label_lists)
        labels = sorted({label for own in lists for label in own or ()})
        ids = dict(zip(labels, self._ids(labels), strict=True))
        return [None if own is None else list(dict.fromkeys(ids[one] or one for one in own)) for own in lists]

    def narrowed(self, label_lists: Iterable[Sequence[str] | None]) -> list[list[str]]:
        """Just the labels that the model could give."""
        lists = self.respelt(label_lists)
        given = set(self.current(sorted({label for own in lists for label in own or ()})))
        return [[label for label in own or () if label in given] for own in lists]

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
        """A label that has no name is its own."""
        language = (language or self.language or "").lower()
        return [
            _shown([Name(**name) for name in names], language) if names else label
            for label, names in zip(labels, self._cells("names", labels), strict=True)
        ]

    @cached_property
    def has_notations(self) -> bool:
        return self.closed and len(self.concepts.flat("notations")[1]) > 0

    def notations(self, labels: Sequence[str]) -> list[str]:
        """Each label's first, or an empty text."""
        return [own[0] if own else "" for own in self._cells("notations", labels)]
