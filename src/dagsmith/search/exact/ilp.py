"""Branch and cut, with one binary variable for each parent set (Bartlett and Cussens 2017)."""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np

from dagsmith.graph.order import find_cycle
from dagsmith.search.exact.branching import Brancher, propagate
from dagsmith.search.exact.clusters import Clusters, broken_clusters, cluster_cuts
from dagsmith.search.exact.contest import Contest
from dagsmith.search.exact.relaxation import Relaxation, Solution
from dagsmith.search.exact.rounding import rounded_cuts
from dagsmith.search.exact.scoring import CandidateSearch

_FIRST_SETS = 10  # Of each child; pricing brings in the rest.
_CUTS_PER_ROUND = 100
_FEW_CUTS = 30  # With fewer broken clusters than this, rounded cuts are sought too.
# Cutting ends after so many rounds that each close less than this share of the gap.
_ROOT_STALL = (5, 0.002)
_NODE_STALL = (2, 0.01)


@dataclass(frozen=True)
class BranchAndCut(CandidateSearch):
    """Anytime: the bound falls and the graph improves until they meet."""

    def solve(self, contest: Contest) -> None:
        branch_and_cut(contest, self.budget(contest.problem))


def branch_and_cut(contest: Contest, budget: float) -> None:
    """Search until solved, or until the LP has done `budget` estimated nanoseconds of work."""
    contest.anneal()
    if not contest.solved:
        _Tree(contest, budget).search()


class _Tree:
    """A node is a mask of allowed sets. Waiting ones are held packed, highest bound first."""

    def __init__(self, contest: Contest, budget: float) -> None:
        self.contest, self.candidates, self.budget = contest, contest.candidates, budget
        self.relaxation = Relaxation(contest.candidates, contest.problem.clock)
        self.brancher = Brancher(self.relaxation)
        self.waiting: list[tuple[float, int, np.ndarray]] = []
        self.serials = count()
        self.nodes = 0
        places = np.arange(len(self.candidates.scores))
        best_few = places - self.candidates.starts[self.candidates.children] < _FIRST_SETS
        best_few[self.candidates.starts[1:] - 1] = True
        self.relaxation.add_sets(np.flatnonzero(best_few))

    def search(self) -> None:
        contest, n_sets = self.contest, len(self.candidates.scores)
        self._wait(contest.bound, np.ones(n_sets, bool))
        while not contest.solved and self.relaxation.work < self.budget:
            bound, _, packed = heapq.heappop(self.waiting)
            self.nodes += 1
            self._visit(-bound, np.unpackbits(packed, count=n_sets).view(bool))
            self._publish(-np.inf)
            if self.nodes & (self.nodes - 1) == 0:
                contest.anneal()

    def _wait(self, bound: float, allowed: np.ndarray) -> None:
        heapq.heappush(self.waiting, (-bound, -next(self.serials), np.packbits(allowed)))

    def _publish(self, bound: float) -> None:
        """`bound` is that of the node in hand."""
        problem = self.contest.problem
        self.contest.prove(max(bound, -self.waiting[0][0] if self.waiting else -np.inf))
        problem.stats.update(nodes=self.nodes, simplex_iterations=self.relaxation.iterations)
        problem.end_iteration("Branch and cut", problem.best_score)

    def _visit(self, bound: float, allowed: np.ndarray) -> None:
        """Tighten the node with sets and cuts while that pays, then branch."""
        contest, relaxation = self.contest, self.relaxation
        if not propagate(self.candidates, allowed):
            return
        if allowed.sum() == relaxation.n:
            contest.offer(self.candidates.graph(np.flatnonzero(allowed)))
            return
        patience, share = _ROOT_STALL if self.nodes == 1 else _NODE_STALL
        last_value, stalls = np.inf, 0
        for _ in range(1000):
            solution = relaxation.solve(allowed)
            bound = min(bound, solution.bound)
            cycle = self._try_rounding(solution)
            if bound <= contest.cutoff:
                return
            self._publish(bound)
            allowed &= solution.bound - solution.losses > contest.cutoff
            relaxation.drop_idle(solution.losses)
            n_new_sets = relaxation.add_promising_sets(np.where(allowed, solution.losses, np.inf))
            gap = solution.value - contest.cutoff
            if gap > 0:
                stalls = stalls + 1 if last_value - solution.value < share * gap else 0
                last_value = solution.value
            n_new_cuts = 0
            if stalls < patience and gap > 0:
                n_new_cuts = self._cut(solution, cycle)
            if not (n_new_sets or n_new_cuts) or relaxation.work > self.budget:
                break
        for side in self.brancher.split(allowed, solution, bound - contest.cutoff):
            self._wait(bound, side)

    def _cut(self, solution: Solution, cycle: Clusters | None) -> int:
        relaxation, used = self.relaxation, (solution.sets, solution.shares)
        clusters = broken_clusters(self.candidates, *used, _CUTS_PER_ROUND)
        clusters = clusters if len(clusters.ks) or cycle is None else cycle
        count = 0
        if len(clusters.ks) < _FEW_CUTS:
            count = relaxation.add_cuts(rounded_cuts(self.candidates, relaxation.cuts, *used))
        return count + relaxation.add_cuts(cluster_cuts(self.candidates, clusters))

    def _try_rounding(self, solution: Solution) -> Clusters | None:
        """If the solution is whole, offer its graph, or return the cut that its cycle breaks."""
        whole, n = solution.sets[solution.shares > 0.99], self.relaxation.n
        if not np.array_equal(self.candidates.children[whole], np.arange(n)):
            return None
        graph = self.candidates.graph(whole)
        if cycle := find_cycle(graph):
            return Clusters(np.isin(np.arange(n + 1), cycle)[None], np.ones(1, np.int64))
        self.contest.offer(graph)
        return None
