"""Dynamic programming over all subsets (Silander and Myllymäki 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dagsmith.graph.order import Parents
from dagsmith.runtime.intrinsics import lowest_bit
from dagsmith.runtime.jit import inlined, kernel
from dagsmith.runtime.memory import require_memory
from dagsmith.scores.subsets import subset_scores, subset_work
from dagsmith.search.local.order import Rounds
from dagsmith.search.problem import Problem

Scopes = Sequence[Sequence[int]]  # Each variable's possible parents.
_SETS_PER_SLICE = 2**20
_LONG = 1e9  # Before more nanoseconds than this, find a good graph in case it is cut short.


@dataclass(frozen=True)
class SMDP:
    """Scores all n·2^(n−1) families, with no pruning."""

    def search(self, problem: Problem) -> Parents:
        scopes = full_scopes(problem)
        advice = "The method exact needs far less, above all with max_parents."
        require_memory(memory_needed(scopes), f"smdp on {len(scopes)} variables", advice)
        if work_needed(problem, scopes) > _LONG:
            counted = problem.scorer.local_scores
            Rounds(problem).run_budget()
            problem.scorer.local_scores = counted  # Each of those is about to be counted again.
            problem.history.clear()
        problem.offer(best_graph_within(problem, scopes))
        problem.bound = problem.best_score
        return problem.best


def full_scopes(problem: Problem) -> Scopes:
    return [np.flatnonzero(row).tolist() for row in problem.constraints.allowed]


def memory_needed(scopes: Scopes) -> float:
    """Bytes: the best score of each subset, the families' tables, and copies while scoring."""
    return 32 * 2.0 ** min(len(scopes), 500) + sum(8 * 2.0 ** min(len(s), 500) for s in scopes)


def work_needed(problem: Problem, scopes: Scopes) -> float:
    """Estimated nanoseconds."""
    return subset_work(problem.scorer, scopes) + 2 * len(scopes) * 2.0 ** min(len(scopes), 500)


class _Tables(NamedTuple):
    """A set of variables maps to its part within a scope by two look-ups, one for each half."""

    scores: np.ndarray  # float64: each child's best score within each subset of its scope
    low: np.ndarray  # int64 (2^half, n): includes the start of the child's table
    high: np.ndarray  # int64 (2^(n - half), n)
    half: int


def best_graph_within(problem: Problem, scopes: Scopes) -> Parents:
    """The best graph whose parents all lie in the scopes. Cost: O(n·2^n) after scoring."""
    n = len(scopes)
    problem.report("Scoring all subsets")
    tables = _best_parents(problem, scopes)
    best = np.zeros(1 << n)
    for start in range(1, 1 << n, _SETS_PER_SLICE):
        problem.clock.check()
        problem.report("Ordering", start / (1 << n))
        _best_graphs(tables, start, min(start + _SETS_PER_SLICE, 1 << n), best)
    problem.stats["bytes_stored"] = tables.scores.nbytes + best.nbytes

    parents: list[tuple[int, ...]] = [()] * n
    members = (1 << n) - 1
    while members:
        sinks = [sink for sink in range(n) if members >> sink & 1]
        sink = max(sinks, key=lambda x: best[members ^ 1 << x] + _within(tables, x, members))
        members ^= 1 << sink
        kept = members
        for other in sinks:  # Drop whatever the best set does not need.
            if _within(tables, sink, kept & ~(1 << other)) == _within(tables, sink, members):
                kept &= ~(1 << other)
        parents[sink] = tuple(other for other in sinks if kept >> other & 1)
    return parents


def _best_parents(problem: Problem, scopes: Scopes) -> _Tables:
    n, half, constraints = len(scopes), len(scopes) // 2, problem.constraints
    tables = subset_scores(problem.scorer, scopes)
    starts = np.append(0, np.cumsum([len(table) for table in tables]))
    scores, values = np.empty(starts[-1]), np.zeros((n, n), np.int64)
    for child, scope in reversed(list(enumerate(scopes))):
        problem.clock.check()
        values[list(scope), child] = 1 << np.arange(len(scope))
        table = scores[starts[child] : starts[child + 1]]
        table[:] = tables.pop()
        required = int(values[list(constraints.required[child]), child].sum())
        if required or constraints.max_parents < len(scope):
            sets = np.arange(len(table))
            barred = (sets & required != required) | (
                np.bitwise_count(sets) > constraints.max_parents
            )
            table[barred] = -np.inf
        _spread_to_supersets(table)

    def parts(first: int, stop: int) -> np.ndarray:
        bits = (np.arange(1 << (stop - first))[:, None] >> np.arange(stop - first)) & 1
        return bits @ values[first:stop]

    return _Tables(scores, parts(0, half) + starts[:-1], parts(half, n), half)


@kernel
def _spread_to_supersets(table: np.ndarray) -> None:
    """Replace each set's score by the best of its subsets'."""
    bit = 1
    while bit < len(table):
        for start in range(0, len(table), 2 * bit):
            without, with_bit = table[start : start + bit], table[start + bit : start + 2 * bit]
            for offset in range(bit):
                with_bit[offset] = max(with_bit[offset], without[offset])
        bit *= 2


@inlined
def _within(tables: _Tables, child: int, members: int) -> float:
    low, high = members & ((1 << tables.half) - 1), members >> tables.half
    return tables.scores[tables.low[low, child] + tables.high[high, child]]


@kernel
def _best_graphs(tables: _Tables, start: int, stop: int, best: np.ndarray) -> None:
    """best(S) = max over x in S of best(S − x) + bestParents(x, S − x)."""
    for members in range(start, stop):
        top, untried = -np.inf, members
        while untried:
            sink = lowest_bit(untried)
            untried &= untried - 1
            top = max(top, best[members ^ 1 << sink] + _within(tables, sink, members))
        best[members] = top
