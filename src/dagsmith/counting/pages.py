"""Counting 128 states at once, by adding up lines of indicators.

The cost does not grow with the number of cells as a bitset's does, which makes this the
cheapest way to cross one family with many other variables.
"""

import numpy as np

from dagsmith.counting.index import Index
from dagsmith.counting.lanes import LANES, MOST_LINES, add_lines
from dagsmith.counting.workspace import PAGE_STRIDE, Workspace
from dagsmith.runtime.jit import subkernel


@subkernel
def count_page(index: Index, n_cells: int, page: int, work: Workspace) -> None:
    """Fill table[cell * PAGE_STRIDE + lane]. The largest cell comes by subtraction."""
    lines, starts = index.pages[page], work.cell_starts
    largest = -1
    if starts[n_cells] == len(lines):  # The totals include rows that an intervention leaves out.
        largest = 0
        for cell in range(n_cells):
            if work.cell_weights[cell] > work.cell_weights[largest]:
                largest = cell
    rest = work.table[n_cells * PAGE_STRIDE :]
    for lane in range(LANES):
        rest[lane] = index.page_totals[page, lane]
    for cell in range(n_cells):
        if cell != largest:
            sums, stop = work.table[cell * PAGE_STRIDE :], np.int64(starts[cell + 1])
            for lane in range(LANES):
                sums[lane] = 0
            for start in range(np.int64(starts[cell]), stop, MOST_LINES):
                add_lines(lines, work.rows[start : min(start + MOST_LINES, stop)], sums)
            for lane in range(LANES):
                rest[lane] -= sums[lane]
    if largest >= 0:
        sums = work.table[largest * PAGE_STRIDE :]
        for lane in range(LANES):
            sums[lane] = rest[lane]
