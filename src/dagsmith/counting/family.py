"""Count a family, and cross it with further variables, by the cheapest route.

    cells = find_cells(index, child, parents, further, work)
    counts = own_counts(cells, work)
    for variable in further:
        counts = cross(index, cells, variable, counts.page, work)

Every route gives the same counts, so the choice changes only the time.
"""

from typing import NamedTuple

import numpy as np

from dagsmith.counting.bitsets import count_by_masks, mask_cells
from dagsmith.counting.index import FIRST_BITSET, FIRST_LANE, PAGE, STATES, Index
from dagsmith.counting.lanes import LANES
from dagsmith.counting.pages import count_page
from dagsmith.counting.scan import count_by_scan, label_cells, list_counts
from dagsmith.counting.workspace import MOST_PAGE_CELLS, PAGE_STRIDE, Workspace, dense_limit
from dagsmith.runtime.jit import inlined

MASKS, PAGES, SCAN = range(3)

# Rough nanoseconds. They also measure a search's work, so they must not depend on the machine.
_WORD_COST = 0.2  # AND and popcount of one word.
_BITSET_COST = 5.0  # Starting on a bitset.
_LABEL_COST = 1.0  # Labelling one row.
_SORT_COST = 1.2  # Sorting one row into its cell.
_SCAN_COST = 1.3  # Tallying one row for one variable.
_LINE_COST = 0.9  # Adding one line.
_ENTRY_COST = 0.9  # Handling one entry of a table.


class Cells(NamedTuple):
    route: int
    n_cells: int
    n_configurations: int


class Counts(NamedTuple):
    """Where counts lie in work.table: entry (i, state) is at start + i * stride + state.

    The joint part has a row for each cell, and the margin one for each configuration. A table
    that is not `dense` just lists the counts that are not zero, in one column.
    """

    joint_start: int
    joint_rows: int
    margin_start: int
    margin_rows: int
    stride: int
    states: int
    dense: bool
    page: int  # The page that work.table now holds, or -1.


@inlined
def find_cells(
    index: Index, child: int, parents: np.ndarray, further: np.ndarray, work: Workspace
) -> Cells:
    """Split the rows by family, in the form that suits crossing with `further` (ascending)."""
    n_rows = index.codes.shape[1]
    n_bitsets, n_states, n_pages, n_unpaged, last_page = 0, 0, 0, 0, -1
    maskable = True
    for variable in further:
        page = index.layout[variable, PAGE]
        n_states += index.layout[variable, STATES]
        n_bitsets += index.layout[variable, STATES] - 1
        maskable &= index.layout[variable, FIRST_BITSET] >= 0
        n_unpaged += page < 0
        if page > last_page:
            n_pages, last_page = n_pages + 1, page
    most_cells = float(index.layout[child, STATES])
    for parent in parents:
        most_cells *= index.layout[parent, STATES]

    sorting = n_rows * (_LABEL_COST + (_SORT_COST if len(further) else 0.0))
    scanning = n_rows * _SCAN_COST * len(further)
    paging = n_rows * (_LINE_COST * n_pages + _SCAN_COST * n_unpaged)
    cell_cost = (n_bitsets + 3) * (index.bitsets.shape[1] * _WORD_COST + _BITSET_COST)
    limit = min(work.masks.shape[1], int((sorting + min(scanning, paging)) / cell_cost))
    # Many combinations never occur, so masks are worth a try somewhat past the limit.
    n_cells = -1
    if maskable and most_cells <= 4 * limit:
        n_cells = mask_cells(index, child, parents, limit, work)
    route = MASKS
    if n_cells < 0:
        n_cells = label_cells(index, child, parents, len(further) > 0, work)
        paging += n_cells * n_pages * LANES * _ENTRY_COST
        scanning += min(n_cells * n_states, 4 * n_rows * len(further)) * _ENTRY_COST
        pageable = n_pages > 0 and n_cells <= MOST_PAGE_CELLS
        route = PAGES if pageable and paging < scanning else SCAN
    n_configurations = work.cell_configurations[n_cells - 1] + 1 if n_cells else 0
    return Cells(route, n_cells, n_configurations)


@inlined
def crossing_work(index: Index, cells: Cells, variable: int) -> int:
    """Rough nanoseconds for one `cross`, the same whichever route was taken."""
    n_rows, states = index.codes.shape[1], index.layout[variable, STATES]
    per_row = _LINE_COST * states / LANES if index.layout[variable, PAGE] >= 0 else _SCAN_COST
    return int(n_rows * per_row + min(cells.n_cells * states, 2 * n_rows) * 2 * _ENTRY_COST) + 20


@inlined
def own_counts(cells: Cells, work: Workspace) -> Counts:
    """The family's own counts."""
    for cell in range(cells.n_cells):
        work.table[cell] = work.cell_weights[cell]
    _add_margins(cells, 1, 1, work)
    return Counts(0, cells.n_cells, cells.n_cells, cells.n_configurations, 1, 1, True, -1)


@inlined
def cross(index: Index, cells: Cells, variable: int, held_page: int, work: Workspace) -> Counts:
    """The counts of the family with `variable` as one more parent.

    A caller that needs no margins can pass cells whose `n_configurations` is 0.
    """
    n_cells, states = cells.n_cells, index.layout[variable, STATES]
    page = index.layout[variable, PAGE] if cells.route == PAGES else -1
    start, stride, width = 0, states, states
    if page >= 0:
        start, stride, width = index.layout[variable, FIRST_LANE], PAGE_STRIDE, LANES
        if page != held_page:
            count_page(index, n_cells, page, work)
    elif cells.route == MASKS:
        count_by_masks(index, n_cells, variable, work)
    elif n_cells * states <= dense_limit(index.codes.shape[1]):
        count_by_scan(index, n_cells, variable, work)
    else:
        n_joint = list_counts(index, n_cells, variable, True, work, work.table)
        n_margin = list_counts(index, n_cells, variable, False, work, work.table[n_joint:])
        return Counts(0, n_joint, n_joint, n_margin, 1, 1, False, -1)
    if cells.n_configurations and (page < 0 or page != held_page):
        _add_margins(cells, stride, width, work)
    margin_start = start + n_cells * stride
    return Counts(start, n_cells, margin_start, cells.n_configurations, stride, states, True, page)


@inlined
def _add_margins(cells: Cells, stride: int, width: int, work: Workspace) -> None:
    """Below the cells' rows, write their sums by configuration."""
    margins = work.table[cells.n_cells * stride :]
    margins[: cells.n_configurations * stride] = 0
    for cell in range(cells.n_cells):
        joint = work.table[cell * stride :]
        margin = margins[work.cell_configurations[cell] * stride :]
        for column in range(width):
            margin[column] += joint[column]
