"""The cells of every subset of some variables, each derived from a near neighbour's.

Variables are kept or summed out one at a time. After j of them, an *item* is a group of rows
that agree on those kept so far (its label) and on all those still to come (its suffix). Items
merge as variables are summed out, so a step costs the number of cells, not of rows.
"""

from typing import NamedTuple

import numpy as np

from dagsmith.runtime.jit import inlined
from dagsmith.table.sample import Sample


class Suffixes(NamedTuple):
    """Level j numbers the distinct combinations of the variables from j on."""

    n_states: np.ndarray  # int64 (n,)
    codes: np.ndarray  # uint16 (n, n_distinct): variable j's state in each suffix of level j
    rests: np.ndarray  # uint32 (n, n_distinct): that suffix's number at level j + 1
    weights: np.ndarray  # int64 (n_distinct,): of each suffix of level 0


class Items(NamedTuple):
    """One thread's items at each level. Those with the same label are adjacent."""

    counts: np.ndarray  # int64 (n + 2,); the last entry is the next unused stamp
    labels: np.ndarray  # int64 (n + 1, n_distinct + 1)
    suffixes: np.ndarray  # uint32, as labels
    weights: np.ndarray  # int64, as labels
    stamps: np.ndarray  # int64 (n_distinct,): where each suffix was last written
    places: np.ndarray  # int64 (most states,)


def find_suffixes(sample: Sample, variables: list[int]) -> Suffixes:
    suffix, n_suffixes = np.zeros(sample.n_rows, np.int64), 1
    levels = []
    for variable in reversed(variables):
        keys = sample.codes[variable].astype(np.int64) * n_suffixes + suffix
        span = int(sample.n_states[variable]) * n_suffixes
        if span <= 8 * sample.n_rows:  # Several times quicker than sorting.
            occurs = np.bincount(keys, minlength=span) > 0
            seen, suffix = np.flatnonzero(occurs), (occurs.cumsum() - 1)[keys]
        else:
            seen, suffix = np.unique(keys, return_inverse=True)
        levels.append(np.divmod(seen, n_suffixes))
        n_suffixes = len(seen)
    codes = np.zeros((len(variables), n_suffixes), np.uint16)
    rests = np.zeros(codes.shape, np.uint32)
    for level, (code, rest) in enumerate(reversed(levels)):
        codes[level, : len(code)], rests[level, : len(rest)] = code, rest
    weights = np.bincount(suffix, sample.weights).astype(np.int64)
    return Suffixes(sample.n_states[variables], codes, rests, weights)


def new_items(suffixes: Suffixes) -> Items:
    n, n_distinct = suffixes.codes.shape
    shape = (n + 1, n_distinct + 1)
    items = Items(
        np.zeros(n + 2, np.int64),
        np.zeros(shape, np.int64),
        np.zeros(shape, np.uint32),
        np.zeros(shape, np.int64),
        np.full(n_distinct, -1, np.int64),
        np.zeros(suffixes.n_states.max(), np.int64),
    )
    items.counts[0] = n_distinct
    items.suffixes[0] = np.arange(n_distinct + 1)
    items.weights[0, :-1] = suffixes.weights
    return items


@inlined
def keep(suffixes: Suffixes, level: int, items: Items) -> None:
    """Split each label by this level's variable: a stable counting sort on its state."""
    codes, rests, states = suffixes.codes[level], suffixes.rests[level], suffixes.n_states[level]
    labels, tails, weights = items.labels[level], items.suffixes[level], items.weights[level]
    count, places = items.counts[level], items.places
    places[:states] = 0
    for item in range(count):
        places[codes[tails[item]]] += 1
    start = 0
    for state in range(states):
        places[state], start = start, start + places[state]
    new_labels, new_tails = items.labels[level + 1], items.suffixes[level + 1]
    new_weights, block, last = items.weights[level + 1], 0, labels[0]
    for item in range(count):
        block += labels[item] != last
        last, code = labels[item], codes[tails[item]]
        place = np.uint64(places[code])
        places[code] += 1
        new_labels[place] = block * states + code
        new_tails[place], new_weights[place] = rests[tails[item]], weights[item]
    items.counts[level + 1] = count


@inlined
def sum_out(suffixes: Suffixes, level: int, items: Items) -> None:
    """Merge the items that differ only in this level's variable. Written without branches."""
    labels, tails, weights = items.labels[level], items.suffixes[level], items.weights[level]
    new_labels, new_tails = items.labels[level + 1], items.suffixes[level + 1]
    new_weights, rests, stamps = items.weights[level + 1], suffixes.rests[level], items.stamps
    first = items.counts[-1]  # Stamps only grow, so old ones never need clearing.
    unused, block_start, last = first, first, labels[0]
    for item in range(items.counts[level]):
        label, rest = labels[item], rests[tails[item]]
        block_start = max(block_start, unused * (label != last))
        last = label
        is_new = stamps[rest] < block_start
        stamp = max(stamps[rest], unused * is_new)
        stamps[rest], place = stamp, np.uint64(stamp - first)
        new_weights[np.uint64(unused - first)] = 0
        new_weights[place] += weights[item]
        new_labels[place], new_tails[place] = label, rest
        unused += is_new
    items.counts[level + 1], items.counts[-1] = unused - first, unused


@inlined
def last_cells(level: int, kept: bool, items: Items) -> tuple[int, int]:
    """Keep or sum out the last variable, neither of which needs a full step.

    Returns the level whose weights are then the cells' counts, and their number.
    """
    labels, weights, count = items.labels[level], items.weights[level], items.counts[level]
    if kept:
        return level, count
    sums, cell, total, last = items.weights[level + 1], 0, 0, labels[0]
    for item in range(count):
        same = labels[item] == last
        cell, total, last = cell + 1 - same, total * same + weights[item], labels[item]
        sums[np.uint64(cell)] = total
    return level + 1, cell + 1
