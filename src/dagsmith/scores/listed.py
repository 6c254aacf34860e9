"""Scores that another program computed."""

from collections.abc import Iterable

from dagsmith.graph.order import Parents
from dagsmith.runtime.workers import Workers
from dagsmith.scores.scorer import Scorer


class ListedScorer(Scorer):
    """Knows the listed families and no data, so only searches over candidate sets can use it."""

    def __init__(
        self,
        n_variables: int,
        families: Iterable[tuple[int, Iterable[int], float]],
        workers: Workers,
    ) -> None:
        self.n_variables, self.workers = n_variables, workers
        self.listed = {(child, frozenset(parents)): score for child, parents, score in families}
        # Stands in for the number of rows, as the scale of differences between scores.
        self.size = max(map(abs, self.listed.values()))
        self.tolerance = 1e-9
        self.local_scores = self.work = 0

    def graph_score(self, parents: Parents) -> float:
        families = ((child, frozenset(family)) for child, family in enumerate(parents))
        return sum(self.listed.get(family, float("-inf")) for family in families)
