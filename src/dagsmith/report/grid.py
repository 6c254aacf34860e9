"""Place a large graph on a grid, with short arcs and no two boxes in one cell."""

from collections.abc import Sequence

import numpy as np

_PIVOTS = 24
_ROUNDS = 60


def place_on_grid(
    n_nodes: int, edges: Sequence[tuple[int, int]], shape: tuple[int, int], cell: np.ndarray
) -> np.ndarray:
    """Each node's (column, row), in a grid of `shape` whose cells are of the size `cell`.

    Takes turns at pulling nodes towards their neighbours and dealing them out to cells again,
    with less pull each round. Cost: O(edges + nodes log² nodes) a round.
    """
    pairs = np.array(edges, int).reshape(-1, 2)
    ends, others = np.concatenate([pairs, pairs[:, ::-1]]).T
    weight = np.bincount(ends, minlength=n_nodes) + 1.0
    cells = _deal(_outline(n_nodes, ends, others), shape, cell)
    best, shortest = cells, np.inf
    for steps in np.geomspace(24, 1, _ROUNDS).round().astype(int):
        places = cells.astype(float)
        for _ in range(steps):
            pull = [np.bincount(ends, axis[others], n_nodes) for axis in places.T]
            places = (places + np.transpose(pull)) / weight[:, None]
        cells = _deal(places + 1e-3 * cells, shape, cell)  # Twins keep their order.
        if (length := np.hypot(*((cells[ends] - cells[others]) * cell).T).sum()) < shortest:
            best, shortest = cells, length
    return best


def _outline(n_nodes: int, ends: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Rough places: the two main axes of the distances from a few nodes that are far apart."""
    nearest = np.full(n_nodes, np.inf)
    distances = []
    for _ in range(_PIVOTS):
        hops = np.full(n_nodes, -1)
        front, depth = np.array([nearest.argmax()]), 0
        while len(front):
            hops[front] = depth
            front = others[(hops[ends] == depth) & (hops[others] < 0)]
            depth += 1
        # A node in another part is just past the farthest. Pivots go to the larger parts first.
        hops[hops < 0] = depth
        nearest = np.minimum(nearest, hops) * (np.bincount(ends, minlength=n_nodes) > 0)
        distances.append(hops - hops.mean())
    matrix = np.transpose(distances)
    axes = np.linalg.eigh(matrix.T @ matrix)[1][:, :-3:-1]
    return (matrix @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))).round(6)


def _deal(places: np.ndarray, shape: tuple[int, int], cell: np.ndarray) -> np.ndarray:
    """A cell for each place: halve every block of cells, and the places in it, until it is one."""
    nodes = np.arange(len(places))
    corner = np.zeros((len(places), 2), int)
    size = np.tile(shape, (len(places), 1))
    while size.max() > 1:
        block = corner[:, 0] * shape[1] + corner[:, 1]
        axis = np.argmax(size * cell * (size > 1), axis=1)
        order = np.lexsort((places[nodes, axis], block))
        counts = np.bincount(block)
        rank = np.empty_like(nodes)
        rank[order] = nodes - (counts.cumsum() - counts)[block[order]]
        length = size[nodes, axis]
        half = length // 2
        beyond = rank >= np.round(counts[block] * half / length)
        corner[nodes, axis] += half * beyond
        size[nodes, axis] = np.where(beyond, length - half, half)
    return corner
