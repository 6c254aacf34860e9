"""A pool of good parent sets, grown around those that good graphs use."""

from collections.abc import Collection, Iterable

import numpy as np

from dagsmith.graph.constraints import Constraints
from dagsmith.parents.candidates import Scored, collect, scored
from dagsmith.runtime.jit import kernel
from dagsmith.scores.families import Families, count_parents, pack_families
from dagsmith.scores.scorer import Scorer

Family = tuple[int, Collection[int]]
_SCORES_PER_BATCH = 2**21


class Pool:
    """Every set in `candidates` obeys the constraints, and the required set is always there."""

    def __init__(self, scorer: Scorer, constraints: Constraints) -> None:
        self._scorer = scorer
        self._constraints = constraints
        self._free = constraints.free_matrix()
        self._expanded: set[tuple[int, frozenset[int]]] = set()
        least = pack_families(range(scorer.n_variables), constraints.required)
        self.candidates = collect(scorer.n_variables, [scored(least, scorer.scores(least))])

    def unexpanded(self, families: Iterable[Family]) -> list[Family]:
        """Those that are permitted and not yet expanded, each once."""
        keys = dict.fromkeys((child, frozenset(parents)) for child, parents in families)
        return [k for k in keys if k not in self._expanded and self._constraints.permits(*k)]

    def expand(self, families: Iterable[Family], breadth: int) -> None:
        """Add each family, with its `breadth` best additions of a parent and all its deletions."""
        new = self.unexpanded(families)
        self._expanded.update((child, frozenset(parents)) for child, parents in new)
        step = max(1, _SCORES_PER_BATCH // self._scorer.n_variables)
        batches = [
            self._neighbours(new[at : at + step], breadth) for at in range(0, len(new), step)
        ]
        if batches:
            self.candidates = collect(self._scorer.n_variables, batches, self.candidates)

    def _neighbours(self, batch: list[Family], breadth: int) -> Scored:
        families = pack_families((child for child, _ in batch), [parents for _, parents in batch])
        wanted = self._free[families.children]
        for row, (_, parents) in enumerate(batch):
            if len(parents) == self._constraints.max_parents:
                droppable = wanted[row, list(parents)]
                wanted[row] = False
                wanted[row, list(parents)] = droppable
        own, changed = self._scorer.neighbours(families, wanted)
        width = families.parents.shape[1] + 1
        room = len(batch) * (min(breadth, wanted.shape[1]) + width)
        found = Scored(np.empty(room, np.int32), np.empty((room, width), np.int32), np.empty(room))
        count = _pick(families, own, changed, breadth, found)
        return Scored(*(part[:count] for part in found))


@kernel
def _pick(
    families: Families, own: np.ndarray, changed: np.ndarray, breadth: int, found: Scored
) -> int:
    """List each family, its deletions and its best gaining additions. Overwrites `changed`."""
    count = 0
    for family in range(len(own)):
        parents, scores = families.parents[family], changed[family]
        size = count_parents(parents)
        for step in range(-1, size + breadth):
            toggled, score = -1, own[family]
            if step >= size:
                for variable in range(len(scores)):
                    if scores[variable] > score:
                        toggled, score = variable, scores[variable]
                if toggled < 0:
                    break
            elif step >= 0:
                toggled, score = parents[step], scores[parents[step]]
            if toggled >= 0:
                scores[toggled] = -np.inf
            if score > -np.inf:
                row, filled = found.parents[count], 0
                row[:] = -1
                for slot in range(size):
                    row[filled] = parents[slot]
                    filled += parents[slot] != toggled
                row[filled] = toggled if step >= size else -1
                found.children[count], found.scores[count] = families.children[family], score
                count += 1
    return count
