"""What stands between the labels in a file's cells, judged by all of them.

A mark that separates leaves pieces that are labels in their own right: they fill other cells alone, change
places in their lists, or are codes of one shape. A mark inside names, as in `Twain, Mark`, does not.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, cached_property

NO_SEPARATOR = "none"
# In the order of how seldom names hold them. The wide marks are East Asian, the others Arabic.
_STRONG = "\n\t;|\uff1b\uff5c\u061b"
_COMMAS = ("\uff0c\u3001\u060c", ",")
_WEAK = "#/\uff0f+^~*$\\\u00b7\u2022\u30fb:& "
_QUOTED = re.compile(r'"([^"]+)"')
_MANY = 20
_NEARLY_ALL = 0.9


class UnclearSeparator(ValueError):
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
    """A line break always separates. Quotation marks around a piece protect the marks in it."""
    return [
        piece for quoted, bare in _piece(tuple(marks)).findall(cell) if (piece := (quoted or bare).strip())
    ]


def _shape(code: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d[\dX]*", "9", code))


class _Split:
    """What splitting `texts`, which are counted, at some marks would do."""

    def __init__(self, marks: str, texts: Counter[str], known: Collection[str]) -> None:
        self.is_strong, self.is_comma = marks in _STRONG, marks in _COMMAS
        self.known = known
        self.joined: Counter[str] = Counter()  # the texts that would be split
        self.pieces: Counter[str] = Counter()  # of those
        self.alone: Counter[str] = Counter()
        self.firsts, laters = set(), set()
        for text, count in texts.items():
            own = [text] if text in known or set(marks).isdisjoint(text) else split_labels(text, marks)
            if len(own) > 1:
                self.joined[text] = count
                self.firsts.add(own[0])
                laters.update(own[1:])
            for piece in own:
                (self.pieces if len(own) > 1 else self.alone)[piece] += count
        self.moved = self.firsts & laters
        self.marks = "".join(mark for mark in marks if any(mark in text for text in self.joined))
        self.uses = self.joined.total()
        self.texts = self.alone + self.pieces
        self.share = self.uses / max(texts.total(), 1)
        self.are_hashtags = all(text.startswith("#") for text in texts)

    def share_of_pieces(self, among: Collection[str]) -> float:
        return sum(count for piece, count in self.pieces.items() if piece in among) / self.pieces.total()

    @cached_property
    def support(self) -> float:
        """The share of the pieces that are labels in their own right."""
        return self.share_of_pieces({*self.known, *self.alone, *self.moved})

    @cached_property
    def are_codes(self) -> bool:
        """Whether the pieces look like the codes that stand alone. `3,5` may be one number, and `3 5` not."""
        shapes = {_shape(text) for text in self.alone} or {_shape(next(iter(self.pieces)))}
        codes = {own for own in self.pieces if re.fullmatch(r"\S*\d\S*", own) and _shape(own) in shapes}
        are_numbers = all(map(str.isdecimal, codes))
        return self.share_of_pieces(codes) >= _NEARLY_ALL and (self.marks in "# " or not are_numbers)

    @property
    def is_varied(self) -> bool:
        """Labels combine in many ways. A few names can happen to be made of others: `Science Fiction`."""
        return len(self.joined) >= min(max(3, len(self.pieces)), _MANY)

    def separates(self) -> bool | None:
        """Whether it does, in a file with no other separator. None where that is unclear."""
        if self.is_strong or (self.marks == "#" and self.are_hashtags):
            return True
        if self.is_comma:
            is_prose = any(re.search(r",\s|\d,\d", _QUOTED.sub("", text)) for text in self.joined)
            is_shown = self.are_codes or self.support >= (0.5 if self.is_varied else _NEARLY_ALL)
            return is_shown or (self.marks == "," and not is_prose) or None
        word_ends = sum(bool(re.search(rf"\S{re.escape(self.marks)} ", text)) for text in self.joined)
        if self.marks != " " and 2 * word_ends > len(self.joined):  # as in `c# java`
            return False
        are_acronyms = (
            all(own.isupper() and len(own) < 5 for own in self.pieces)
            and self.support >= 0.5
            and len(self.joined) > 2
        )
        if (self.marks in "# " and (self.are_codes or are_acronyms)) or (
            self.is_varied and self.support >= _NEARLY_ALL
        ):
            return True
        return None if self._might_separate() else False

    def _might_separate(self) -> bool:
        # Among many rare labels few pieces can be known, but then hardly a combination comes twice.
        never_repeats = self.share > 1 / 3 and len(self.joined) >= max(_MANY, self.uses / 2)
        if self.marks == " ":
            return self.support >= (0.25 if never_repeats else 0.75)
        if self.marks == "#":
            return any(re.search(r"\w#\w", text) for text in self.joined)
        # Paths such as Science/Physics start in a few ways, and their parts keep their places.
        is_path = not self.moved and 2 * len(self.firsts) <= len(self.joined)
        enough = 0.5 if len(self.joined) > max(2, self.uses / 3) else 0.75
        return not is_path and (never_repeats or self.are_codes or self.support >= enough)

    def separates_beside(self, chosen: "list[_Split]") -> bool | None:
        """Whether it separates as well as those chosen. People who type lists are not consistent."""
        rivals = sum(own.uses for own in chosen)
        if self.is_strong:
            return self.support >= 0.5 or [own.marks for own in chosen] == ["\n"] or None
        if self.uses > rivals * (1 if self.is_comma else 5):
            # This may be the file's separator, and the others slips. Then their pieces are labels too.
            if verdict := self.separates():
                slips = [
                    label
                    for own in chosen
                    for piece in own.pieces
                    for label in split_labels(piece, self.marks)
                ]
                recurring = sum(self.texts[label] > 1 for label in slips)
                return self.are_codes or recurring >= _NEARLY_ALL * len(slips) or None
            return verdict if self.support >= 0.25 or self.uses > 10 * rivals else False
        if not self.is_comma or (self.support < _NEARLY_ALL and not self.are_codes):
            return False
        if self.is_varied or self.uses == len(self.joined):
            return True
        # The same few texts again and again are names, and surely so if they are items of lists.
        return False if any(text in own.pieces for own in chosen for text in self.joined) else None


def find_separators(cells: Counter[str], known: Collection[str] = (), usual: str | None = None) -> list[str]:
    """The marks between labels, the commonest first.

    `known` are labels from elsewhere. `usual` is what files like this one use, which settles any doubt.
    """
    known = {*known, *(name for cell in cells for name in _QUOTED.findall(cell))}
    fallback = [usual] if usual and usual != NO_SEPARATOR else []
    present = set("".join(cells))
    chosen: list[_Split] = []
    doubts: list[_Split] = []  # one about a weak mark, as in `tcp/ip`, goes if a commoner mark separates
    for marks in (*_STRONG, *_COMMAS, *_WEAK):
        if present.isdisjoint(marks) or not (split := _Split(marks, cells, known)).joined:
            continue
        verdict = split.separates_beside(chosen) if chosen else split.separates()
        if verdict:
            chosen.append(split)
            cells = split.texts
            doubts = [doubt for doubt in doubts if doubt.marks not in _WEAK or doubt.uses >= split.uses]
        elif verdict is None:
            doubts.append(split)
    if doubts and not usual:
        example = next(iter(min([doubts[0], *chosen], key=lambda own: own.uses).joined))
        raise UnclearSeparator(example, [own.marks[0] for own in [*chosen, doubts[0]]])
    found = [mark for own in sorted(chosen, key=lambda own: -own.uses) for mark in own.marks]
    return found if found and not doubts else fallback
