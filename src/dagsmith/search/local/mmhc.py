"""Max-min hill climbing (Tsamardinos, Brown and Aliferis 2006)."""

from dataclasses import dataclass, replace

from dagsmith.graph.order import Parents
from dagsmith.scores.independence import Tester
from dagsmith.search.constraint.mmpc import mmpc
from dagsmith.search.constraint.settings import TestOptions
from dagsmith.search.local.climb import climb
from dagsmith.search.problem import Problem


@dataclass(frozen=True)
class MMHC(TestOptions):
    """Climb, adding only arcs between variables that MMPC finds to be neighbours."""

    def search(self, problem: Problem) -> Parents:
        problem.report("Finding neighbours")
        tester, constraints = Tester(problem.scorer, self.test), problem.constraints
        allowed = constraints.required_matrix()
        for child, neighbours in enumerate(mmpc(tester, self.alpha, max_given=self.max_given)):
            allowed[child, list(neighbours)] = True
        problem.stats["tests"] = tester.tests
        return climb(problem, replace(constraints, allowed=allowed & constraints.allowed))
