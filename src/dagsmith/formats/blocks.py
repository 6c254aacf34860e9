"""The grammar that BIF, DSC and Hugin files share: a block for each variable and each table."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np

from dagsmith.formats.draft import Draft, Row, check_count
from dagsmith.formats.scanner import (
    STRING,
    Scanner,
    fault,
    run_without,
    split_names,
    whole_number,
)

_STATEMENT = run_without(";{}")
_STATES = run_without("{};")
_NAMES = run_without("|(){};")
_ROW = re.compile(rf'(\s*+)\(((?>(?:[^";{{}}]++|{STRING})*));')
_ROWS = re.compile(rf'(?>(?:\s*+\((?>(?:[^";{{}}]++|{STRING})*);)*)')


def read_blocks(
    scanner: Scanner,
    draft: Draft,
    readers: Mapping[str, Callable[[Scanner, Draft], None]],
    what: str,
) -> None:
    """Read to the end of the file, each block by the reader that its first word names."""
    while scanner.peek():
        keyword = scanner.take(what)
        if keyword not in readers:
            raise scanner.unexpected(keyword, what)
        readers[keyword](scanner, draft)


def skip_properties(scanner: Scanner, draft: Draft) -> None:
    if scanner.skip_block():
        draft.skipped.add("properties")


def rest_of_statement(scanner: Scanner) -> str:
    return scanner.until(_STATEMENT, ";")


def read_family(scanner: Scanner) -> tuple[str, list[str]]:
    """Read `( child | parent, parent )`. The bar and the commas may be left out."""
    scanner.expect("(")
    child = scanner.name("the name of a variable")
    scanner.accept("|")
    return child, split_names(scanner.until(_NAMES, ")"))


def read_states(scanner: Scanner, name: str) -> list[str]:
    """Read `discrete [ 2 ] { a, b };`, which may have `=` before the list."""
    if (kind := scanner.take("'discrete'")) != "discrete":
        raise fault(scanner.line, f"Variable {name!r} is of type {kind!r}, and must be discrete.")
    scanner.expect("[")
    what = "the number of states"
    count = whole_number(scanner.take(what), what, scanner.line)
    scanner.expect("]")
    scanner.accept("=")
    scanner.expect("{")
    states = split_names(scanner.until(_STATES, "}"), count)
    check_count(len(states), count, f"Variable {name!r}", scanner.line, "states")
    scanner.accept(";")
    return states


def read_rows(scanner: Scanner, n_parents: int) -> list[Row]:
    """Read a run of `(a, b) 0.1, 0.9;`, which may have `:` after the labels."""
    rows, line = [], scanner.line
    for gap, text in _ROW.findall(scanner.take_run(_ROWS)):
        line += gap.count("\n")
        labels, closed, cells = text.rpartition(")")
        if not closed:
            raise fault(line, "The labels of a row have no closing bracket.")
        rows.append(Row(split_names(labels, n_parents), split_cells(cells), line))
        line += text.count("\n")
    return rows


def split_cells(text: str) -> list[str]:
    return text.replace(",", " ").replace(":", " ", 1).split()


def format_rows(table: np.ndarray, separator: str = " ") -> list[str]:
    """Each row's probabilities, in the fewest digits that read back to the same bits."""
    rows = table.reshape(-1, table.shape[-1]).tolist()
    return [separator.join(map(repr, row)) for row in rows]


def format_labelled_rows(
    table: np.ndarray, labels: Sequence[Sequence[str]], between: str
) -> list[str]:
    rows = zip(product(*labels), format_rows(table, ", "), strict=True)
    return [f"  ({', '.join(given)}){between}{cells};" for given, cells in rows]


def format_family(names: Sequence[str], child: int, parents: Sequence[int], separator: str) -> str:
    given = separator.join(names[parent] for parent in parents)
    return f"( {names[child]} | {given} )" if parents else f"( {names[child]} )"
