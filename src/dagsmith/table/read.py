"""Turn a file or a frame into a Table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dagsmith.errors import DagsmithError
from dagsmith.table.cells import Sheet
from dagsmith.table.column import Column, judge_column
from dagsmith.table.dates import YEARS_FROM
from dagsmith.table.numbers import COMMA, GROUPED_COMMA, GROUPED_POINT, have_units
from dagsmith.table.options import ReadOptions
from dagsmith.table.rows import take_row_roles
from dagsmith.table.sources import load
from dagsmith.table.spellings import look_alike
from dagsmith.table.table import Table
from dagsmith.table.wording import counted, listed, quoted

_MANY_MEASURES = 30  # Fewer may be the levels of a dose.
# Numbers whose mark cannot be a thousands separator.
_DECIMALS = {
    mark: re.compile(rf"(?m)^-?(?:0[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}}))$") for mark in ".,"
}


def read_table(source: Any, **options: Any) -> Table:
    """Read a path ("-" is standard input), a pandas, polars or Arrow frame, or a dict of columns.

    A file may be separated text, ARFF, GOBNILP's .dat, Excel or Parquet. `Table.notes` lists every
    change made to the data. All options are keywords, and the reader decides those left out:

    header         whether the first row holds names
    separator      one character, "tab", or "space" for any run of blanks
    encoding       such as "latin-1"
    skip           the number of lines above the table
    sheet          a workbook's sheet, by name or by number from 1
    decimal        "." or ","
    day_first      whether 01/02/2024 is in February
    na             the values that mean missing: a list, or a dict of lists by column, in which
                   the key None stands for the other columns. An empty cell always does.
    columns        the only columns to use
    counts         a column that says how many times each row occurs
    weights        a column of survey weights
    interventions  a column with the variable set in each row, by name or by number from 1
    groups         a column whose rows cross-validation keeps together
    discrete       columns whose values stay states, or True for all
    keep_case      columns in which "No" and "no", or "1.1" and "1.10", are two states, or True
                   for all
    declared       True to keep states that are declared but never seen
    bins           a number of bins (3), a method, a (method, number) pair or a list of cuts;
                   or a dict of those by column
    binning        the method: "quantile" (the default), "width" or "hartemink"
    """
    reading = ReadOptions.of(options, source)
    if isinstance(source, Table):
        return source
    sheet = load(source, reading)
    if blank := sheet.drop_blank_rows():
        sheet.notes.append(f"Skipped {counted(blank, 'blank row')}.")
    if not sheet.rows:
        raise DagsmithError("Every cell of the table is empty.")
    rows = take_row_roles(sheet, reading)
    reading.check_columns(sheet.names)
    cells = dict(zip(sheet.names, sheet.columns, strict=True))
    decimal = reading.decimal or _decimal_mark(sheet)
    # Counts say how often a value occurs. Survey weights do not.
    repeats = rows.weights if reading.counts else None
    columns = {
        name: judge_column(name, cells[name], cells[name].counts(repeats), reading, decimal)
        for name in reading.columns or cells
        if name in cells
    }
    names = [name for name, column in columns.items() if column.role == "variable"]
    if not names:
        roles = listed(f"{name!r} ({column.role})" for name, column in columns.items())
        raise DagsmithError(
            f"No column is a variable: {roles}. Check separator=, or keep columns with discrete=."
        )
    codes = np.empty((len(names), sheet.rows), np.uint16)
    for place, name in enumerate(sorted(names)):
        columns[name].codes.take(cells[name].index, out=codes[place], mode="clip")
    binned = {name: column for name, column in columns.items() if column.binning}
    table = replace(
        rows,
        names=names,
        codings={name: columns[name].coding for name in names},
        codes=codes,
        intervened=rows.intervened_among(sorted(names)),
        numbers={name: column.numbers[cells[name].index] for name, column in binned.items()},
        binnings={name: column.binning for name, column in binned.items() if column.binning},
        roles=rows.roles
        | {name: columns[name].role if name in columns else "not chosen" for name in cells},
    ).recoded()
    return replace(table, notes=[*table.notes, *_notes(table, columns)])


def _decimal_mark(sheet: Sheet) -> str:
    """What settles '1,234': other numbers in the table or, failing those, the separator."""
    text = "\n".join(label for cells in sheet.columns for label in cells.labels[:100])
    votes = {
        mark: len(pattern.findall(text)) for mark, pattern in _DECIMALS.items() if mark in text
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return sheet.decimal if "," in text else "."


def _notes(table: Table, columns: dict[str, Column]) -> Iterator[str]:
    """One note for each kind of change, with the option that overrides it."""
    left_out = [f"{name!r} ({c.role})" for name, c in columns.items() if c.role != "variable"]
    if left_out:
        yield f"Left out: {listed(left_out)}. discrete= keeps a column."
    columns = {name: columns[name] for name in table.names}
    notations = {name: column.coding.notation for name, column in columns.items()}
    for notation in (COMMA, GROUPED_COMMA, GROUPED_POINT):
        if names := [name for name, own in notations.items() if own == notation]:
            yield f"Numbers were read as in {notation} in {quoted(names)}. See decimal=."
    firsts = {name: own.partition(YEARS_FROM)[2] for name, own in notations.items()}
    if years := [f"{y} to {int(y) + 99} in {name!r}" for name, y in firsts.items() if y]:
        yield f"Two-digit years were read as {listed(years)}. Four digits settle the century."
    methods = {name: "your cuts" if b.cuts else b.method for name, b in table.binnings.items()}
    for method in sorted(set(methods.values())):
        bins = (
            f"{name!r} at {' and '.join(map(coding.write, coding.cuts or ())) or 'no cut'}"
            for name, coding in table.codings.items()
            if methods.get(name) == method
        )
        yield f"Binned ({method}): {listed(bins)}. See bins= and discrete=."
    many = {name: own for name, own in table.states.items() if len(own) > _MANY_MEASURES}
    if names := [name for name, states in many.items() if have_units(states)]:
        yield (
            f"Numbers with units are not binned, so each is a state in {quoted(names)}. "
            "Remove the units to bin them."
        )
    if far := [f"{quoted(c.far_off)} in {name!r}" for name, c in columns.items() if c.far_off]:
        yield (
            f"These are unlike the rest of their columns, and are states of their own: "
            f"{listed(far)}. If they mean missing, add them to na=."
        )
    merged = [
        f"{quoted(others)} into {state!r} in {name!r}"
        for name, column in columns.items()
        for state, *others in column.merged
    ]
    if merged:
        yield f"Merged spellings: {listed(merged)}. keep_case= keeps them apart."
    if alike := [name for name, states in table.states.items() if look_alike(states)]:
        yield (
            f"Some states of {quoted(alike)} differ only in letter case, width or a full stop. "
            "They were kept apart, as codes such as Aa and AA must be. Correct any that are slips."
        )
    if unused := [f"{quoted(c.unused)} in {name!r}" for name, c in columns.items() if c.unused]:
        yield f"Declared states that no row has were dropped: {listed(unused)}. See declared=."
    if gaps := {name: sum(c.missing.values()) for name, c in columns.items() if c.missing}:
        markers = sorted({marker for column in columns.values() for marker in column.missing})
        yield (
            f"Read {counted(sum(gaps.values()), 'cell')} as missing "
            f"({listed(repr(marker) if marker else 'empty' for marker in markers)}): "
            f"{listed(f'{count:,} in {name!r}' for name, count in gaps.items())}. See na=."
        )
    if constant := [name for name in table.names if len(table.codings[name].states) == 1]:
        yield f"Constant columns are lone nodes: {quoted(constant)}."
