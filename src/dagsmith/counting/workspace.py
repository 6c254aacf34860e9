"""One thread's scratch arrays for counting."""

from typing import NamedTuple

import numpy as np

from dagsmith.counting.index import STATES, Index, aligned_zeros
from dagsmith.counting.lanes import LANES
from dagsmith.runtime.jit import inlined

PAGE_STRIDE = LANES + 8  # A power of two would map a column of the table onto few cache sets.
MOST_PAGE_CELLS = 2048
_MOST_MASKS = 256
_MOST_MASK_BYTES = 2**25


class Workspace(NamedTuple):
    """A *cell* is a combination of the parents' and the child's states that some row has.

    Cells with the same states of the parents, a *configuration*, are numbered consecutively.
    """

    cell_weights: np.ndarray  # int64 (n_rows + 1,)
    cell_configurations: np.ndarray  # int32 (n_rows + 1,)
    cell_starts: np.ndarray  # uint32 (n_rows + 2,): where each cell's rows begin in `rows`
    rows: np.ndarray  # uint32 (n_rows,), sorted by cell
    labels: np.ndarray  # uint32 (n_rows,): a number for each row's cell, with gaps
    label_rows: np.ndarray  # uint32 (most labels + 1,)
    masks: np.ndarray  # uint64 (2, most masks, n_words): the cells' rows, and a spare set
    mask_notes: np.ndarray  # int64 (2, most masks, 2): each mask's weight and configuration
    tally: np.ndarray  # int64 (2, most states), all zero between calls
    table: np.ndarray  # int64, the counts that a route returns


def new_workspace(index: Index) -> Workspace:
    n_rows, n_words = index.codes.shape[1], index.bitsets.shape[1]
    most_states = int(index.layout[:, STATES].max())
    n_masks = max(2, min(_MOST_MASKS, _MOST_MASK_BYTES // (8 * n_words)))
    table_size = 2 * max(PAGE_STRIDE * min(n_rows, MOST_PAGE_CELLS), dense_limit(n_rows))
    return Workspace(
        np.empty(n_rows + 1, np.int64),
        np.empty(n_rows + 1, np.int32),
        np.empty(n_rows + 2, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty(max(4 * n_rows, most_states) + 1, np.uint32),
        aligned_zeros((2, n_masks, n_words), np.uint64),
        np.empty((2, n_masks, 2), np.int64),
        np.zeros((2, most_states), np.int64),
        np.empty(table_size, np.int64),
    )


@inlined
def dense_limit(n_rows: int) -> int:
    """The most entries that a table may have before only those that occur are counted."""
    return max(2 * n_rows, _MOST_MASKS * 32)
