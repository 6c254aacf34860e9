"""A DAG that knows the gain of adding, deleting or reversing each arc."""

from typing import NamedTuple

import numpy as np

from dagsmith.graph.constraints import Constraints
from dagsmith.graph.order import Parents
from dagsmith.runtime.jit import inlined, kernel, subkernel
from dagsmith.runtime.memory import require_memory
from dagsmith.scores.families import Families, count_parents, unpack_parents
from dagsmith.scores.scorer import Scorer

_NONE, _ADD, _DELETE, _REVERSE = range(4)


class _State(NamedTuple):
    parents: np.ndarray  # int32 (n, max_parents), padded with -1
    free: np.ndarray  # bool (child, parent): arcs that may be added or deleted
    gains: np.ndarray  # float64 (child, parent): of adding the arc, or deleting it if present
    ceilings: np.ndarray  # float64 (n,): no legal addition to this child gains more
    barred_until: np.ndarray  # int32 (n, n), symmetric: the step at which a pair is free again
    ancestors: np.ndarray  # uint64 (n, words), bitsets
    walk: np.ndarray  # int32 (2, n), scratch


class Neighbourhood:
    """A move rescores only the one or two families that it changes."""

    def __init__(self, scorer: Scorer, constraints: Constraints, start: Parents) -> None:
        n = scorer.n_variables
        require_memory(26.0 * n * n, f"Climbing over {n:,} variables", "Use fewer columns.")
        self._scorer = scorer
        self._steps = 0
        self._state = _State(
            np.full((n, constraints.max_parents), -1, np.int32),
            constraints.free_matrix(),
            np.empty((n, n)),
            np.empty(n),
            np.zeros((n, n), np.int32),
            np.empty((n, -(-n // 64)), np.uint64),
            np.empty((2, n), np.int32),
        )
        for child, parents in enumerate(start):
            self._state.parents[child, : len(parents)] = list(parents)
        self._stale = np.arange(n, dtype=np.int32)

    def parents(self) -> Parents:
        return unpack_parents(self._state.parents)

    def move(self, least_gain: float, tenure: int = 0, record: float = np.inf) -> float | None:
        """Make the best legal move if it gains more than `least_gain`, and return its gain.

        The pair it touches is then barred for `tenure` moves, but for a gain above `record`.
        Ties go to the lowest indices.
        """
        state, stale = self._state, self._stale
        families = Families(stale, state.parents.take(stale, axis=0))
        own, changed = self._scorer.neighbours(families, state.free.take(stale, axis=0))
        self._steps += 1
        kind, child, parent, gain = _move(
            state, stale, own, changed, self._steps, tenure, float(least_gain), float(record)
        )
        self._stale = np.array([child, parent] if kind == _REVERSE else [child], np.int32)
        return None if kind == _NONE else gain


@kernel
def _move(
    state: _State,
    stale: np.ndarray,
    own: np.ndarray,
    changed: np.ndarray,
    step: int,
    tenure: int,
    least_gain: float,
    record: float,
) -> tuple[int, int, int, float]:
    """Take in the stale families' scores, then find and make the best move.

    Cost: O(arcs * n / 64), plus O(n) for each child that could hold the best addition.
    """
    parents, gains = state.parents, state.gains
    n, max_parents = parents.shape
    for position in range(len(stale)):
        child = stale[position]
        state.ceilings[child] = np.inf
        for parent in range(n):
            gains[child, parent] = changed[position, parent] - own[position]
    _find_ancestors(parents, state.walk, state.ancestors)

    kind, best_child, best_parent, best = _NONE, 0, 0, least_gain
    for child in range(n):
        size = count_parents(parents[child])
        for position in range(size):
            parent = parents[child, position]
            least = max(best, record) if state.barred_until[child, parent] > step else best
            gain = gains[child, parent]
            if gain > least:
                kind, best_child, best_parent, best, least = _DELETE, child, parent, gain, gain
            gain += gains[parent, child]
            has_room = parents[parent, max_parents - 1] < 0
            if gain > least and has_room and _is_only_path(state, parent, child):
                kind, best_child, best_parent, best = _REVERSE, child, parent, gain
        if size < max_parents and state.ceilings[child] > best:
            state.walk[0, :] = 0
            for position in range(size):
                state.walk[0, parents[child, position]] = 1
            ceiling = -np.inf
            for parent in range(n):
                gain = gains[child, parent]
                if gain <= min(ceiling, best) or state.walk[0, parent]:
                    continue
                if not _is_ancestor(state.ancestors, child, parent):
                    ceiling = max(ceiling, gain)
                    if gain > best and (state.barred_until[child, parent] <= step or gain > record):
                        kind, best_child, best_parent, best = _ADD, child, parent, gain
            state.ceilings[child] = ceiling

    if kind != _NONE:
        _toggle(parents[best_child], best_parent)
        if kind == _REVERSE:
            _toggle(parents[best_parent], best_child)
        if kind != _ADD:  # Paths from the parent's ancestors may be gone, and free new additions.
            for node in range(n):
                if node == best_parent or _is_ancestor(state.ancestors, node, best_parent):
                    state.ceilings[node] = np.inf
        state.barred_until[best_child, best_parent] = step + tenure + 1
        state.barred_until[best_parent, best_child] = step + tenure + 1
    return kind, best_child, best_parent, best


@inlined
def _is_ancestor(ancestors: np.ndarray, older: int, younger: int) -> bool:
    return (ancestors[younger, older >> 6] >> np.uint64(older & 63)) & np.uint64(1) != 0


@inlined
def _is_only_path(state: _State, parent: int, child: int) -> bool:
    for position in range(count_parents(state.parents[child])):
        if _is_ancestor(state.ancestors, parent, state.parents[child, position]):
            return False
    return True


@subkernel
def _toggle(parents: np.ndarray, variable: int) -> None:
    size = count_parents(parents)
    for position in range(size):
        if parents[position] == variable:
            parents[position] = parents[size - 1]
            parents[size - 1] = -1
            return
    parents[size] = variable


@subkernel
def _find_ancestors(parents: np.ndarray, walk: np.ndarray, ancestors: np.ndarray) -> None:
    """Depth first: a node takes in each parent's ancestors once that parent is finished."""
    stack, done = walk[0], walk[1]  # done[v] counts v's finished parents; -1 is unvisited.
    done[:] = -1
    ancestors[:] = 0
    for root in range(len(parents)):
        depth, stack[0] = 0 if done[root] < 0 else -1, root
        while depth >= 0:
            node = stack[depth]
            done[node] = max(done[node], 0)
            parent = parents[node, done[node]] if done[node] < parents.shape[1] else -1
            if parent < 0:
                depth -= 1
            elif done[parent] < 0:
                depth += 1
                stack[depth] = parent
            else:
                for word in range(ancestors.shape[1]):
                    ancestors[node, word] |= ancestors[parent, word]
                ancestors[node, parent >> 6] |= np.uint64(1) << np.uint64(parent & 63)
                done[node] += 1
