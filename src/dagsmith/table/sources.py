"""Any source to a Sheet of named raw columns."""

import io
import os
import sys
import zlib
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Any

import polars as pl

from dagsmith.errors import DagsmithError, unknown_name
from dagsmith.runtime.files import PathLike, extension, read_bytes, unpack
from dagsmith.table.arff import is_arff, read_arff
from dagsmith.table.cells import Sheet, check_size
from dagsmith.table.delimited import read_delimited
from dagsmith.table.frames import read_frame
from dagsmith.table.layout import drop_empty_unnamed, name_columns
from dagsmith.table.options import ReadOptions

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_ENCODINGS += ["gb18030", "cp932", "cp949", "big5"]


@cache
def _first_reader() -> int:
    """The process that started polars' threads, which a fork does not copy."""
    return os.getpid()


def load(source: Any, options: ReadOptions, known: Collection[str] = ()) -> Sheet:
    """`known` holds names that a header would have. A frame keeps even its blank rows."""
    if _first_reader() != os.getpid():
        raise DagsmithError(
            "This process was forked after a table was read, and polars would hang in it. Pass "
            "it a Table from read_table, or start it by the method 'spawn' or 'forkserver'."
        )
    if isinstance(source, str | os.PathLike):
        sheet = _read_file(source, options, known)
    else:
        sheet = read_frame(source)
    drop_empty_unnamed(sheet)
    if not sheet.names:
        raise DagsmithError("The table has no columns.")
    if not sheet.rows:
        raise DagsmithError("The table has a header but no rows.")
    check_size(len(sheet.names), sheet.rows)
    sheet.names = [name or f"Unnamed: {place}" for place, name in enumerate(sheet.names)]
    for name, times in Counter(sheet.names).items():
        if times > 1:
            raise DagsmithError(
                f"The column name {name!r} appears {times} times. Rename one, or give "
                "header=False (--no-header) if the first row is data."
            )
    return sheet


def _read_file(path: PathLike, options: ReadOptions, known: Collection[str]) -> Sheet:
    piped = os.fspath(path) == "-"
    where = "standard input" if piped else f"'{path}'"
    contents = sys.stdin.buffer.read() if piped else read_bytes(path)
    try:
        if contents.startswith(b"\x1f\x8b"):
            contents = unpack(contents)
        if contents.startswith(b"PAR1") and contents.endswith(b"PAR1"):
            return read_frame(pl.read_parquet(io.BytesIO(contents)))
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        raise DagsmithError(f"Cannot read {where}: {str(error).splitlines()[0]}") from error
    if contents.startswith(_WORKBOOKS):
        sheet = _read_workbook(contents, where, options)
    else:
        contents, notes = _as_utf8(contents, where, options.encoding)
        if not contents or contents.isspace():
            raise DagsmithError(f"There is no table in {where}: it is empty.")
        if is_arff(contents):
            sheet = read_arff(contents.decode())
            sheet.notes[:0] = notes
            return sheet
        sheet = read_delimited(contents, options)
        sheet.notes[:0] = notes
    name_columns(sheet, options, known, may_have_arities=piped or extension(path) == ".dat")
    return sheet


def _as_utf8(contents: bytes, where: str, encoding: str | None) -> tuple[bytes, list[str]]:
    notes = []
    if encoding is not None:
        try:
            contents = contents.decode(encoding).encode()
        except (LookupError, UnicodeError, TypeError) as error:
            raise DagsmithError(f"Cannot read {where} as {encoding}: {error}.") from error
    elif not _is_utf8(contents):
        from charset_normalizer import from_bytes

        match = from_bytes(contents, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise DagsmithError(
                f"Cannot read {where}: it is not a workbook, Parquet, or text in a common "
                "encoding. If it is text, give encoding= (--encoding)."
            )
        contents = str(match).encode()
        notes.append(f"The text is not UTF-8 and was read as {match.encoding}. See encoding=.")
    return contents.removeprefix(b"\xef\xbb\xbf"), notes


def _is_utf8(contents: bytes) -> bool:
    try:  # ASCII in UTF-16 is valid UTF-8 too, but every other byte is zero.
        return b"\0" not in contents[:4] and (contents.isascii() or bool(contents.decode()))
    except UnicodeDecodeError:
        return False


def _read_workbook(contents: bytes, where: str, options: ReadOptions) -> Sheet:
    import fastexcel

    from dagsmith.table.workbook import drop_day_zero, fill_merged, merged_down

    try:
        book = fastexcel.read_excel(contents)
        titles = book.sheet_names
        if options.sheet is None:
            choices = titles
        else:
            numbered = {str(number): title for number, title in enumerate(titles, 1)}
            choices = [(numbered | {title: title for title in titles}).get(str(options.sheet), "")]
            if not choices[0]:
                raise unknown_name("sheet", options.sheet, titles)
        # A workbook often opens with a page of notes, so the table is the fullest sheet.
        pages = [book.load_sheet(title, header_row=None, dtypes="string") for title in choices]
        page = max(pages, key=lambda page: page.width * page.height)
        blocks, top = merged_down(contents, page.name), options.skip or 0
        if blocks or options.skip is not None:  # Rows then count from the top, blank or not.
            page = book.load_sheet(page.name, header_row=None, skip_rows=top, dtypes="string")
        sheet = read_frame(page.to_polars())
        if blocks and sheet.rows:
            fill_merged(sheet, blocks, page.available_columns()[0].absolute_index, top)
        drop_day_zero(sheet)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise DagsmithError(f"Cannot read {where} as a workbook: {reason}") from error
    if len(choices) > 1:
        sheet.notes.append(f"Read {page.name!r}, the largest of {len(titles)} sheets. See sheet=.")
    return sheet
