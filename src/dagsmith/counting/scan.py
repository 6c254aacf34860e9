"""Counting by a scan of the rows. It takes weights, any number of states and any family."""

import numpy as np

from dagsmith.counting.index import OBSERVED_BITSET, STATES, Index
from dagsmith.counting.workspace import Workspace
from dagsmith.runtime.jit import inlined, subkernel


@subkernel
def label_cells(index: Index, child: int, parents: np.ndarray, sort: bool, work: Workspace) -> int:
    """Find the cells, and return their number. With `sort`, also list each cell's rows.

    Rows in which the child was set by intervention belong to no cell.
    Cost: O(n_rows * (parents + 1)), however many combinations the states allow.
    """
    labels, label_rows, owners = work.labels, work.label_rows, work.cell_configurations
    labels[:] = 0
    n_labels, states, renumbered = 1, 1, False
    for position in range(len(parents) + 1):
        variable = parents[position] if position < len(parents) else child
        codes, states = index.codes[variable], index.layout[variable, STATES]
        renumbered = n_labels * states >= len(label_rows)
        if renumbered:
            n_labels = _refine_sparsely(codes, n_labels, work)
        else:
            radix = np.uint32(states)
            for row in range(len(labels)):
                labels[row] = labels[row] * radix + codes[row]
            n_labels *= states
    if index.layout[child, OBSERVED_BITSET]:
        for row in range(len(labels)):
            if index.intervened[row] == child:
                labels[row] = n_labels

    _count_labels(labels, label_rows[: n_labels + 1])
    n_cells, n_rows, configuration, last_owner = 0, 0, -1, -1
    for label in range(n_labels):
        if label_rows[label]:
            owner = owners[label] if renumbered else label // states
            configuration += owner != last_owner
            last_owner = owner
            work.cell_configurations[n_cells] = configuration  # Never ahead of `owners`' reader.
            work.cell_weights[n_cells] = label_rows[label]
            work.cell_starts[n_cells] = n_rows
            n_rows += label_rows[label]
            n_cells += 1
    work.cell_starts[n_cells] = n_rows
    if sort or len(index.weights):
        _sort_rows(labels, label_rows[: n_labels + 1], work.rows)
    if len(index.weights):
        for cell in range(n_cells):
            weight = 0
            for row in work.rows[work.cell_starts[cell] : work.cell_starts[cell + 1]]:
                weight += index.weights[row]
            work.cell_weights[cell] = weight
    return n_cells


@subkernel
def _count_labels(labels: np.ndarray, label_rows: np.ndarray) -> None:
    label_rows[:] = 0
    for row in range(len(labels)):
        label_rows[labels[row]] += 1


@subkernel
def _sort_rows(labels: np.ndarray, label_rows: np.ndarray, rows: np.ndarray) -> None:
    """Counting sort. Turns each label's number of rows into the end of its run."""
    start = 0
    for label in range(len(label_rows)):
        count = label_rows[label]
        label_rows[label] = start
        start += count
    for row in range(len(labels)):
        place = label_rows[labels[row]]
        label_rows[labels[row]] = place + 1
        rows[place] = row


@inlined
def _refine_sparsely(codes: np.ndarray, n_labels: int, work: Workspace) -> int:
    """Split labels by `codes`, numbering only the parts that occur, and note each one's owner."""
    ends, new_label = work.label_rows[:n_labels], work.tally[0]
    _count_labels(work.labels, ends)
    _sort_rows(work.labels, ends, work.rows)
    n_parts, start = 0, 0
    for label in range(n_labels):
        rows = work.rows[start : ends[label]]
        for row in rows:
            if new_label[codes[row]] == 0:
                work.cell_configurations[n_parts] = label
                n_parts += 1
                new_label[codes[row]] = n_parts
            work.labels[row] = new_label[codes[row]] - 1
        for row in rows:
            new_label[codes[row]] = 0
        start += len(rows)
    return n_parts


@inlined
def count_by_scan(index: Index, n_cells: int, variable: int, work: Workspace) -> None:
    """Fill table[cell * states + state]."""
    codes, states = index.codes[variable], index.layout[variable, STATES]
    work.table[: n_cells * states] = 0
    for cell in range(n_cells):
        counts = work.table[cell * states :]
        for row in work.rows[work.cell_starts[cell] : work.cell_starts[cell + 1]]:
            counts[codes[row]] += index.weights[row] if len(index.weights) else 1


@subkernel
def list_counts(
    index: Index, n_cells: int, variable: int, by_cell: bool, work: Workspace, counts: np.ndarray
) -> int:
    """List only the counts that are not zero, for each cell or else each configuration."""
    codes, tally = index.codes[variable], work.tally[0]
    n_counts, first = 0, 0
    for cell in range(1, n_cells + 1):
        configurations = work.cell_configurations
        if by_cell or cell == n_cells or configurations[cell] != configurations[first]:
            rows = work.rows[work.cell_starts[first] : work.cell_starts[cell]]
            for row in rows:
                tally[codes[row]] += index.weights[row] if len(index.weights) else 1
            for row in rows:
                counts[n_counts] = tally[codes[row]]
                n_counts += tally[codes[row]] != 0
                tally[codes[row]] = 0
            first = cell
    return n_counts
