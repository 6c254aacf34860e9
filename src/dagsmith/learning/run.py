"""Run one method on one sample: what every method shares, written once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dagsmith.errors import DagsmithError
from dagsmith.graph.constraints import Constraints
from dagsmith.graph.equivalence import undecided_arcs
from dagsmith.graph.knowledge import Knowledge
from dagsmith.graph.order import Parents
from dagsmith.runtime.clock import OutOfTime
from dagsmith.runtime.progress import Progress
from dagsmith.runtime.workers import Workers
from dagsmith.scores.definitions import LogLikelihood, Score
from dagsmith.scores.scorer import Scorer
from dagsmith.search.local.chow_liu import ChowLiu
from dagsmith.search.problem import Method, Problem
from dagsmith.table.sample import Sample

PROOF_TOLERANCE = 1e-4  # `optimal` means that no graph scores this much higher.


@dataclass(frozen=True)
class Plan:
    """How to learn, apart from the data. It pickles."""

    method: Method
    score: Score
    knowledge: Knowledge
    seed: int = 0

    def __post_init__(self) -> None:
        unlimited = self.knowledge.max_parents is None and not isinstance(self.method, ChowLiu)
        if isinstance(self.score, LogLikelihood) and not self.score.arc_penalty and unlimited:
            raise DagsmithError(
                "No arc ever lowers loglik, so with no limit on parents every complete graph is "
                "best. Give max_parents, or use a penalised score such as bic."
            )


@dataclass(frozen=True)
class Outcome:
    """What a run found, by index."""

    parents: Parents
    undecided: list[tuple[int, int]]
    score: float
    bound: float | None
    optimal: bool
    history: list[float]
    stats: dict[str, Any]
    notes: list[str]
    interrupted: bool


def run(
    plan: Plan,
    sample: Sample,
    names: Sequence[str],
    workers: Workers,
    reporter: Callable[[Progress], None] = lambda _: None,
    spends_time_limit: bool = False,
) -> Outcome:
    """Search until done, out of time or interrupted; each ends with the best graph so far."""
    constant = np.flatnonzero(sample.n_states == 1).tolist()
    constraints = Constraints.build(plan.knowledge, names, lone=constant)
    scorer = Scorer(sample, plan.score, workers)
    problem = Problem(scorer, constraints, names, plan.seed, reporter, spends_time_limit)
    interrupted = False
    try:
        parents = plan.method.search(problem)
    except OutOfTime:
        parents = problem.best
        problem.notes.append("The time limit ended the search. This is the best graph so far.")
    except KeyboardInterrupt:
        parents, interrupted = problem.best, True
        problem.notes.append("The search was interrupted. This is the best graph so far.")
    score = scorer.graph_score(parents)
    bound = None if problem.bound is None else max(problem.bound, score)
    return Outcome(
        parents,
        undecided_arcs(parents, _settled_by(constraints, sample)),
        score,
        bound,
        bound is not None and bound - score <= PROOF_TOLERANCE,
        problem.history or [score],
        {"local_scores": scorer.local_scores} | problem.stats,
        problem.notes,
        interrupted,
    )


def _settled_by(constraints: Constraints, sample: Sample) -> Callable[[int, int], bool]:
    """Knowledge settles an arc whose reverse it rules out; an intervention, all at its target."""
    targets = set() if sample.intervened is None else set(np.unique(sample.intervened).tolist())
    return lambda parent, child: (
        not constraints.allowed[parent, child] or parent in targets or child in targets
    )
