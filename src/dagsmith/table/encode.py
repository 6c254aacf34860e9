"""Code new data under the codings of an earlier table or of a network."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dagsmith.errors import DagsmithError, unknown_name
from dagsmith.table.coding import MISSING, UNSEEN, Coding
from dagsmith.table.options import ReadOptions
from dagsmith.table.rows import take_row_roles
from dagsmith.table.sources import load
from dagsmith.table.table import Table
from dagsmith.table.wording import counted, listed, quoted


def encode(
    data: Any, codings: Mapping[str, Coding], unseen: str = "error", **reading: Any
) -> Table:
    """A path, frame or Table as a Table of exactly these variables, with its rows in order.

    Other columns are ignored. A variable that the data lacks has the role "absent" and is missing
    in every row. A value that is no state is an error, or with unseen="missing" a missing cell.
    `reading` takes the keywords of `read_table`. `frames.frame_like` returns results in kind.
    """
    if unseen not in ("error", "missing"):
        raise unknown_name("value", unseen, ("error", "missing"), "for unseen")
    options, names = ReadOptions.of(reading, data), sorted(codings)
    if isinstance(data, Table):
        table, columns = data, _table_columns(data, codings)
    else:
        sheet = load(data, options, known=codings)
        table = take_row_roles(sheet, options, keeps_rows=True)
        options.check_columns(sheet.names)
        columns = {}
        for name, cells in zip(sheet.names, sheet.columns, strict=True):
            if name in codings and name in (options.columns or codings):
                coding = codings[name]
                if options.na is not None:
                    coding = replace(coding, na=options.na_of(name))
                found = coding.look_up(cells.labels, cells.typed).take(cells.index)
                columns[name] = found, cells.labels, cells.index
    if not columns:
        raise DagsmithError(f"The data has none of the columns {quoted(codings)}.")
    codes, lost = np.full((len(names), table.rows), MISSING, np.uint16), []
    for place, name in enumerate(names):
        if name in columns:
            found, labels, index = columns[name]
            strange = np.flatnonzero(found == UNSEEN)
            if len(strange) and unseen == "error":
                error = codings[name].unseen(labels[index[strange[0]]], name)
                raise DagsmithError(
                    f"Row {strange[0] + 1}: {error} unseen='missing' reads such values as missing."
                )
            found[strange] = MISSING
            codes[place] = found
            lost += [f"{name!r} ({counted(len(strange), 'cell')})"] if len(strange) else []
    notes = [f"Unknown states were read as missing: {listed(lost)}."] if lost else []
    return Table(
        list(codings),
        dict(codings),
        codes,
        [*table.notes, *notes],
        table.weights,
        table.unit,
        table.intervened_among(names),
        table.groups,
        roles={name: "variable" if name in columns else "absent" for name in codings},
    )


def _table_columns(
    table: Table, codings: Mapping[str, Coding]
) -> dict[str, tuple[np.ndarray, list[str], np.ndarray]]:
    """For each variable: its new codes, and the labels and indices that they came from."""
    columns = {}
    for name, codes in zip(table.sorted_names, table.codes, strict=True):
        if name not in codings or table.roles.get(name) == "absent":
            continue
        old, new = table.codings[name], codings[name]
        labels = ["" if state == old.missing_state else state for state in old.states] + [""]
        index = np.minimum(codes, np.uint16(len(old.states))).astype(np.int64)
        if name in table.numbers:
            values = table.numbers[name]
            binned = ~np.isnan(values)
            distinct, place = np.unique(values[binned], return_inverse=True)
            index[binned] = len(labels) + place
            labels += [old.write(value) for value in distinct.tolist()]
        columns[name] = new.look_up(labels, typed=True).take(index), labels, index
    return columns
