"""Counting by AND and popcount. Cheapest when there are few cells and few states."""

import numpy as np

from dagsmith.counting.index import FIRST_BITSET, OBSERVED_BITSET, STATES, Index
from dagsmith.counting.workspace import Workspace
from dagsmith.runtime.intrinsics import popcount
from dagsmith.runtime.jit import inlined, subkernel


@inlined
def count_common(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for word in range(len(first)):
        count += popcount(first[word] & second[word])
    return count


@inlined
def intersect(first: np.ndarray, second: np.ndarray, both: np.ndarray) -> int:
    count = 0
    for word in range(len(first)):
        common = first[word] & second[word]
        both[word] = common
        count += popcount(common)
    return count


@subkernel
def mask_cells(index: Index, child: int, parents: np.ndarray, limit: int, work: Workspace) -> int:
    """Put a bitset of each cell's rows in work.masks[0], and return the number of cells.

    Gives up and returns -1 at more than `limit` cells, or at a variable without bitsets.
    Cost: O(cells * states * n_rows / 64).
    """
    side = (len(parents) + 1) % 2  # Each variable swaps the sides, and the last must land on 0.
    observed = index.bitsets[index.layout[child, OBSERVED_BITSET]]
    work.mask_notes[side, 0, 0] = intersect(observed, observed, work.masks[side, 0])
    n_cells = 1
    for position in range(len(parents) + 1):
        variable = parents[position] if position < len(parents) else child
        first_bitset = index.layout[variable, FIRST_BITSET]
        if first_bitset < 0:
            return -1
        n_parts = 0
        for cell in range(n_cells):
            left = work.mask_notes[side, cell, 0]
            for state in range(index.layout[variable, STATES]):
                if left == 0:
                    break
                if n_parts == limit:
                    return -1
                bitset, part = index.bitsets[first_bitset + state], work.masks[1 - side, n_parts]
                count = intersect(work.masks[side, cell], bitset, part)
                if count:
                    work.mask_notes[1 - side, n_parts, 0] = count
                    work.mask_notes[1 - side, n_parts, 1] = cell
                    n_parts += 1
                    left -= count
        n_cells, side = n_parts, 1 - side
    for cell in range(n_cells):
        work.cell_weights[cell] = work.mask_notes[0, cell, 0]
        work.cell_configurations[cell] = work.mask_notes[0, cell, 1]
    return n_cells


@inlined
def count_by_masks(index: Index, n_cells: int, variable: int, work: Workspace) -> None:
    """Fill table[cell * states + state]. The last state comes by subtraction."""
    states, first_bitset = index.layout[variable, STATES], index.layout[variable, FIRST_BITSET]
    for cell in range(n_cells):
        left, mask = work.cell_weights[cell], work.masks[0, cell]
        for state in range(states - 1):
            count = count_common(mask, index.bitsets[first_bitset + state]) if left else 0
            work.table[cell * states + state] = count
            left -= count
        work.table[cell * states + states - 1] = left
