"""Candidates from a list of scores that another program made."""

import numpy as np

from dagsmith.errors import DagsmithError
from dagsmith.graph.constraints import Constraints
from dagsmith.graph.order import Parents
from dagsmith.parents.candidates import Candidates, collect, scored
from dagsmith.scores.families import pack_families
from dagsmith.scores.listed import ListedScorer


def listed_candidates(scorer: ListedScorer, constraints: Constraints) -> tuple[Candidates, Parents]:
    """The permitted sets, and some DAG made of them."""
    n = scorer.n_variables
    permitted = [family for family in scorer.listed if constraints.permits(*family)]
    families = pack_families((c for c, _ in permitted), [sorted(p) for _, p in permitted])
    scores = np.array([scorer.listed[family] for family in permitted])
    candidates = collect(n, [scored(families, scores)])
    chosen = np.full(n, -1)
    placed = np.arange(n + 1) == n  # The last entry stands for the padding.
    while not placed.all():
        ready = np.flatnonzero(
            placed[candidates.parents].all(axis=1) & ~placed[candidates.children]
        )
        if not len(ready):
            limited = " that obeys the knowledge" if len(permitted) < len(scorer.listed) else ""
            raise DagsmithError(f"The listed parent sets make no DAG{limited}.")
        children, first = np.unique(candidates.children[ready], return_index=True)
        chosen[children], placed[children] = ready[first], True
    return candidates, candidates.graph(chosen)
