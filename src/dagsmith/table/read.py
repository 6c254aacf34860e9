"""Turn a CSV file or a frame into a Table."""

import csv
import io
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from dagsmith.errors import DagsmithError, TooLargeError, unknown_name
from dagsmith.runtime.files import PathLike, read_bytes
from dagsmith.table.coding import Coding
from dagsmith.table.sample import MOST_STATES
from dagsmith.table.table import Table


def read_table(source: Any, *, columns: Sequence[str] | None = None) -> Table:
    """Read a CSV path or a pandas, polars or Arrow frame. Every cell is a label."""
    if isinstance(source, Table):
        return source
    is_path = isinstance(source, str | os.PathLike)
    cells = _read_csv(source) if is_path else _read_frame(source)
    for name in columns or []:
        if name not in cells:
            raise unknown_name("column", name, cells)
    names = list(columns or cells)
    if not names or not len(cells[names[0]]):
        raise DagsmithError("The table has a header but no rows.")
    states: dict[str, list[str]] = {}
    codes = np.empty((len(names), len(cells[names[0]])), np.uint16)
    for index, name in enumerate(sorted(names)):
        column = cells[name]
        if column.has_nulls():
            row = column.is_null().arg_max() or 0
            raise DagsmithError(f"Column {name!r} has an empty cell in row {row + 1}.")
        states[name] = sorted(column.unique())
        if len(states[name]) > MOST_STATES:
            raise TooLargeError(f"Column {name!r} has more than {MOST_STATES:,} states.")
        codes[index] = column.cast(pl.Enum(states[name])).to_physical().to_numpy()
    constant = ", ".join(repr(name) for name in names if len(states[name]) == 1)
    notes = [f"Constant columns are lone nodes: {constant}."] if constant else []
    return Table(names, {name: Coding(tuple(states[name])) for name in names}, codes, notes)


def _read_csv(path: PathLike) -> dict[str, pl.Series]:
    contents = read_bytes(path)
    if not contents.strip():
        raise DagsmithError(f"'{path}' is empty.")
    try:
        frame = pl.read_csv(contents, has_header=False, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        _refuse_ragged_rows(contents)
        raise DagsmithError(f"Cannot read '{path}': {str(error).splitlines()[0]}") from error
    if frame[:, -1].has_nulls():
        _refuse_ragged_rows(contents)
    return _by_name([name or "" for name in frame.row(0)], frame.slice(1).get_columns())


def _refuse_ragged_rows(contents: bytes) -> None:
    reader = csv.reader(io.StringIO(contents.decode(errors="replace"), newline=""))
    width = len(next(reader))
    for row in reader:
        if len(row) != width:
            raise DagsmithError(
                f"Line {reader.line_num} has {len(row)} cells, but the header has {width}."
            )


def _read_frame(source: Any) -> dict[str, pl.Series]:
    import narwhals as nw

    try:
        frame = nw.from_native(source, eager_only=True)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise DagsmithError(f"Cannot read this {type(source).__name__}: {error}") from error
    columns = frame.to_polars().select(pl.all().cast(pl.String)).get_columns()
    return _by_name([str(name) for name in frame.columns], columns)


def _by_name(names: list[str], columns: list[pl.Series]) -> dict[str, pl.Series]:
    for name, times in Counter(names).items():
        if times > 1:
            raise DagsmithError(f"The column name {name!r} appears {times} times. Rename one.")
    return dict(zip(names, columns, strict=True))
