"""What becomes of missing cells before anything is learned."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dagsmith.errors import DagsmithError, unknown_name
from dagsmith.table.coding import MISSING
from dagsmith.table.table import Table
from dagsmith.table.wording import counted, listed

TREATMENTS = ("em", "state", "drop")
_SKIPPED = 0.95  # A state explains gaps if this share of its rows have one.
_LEAST_EXPLAINED = 0.25  # Of the column's gaps.
_EVIDENCE = 12.0  # Natural-log odds against chance, with room for thousands of pairs of columns.
_SCREENED_ROWS = 1000


def check_treatment(missing: str) -> None:
    if missing not in TREATMENTS:
        raise unknown_name("value", missing, TREATMENTS, "for missing")


def settle_gaps(table: Table, missing: str) -> Table:
    """The table to learn from and fit to. Only "em" leaves missing cells in it.

    Under "state" and "em" some codings gain a state. A second call changes nothing.
    """
    check_treatment(missing)
    if not len(table.gappy):
        return table
    if missing == "drop":
        return _complete_rows(table)
    if missing == "state":
        return _as_state(table, table.gappy, "Missing cells are a state of their own.")
    causes = _explanations(table)
    if not causes:
        return table
    names = table.sorted_names
    pairs = listed(f"{names[column]!r} by {names[cause]!r}" for column, cause in causes.items())
    note = (
        "Gaps that another column explains, as with a skipped question, are a state and are not "
        f"imputed: {pairs}. missing= chooses another treatment."
    )
    return settle_gaps(_as_state(table, causes, note), missing)  # These may explain more.


def _complete_rows(table: Table) -> Table:
    rows = np.flatnonzero(table.codes.max(axis=0) != MISSING)
    if not len(rows):
        raise DagsmithError(
            "Every row has a missing cell, so missing='drop' leaves none. Use 'em' or 'state', "
            "or leave out the emptiest columns."
        )
    kept, codings = table.take(rows), dict(table.codings)
    for name, column in zip(table.sorted_names, kept.codes, strict=True):
        coding = codings[name]
        stays = np.bincount(column, minlength=len(coding.states)) > 0
        stays[: coding.n_bins] = True
        if not stays.all():  # A state that only dropped rows had must not count in the score.
            before = table.codes[table.sorted_names.index(name)]
            stays |= np.bincount(before[before != MISSING], minlength=len(stays)) == 0  # Declared.
            column[:] = (stays.cumsum() - 1)[column]
            states = tuple(state for state, s in zip(coding.states, stays, strict=True) if s)
            codings[name] = replace(coding, states=states)
    note = (
        f"Dropped {counted(table.rows - len(rows), 'row')} with missing cells; {len(rows):,} left."
    )
    unit = table.unit
    if kept.weights is not None and unit != 1:  # The effective size of the rows that are left.
        unit = float(kept.weights.sum() / (kept.weights**2).sum())
    return replace(kept, codings=codings, unit=unit, notes=[*table.notes, note])


def _as_state(table: Table, columns: Iterable[int], note: str) -> Table:
    names, codings, codes = table.sorted_names, dict(table.codings), table.codes.copy()
    for column in columns:
        name = names[column]
        codes[column, codes[column] == MISSING] = len(codings[name].states)
        codings[name] = codings[name].with_missing_state()
    return replace(table, codings=codings, codes=codes, notes=[*table.notes, note])


def _explanations(table: Table) -> dict[int, int]:
    """For each column whose gaps fill some states of another column, that other column."""
    sizes = table.sample(gaps=True).n_states + 1  # A last slot takes the missing cells.
    starts = np.cumsum(sizes) - sizes
    owner = np.repeat(np.arange(len(sizes)), sizes)
    weights = table.weights if table.unit == 1 else None  # Counts, but not survey weights.

    def tally(rows: np.ndarray | slice, columns: Iterable[int]) -> np.ndarray:
        counts = np.zeros(sizes.sum())
        for column in columns:
            slots = np.minimum(table.codes[column, rows], np.uint16(sizes[column] - 1))
            seen = np.bincount(slots, None if weights is None else weights[rows], sizes[column])
            counts[starts[column] : starts[column] + sizes[column] - 1] = seen[:-1]
        return counts

    totals = tally(slice(None), range(len(sizes)))
    size = table.rows if weights is None else weights.sum()
    causes = {}
    for column in table.gappy.tolist():
        gap = table.codes[column] == MISSING
        n_gaps = gap.sum() if weights is None else weights[gap].sum()
        # A few answered rows rule out most states, so that few columns need a full count.
        answered = np.flatnonzero(~gap)
        answered = answered[:: len(answered) // _SCREENED_ROWS + 1]
        slots = np.minimum(table.codes[:, answered], sizes[:, None] - 1) + starts[:, None]
        possible = np.bincount(slots.ravel(), minlength=len(totals)) <= (1 - _SKIPPED) * totals
        possible &= (totals > 0) & (totals * _SKIPPED <= n_gaps)
        gaps = tally(np.flatnonzero(gap), np.unique(owner[possible]))
        skipping = possible & (gaps >= _SKIPPED * totals)
        explained = np.bincount(owner, gaps * skipping)
        within = np.bincount(owner, totals * skipping)
        cause = int(explained.argmax())
        inside, outside = explained[cause], n_gaps - explained[cause]
        if inside >= _LEAST_EXPLAINED * n_gaps and outside <= (size - within[cause]) / 2:
            apart = _fit(inside, within[cause]) + _fit(outside, size - within[cause])
            if apart - _fit(n_gaps, size) > _EVIDENCE:
                causes[column] = cause
    return causes


def _fit(gaps: float, rows: float) -> float:
    """The log-likelihood of so many gaps in so many rows, at their own rate."""
    return sum(part * np.log(part / rows) for part in (gaps, rows - gaps) if part > 0)
