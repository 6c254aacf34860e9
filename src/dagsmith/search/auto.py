"""The default method."""

from dataclasses import dataclass

from dagsmith.graph.order import Parents
from dagsmith.search.local.order import OrderSearch
from dagsmith.search.problem import Problem


@dataclass(frozen=True)
class Auto(OrderSearch):
    """Order search."""

    def search(self, problem: Problem) -> Parents:
        return super().search(problem)
