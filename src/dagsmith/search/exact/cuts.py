"""The inequalities that rule out cycles.

In any cluster C of a DAG's variables, the first k in topological order have fewer than k parents
in C. So at most |C| − k members have k or more (Bartlett and Cussens 2017). With k = 1 these are
the cluster constraints, and with k = |C| − 1 the set-packing constraints.
"""

from typing import NamedTuple

import numpy as np

from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.jit import inlined, kernel


class Cuts(NamedTuple):
    members: np.ndarray  # bool (n_cuts, n + 1); the last column, for the padding, is false
    ks: np.ndarray  # int64 (n_cuts,)

    def limits(self) -> np.ndarray:
        return (self.members.sum(axis=1) - self.ks).astype(float)

    def take(self, rows: np.ndarray) -> "Cuts":
        return Cuts(self.members[rows], self.ks[rows])


@inlined
def count_hits(candidates: Candidates, entry: int, members: np.ndarray) -> int:
    hits = 0
    for slot in range(candidates.parents.shape[1]):
        hits += members[candidates.parents[entry, slot]]
    return hits


@kernel
def mark_coefficients(
    candidates: Candidates, cuts: Cuts, sets: np.ndarray, out: np.ndarray
) -> None:
    """out[cut, i] is whether the cut counts sets[i]."""
    for cut in range(len(cuts.ks)):
        members = cuts.members[cut]
        for column in range(len(sets)):
            inside = members[candidates.children[sets[column]]]
            out[cut, column] = (
                inside and count_hits(candidates, sets[column], members) >= cuts.ks[cut]
            )


@kernel
def charge(
    candidates: Candidates, cuts: Cuts, prices: np.ndarray, allowed: np.ndarray, values: np.ndarray
) -> None:
    """Subtract from each allowed set's value the prices of the cuts that count it."""
    for cut in range(len(prices)):
        members = cuts.members[cut]
        for child in range(len(members) - 1 if prices[cut] > 0 else 0):
            if members[child]:
                for entry in range(candidates.starts[child], candidates.starts[child + 1]):
                    if allowed[entry]:
                        counted = count_hits(candidates, entry, members) >= cuts.ks[cut]
                        values[entry] -= prices[cut] * counted
