"""A graph as CSV, with the columns from, to and decided."""

import csv
import io

from dagsmith.errors import DagsmithError
from dagsmith.graph.dag import Graph
from dagsmith.runtime.files import PathLike, read_text


def format_arc_list(graph: Graph) -> str:
    text, undecided = io.StringIO(), set(graph.undecided)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["from", "to", "decided"])
    writer.writerows([*arc, str(arc not in undecided).lower()] for arc in graph.arcs)
    return text.getvalue()


def read_arc_list(path: PathLike) -> Graph:
    rows = [row for row in csv.reader(io.StringIO(read_text(path), newline="")) if any(row)]
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    if not {"from", "to"} <= set(header):
        raise DagsmithError(f"'{path}' is not an arc list: it needs the columns 'from' and 'to'.")
    records = [dict(zip(header, row, strict=False)) for row in rows[1:]]
    for number, record in enumerate(records, 1):
        if not (record.get("from") and record.get("to")):
            raise DagsmithError(f"Arc {number} in '{path}' lacks one of its ends.")
    arcs = [(record["from"], record["to"]) for record in records]
    if "decided" not in header:
        return Graph(arcs)
    is_open = [record.get("decided", "").strip().lower() == "false" for record in records]
    return Graph(arcs, undecided=[arc for arc, flag in zip(arcs, is_open, strict=True) if flag])
