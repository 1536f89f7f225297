"""Which members to keep: hill-climbing tabu search, with restarts and a penalty on size."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

# The first member explains the tags, so every ensemble has it.
_ANCHOR = 0
_TABU_STEPS = 3
_PATIENCE = 6
_MOVES = 100
# A search of a large pool tries so many ensembles that remembering them all takes gigabytes.
_REMEMBERED = 10_000
Members = frozenset[int]
# How good an ensemble of just these members would be.
Worth = Callable[[Sequence[int]], float]


def _moves(current: Members, free: list[int], random: np.random.Generator) -> list[Members]:
    """What to toggle: additions, removals and replacements, or a sample of each kind where they are many."""
    inside, outside = [at for at in free if at in current], [at for at in free if at not in current]
    kinds: list[list[tuple[int, ...]]] = [
        [(at,) for at in outside],
        [(at,) for at in inside],
        [(old, new) for old in inside for new in outside],
    ]
    return [frozenset(kind[at]) for kind in kinds for at in random.permutation(len(kind))[:_MOVES]]


def _climb(
    value: Callable[[Members], float], start: Members, count: int, steps: int, random: np.random.Generator
) -> Members:
    current = best = start
    free_from, improved = dict.fromkeys(set(range(count)) - {_ANCHOR}, 0), 0
    for step in range(steps):
        moves = _moves(current, sorted(at for at, when in free_from.items() if when <= step), random)
        if step - improved > _PATIENCE:
            break
        if moves:
            move = moves[int(np.argmax([value(current ^ move) for move in moves]))]
            current ^= move
            free_from |= dict.fromkeys(move, step + 1 + _TABU_STEPS)
        if value(current) > value(best):
            best, improved = current, step
    return best


def select(
    worth: Worth,
    penalties: np.ndarray,
    *,
    restarts: int,
    steps: int,
    seed: int,
    threads: int = 1,
) -> list[int]:
    """The members that maximise their worth less their penalties. The first search starts from them all."""
    count = len(penalties)

    @lru_cache(_REMEMBERED)
    def value(members: Members) -> float:
        return worth(sorted(members)) - sum(penalties[at] for at in sorted(members))

    def search(restart: int) -> Members:
        random = np.random.default_rng([seed, restart])
        start = np.flatnonzero(random.random(count) < (random.uniform(0.1, 0.6) if restart else 1))
        return _climb(value, frozenset({_ANCHOR, *start.tolist()}), count, steps, random)

    with ThreadPoolExecutor(threads) as workers:
        found = list(workers.map(search, range(restarts))) or [frozenset(range(count))]
    return sorted(found[int(np.argmax([value(members) for members in found]))])


def contributions(worth: Worth, kept: Sequence[int], count: int) -> list[float]:
    """Each member's share of what is lost when one kept member at a time is left out."""
    losses = np.zeros(count)
    for member in kept:
        losses[member] = max(worth(kept) - worth([at for at in kept if at != member]), 1e-12)
    return (losses / losses.sum()).tolist()
