"""Choose the arc to branch on, and work out what a choice implies."""

import numpy as np

from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.jit import kernel
from dagsmith.scores.families import count_parents
from dagsmith.search.exact.relaxation import Relaxation, Solution

_MOST_PROBED = 8
_PROBE_ITERATIONS = 40
_RELIABLE = 2  # Probes of an arc after which its average is trusted.


class Brancher:
    """Reliability branching (Achterberg, Koch and Martin 2005) on arcs."""

    def __init__(self, relaxation: Relaxation) -> None:
        self._relaxation, self._candidates = relaxation, relaxation.candidates
        # For an arc: its number of probes, and the bound's total fall per unit with and without.
        self._record: dict[tuple[int, int], np.ndarray] = {}

    def split(self, allowed: np.ndarray, solution: Solution, gap: float) -> list[np.ndarray]:
        """Two smaller sets of allowed candidates that hold all the graphs between them."""
        shares: dict[tuple[int, int], float] = {}
        families = self._candidates.families(solution.sets)
        for (child, parents), share in zip(families, solution.shares.tolist(), strict=True):
            for parent in parents:
                shares[parent, child] = shares.get((parent, child), 0.0) + share
        moves = {arc: np.array([1 - x, x]) for arc, x in shares.items() if 1e-4 < x < 1 - 1e-4}
        usual = sum(self._record.values(), np.full(3, 1e-6))

        def promise(arc: tuple[int, int]) -> float:
            record = self._record.get(arc, usual)
            return float(np.prod(np.clip(moves[arc] * record[1:] / record[0], 1e-3, gap + 1e-3)))

        ranked = sorted(moves, key=promise, reverse=True)
        unproven = [arc for arc in ranked if self._record.get(arc, [0])[0] < _RELIABLE]
        for arc in unproven[:_MOST_PROBED]:
            sides = self._sides(allowed, arc)
            values = [self._relaxation.probe(side, _PROBE_ITERATIONS) for side in sides]
            falls = np.clip(solution.value - np.array(values), 0, gap) / moves[arc]
            self._record[arc] = self._record.get(arc, 0) + np.array([1, *falls])
        known = [arc for arc in ranked if arc in self._record]
        for arc in sorted(known, key=promise, reverse=True):
            sides = self._sides(allowed, arc)
            if all(side.sum() < allowed.sum() for side in sides):
                return sides
        return self._any_split(allowed, solution)

    def _sides(self, allowed: np.ndarray, arc: tuple[int, int]) -> list[np.ndarray]:
        """With the arc, and without it."""
        parent, child = arc
        own = slice(*self._candidates.starts[child : child + 2])
        uses = (self._candidates.parents[own] == parent).any(axis=1)
        sides = [allowed.copy(), allowed.copy()]
        sides[0][own] &= uses
        sides[1][own] &= ~uses
        return sides

    def _any_split(self, allowed: np.ndarray, solution: Solution) -> list[np.ndarray]:
        """Where the LP offers no arc, set one candidate against its rivals. This always ends."""
        children = self._candidates.children
        rivalled = (
            allowed & (np.bincount(children[allowed], minlength=children[-1] + 1) > 1)[children]
        )
        if not rivalled.any():
            return [allowed]
        entry = np.flatnonzero(rivalled)[solution.losses[rivalled].argmin()]
        sides = [allowed & (children != children[entry]), allowed.copy()]
        sides[0][entry], sides[1][entry] = True, False
        return sides


def propagate(candidates: Candidates, allowed: np.ndarray) -> bool:
    """Disallow sets that close a cycle of arcs which are now certain. False if no DAG is left."""
    n = len(candidates.starts) - 1
    return _propagate(candidates, np.empty((n, n), bool), np.empty(n, np.int64), allowed)


@kernel
def _propagate(
    candidates: Candidates, above: np.ndarray, votes: np.ndarray, allowed: np.ndarray
) -> bool:
    n, changed = len(votes), True
    while changed:
        changed = False
        for child in range(n):
            votes[:], n_allowed = 0, 0
            for entry in range(candidates.starts[child], candidates.starts[child + 1]):
                n_allowed += allowed[entry]
                for slot in range(count_parents(candidates.parents[entry]) * allowed[entry]):
                    votes[candidates.parents[entry, slot]] += 1
            if n_allowed == 0:
                return False
            for parent in range(n):
                above[child, parent] = votes[parent] == n_allowed
        for middle in range(n):  # Warshall's closure: above[v, u] if u must be v's ancestor.
            for node in range(n):
                if above[node, middle]:
                    for other in range(n):
                        above[node, other] |= above[middle, other]
        for entry in range(len(allowed)):
            for slot in range(count_parents(candidates.parents[entry]) * allowed[entry]):
                if above[candidates.parents[entry, slot], candidates.children[entry]]:
                    allowed[entry], changed = False, True
    return True
