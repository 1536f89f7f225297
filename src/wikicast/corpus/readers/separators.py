"""Detect the separator between labels from all of a file's label cells, or ask if that is unclear.

A mark that separates leaves pieces that are labels in their own right: they fill other cells alone, change
places in their lists, or are codes of one shape. A mark inside names, as in `Twain, Mark`, does not.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, cached_property

NO_SEPARATOR = "none"
# Names seldom contain a strong mark, and often a weak one. The escapes are East Asian and Arabic forms.
_STRONG = "\n\t;|\uff1b\uff5c\u061b"
_COMMAS = ("\uff0c\u3001\u060c", ",")
_WEAK = "#/\uff0f+^~*$\\\u00b7\u2022\u30fb:& "
_QUOTED = re.compile(r'"([^"]+)"')
_MANY_COMBINATIONS = 20
_NEARLY_ALL = 0.9


class UnclearSeparator(ValueError):
    """A cell could be one label or several. The message asks for `label_separator`."""

    def __init__(self, example: str, marks: Sequence[str]) -> None:
        choices = " or to ".join([*map(repr, marks), *[NO_SEPARATOR] * (len(marks) == 1)])
        super().__init__(
            f"{example[:80]!r} could be one label or several; correct it, or set label_separator to {choices}"
        )
        self.example = example


@cache
def _piece(marks: tuple[str, ...]) -> re.Pattern[str]:
    end = "|".join(map(re.escape, ["\n", *marks]))
    return re.compile(rf" {{0,9}}{_QUOTED.pattern} *(?:{end}|$)|(.*?)(?:{end}|$)")


def split_labels(cell: str, marks: Sequence[str]) -> list[str]:
    """Split a cell at the marks and at line breaks. Quotation marks around a piece protect it."""
    return [
        piece for quoted, bare in _piece(tuple(marks)).findall(cell) if (piece := (quoted or bare).strip())
    ]


def _shape(code: str) -> str:
    """Reduce a code to its pattern of letters and digits: `gnd:4062386-5` becomes `a:9-9`."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d[\dX]*", "9", code))


class _TrialSplit:
    """What splitting every cell at some marks would give, and the evidence that it is right."""

    def __init__(self, marks: str, cells: Counter[str], known: Collection[str]) -> None:
        self.is_strong, self.is_weak = marks in _STRONG, marks in _WEAK
        self.split_cells: Counter[str] = Counter()
        self.pieces: Counter[str] = Counter()  # of the cells that are split
        self.whole: Counter[str] = Counter()  # the other cells
        self.first_pieces, later_pieces = set(), set()
        for cell, count in cells.items():
            pieces = [cell] if cell in known or set(marks).isdisjoint(cell) else split_labels(cell, marks)
            if len(pieces) > 1:
                self.split_cells[cell] = count
                self.first_pieces.add(pieces[0])
                later_pieces.update(pieces[1:])
            for piece in pieces:
                (self.pieces if len(pieces) > 1 else self.whole)[piece] += count
        self.marks = "".join(mark for mark in marks if any(mark in cell for cell in self.split_cells))
        self.uses = self.split_cells.total()
        self.reordered = self.first_pieces & later_pieces
        # The share of the pieces that are labels in their own right.
        self.support = self._share_among({*known, *self.whole, *self.reordered}) if self.uses else 0
        # Labels combine in many ways, whereas only a few names are made of others, as `Science Fiction` is.
        self.is_varied = len(self.split_cells) >= min(max(3, len(self.pieces)), _MANY_COMBINATIONS)

    def _share_among(self, labels: Collection[str]) -> float:
        return sum(count for piece, count in self.pieces.items() if piece in labels) / self.pieces.total()

    @cached_property
    def are_codes(self) -> bool:
        """Whether the pieces look like the codes that stand alone. `3,5` may be one number, and `3 5` not."""
        shapes = {_shape(cell) for cell in self.whole} or {_shape(next(iter(self.pieces)))}
        codes = {piece for piece in self.pieces if re.search(r"\d", piece) and _shape(piece) in shapes}
        codes = {code for code in codes if len(code.split()) == 1}
        are_numbers = all(map(str.isdecimal, codes))
        return self._share_among(codes) >= _NEARLY_ALL and (self.marks in "# " or not are_numbers)

    def separates(self) -> bool | None:
        """Decide whether the marks separate labels, in a file with no other separator. None is unclear."""
        if self.is_strong:
            return True
        if not self.is_weak:
            is_prose = any(re.search(r",\s|\d,\d", _QUOTED.sub("", cell)) for cell in self.split_cells)
            is_supported = self.are_codes or self.support >= (0.5 if self.is_varied else _NEARLY_ALL)
            return is_supported or (self.marks == "," and not is_prose) or None
        if (self.marks in "# " and self.are_codes) or (self.is_varied and self.support >= _NEARLY_ALL):
            return True
        return None if self._weak_mark_might_separate() else False

    def _weak_mark_might_separate(self) -> bool:
        if self.marks == "#":
            return any(re.search(r"\w#\w|^#.*#", cell) for cell in self.split_cells)
        # Among many rare labels few pieces can be known, but then hardly a combination comes twice.
        is_common = 2 * self.uses > self.whole.total()
        never_repeats = is_common and len(self.split_cells) >= max(_MANY_COMBINATIONS, self.uses / 2)
        if self.marks == " ":
            return self.support >= (0.25 if never_repeats else 0.5 if len(self.split_cells) > 2 else 0.75)
        # Paths such as Science/Physics start in a few ways, and their parts keep their places.
        is_path = not self.reordered and 2 * len(self.first_pieces) <= len(self.split_cells)
        enough = 0.5 if len(self.split_cells) > max(2, self.uses / 3) else 0.75
        return not is_path and (never_repeats or self.are_codes or self.support >= enough)

    def also_separates(self, chosen: "list[_TrialSplit]") -> bool | None:
        """Decide whether the marks separate as well as those chosen. People type lists inconsistently."""
        if not chosen:
            return self.separates()
        if self.is_strong:
            return self.support >= 0.5 or [split.marks for split in chosen] == ["\n"] or None
        chosen_uses = sum(split.uses for split in chosen)
        if self.uses > chosen_uses * (5 if self.is_weak else 1):
            # This may be the file's separator, and the others slips. Then their pieces are labels too.
            if not (verdict := self.separates()):
                return verdict if self.support >= 0.25 or self.uses > 10 * chosen_uses else False
            slips = [
                label
                for split in chosen
                for piece in split.pieces
                for label in split_labels(piece, self.marks)
            ]
            recurring = sum(self.whole[label] + self.pieces[label] > 1 for label in slips)
            return self.are_codes or recurring >= _NEARLY_ALL * len(slips) or None
        if self.is_weak or (self.support < _NEARLY_ALL and not self.are_codes):
            return False
        # The same few cells again and again may be names.
        return self.is_varied or self.uses == len(self.split_cells) or None


def find_separators(cells: Counter[str], known: Collection[str] = (), usual: str | None = None) -> list[str]:
    """Return the marks that separate labels in these counted cells, the commonest first.

    `known` has labels from elsewhere. If the evidence is unclear, the training file's separator `usual` is
    returned; without one, UnclearSeparator is raised.
    """
    known = {*known, *(name for cell in cells for name in _QUOTED.findall(cell))}
    present = set("".join(cells))
    chosen: list[_TrialSplit] = []
    unclear: list[_TrialSplit] = []
    for marks in (*_STRONG, *_COMMAS):
        if not present.isdisjoint(marks) and (split := _TrialSplit(marks, cells, known)).uses:
            if verdict := split.also_separates(chosen):
                chosen.append(split)
                cells = split.whole + split.pieces
            elif verdict is None:
                unclear.append(split)
    # At most one weak mark separates, so that `tcp/ip` stays whole among words that spaces separate.
    weak = (_TrialSplit(mark, cells, known) for mark in _WEAK if mark in present)
    verdicts = {split: split.also_separates(chosen) for split in weak if split.uses}
    candidates = [split for split, verdict in verdicts.items() if verdict is not False]
    if commonest := max(candidates, key=lambda split: split.uses, default=None):
        (chosen if verdicts[commonest] else unclear).append(commonest)

    if unclear and not usual:
        rarest = min([unclear[0], *chosen], key=lambda split: split.uses)
        raise UnclearSeparator(
            next(iter(rarest.split_cells)), [split.marks[0] for split in [*chosen, unclear[0]]]
        )
    if chosen and not unclear:
        return [mark for split in sorted(chosen, key=lambda split: -split.uses) for mark in split.marks]
    return [usual] if usual and usual != NO_SEPARATOR else []
