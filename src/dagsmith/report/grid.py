"""Lay a large graph out on a grid, with short arcs that bend round the boxes where they can."""

import math
from itertools import product

import numpy as np

_CELLS_PER_BOX = 1.15
_GAP = np.array([26, 38])
_PIVOTS = 24
_PULLS = 40
_SWAPS = 1200
_BENDS = np.array(list(product([0, 1, -1, 2, -2, 3, -3], repeat=2)))  # Of the two control points.
_STEP = np.linspace(0, 1, 42)[1:-1]
_BEZIER = np.array([math.comb(3, k) * _STEP**k * (1 - _STEP) ** (3 - k) for k in range(4)])
_ARCS_AT_ONCE = 64


class Grid:
    """Boxes of these `sizes`, each in a cell of its own. Points are complex numbers."""

    def __init__(self, sizes: np.ndarray, arcs: np.ndarray, aspect: float) -> None:
        self.sizes = sizes  # float64 (boxes, 2)
        self.arcs = arcs  # int64 (arcs, 2)
        crowding = np.clip(len(arcs) / len(sizes) / 1.6, 1, 2.5)  # More arcs need wider gaps.
        self.cell = sizes.max(axis=0) + _GAP * crowding
        n_cells = _CELLS_PER_BOX * len(sizes)
        columns = math.ceil(math.sqrt(n_cells * aspect * self.cell[1] / self.cell[0]))
        self.shape = np.array([columns, math.ceil(n_cells / columns)])
        self._ends, self._others = np.concatenate([arcs, arcs[:, ::-1]]).T
        self.cells = self._swapped(self._pulled())  # int64 (boxes, 2)
        self.centres = self._centres_of(self.cells)

    def curves(self) -> np.ndarray:
        """Each arc's four Bézier points, from border to border."""
        owner = self._owners(self.cells)
        parts = np.array_split(self.arcs, 1 + len(self.arcs) // _ARCS_AT_ONCE)
        return np.concatenate([self._clearest(part, owner) for part in parts])

    def _centres_of(self, cells: np.ndarray) -> np.ndarray:
        return (cells + 0.5) @ (self.cell * [1, 1j])

    def _owners(self, cells: np.ndarray) -> np.ndarray:
        """The box in each cell, or -1."""
        owner = np.full(self.shape, -1)
        owner[cells[:, 0], cells[:, 1]] = np.arange(len(cells))
        return owner

    def _lengths(self, moved: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The length of each box's arcs, if it alone were to go where `moved` says."""
        spans = self._centres_of(moved)[self._ends] - self._centres_of(cells)[self._others]
        return np.bincount(self._ends, np.abs(spans), len(cells))

    def _pulled(self) -> np.ndarray:
        """Take turns at pulling boxes towards their neighbours and dealing them out again."""
        n_boxes, ends, others = len(self.sizes), self._ends, self._others
        weight = np.bincount(ends, minlength=n_boxes) + 1.0
        cells = _deal(_outline(n_boxes, ends, others), self.shape, self.cell)
        for steps in np.geomspace(24, 2, _PULLS).round().astype(int):
            places = cells.astype(float)
            for _ in range(steps):
                pull = [np.bincount(ends, axis[others], n_boxes) for axis in places.T]
                places = (places + np.transpose(pull)) / weight[:, None]
            cells = _deal(places + 1e-3 * cells, self.shape, self.cell)  # Twins keep their order.
        return cells

    def _swapped(self, cells: np.ndarray) -> np.ndarray:
        """Pair off nearby cells, and swap those that shorten the arcs, ever more strictly."""
        random = np.random.default_rng(0)
        for slack in np.linspace(self.cell.mean(), 0, _SWAPS):
            reach, phase = random.integers(1, 5, 2), random.integers(0, 4, 2)
            # Mirroring each run of `reach` cells pairs them off.
            moved = cells + reach - 1 - 2 * ((cells + phase) % reach)
            inside = ((moved >= 0) & (moved < self.shape)).all(axis=1)
            moved[~inside] = cells[~inside]
            partner = self._owners(cells)[moved[:, 0], moved[:, 1]]
            # Two neighbours that swap stay as far apart, though each alone would land on the other.
            spans = np.abs(self._centres_of(moved) - self._centres_of(cells))
            joined = np.bincount(self._ends, partner[self._ends] == self._others, len(cells))
            cost = self._lengths(moved, cells) + joined * spans - self._lengths(cells, cells)
            cost -= slack * random.random(len(cells)) / 2
            taken = cost + np.where(partner >= 0, cost[partner], 0) < 0
            cells = np.where(taken[:, None], moved, cells)
        return cells

    def _clearest(self, arcs: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """Of several bends of each arc, the slightest of those that pass under the fewest boxes."""
        tail, head = arcs.T[:, :, None]
        start, end = self.centres[tail], self.centres[head]
        chord = end - start
        aside = 1j * chord / np.abs(chord) * np.minimum(np.abs(chord) / 5, self.cell.max() / 3.5)
        start, end = self._border(tail, end), self._border(head, start)
        first = start + 0.3 * (end - start) + aside * _BENDS[:, 0]
        second = end - 0.3 * (end - start) + aside * _BENDS[:, 1]
        start, end = self._border(tail, first), self._border(head, second)
        curves = np.stack([start, first, second, end], axis=-1)  # (arcs, bends, 4)
        points = np.einsum("abk,ks->abs", curves, _BEZIER)
        column, row = (points.real // self.cell[0]), (points.imag // self.cell[1])
        outside = (column < 0) | (row < 0) | (column >= self.shape[0]) | (row >= self.shape[1])
        box = owner[np.where(outside, 0, column).astype(int), np.where(outside, 0, row).astype(int)]
        offset, reach = points - self.centres[box], self.sizes / 2 + 4
        under = (np.abs(offset.real) < reach[box, 0]) & (np.abs(offset.imag) < reach[box, 1])
        under &= (box >= 0) & (box != tail[..., None]) & (box != head[..., None])
        cost = (under + 50 * outside).sum(axis=-1) + 0.1 * np.abs(_BENDS).sum(axis=1)
        return curves[np.arange(len(arcs)), cost.argmin(axis=1)]

    def _border(self, box: np.ndarray, towards: np.ndarray) -> np.ndarray:
        ray, half = towards - self.centres[box], self.sizes[box] / 2
        extent = np.maximum(np.abs(ray.real) / half[..., 0], np.abs(ray.imag) / half[..., 1])
        return self.centres[box] + ray / extent


def _outline(n_boxes: int, ends: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Rough places: the two main axes of the distances from a few boxes that are far apart."""
    nearest = np.full(n_boxes, np.inf)
    distances = []
    for _ in range(_PIVOTS):
        hops = np.full(n_boxes, -1)
        front, depth = np.array([nearest.argmax()]), 0
        while len(front):
            hops[front] = depth
            front = others[(hops[ends] == depth) & (hops[others] < 0)]
            depth += 1
        # A box in another part is just past the farthest. Pivots go to the larger parts first.
        hops[hops < 0] = depth
        nearest = np.minimum(nearest, hops) * (np.bincount(ends, minlength=n_boxes) > 0)
        distances.append(hops - hops.mean())
    matrix = np.transpose(distances)
    axes = np.linalg.eigh(matrix.T @ matrix)[1][:, :-3:-1]
    return (matrix @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))).round(6)


def _deal(places: np.ndarray, shape: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """A cell for each place: halve every block of cells, and the places in it, until it is one."""
    boxes = np.arange(len(places))
    corner = np.zeros((len(places), 2), int)
    size = np.tile(shape, (len(places), 1))
    while size.max() > 1:
        block = corner[:, 0] * shape[1] + corner[:, 1]
        axis = np.argmax(size * cell * (size > 1), axis=1)
        order = np.lexsort((places[boxes, axis], block))
        counts = np.bincount(block)
        rank = np.empty_like(boxes)
        rank[order] = boxes - (counts.cumsum() - counts)[block[order]]
        length = size[boxes, axis]
        half = length // 2
        beyond = rank >= np.round(counts[block] * half / length)
        corner[boxes, axis] += half * beyond
        size[boxes, axis] = np.where(beyond, length - half, half)
    return corner
