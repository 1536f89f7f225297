"""Find each label's broader classes: by its vocabulary's `broader` links, or else by its notation."""

import re
from collections.abc import Container, Iterator, Sequence

from wikicast.corpus.vocabulary.vocabulary import Vocabulary

# As in 54.72, 004.678, E52, QA76.9 and ST 250.
_NOTATION = re.compile(r"(?:[A-Z]{1,3} ?\d{0,5}|\d{1,3})(?:[./-][A-Z\d]{1,12}){0,8}")
_SEPARATORS = "./- "
_MIN_NOTATION_SHARE = 0.9
# Plain numbers are usually ids, and plain letters abbreviations. This share of the labels must be neither.
_MIN_STRUCTURED_SHARE = 0.2
_MAX_LEVELS = 20


def _truncations(notation: str, known: Container[str]) -> Iterator[str]:
    """Yield what is left if a notation is cut at a separator, after its letters, or to a `known` one."""
    for end in range(len(notation) - 1, 0, -1):
        start, following = notation[:end], notation[end]
        if start[-1] in _SEPARATORS:
            continue
        if start in known or following in _SEPARATORS or (start.isalpha() and following.isdigit()):
            yield start
        # Dewey's numbers are filled up to three digits, so that 512 is under 510 and 500.
        elif re.match(r"\d{3}", notation) and end < 3 and (filled := start.ljust(3, "0")) in known:
            yield filled


def _are_notations(labels: Sequence[str]) -> bool:
    notations = [label for label in labels if _NOTATION.fullmatch(label)]
    # Ids have no leading zeros, and Dewey's numbers all have three digits.
    is_dewey = any(label.startswith("0") for label in notations) and {*map(len, notations)} == {3}
    structured = sum(not (label.isdecimal() or label.isalpha()) for label in notations)
    return len(notations) >= _MIN_NOTATION_SHARE * len(labels) and (
        is_dewey or structured >= _MIN_STRUCTURED_SHARE * len(labels)
    )


class Hierarchy:
    """Looks up the broader classes of any label, given the labels that a model learnt."""

    def __init__(self, learnt: Sequence[str], vocabulary: Vocabulary) -> None:
        live = vocabulary.concepts.live()
        rows, broader = live.flat("broader")
        self._parents: dict[str, list[str]] = {}
        concepts = set(live.ids)
        for row, parent in zip(rows.tolist(), broader.to_pylist(), strict=True):
            if parent in concepts:
                self._parents.setdefault(live.ids[row], []).append(parent)

        self._notations: dict[str, str] = {}
        if vocabulary.has_notations and not self._parents:
            notations = dict(zip(live.ids, vocabulary.notations(live.ids), strict=True))
            self._notations = {id: notation for id, notation in notations.items() if notation}
        # A vocabulary's notations may be mere serial numbers too.
        self._has_notations = not self._parents and _are_notations(
            [self._notations.get(label, label) for label in learnt if label]
        )
        self._by_notation = {
            self._notations.get(label, label): label
            for label in ([*learnt, *live.ids] if self._has_notations else ())
        }

    def ancestors(self, label: str) -> list[str]:
        """List the classes above a label. A truncated notation that is no label's stands for itself."""
        if self._has_notations:
            notation = self._notations.get(label, label)
            cuts = _truncations(notation, self._by_notation) if _NOTATION.fullmatch(notation) else ()
            found = [self._by_notation.get(cut, cut) for cut in cuts]
        else:
            found, level = [], [label]
            for _ in range(_MAX_LEVELS):
                parents = {parent for child in level for parent in self._parents.get(child, ())}
                if not (level := sorted(parents.difference(found))):
                    break
                found += level
        return [other for other in dict.fromkeys(found) if other != label]

    def with_ancestors(self, labels: Sequence[str]) -> set[str]:
        """Return the labels, and every class above them."""
        return {other for label in labels for other in (label, *self.ancestors(label))}
