"""Find a child's best candidate within a set of variables, in a few instructions.

For each byte of the set and each value of that byte, a bitset marks the candidates that need no
other of its eight variables. The first bit of their AND is the answer (after Yuan and Malone
2013). A set is one int64, which limits the variables.
"""

from typing import NamedTuple

import numpy as np

from dagsmith.graph.order import Parents
from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.intrinsics import lowest_bit
from dagsmith.runtime.jit import inlined
from dagsmith.scores.families import bit_masks

MOST_VARIABLES = 63


class Lookup(NamedTuple):
    fits: np.ndarray  # uint64 (n_words, n_bytes, 256); each child's candidates start a new word
    first_word: np.ndarray  # int64 (n_variables + 1,)
    scores: np.ndarray  # float64 (64 n_words,)


def build_lookup(candidates: Candidates) -> Lookup:
    n = len(candidates.starts) - 1
    first_word = np.append(0, (-(-np.diff(candidates.starts) // 64)).cumsum())
    children = candidates.children
    places = 64 * first_word[children] + np.arange(len(children)) - candidates.starts[children]
    masks, scores = bit_masks(candidates.parents), np.full(64 * first_word[-1], -np.inf)
    scores[places] = candidates.scores
    fits = np.zeros((first_word[-1], -(-n // 8), 256), np.uint64)
    bits = np.uint64(1) << (places & 63).astype(np.uint64)
    for byte in range(fits.shape[1]):
        np.bitwise_or.at(fits[:, byte], (places >> 6, masks >> (8 * byte) & 255), bits)
    for bit in range(8):  # What fits a value fits its supersets.
        halves = fits.reshape(-1, 2, 1 << bit)
        halves[:, 1] |= halves[:, 0]
    return Lookup(fits, first_word, scores)


@inlined
def best_within(lookup: Lookup, child: int, available: int) -> float:
    """The score of the child's best set within `available`, or -inf if none fits."""
    for word in range(lookup.first_word[child], lookup.first_word[child + 1]):
        tables = lookup.fits[np.uint64(word)]
        fitting = tables[0, available & 255]
        for byte in range(1, len(tables)):
            fitting &= tables[byte, available >> (8 * byte) & 255]
        if fitting:
            return lookup.scores[np.uint64(64 * word + lowest_bit(fitting))]
    return -np.inf


def graph_of_order(candidates: Candidates, order: list[int]) -> Parents:
    """The best graph in which parents come before their children in `order`."""
    places = np.full(len(order) + 1, -1)
    places[order] = np.arange(len(order))
    fitting = np.flatnonzero(places[candidates.parents].max(axis=1) < places[candidates.children])
    return candidates.graph(fitting[np.searchsorted(fitting, candidates.starts[:-1])])
