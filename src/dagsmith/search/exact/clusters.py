"""The inequalities that rule out cycles, and the search for those that an LP solution breaks.

In any cluster C of a DAG's variables, the first k in topological order have fewer than k parents
in C. So at most |C| − k members have k or more (Bartlett and Cussens 2017). With k = 1 these are
the cluster constraints, and with k = |C| − 1 the set-packing constraints.
"""

from typing import NamedTuple

import numpy as np

from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.jit import inlined, kernel
from dagsmith.scores.families import count_parents
from dagsmith.search.exact.cuts import Cuts

_LEAST_VIOLATION = 0.01
_CLUSTERS_PER_VARIABLE = 8
_MOST_STEPS = 1000
_TENURE = 4
_SIZE_COST = 1e-3  # Of two equally broken cuts, the smaller is the stronger and the sparser.
_OPEN, _INSIDE, _OUTSIDE = range(3)


class Clusters(NamedTuple):
    members: np.ndarray  # bool (n_clusters, n + 1); the last column, for the padding, is false
    ks: np.ndarray  # int64 (n_clusters,)


def cluster_cuts(candidates: Candidates, clusters: Clusters) -> Cuts:
    coefficients = np.zeros((len(clusters.ks), len(candidates.scores)), np.uint8)
    _mark(candidates, clusters, coefficients)
    return Cuts(coefficients, clusters.members.sum(axis=1) - clusters.ks)


@inlined
def _hits(candidates: Candidates, entry: int, members: np.ndarray) -> int:
    hits = 0
    for slot in range(candidates.parents.shape[1]):
        hits += members[candidates.parents[entry, slot]]
    return hits


@kernel
def _mark(candidates: Candidates, clusters: Clusters, coefficients: np.ndarray) -> None:
    for cut in range(len(clusters.ks)):
        members = clusters.members[cut]
        for child in range(len(members) - 1):
            if members[child]:
                for entry in range(candidates.starts[child], candidates.starts[child + 1]):
                    coefficients[cut, entry] = _hits(candidates, entry, members) >= clusters.ks[cut]


def broken_clusters(
    candidates: Candidates, sets: np.ndarray, shares: np.ndarray, most: int
) -> Clusters:
    """The most broken cuts found, given the sets that have a positive share."""
    n = len(candidates.starts) - 1
    parents, children = candidates.parents[sets], candidates.children[sets]
    support = Candidates(children, parents, shares, np.searchsorted(children, np.arange(n + 1)))
    clusters = np.zeros((_CLUSTERS_PER_VARIABLE * n, n + 1), bool)
    clusters = clusters[: _find_clusters(support, np.empty((2, n), np.int64), clusters)]
    # A family that is chosen only in part suggests a cut with a higher k.
    sizes = (parents >= 0).sum(axis=1) * (shares < 1 - 1e-6)
    seeds = [np.flatnonzero(sizes >= k) for k in (2, 3)]
    rows = np.concatenate(seeds)
    families = np.zeros((len(rows), n + 1), bool)
    families[np.arange(len(rows))[:, None], np.column_stack([parents, children])[rows]] = True
    families[:, n] = False
    ks = np.repeat([1, 2, 3], [len(clusters), *map(len, seeds)])
    cuts, values = Clusters(np.vstack([clusters, families]), ks), np.empty(len(ks))
    _improve(support, np.empty(n + 1, bool), np.empty(n + 1), np.empty(n + 1, "i8"), cuts, values)
    best: dict[tuple[bytes, int], int] = {}
    for row in np.argsort(-values, kind="stable")[: np.count_nonzero(values > -np.inf)].tolist():
        best.setdefault((cuts.members[row].tobytes(), cuts.ks[row]), row)
    rows = np.array(list(best.values())[:most], np.int64)
    return Clusters(cuts.members[rows], cuts.ks[rows])


@kernel
def _find_clusters(support: Candidates, scratch: np.ndarray, clusters: np.ndarray) -> int:
    """Depth-first branch and bound for clusters whose members' sets with no parent inside have
    a total share below 1. Each variable in turn is the lowest member. Returns the number found.
    """
    places, trail = scratch[0], scratch[1]
    n, count = len(places), 0
    for lowest in range(n):
        places[:lowest], places[lowest], places[lowest + 1 :] = _OUTSIDE, _INSIDE, _OPEN
        trail[0], depth, first, limit = lowest, 1, count, 1 - _LEAST_VIOLATION
        for _ in range(_MOST_STEPS):
            lost, variable = _next_choice(support, places, trail[:depth])
            if lost < limit and variable >= 0:
                places[variable], trail[depth] = _INSIDE, variable
                depth += 1
                continue
            if lost < limit:
                if count - first == len(clusters) // n:  # From now on, keep only better ones.
                    count, limit = count - 1, lost - _LEAST_VIOLATION
                for member in range(n):
                    clusters[count, member] = places[member] == _INSIDE
                count += 1
            while depth > 1 and places[trail[depth - 1]] == _OUTSIDE:
                depth -= 1
                places[trail[depth]] = _OPEN
            if depth == 1:
                break
            places[trail[depth - 1]] = _OUTSIDE
    return count


@inlined
def _next_choice(support: Candidates, places: np.ndarray, decided: np.ndarray) -> tuple[float, int]:
    """The share already lost, and an open parent of the heaviest set that has none inside."""
    lost, heaviest, chosen = 0.0, 0.0, -1
    for child in decided:
        if places[child] != _INSIDE:
            continue
        for entry in range(support.starts[child], support.starts[child + 1]):
            hope = -1
            for slot in range(count_parents(support.parents[entry])):
                parent = support.parents[entry, slot]
                if places[parent] == _INSIDE:
                    break
                if places[parent] == _OPEN:
                    hope = parent
            else:
                if hope < 0:
                    lost += support.scores[entry]
                elif support.scores[entry] > heaviest:
                    heaviest, chosen = support.scores[entry], hope
    return lost, chosen


@kernel
def _improve(
    support: Candidates,
    inside: np.ndarray,
    gains: np.ndarray,
    barred_until: np.ndarray,
    cuts: Clusters,
    values: np.ndarray,
) -> None:
    """Move each cluster a variable at a time, and leave in it the most broken that it met."""
    n, shares = len(inside) - 1, support.scores
    for cut in range(len(values)):
        k, size, values[cut] = cuts.ks[cut], 0, -np.inf
        for variable in range(n + 1):
            inside[variable], barred_until[variable] = cuts.members[cut, variable], 0
            size += inside[variable]
        step, stop = 0, 6
        while step < stop:
            step += 1
            violation = float(k - size)
            gains[:] = 0.0
            for entry in range(len(shares)):
                child, hits = support.children[entry], _hits(support, entry, inside)
                if hits >= k:
                    gains[child] += -shares[entry] if inside[child] else shares[entry]
                    violation += shares[entry] * inside[child]
                if inside[child] and k - 1 <= hits <= k:
                    for slot in range(support.parents.shape[1]):
                        parent = support.parents[entry, slot]
                        if inside[parent] == (hits == k):
                            gains[parent] += -shares[entry] if hits == k else shares[entry]
            if size > k and violation > _LEAST_VIOLATION:
                value = violation - _SIZE_COST * size
                if value > values[cut] + 1e-9:
                    values[cut], stop = value, step + 3
                    for variable in range(n):
                        cuts.members[cut, variable] = inside[variable]
            best, chosen = -np.inf, -1
            for variable in range(n):
                if barred_until[variable] <= step and (size > k + 1 or not inside[variable]):
                    gain = gains[variable] + (1 + _SIZE_COST) * (1 if inside[variable] else -1)
                    if gain > best:
                        best, chosen = gain, variable
            if chosen < 0:
                break
            size += -1 if inside[chosen] else 1
            inside[chosen], barred_until[chosen] = not inside[chosen], step + _TENURE
