"""Many DAGs in numbered slots, and the edits that all the population methods share.

A graph is a list of parents for each variable. No edit walks an n x n matrix: finding where two
graphs differ compares one key for each variable, and only changed families are scored again.
"""

from typing import Any, NamedTuple

import numpy as np

from dagsmith.runtime.jit import inlined, subkernel
from dagsmith.runtime.random import random_below, random_fraction
from dagsmith.scores.families import has_parent

# NumPy integers, or Numba would compile a callee again for each constant that it is given.
_KINDS: Any = np.arange(3)
ADD, DELETE, REVERSE = _KINDS
LEADER: Any = np.int64(0)  # The slot of the best graph so far.
_TRIES = 12  # Draws before giving up on a random edit, which knowledge may have ruled out.
_PATH, _NEXT, _SEEN, _GROWN = range(4)


class Graphs(NamedTuple):
    parents: np.ndarray  # int32 (slots, n, width), padded with -1
    sizes: np.ndarray  # int32 (slots, n + 1): each variable's parents, then all the arcs
    keys: np.ndarray  # int64 (slots, n): each family's key in the cache
    scores: np.ndarray  # float64 (slots, n); NaN for a family changed since it was scored
    totals: np.ndarray  # float64 (slots,): the score when last evaluated, whatever edits followed
    codes: np.ndarray  # int64 (n,): what a parent contributes to a key
    free: np.ndarray  # bool (child, parent): arcs that may be added or deleted
    walk: np.ndarray  # int64 (4, n + 1), scratch; the last of row _SEEN counts the walks
    stream: np.ndarray  # uint64 (1,)


@inlined
def toggle(graphs: Graphs, slot: int, parent: int, child: int) -> None:
    """Delete the arc if it is there, and otherwise add it. Checks nothing."""
    row, size = graphs.parents[slot, child], graphs.sizes[slot, child]
    position = 0
    while position < size and row[position] != parent:
        position += 1
    change = 1 if position == size else -1
    if position == size:
        row[size] = parent
    else:
        row[position] = row[size - 1]
        row[size - 1] = -1
    graphs.sizes[slot, child] += change
    graphs.sizes[slot, -1] += change
    graphs.keys[slot, child] ^= graphs.codes[parent]
    graphs.scores[slot, child] = np.nan


@inlined
def can_add(graphs: Graphs, slot: int, parent: int, child: int) -> bool:
    """Whether the arc is absent, allowed and within the limit on parents. It may close a cycle."""
    row = graphs.parents[slot, child]
    return graphs.free[child, parent] and row[-1] < 0 and not has_parent(row, parent)


@subkernel
def cycle_through(graphs: Graphs, slot: int, start: int) -> int:
    """The length of a cycle through `start`, or 0. Depth first, over its ancestors alone.

    The cycle is left in walk[_PATH], each variable followed by its parent, with `start` at both
    ends.
    """
    path, following, seen = graphs.walk[_PATH], graphs.walk[_NEXT], graphs.walk[_SEEN]
    parents, sizes = graphs.parents[slot], graphs.sizes[slot]
    seen[-1] += 1
    depth, path[0], following[0], visit = 0, start, 0, seen[-1]
    while depth >= 0:
        node = path[depth]
        if following[depth] == sizes[node]:
            depth -= 1
            continue
        parent = parents[node, following[depth]]
        following[depth] += 1
        if seen[parent] != visit:
            depth += 1
            path[depth], following[depth], seen[parent] = parent, 0, visit
            if parent == start:
                return depth
    return 0


@subkernel
def repair_cycles(graphs: Graphs, slot: int, child: int) -> None:
    """Find a cycle depth first, delete a random arc of it, and repeat (section 1.2.3).

    Any new cycle passes through a variable that gained a parent, so the search starts there.
    Required arcs form no cycle by themselves, and are never drawn.
    """
    path = graphs.walk[_PATH]
    length = cycle_through(graphs, slot, child)
    while length > 0:
        step = random_below(graphs.stream, length)
        if graphs.free[path[step], path[step + 1]]:
            toggle(graphs, slot, path[step + 1], path[step])
            length = cycle_through(graphs, slot, child)


@subkernel
def random_edit(graphs: Graphs, slot: int, kind: int) -> bool:
    """ADD, DELETE or REVERSE one arc, drawn uniformly, and repair. False if none was found."""
    n, sizes = len(graphs.codes), graphs.sizes[slot]
    for _ in range(_TRIES):
        if kind == ADD:
            parent, child = random_below(graphs.stream, n), random_below(graphs.stream, n)
            if has_parent(graphs.parents[slot, parent], child):
                continue
        else:
            if sizes[-1] == 0:
                break
            parent, arc = 0, random_below(graphs.stream, sizes[-1])
            while arc >= sizes[parent]:
                arc -= sizes[parent]
                parent += 1
            child = graphs.parents[slot, parent, arc]  # Named for the arc once it is reversed.
            if not graphs.free[parent, child]:
                continue
        if kind != DELETE and not can_add(graphs, slot, parent, child):
            continue
        if kind != ADD:
            toggle(graphs, slot, child, parent)
        if kind != DELETE:
            toggle(graphs, slot, parent, child)
            repair_cycles(graphs, slot, child)
        return True
    return False


@subkernel
def cross(graphs: Graphs, slot: int, target: int, chance: float) -> None:
    """Copy each entry in which the target's adjacency matrix differs, with this chance; repair."""
    grown, n_grown = graphs.walk[_GROWN], 0
    for child in range(len(graphs.codes)):
        if graphs.keys[slot, child] == graphs.keys[target, child]:
            continue
        own, wanted = graphs.parents[slot, child], graphs.parents[target, child]
        for position in range(graphs.sizes[slot, child] - 1, -1, -1):
            if not has_parent(wanted, own[position]) and random_fraction(graphs.stream) < chance:
                toggle(graphs, slot, own[position], child)
        size = graphs.sizes[slot, child]
        for position in range(graphs.sizes[target, child]):
            parent = wanted[position]
            if can_add(graphs, slot, parent, child) and random_fraction(graphs.stream) < chance:
                toggle(graphs, slot, parent, child)
        grown[n_grown] = child
        n_grown += graphs.sizes[slot, child] > size
        if graphs.keys[slot, child] == graphs.keys[target, child]:
            graphs.scores[slot, child] = graphs.scores[target, child]
    for position in range(n_grown):
        repair_cycles(graphs, slot, grown[position])


@subkernel
def hamming(graphs: Graphs, first: int, second: int) -> int:
    """The number of entries in which two adjacency matrices differ (equation 18)."""
    distance = 0
    for child in range(len(graphs.codes)):
        if graphs.keys[first, child] != graphs.keys[second, child]:
            distance += graphs.sizes[first, child] + graphs.sizes[second, child]
            for position in range(graphs.sizes[first, child]):
                parent = graphs.parents[first, child, position]
                distance -= 2 * has_parent(graphs.parents[second, child], parent)
    return distance


@subkernel
def copy_graph(graphs: Graphs, source: int, slot: int) -> None:
    keys, wanted = graphs.keys[slot], graphs.keys[source]
    for child in range(len(keys)):
        if keys[child] != wanted[child]:
            for position in range(max(graphs.sizes[slot, child], graphs.sizes[source, child])):
                graphs.parents[slot, child, position] = graphs.parents[source, child, position]
            graphs.sizes[slot, child], keys[child] = graphs.sizes[source, child], wanted[child]
            graphs.scores[slot, child] = graphs.scores[source, child]
    graphs.sizes[slot, -1], graphs.totals[slot] = graphs.sizes[source, -1], graphs.totals[source]


@inlined
def keep_if_as_good(graphs: Graphs, source: int, slot: int) -> None:
    """Ties, to within rounding, go to the newcomer, so that a best can drift in its class."""
    if graphs.totals[source] >= graphs.totals[slot] - 1e-13 * abs(graphs.totals[slot]):
        copy_graph(graphs, source, slot)
