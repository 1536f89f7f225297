"""Select the members to keep, by hill-climbing tabu search with restarts (Puurula and Read, 2014)."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

# The first member explains the tags, so every ensemble has it.
_REQUIRED_MEMBER = 0
_TABU_STEPS = 3  # for which a member that was just added or removed may not change again
_PATIENCE = 6
_MAX_MOVES_PER_KIND = 100
# A search of a large pool tries so many subsets that caching them all takes gigabytes.
_CACHE_SIZE = 10_000
# The size of the largest default pool. A scorer no longer describes an ensemble that lacks more than this.
_SMALL_POOL = 24

Subset = frozenset[int]
# Estimates how good an ensemble of just these members would be. Higher is better.
SubsetScorer = Callable[[Sequence[int]], float]


def select_members(
    score: SubsetScorer, penalties: np.ndarray, *, restarts: int, steps: int, seed: int, threads: int = 1
) -> list[int]:
    """Find the subset that maximises its score minus its members' penalties.

    The first search starts from all the members, and the others from random subsets. With no `restarts`,
    every member is kept. The number of threads does not change the result.
    """
    n_members = len(penalties)

    @lru_cache(_CACHE_SIZE)
    def objective(subset: Subset) -> float:
        members = sorted(subset)
        return score(members) - sum(penalties[member] for member in members)

    def search(restart: int) -> Subset:
        rng = np.random.default_rng([seed, restart])
        start = np.flatnonzero(rng.random(n_members) < (rng.uniform(0.1, 0.6) if restart else 1))
        return _tabu_search(objective, frozenset({_REQUIRED_MEMBER, *start.tolist()}), n_members, steps, rng)

    with ThreadPoolExecutor(threads) as executor:
        results = list(executor.map(search, range(restarts))) or [frozenset(range(n_members))]
    return sorted(results[int(np.argmax([objective(subset) for subset in results]))])


def select_in_rounds(
    make_scorer: Callable[[Sequence[int]], SubsetScorer],
    penalties: np.ndarray,
    *,
    restarts: int,
    steps: int,
    seed: int,
    threads: int = 1,
) -> tuple[list[int], list[float]]:
    """Select members, and select again among those if many were dropped. Also return the `contributions`.

    `make_scorer` fits a scorer to some of the members, which that scorer numbers from 0. In a large pool,
    similar members share their weight, so a subset scores otherwise than it does once it is fitted alone.
    A search among many members also overfits, so it must not do worse than one among the first few.
    """

    def select(pool: np.ndarray) -> tuple[list[int], list[float]]:
        score = make_scorer(pool.tolist())
        kept = select_members(
            score, penalties[pool], restarts=restarts, steps=steps, seed=seed, threads=threads
        )
        if len(pool) - len(kept) > _SMALL_POOL:
            return select(pool[kept])
        shares = np.zeros(len(penalties))
        shares[pool] = contributions(score, kept, len(pool))
        return pool[kept].tolist(), shares.tolist()

    def score_alone(selection: tuple[list[int], list[float]]) -> float:
        kept, _ = selection
        return make_scorer(kept)(range(len(kept)))

    of_all = select(np.arange(len(penalties)))
    if len(penalties) <= _SMALL_POOL or not restarts:
        return of_all
    # On a tie the first wins, as it always does if a scorer measures only the loss against its own pool.
    return max(of_all, select(np.arange(_SMALL_POOL)), key=score_alone)


def contributions(score: SubsetScorer, kept: Sequence[int], n_members: int) -> list[float]:
    """Return each member's share of the score that is lost by leaving out one kept member at a time."""
    losses = np.zeros(n_members)
    for member in kept:
        losses[member] = max(score(kept) - score([other for other in kept if other != member]), 1e-12)
    return (losses / losses.sum()).tolist()


def _tabu_search(
    objective: Callable[[Subset], float], start: Subset, n_members: int, steps: int, rng: np.random.Generator
) -> Subset:
    current = best = start
    tabu_until = dict.fromkeys(set(range(n_members)) - {_REQUIRED_MEMBER}, 0)
    last_improvement = 0
    for step in range(steps):
        if step - last_improvement > _PATIENCE:
            break
        free = sorted(member for member, until in tabu_until.items() if until <= step)
        if moves := _moves(current, free, rng):
            move = moves[int(np.argmax([objective(current ^ move) for move in moves]))]
            current ^= move
            tabu_until |= dict.fromkeys(move, step + 1 + _TABU_STEPS)
        if objective(current) > objective(best):
            best, last_improvement = current, step
    return best


def _moves(current: Subset, free: list[int], rng: np.random.Generator) -> list[Subset]:
    """List the members to toggle for each addition, removal and replacement, or for a sample of each kind."""
    inside = [member for member in free if member in current]
    outside = [member for member in free if member not in current]
    kinds: list[list[tuple[int, ...]]] = [
        [(member,) for member in outside],
        [(member,) for member in inside],
        [(old, new) for old in inside for new in outside],
    ]
    return [frozenset(kind[i]) for kind in kinds for i in rng.permutation(len(kind))[:_MAX_MOVES_PER_KIND]]
