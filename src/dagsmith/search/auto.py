"""The default method."""

from dataclasses import dataclass

from dagsmith.graph.order import Parents
from dagsmith.scores.listed import ListedScorer
from dagsmith.search.exact.choose import Exact, smdp_work
from dagsmith.search.exact.contest import Contest
from dagsmith.search.exact.ilp import branch_and_cut
from dagsmith.search.local.order import OrderSearch, Rounds
from dagsmith.search.problem import Problem

# Estimated nanoseconds.
_PROOF_WORK = 5e8
_SMALL_PROOF_WORK = 5e9
_POLISH_WORK = 1.5e8

_SMALL = 15  # Variables.
_MOST_POLISHED = 2000  # Parent sets.


@dataclass(frozen=True)
class Auto(OrderSearch):
    """A proof where one is cheap. Otherwise order search, then a short exact search of its pool.

    That finds optima which only a narrow range of orders admits.
    """

    def search(self, problem: Problem) -> Parents:
        affordable = _SMALL_PROOF_WORK if problem.n_variables <= _SMALL else _PROOF_WORK
        affordable *= self.effort
        if problem.spends_time_limit:
            affordable = 0.5e9 * problem.clock.remaining
        if isinstance(problem.scorer, ListedScorer) or smdp_work(problem) <= affordable:
            return Exact(self.effort).search(problem)
        rounds = Rounds(problem, self.effort)
        rounds.run_budget()
        if len(rounds.pool.candidates.scores) <= _MOST_POLISHED * self.effort:
            contest = Contest(problem, rounds.pool.candidates, complete=False)
            branch_and_cut(contest, _POLISH_WORK * self.effort)
        rounds.run_out_the_clock()
        return problem.best
