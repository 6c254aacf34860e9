"""Best-first search of the order graph, whose nodes are the sets of variables placed so far."""

from typing import NamedTuple

import numpy as np

from dagsmith.parents.lookup import Lookup, best_within
from dagsmith.runtime.intrinsics import popcount
from dagsmith.runtime.jit import inlined, kernel, subkernel
from dagsmith.search.exact.patterns import Patterns

RUNNING, FULL, EMPTY, GOAL = range(4)
N_NODES, N_OPEN, N_FROZEN, DEEPEST, EXPANDED = range(5)
BYTES_PER_SLOT = 17 + 24
_EXPANSIONS_PER_SLICE = 50_000


class Frontier(NamedTuple):
    """A hash table of nodes, and a queue that holds a heap at its front and frozen entries at
    its back. An entry is stale once its node has been reached by a better path.
    """

    sets: np.ndarray  # int64 (slots,), -1 where empty
    scores: np.ndarray  # float64 (slots,): of the best path so far
    lasts: np.ndarray  # int8 (slots,): the variable that it placed last
    queue_sets: np.ndarray  # int64 (slots,)
    queue_values: np.ndarray  # float64 (slots, 2): bound on any completion, and score
    counts: np.ndarray  # int64 (5,)


def new_frontier(slots: int) -> Frontier:
    return Frontier(
        np.full(slots, -1, np.int64),
        np.empty(slots),
        np.empty(slots, np.int8),
        np.empty(slots, np.int64),
        np.empty((slots, 2)),
        np.zeros(5, np.int64),
    )


def start_frontier(bound: float) -> Frontier:
    frontier = new_frontier(2**12)
    slot = find_slot(frontier.sets, 0)
    frontier.sets[slot], frontier.scores[slot] = 0, 0.0
    frontier.queue_sets[0], frontier.queue_values[0] = 0, (bound, 0.0)
    frontier.counts[[N_NODES, N_OPEN]] = 1
    return frontier


def doubled(old: Frontier) -> Frontier:
    new = new_frontier(2 * len(old.sets))
    _rehash(old, new)
    n_open, n_frozen = old.counts[N_OPEN], old.counts[N_FROZEN]
    for before, after in ((old.queue_sets, new.queue_sets), (old.queue_values, new.queue_values)):
        after[:n_open] = before[:n_open]
        after[len(after) - n_frozen :] = before[len(before) - n_frozen :]
    new.counts[:] = old.counts
    return new


def highest_bound(frontier: Frontier) -> float:
    bounds, counts = frontier.queue_values[:, 0], frontier.counts
    frozen = bounds[len(bounds) - counts[N_FROZEN] :].max(initial=-np.inf)
    return max(frozen, bounds[0] if counts[N_OPEN] else -np.inf)


@kernel
def find_slot(sets: np.ndarray, members: int) -> int:
    """Where the set is, or would go."""
    mixed = np.uint64(members) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(mixed >> np.uint64(64 - popcount(len(sets) - 1)))
    while sets[slot] != members and sets[slot] >= 0:
        slot = (slot + 1) & (len(sets) - 1)
    return int(slot)


@kernel
def _rehash(old: Frontier, new: Frontier) -> None:
    for slot in range(len(old.sets)):
        if old.sets[slot] >= 0:
            to = find_slot(new.sets, old.sets[slot])
            new.sets[to], new.scores[to] = old.sets[slot], old.scores[slot]
            new.lasts[to] = old.lasts[slot]


@kernel
def thaw(frontier: Frontier) -> None:
    """Move the frozen entries to the heap."""
    counts = frontier.counts
    for entry in range(len(frontier.sets) - counts[N_FROZEN], len(frontier.sets)):
        values = frontier.queue_values[entry]
        _push(frontier, frontier.queue_sets[entry], values[0], values[1])
    counts[N_FROZEN] = counts[DEEPEST] = 0


@kernel
def expand(
    lookup: Lookup,
    patterns: Patterns,
    cutoff: float,
    window: int,
    unplaced: np.ndarray,
    frontier: Frontier,
) -> int:
    """Expand some nodes, freezing those more than `window` layers above the deepest so far."""
    n, counts, slots = len(patterns.group), frontier.counts, len(frontier.sets)
    for _ in range(_EXPANSIONS_PER_SLICE):
        if counts[N_OPEN] == 0 or frontier.queue_values[0, 0] <= cutoff:
            counts[N_OPEN] = 0
            return EMPTY
        if 1.4 * (counts[N_NODES] + n) > slots or counts[N_OPEN] + counts[N_FROZEN] + n >= slots:
            return FULL
        members = frontier.queue_sets[0]
        bound, score = frontier.queue_values[0, 0], frontier.queue_values[0, 1]
        _pop(frontier)
        depth = popcount(members)
        if score < frontier.scores[find_slot(frontier.sets, members)]:
            continue
        if depth == n:
            return GOAL
        if depth < counts[DEEPEST] - window:
            counts[N_FROZEN] += 1
            _write(frontier, slots - counts[N_FROZEN], members, bound, score)
            continue
        counts[DEEPEST] = max(counts[DEEPEST], depth)
        counts[EXPANDED] += 1

        unplaced[:] = 0
        first, stop = 0, n
        for variable in range(n):
            if not members >> variable & 1:
                unplaced[patterns.group[variable]] += patterns.bit[variable]
                # One that already has its best set loses nothing by going next.
                ideal = lookup.scores[64 * lookup.first_word[variable]]
                if stop - first == n and best_within(lookup, variable, members) == ideal:
                    first, stop = variable, variable + 1
        for variable in range(first, stop):
            if not members >> variable & 1:
                reached = score + best_within(lookup, variable, members)
                unplaced[patterns.group[variable]] -= patterns.bit[variable]
                bound = reached
                for group in range(len(unplaced)):
                    bound += patterns.bounds[group, unplaced[group]]
                unplaced[patterns.group[variable]] += patterns.bit[variable]
                if bound > cutoff:
                    _reach(frontier, members | 1 << variable, variable, bound, reached)
    return RUNNING


@inlined
def _reach(frontier: Frontier, members: int, last: int, bound: float, score: float) -> None:
    slot = find_slot(frontier.sets, members)
    is_new = frontier.sets[slot] < 0
    if is_new or score > frontier.scores[slot] + 1e-9:
        frontier.counts[N_NODES] += is_new
        frontier.sets[slot], frontier.scores[slot], frontier.lasts[slot] = members, score, last
        _push(frontier, members, bound, score)


@inlined
def _write(frontier: Frontier, entry: int, members: int, bound: float, score: float) -> None:
    frontier.queue_sets[entry] = members
    frontier.queue_values[entry, 0], frontier.queue_values[entry, 1] = bound, score


@subkernel
def _push(frontier: Frontier, members: int, bound: float, score: float) -> None:
    sets, values, entry = frontier.queue_sets, frontier.queue_values, frontier.counts[N_OPEN]
    frontier.counts[N_OPEN] += 1
    while entry:
        above = (entry - 1) >> 1
        if values[above, 0] > bound:
            break
        _write(frontier, entry, sets[above], values[above, 0], values[above, 1])
        entry = above
    _write(frontier, entry, members, bound, score)


@inlined
def _pop(frontier: Frontier) -> None:
    sets, values = frontier.queue_sets, frontier.queue_values
    frontier.counts[N_OPEN] -= 1
    last, entry = frontier.counts[N_OPEN], 0
    while 2 * entry + 1 < last:
        below = 2 * entry + 1
        below += below + 1 < last and values[below + 1, 0] > values[below, 0]
        if values[below, 0] <= values[last, 0]:
            break
        _write(frontier, entry, sets[below], values[below, 0], values[below, 1])
        entry = below
    _write(frontier, entry, sets[last], values[last, 0], values[last, 1])
