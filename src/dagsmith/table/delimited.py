"""Separated text to raw columns, header row included.

polars reads a regular file, or splitting.py a large one. The csv module reads the rest, and names
the line of a fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from dagsmith.errors import DagsmithError
from dagsmith.table.cells import Cells, Sheet, check_size, own_categories
from dagsmith.table.options import ReadOptions

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_LARGE_BYTES = 2**22
_SNIFFED_LINES = 12
_EXCEL_HINT = re.compile(rb'"?sep=([^\w\n"])"?[,;\t]*\n', re.IGNORECASE)
_ALIGNED = re.compile(r"\S {2,}\S")
_SPACED_CELL = re.compile(r""""((?:[^"]|"")*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


class _Dialect(NamedTuple):
    separator: str  # A space stands for any run of spaces and tabs.
    quote: str = '"'
    escape: str | None = None


def read_delimited(contents: bytes, options: ReadOptions) -> Sheet:
    """From UTF-8."""
    if b"\r" in contents:
        contents = contents.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator, skipped = options.separator, options.skip or 0
    if hint := _EXCEL_HINT.match(contents):
        separator, skipped = separator or hint[1].decode(), max(skipped, 1)
    if skipped:
        contents = b"".join(contents.split(b"\n", skipped)[skipped:])
    head = [line.decode() for line in islice(io.BytesIO(contents), _HEAD_LINES) if line.strip()]
    if not head:
        raise DagsmithError("There is no table after the lines that were skipped.")
    dialect = _find_dialect(head, separator)
    sheet = _read_regular(contents, head, dialect) or _read_irregular(contents, dialect, skipped)
    sheet.decimal = "," if dialect.separator == ";" else "."
    return sheet


def _find_dialect(head: list[str], separator: str | None) -> _Dialect:
    lines = [line for line in head if line.strip(_SEPARATORS + " \n")] or head
    candidates = separator or "".join(
        mark for mark in _SEPARATORS if 2 * sum(mark in line for line in lines) >= len(lines)
    )
    # A mark that the top of the file lacks is inside cells, as a decimal comma is.
    top = "".join(lines[: max(2, len(lines) // 2)])
    candidates = "".join(mark for mark in candidates if mark in top or separator)
    in_header = [mark for mark in candidates if mark in lines[0]]
    if separator is None and _is_spaced(lines, candidates, bool(in_header)):
        return _Dialect(" ")
    candidates = candidates or ","
    text = "".join(lines)
    odd_quoting = '\\"' in text or re.search(rf"(?m)(^|[{re.escape(candidates)}]) ?'", text)
    if candidates == " " or (len(candidates) == 1 and not odd_quoting):
        return _Dialect(candidates)
    if len(candidates) > 1:
        # The separator parts the header as it parts the rows, so it is in nearly every line.
        spread = {mark: sum(mark in line for line in lines) for mark in candidates}
        candidates = "".join(m for m in candidates if spread[m] == max(spread.values()))
    from clevercsv import Detector

    sniffed = "".join(
        lines[:_SNIFFED_LINES] + [x for x in lines[_SNIFFED_LINES:] if '\\"' in x][:2]
    )
    found = Detector().detect(sniffed, delimiters=list(candidates))
    if found is None or not found.delimiter:
        if len(candidates) > 1:
            raise DagsmithError(
                f"Cannot tell which of {', '.join(map(repr, candidates))} separates the cells. "
                "Give separator= (--separator)."
            )
        return _Dialect(candidates)
    # An apostrophe before a formula opens no quote.
    quote = (
        "'"
        if found.quotechar == "'" and re.search(rf"(?m)'{re.escape(found.delimiter)}|'$", text)
        else '"'
    )
    return _Dialect(found.delimiter, quote, "\\" if found.escapechar == "\\" else None)


def _is_spaced(lines: list[str], candidates: str, in_header: bool) -> bool:
    """Whether blanks part every line alike, and no other separator has a better claim."""
    if in_header and (candidates != "\t" or not _ALIGNED.search(lines[-1])):
        return False
    widths = Counter(len(_split_spaced(line)) for line in lines[len(lines) > 2 :])
    width, times = widths.most_common(1)[0]
    if candidates == "\t":
        return times == widths.total() and width > 2 * lines[-1].count("\t")
    if candidates:  # Only with decimal commas, under a header.
        return times == widths.total() and width == len(_split_spaced(lines[0])) > 1
    if len(lines[0].split()) == 1 and not re.search(r"\d", lines[-1]):
        return False  # One column of phrases.
    return width > 1 and 3 * times >= 2 * widths.total()


def _split_spaced(line: str) -> list[str]:
    if '"' not in line and "'" not in line:
        return line.split()
    return [a.replace('""', '"') or b or c for a, b, c in _SPACED_CELL.findall(line)]


def _read_regular(contents: bytes, head: list[str], dialect: _Dialect) -> Sheet | None:
    """None unless every line has the cells of the first, and no cell holds a quote or line end."""
    separator, first = dialect.separator, head[0]
    if dialect != _Dialect(separator) or (separator == " " and _has_loose_blanks(contents)):
        return None
    width = len(next(csv.reader([first], delimiter=separator)))
    check_size(width)
    names = [str(place) for place in range(width)]
    if len(contents) >= _LARGE_BYTES:
        from dagsmith.table.splitting import split_cells  # Loads Numba.

        if split := split_cells(contents, separator, width):
            return Sheet(names, split)
    try:
        schema = {name: own_categories() for name in names}
        frame = pl.read_csv(contents, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    columns = [Cells.of(column) for column in frame.get_columns()]
    inside = 0
    for column in columns if b'"' in contents else []:
        text = "".join(column.labels)
        if '"' in text or "\n" in text:
            return None
        if separator in text:
            inside += int(column.counts() @ [label.count(separator) for label in column.labels])
    sheet = Sheet(names, columns)
    if "" in columns[-1].labels:  # polars pads a short row without a word.
        blank_lines = len(re.findall(rb"(?<![^\n])\n", contents)) if b"\n\n" in contents else 0
        if contents.count(separator.encode()) - inside != (width - 1) * (sheet.rows - blank_lines):
            return None
    return sheet


def _has_loose_blanks(contents: bytes) -> bool:
    loose = any(mark in contents for mark in (b"  ", b"\t", b"\n ", b" \n", b"'"))
    return loose or contents.startswith(b" ") or contents.endswith(b" ")


def _read_irregular(contents: bytes, dialect: _Dialect, skipped: int) -> Sheet:
    numbered = [
        (number + skipped, row)
        for number, row in _rows(contents.decode(), dialect)
        if row and (row[0].strip() or "".join(row).strip())
    ]
    if not numbered:
        raise DagsmithError("There is no table in the file: every cell is empty.")
    if dialect.separator == " ":
        numbered = _without_sizes(numbered)
    rows = [row for _, row in numbered]
    # Of two widths that are equally common the first wins, unless it is that of a title.
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width > 1))
    check_size(width)
    notes = []
    start = _table_start(rows, width)
    end = len(rows)
    while end - 1 > start and len(rows[end - 1]) == 1 < width and _is_remark(rows, end - 1):
        end -= 1
    for place, part in (("above", rows[:start]), ("below", rows[end:])):
        if part:
            notes.append(
                f"Skipped {len(part)} of the lines {place} the table, from {part[0][0]!r}."
            )
    numbered, rows = numbered[start:end], rows[start:end]
    if 1 < len(rows[0]) == width - 1 and _has_row_names(rows):
        rows[0].insert(0, "")
    trailing = all(not row[-1].strip() for row in rows if len(row) == width)
    expected = len(rows[0]) - (len(rows[0]) > width and not rows[0][-1].strip())
    for number, row in numbered:
        if len(row) != width:
            if "".join(row[width:]).strip() or len(row) < width - trailing:
                odd, size = next(
                    ((n, len(r)) for n, r in numbered if len(r) != expected), (number, len(row))
                )
                raise DagsmithError(
                    f"Line {odd} has {size} cells, but line {numbered[0][0]} has {expected}. Mend "
                    "the line, or give separator= or skip= if the file is laid out otherwise."
                )
            row[width:] = [""] * (width - len(row))
    columns = [Cells.of(column) for column in zip(*rows, strict=True)]
    return Sheet([str(place) for place in range(width)], columns, notes)


def _without_sizes(numbered: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Older GOBNILP files give the number of variables first, and of rows above the data."""
    for place in (2, 3):
        opens = len(numbered) > place and numbered[0][1] == [str(len(numbered[1][1]))]
        if opens and numbered[place][1] == [str(len(numbered) - place - 1)]:
            return numbered[1:place] + numbered[place + 1 :]
    return numbered


def _rows(text: str, dialect: _Dialect) -> Iterator[tuple[int, list[str]]]:
    if dialect.separator == " ":
        yield from enumerate(map(_split_spaced, text.split("\n")), 1)
        return
    # A quote that is never closed swallows the rest of the file, and this last line with it.
    reader = csv.reader(
        io.StringIO(text + "\n\0\n"),
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        escapechar=dialect.escape,
        skipinitialspace=True,
    )
    number = 1
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\n\0\n"):
                break
            yield number, row
            number = reader.line_num + 1
    except csv.Error:
        pass
    raise DagsmithError(f"Line {number} opens a quote that is not closed, or has a huge cell.")


def _table_start(rows: list[list[str]], width: int) -> int:
    """Past the titles: short lines above a row that could be a header."""
    start = 0
    while start + 1 < len(rows) and len(rows[start]) != width:
        row = rows[start]
        if row[0].lstrip().startswith("#") and len(rows[start + 1]) == width:
            return start + 1
        if len(row) > width and not "".join(row[width:]).strip():
            break
        if len(row) > 1 and not _is_header_below(rows, start + 1, width):
            break
        if len(row) == width - 1 == 1 and not _is_header_below(rows, start + 1, width):
            break
        start += 1
    return start


def _is_header_below(rows: list[list[str]], start: int, width: int) -> bool:
    """Whether the next full row has a word in each cell, and none that its column repeats."""
    full = [row for row in rows[start : start + _HEAD_LINES] if len(row) >= width - 1]
    full = full[next((place for place, row in enumerate(full) if len(row) >= width), 0) :]
    return len(full) > 2 and all(
        not re.fullmatch(r"[-+0-9.,]+", cell.strip())
        and not (cell.strip() and any(row[place : place + 1] == [cell] for row in full[1:]))
        for place, cell in enumerate(full[0])
    )


def _is_remark(rows: list[list[str]], place: int) -> bool:
    """A lone cell under the table is a remark if it is a phrase, not the stump of a row."""
    text = rows[place][0].strip()
    is_phrase = " " in text or text.startswith(("#", "```", "\x1a"))
    return is_phrase and not any(row[0].strip().startswith(text) for row in rows if len(row) > 1)


def _has_row_names(rows: list[list[str]]) -> bool:
    """R writes no header cell above its row names."""
    return (
        len(rows) > 2
        and len({row[0] for row in rows[1:]}) == len(rows) - 1
        and any(row[-1].strip() for row in rows[1:])
    )
