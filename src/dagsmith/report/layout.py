"""Where the boxes and arcs go.

Graphviz is given numbered, unlabelled boxes, so no name passes through its escapes or its fonts.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pygraphviz import AGraph

from dagsmith.graph.order import find_cycle, topological_order
from dagsmith.report.grid import Grid
from dagsmith.report.scene import MARGIN, Point

_SCREEN = (900.0, 740.0)  # The shape that a picture should fit.
_MOST_LAYERED_BOXES = 300
_MOST_LAYERS_CROSSED = 1500  # By all arcs together: the time of Graphviz's dot follows this.
_LEGIBLE = 0.6  # The least scale at which names can be read without zooming.
_GRAPHVIZ = threading.Lock()  # It keeps its state in globals.


class Link(NamedTuple):
    tail: int
    head: int
    arrow: float  # The length of the arrowhead; 0 for none.


class Route(NamedTuple):
    points: list[Point]  # A cubic Bézier spline, which stops at the arrowhead's base.
    tip: Point | None


class Layout(NamedTuple):
    width: float
    height: float
    centres: list[Point]
    routes: list[Route]

    @property
    def scale(self) -> float:
        """How far it must shrink to fit a screen."""
        return min(_SCREEN[0] / self.width, _SCREEN[1] / self.height)


def arrange(sizes: Sequence[Point], links: Sequence[Link]) -> Layout:
    """Put parents before children, unless that would be slow or would make a long thin strip."""
    if not sizes:
        return Layout(2 * MARGIN, 2 * MARGIN, [], [])
    large = len(sizes) > _MOST_LAYERED_BOXES or len(links) > _MOST_LAYERS_CROSSED
    if large or _layers_crossed(len(sizes), links) > _MOST_LAYERS_CROSSED:
        return _spread(sizes, links)
    best = _layered(sizes, links, "TB")
    if best.scale < 1:
        best = max(best, _layered(sizes, links, "LR"), key=lambda layout: layout.scale)
    if best.scale < _LEGIBLE and (spread := _spread(sizes, links)).scale > 2 * best.scale:
        return spread
    return best


def _layers_crossed(n_boxes: int, links: Sequence[Link]) -> int:
    """An estimate, with each box just below its lowest parent."""
    parents: list[list[int]] = [[] for _ in range(n_boxes)]
    for tail, head, _ in links:
        parents[head].append(tail)
    while cycle := find_cycle(parents):  # Two graphs drawn as one can have cycles.
        parents[cycle[0]].remove(cycle[-1])
    layer = [0] * n_boxes
    for box in topological_order(parents):
        layer[box] = max((layer[parent] + 1 for parent in parents[box]), default=0)
    return sum(abs(layer[head] - layer[tail]) for tail, head, _ in links)


def _layered(sizes: Sequence[Point], links: Sequence[Link], direction: str) -> Layout:
    graph = AGraph(directed=True, strict=False)
    between_layers = min(0.38 + len(links) / 250, 0.9)  # Inches; more arcs need more room to part.
    graph.graph_attr.update(rankdir=direction, nodesep=0.2, ranksep=between_layers, pack=14)
    graph.graph_attr.update(nslimit=8, nslimit1=8)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    for box, (width, height) in enumerate(sizes):
        graph.add_node(box, width=width / 72, height=height / 72)
    for link, span in zip(links, _staggered(links), strict=True):
        arrow = {"arrowsize": link.arrow / 11} if link.arrow else {"dir": "none"}
        graph.add_edge(link.tail, link.head, minlen=span, **arrow)
    with _GRAPHVIZ:
        graph.layout("dot")
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - left + MARGIN, top - y + MARGIN

    routes = []
    for link in links:
        points = [point(text) for text in graph.get_edge(link.tail, link.head).attr["pos"].split()]
        routes.append(Route(points[1:], points[0]) if link.arrow else Route(points, None))
    centres = [point(graph.get_node(box).attr["pos"]) for box in range(len(sizes))]
    return Layout(right - left + 2 * MARGIN, top - bottom + 2 * MARGIN, centres, routes)


def _staggered(links: Sequence[Link]) -> list[int]:
    """The layers that each link spans. A hub's many leaves take turns at several depths."""
    degree = Counter(box for link in links for box in link[:2])
    fans = defaultdict(list)
    for index, (tail, head, _) in enumerate(links):
        if degree[head] == 1:
            fans[tail].append(index)
    spans = [1] * len(links)
    for fan in fans.values():
        for turn, index in enumerate(fan):
            spans[index] += turn % min(1 + len(fan) // 8, 3)
    return spans


def _spread(sizes: Sequence[Point], links: Sequence[Link]) -> Layout:
    """Give each box a cell of a grid, near those of its neighbours."""
    pairs = np.array([link[:2] for link in links], int).reshape(-1, 2)
    grid = Grid(np.array(sizes), pairs, _SCREEN[0] / _SCREEN[1])
    curves = grid.curves() + MARGIN * (1 + 1j)
    centres = grid.centres + MARGIN * (1 + 1j)
    routes = []
    for curve, link in zip(curves.tolist(), links, strict=True):
        tip = curve[3]
        back = (curve[2] - tip) / abs(curve[2] - tip) * link.arrow
        points = [(z.real, z.imag) for z in (*curve[:2], curve[2] + back, tip + back)]
        routes.append(Route(points, (tip.real, tip.imag) if link.arrow else None))
    width, height = (grid.shape * grid.cell + 2 * MARGIN).tolist()
    return Layout(width, height, [(z.real, z.imag) for z in centres.tolist()], routes)
