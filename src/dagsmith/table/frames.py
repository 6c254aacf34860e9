"""pandas, polars and Arrow frames, in and out."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from dagsmith.errors import DagsmithError
from dagsmith.table.cells import Cells, Sheet, check_size
from dagsmith.table.coding import label_of, tidy


def read_frame(source: Any) -> Sheet:
    """From a frame, or a mapping of names to columns."""
    if isinstance(source, Mapping):
        columns = [_from_values(values) for values in _equal_columns(source)]
        return Sheet([tidy(str(name)) for name in source], columns)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        check_size(source.width, source.height)
        return Sheet(list(map(tidy, source.columns)), list(map(_from_polars, source.get_columns())))
    import narwhals.stable.v2 as nw

    try:
        frame = nw.from_native(source, eager_only=True)
    except nw.exceptions.DuplicateError as error:
        raise DagsmithError(
            f"Rename the repeated columns. {' '.join(str(error).split())}"
        ) from None
    except TypeError:
        raise DagsmithError(
            f"Cannot read a table from {type(source).__name__}. Give a path, a pandas, polars or "
            "Arrow frame, or a dict of columns."
        ) from None
    check_size(len(frame.columns), len(frame))
    names = [tidy(str(name)) for name in frame.columns]
    return Sheet(names, [_from_narwhals(column) for column in frame.iter_columns()])


def frame_like(data: Any, columns: Mapping[str, Any]) -> Any:
    """These columns as the kind of frame that `data` is, with its index. Otherwise polars."""
    if not isinstance(data, str | os.PathLike | pl.DataFrame):
        import narwhals.stable.v2 as nw

        frame = nw.from_native(data, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            native = nw.from_dict(dict(columns), backend=frame.implementation).to_native()
            index = nw.maybe_get_index(frame)
            if index is not None and len(index) == len(native):
                native.index = index
            return native
    return pl.DataFrame(dict(columns))


def _equal_columns(source: Mapping[Any, Any]) -> list[list[Any]]:
    check_size(len(source))
    for name, values in source.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise DagsmithError(f"The column {name!r} must be a list of values, not {values!r}.")
    if len({len(values) for values in source.values()}) > 1:
        raise DagsmithError("The columns have different lengths.")
    return [list(values) for values in source.values()]


def _from_values(values: list[Any]) -> Cells:
    cells = Cells.of([label_of(value) for value in values])
    return replace(cells, typed=not any(isinstance(value, str) for value in values))


def _from_polars(column: pl.Series) -> Cells:
    kind = column.dtype
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return _from_values(column.to_list())
    if kind == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    elif kind == pl.Boolean:
        column = column.cast(pl.String).str.to_titlecase()  # As pandas and Python write them.
    elif kind.is_float():
        column = column.fill_nan(None)
    declared = tuple(map(tidy, kind.categories)) if isinstance(kind, pl.Enum) else ()
    cells = Cells.of(column.cast(pl.String))
    return replace(cells, declared=declared, typed=kind.is_numeric())


def _from_narwhals(column: Any) -> Cells:
    import narwhals.stable.v2 as nw

    kind = column.dtype
    if not column.implementation.is_pandas_like():
        cells = _from_polars(column.to_polars())
    elif (values := _plain_array(column)) is not None:
        cells = _from_polars(pl.Series(values))
    else:
        # polars needs pyarrow to convert these, so pandas itself finds the distinct values.
        native = column.to_native()
        if kind == nw.Object or kind.is_nested():  # Mixed types, which may not even hash.
            native = native.map(label_of, na_action="ignore")
        index, distinct = native.factorize()
        cells = _from_values([*distinct.tolist(), None])
        cells = cells.take(index)  # Its -1 for null picks the last.
    if kind in (nw.Categorical, nw.Enum):
        declared = column.cat.get_categories().to_list()
        cells = replace(cells, declared=tuple(tidy(label_of(value)) for value in declared))
    return cells


def _plain_array(column: Any) -> np.ndarray | None:
    kind = column.to_native().dtype
    return column.to_numpy() if isinstance(kind, np.dtype) and kind.kind in "biufMm" else None
