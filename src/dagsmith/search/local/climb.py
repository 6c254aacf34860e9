"""Hill climbing and tabu search over single arcs."""

from dataclasses import dataclass

import numpy as np

from dagsmith.errors import check_whole
from dagsmith.graph.constraints import Constraints
from dagsmith.graph.order import Parents
from dagsmith.search.local.moves import Neighbourhood
from dagsmith.search.problem import Problem


@dataclass(frozen=True)
class HillClimbing:
    """Make the best addition, deletion or reversal of an arc until none gains."""

    def search(self, problem: Problem) -> Parents:
        return climb(problem, problem.constraints)


@dataclass(frozen=True)
class Tabu:
    """Climb, then go on with the least bad moves that touch no recently changed pair."""

    tenure: int = 30  # Moves for which a changed pair is left alone.
    patience: int = 200  # Moves without a new best graph before it stops.

    def __post_init__(self) -> None:
        check_whole("tenure", self.tenure, 0)
        check_whole("patience", self.patience, 0)

    def search(self, problem: Problem) -> Parents:
        return climb(problem, problem.constraints, self.tenure, self.patience)


def climb(
    problem: Problem, constraints: Constraints, tenure: int = 0, patience: int = 0
) -> Parents:
    """Climb from the problem's best graph, within `constraints`, which may be tighter than its."""
    graph = Neighbourhood(problem.scorer, constraints, problem.best)
    tolerance = problem.scorer.tolerance
    tenure = min(tenure, problem.n_variables)  # Or a small graph would have every pair barred.
    score, in_vain = problem.best_score, 0
    try:
        while (gain := graph.move(tolerance)) is not None:
            score += gain
            problem.end_iteration("Climbing", score)
    finally:
        problem.offer(graph.parents())
    while in_vain < patience:
        record = problem.best_score - score + tolerance
        if (gain := graph.move(-np.inf, tenure, record)) is None:
            break
        score += gain
        in_vain = 0 if gain > record else in_vain + 1
        if in_vain == 0:
            problem.offer(graph.parents(), score)
        problem.end_iteration("Tabu search", score)
    return problem.best
