"""Which format an extension names, and the steps that all formats share."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from dagsmith.errors import DagsmithError, unknown_name
from dagsmith.formats.source import as_text, opened
from dagsmith.formats.spelling import describe_changes, renamed, respell, shortlist
from dagsmith.graph.dag import Arc, Graph
from dagsmith.network.model import Model
from dagsmith.runtime.files import PathLike, extension, replace_file

# Each module has `read(contents)`, `write(...)`, which gives lines, and patterns of the names it
# can hold. A module is imported when a file needs it.
NETWORK_FORMATS = {
    ".json": "native",
    ".bif": "bif",
    ".xml": "xmlbif",
    ".bifxml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
    ".dsc": "dsc",
    ".uai": "uai",
}
GRAPH_FORMATS = {
    ".csv": "arc_list",
    ".tsv": "arc_list",
    ".dot": "dot",
    ".gv": "dot",
    ".graphml": "graphml",
    ".modelstring": "model_string",
    ".tetrad": "tetrad",
    ".txt": "tetrad",
}


def read(path: PathLike) -> Model | Graph:
    kind = extension(path)
    with opened(path) as contents:
        name = (NETWORK_FORMATS | GRAPH_FORMATS).get(kind) if kind != ".txt" else None
        found = _module(name or _recognise(contents)).read(contents)
        has_remarks = kind in NETWORK_FORMATS and kind != ".json"
        return _module("remarks").restore(found, contents) if has_remarks else found


def read_model(path: PathLike) -> Model:
    kind = extension(path)
    if kind not in NETWORK_FORMATS | GRAPH_FORMATS:
        raise unknown_name("extension", kind, NETWORK_FORMATS, f"in '{path}'")
    if kind in NETWORK_FORMATS and isinstance(found := read(path), Model):
        return found
    raise DagsmithError(
        f"'{path}' holds no probabilities. Save a network with --output network.json, or fit a "
        "graph to a table with dagsmith.fit(data, arcs)."
    )


def read_graph(path: PathLike) -> Graph:
    found = read(path)
    return found.graph if isinstance(found, Model) else found


def _recognise(contents: bytes) -> str:
    """The format of a text file whose extension does not say."""
    text = as_text(contents)
    if "Graph Nodes:" in text:
        return "tetrad"
    return "model_string" if re.match(r'\s*+"?\[', text) else "arc_list"


def write_model(model: Model, path: PathLike) -> list[str]:
    """Save in a format of NETWORK_FORMATS. Returns notes on all that it cannot hold as it is."""
    kind = extension(path)
    module, remarks = _module(NETWORK_FORMATS[kind]), _module("remarks")
    if kind == ".json":
        _write_lines(path, module.write(model))
        return []
    adapted = remarks.adapt(model, module.NAMES, module.STATES)
    _write_lines(path, module.write(adapted.model, adapted.remarks))
    if kind == ".uai":
        notes = module.describe_losses(model)
    else:
        notes = remarks.describe_losses(model, adapted.changes, module.TITLE)
    if kind in (".xdsl", ".uai") and any(len(parents) > 1 for parents in model.parents):
        notes.append(
            f"pyAgrum 3.3 misreads the order of parents in {module.TITLE}. Give it a .bif file."
        )
    variables = zip(model.names, model.states, strict=True)
    if constant := [repr(name) for name, states in variables if len(states) == 1]:
        notes.append(
            "Some readers refuse a variable with one state, so an impossible second state was "
            f"added to {shortlist(constant)}."
        )
    if model.provenance or model.row_weights is not None:
        notes.append(
            f"{module.TITLE} does not keep the notes, how the network was learned, or the counts "
            "behind credible intervals. A .json file does."
        )
    elif model.notes:
        notes.append(f"{module.TITLE} does not keep the network's notes. A .json file does.")
    return notes


def write_graph(graph: Graph, path: PathLike, strengths: Mapping[Arc, float] | None) -> list[str]:
    """Save as .json or in a format of GRAPH_FORMATS, and return notes as `write_model` does."""
    kind = extension(path)
    if kind == ".json":
        _write_lines(path, _module("native").write_graph(graph))
        return []
    name = GRAPH_FORMATS[kind]
    module, notes = _module(name), []
    spelled = respell(graph.variables, module.NAMES, "v")
    if changes := describe_changes(graph.variables, spelled):
        notes.append(f"{module.TITLE} cannot hold some names, so it has {', '.join(changes)}.")
        new = dict(zip(graph.variables, spelled, strict=True))
        strengths = strengths and {(new[a], new[b]): s for (a, b), s in strengths.items()}
        graph = renamed(graph, new)
    if name in ("dot", "graphml"):
        lines = module.write(graph, strengths)
    elif name == "arc_list":
        lines = module.write(graph, strengths, "\t" if kind == ".tsv" else ",")
    else:
        lines = module.write(graph)
        notes += [f"{module.TITLE} cannot hold the arcs' strengths."] if strengths else []
    _write_lines(path, lines)
    return notes + (module.describe_losses(graph) if hasattr(module, "describe_losses") else [])


def _module(name: str) -> Any:
    return import_module(f"dagsmith.formats.{name}")


def _write_lines(path: PathLike, lines: list[str]) -> None:
    replace_file(path, "\n".join(lines) + "\n")
