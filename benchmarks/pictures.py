"""Drawing: the time to lay a graph out and write it, beside Graphviz's dot with its defaults."""

import multiprocessing

import numpy as np
from pygraphviz import AGraph

import dagsmith as ds
from benchmarks.harness import isolated, print_header, print_row, timed, true_arcs

NETWORKS = ["asia", "alarm", "hepar2", "andes", "pigs", "munin", "random"]
PEER_LIMIT = 15


def tangle(n_variables: int) -> list[tuple[str, str]]:
    """Random arcs, which cross many layers."""
    pairs = np.sort(np.random.default_rng(0).integers(n_variables, size=(2 * n_variables, 2)))
    return [(f"v{a}", f"v{b}") for a, b in pairs if a != b]


def plain_dot(arcs: list[tuple[str, str]]) -> float:
    graph = AGraph(directed=True)
    graph.add_edges_from(arcs)
    return timed(lambda: graph.draw(format="svg", prog="dot"), runs=1)[0]


def main(*networks: str) -> None:
    ds.draw([("a", "b")]).to_bytes(".png")  # Loads the libraries.
    graphs = {
        name: tangle(1000) if name == "random" else true_arcs(name) for name in networks or NETWORKS
    }
    print_header("Graph", "Variables", "Arcs", "SVG (s)", "PNG (s)", "Plain dot, SVG (s)")
    for name, arcs in graphs.items():
        graph = ds.Graph(arcs)
        ours = [
            timed(lambda kind=kind, graph=graph: ds.draw(graph).to_bytes(kind), budget=1)[0]
            for kind in (".svg", ".png")
        ]
        try:
            peer = f"{isolated(plain_dot, arcs, limit=PEER_LIMIT)[0]:.3f}"
        except multiprocessing.TimeoutError:
            peer = f"over {PEER_LIMIT}"
        print_row(name, len(graph.variables), len(graph.arcs), *(f"{s:.3f}" for s in ours), peer)
