"""What a workbook shows but its cells do not hold."""

import io
import re
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from dagsmith.errors import DagsmithError
from dagsmith.table.cells import Sheet
from dagsmith.table.wording import counted

_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)([0-9]+):\1([0-9]+)"')
_DAY_ZERO = re.compile(r"^1899-12-3[01] (?=[0-9]{2}:)")
_CHUNK = 2**22


def merged_down(contents: bytes, title: str) -> list[tuple[int, int, int]]:
    """The column, first row and last row, from 0, of each merged block that is one column wide."""
    if not is_zipfile(io.BytesIO(contents)):
        return []
    found: set[tuple[bytes, ...]] = set()
    try:
        with ZipFile(io.BytesIO(contents)) as book:
            if (path := _path_of(book, title)) not in book.namelist():
                return []
            with book.open(path) as page:
                text = b""
                while chunk := page.read(_CHUNK):
                    text = text[-100:] + chunk
                    found.update(_MERGED_DOWN.findall(text))
    except (BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise DagsmithError(f"Cannot read the sheet {title!r}: {error}") from error
    return sorted(
        (sum((c - 64) * 26**k for k, c in enumerate(letters[::-1])) - 1, int(a) - 1, int(b) - 1)
        for letters, a, b in found
    )


def _path_of(book: ZipFile, title: str) -> str:
    if "xl/workbook.xml" not in book.namelist():
        return ""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = [v for s in sheets if s.get("name") == title for k, v in s.items() if k.endswith("}id")]
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next((link.attrib["Target"] for link in links if link.get("Id") in ids), "")
    return target[1:] if target.startswith("/") else f"xl/{target}"


def fill_merged(sheet: Sheet, blocks: list[tuple[int, int, int]], left: int, top: int) -> None:
    """Give each row of a block the block's value. The sheet starts at `left` and `top`."""
    sheet.columns = [replace(cells, index=cells.index.copy()) for cells in sheet.columns]
    start = next((row for row in range(sheet.rows) if any(sheet.row(row))), 0)
    filled = 0
    for column, first, last in blocks:
        column, first, last = column - left, first - top, last - top
        is_header = (first, last) == (start, start + 1)
        if 0 <= column < len(sheet.columns) and 0 <= first < sheet.rows and not is_header:
            index = sheet.columns[column].index
            index[first : last + 1] = index[first]
            filled += 1
    if filled:
        sheet.notes.append(f"Repeated the value of {counted(filled, 'merged cell')} in each row.")


def drop_day_zero(sheet: Sheet) -> None:
    """Excel holds a time of day as a moment of the day before its calendar starts."""
    sheet.columns = [
        replace(cells, labels=[_DAY_ZERO.sub("", label) for label in cells.labels])
        for cells in sheet.columns
    ]
