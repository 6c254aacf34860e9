"""Markov blankets by IAMB (Tsamardinos, Aliferis and Statnikov 2003)."""

import math

import numpy as np

from dagsmith.scores.families import pack_families
from dagsmith.scores.independence import IndependenceSource
from dagsmith.search.constraint.settings import mutual

_LOG_SURE = math.log(1e-10)
Blankets = list[dict[int, float]]  # Members as they came, each with the log p of its last test.


def iamb(
    tester: IndependenceSource, alpha: float = 0.05, *, symmetric: bool = False
) -> list[set[int]]:
    """Each variable's blanket. With `symmetric`, a pair stays in both blankets or neither.

    It stays if both ends found it, or if one found it beyond doubt: a variable that others
    determine, or whose blanket outgrew the rows, misses even its strongest neighbours.

    All variables move in step, so the tester is called about twice for each member of the largest
    blanket. A test that has too few rows adds no member.
    """
    blankets = _grow(tester, math.log(alpha))
    _shrink(tester, math.log(alpha), blankets)
    sets = [set(blanket) for blanket in blankets]
    if symmetric:
        sets = mutual(sets)
        for target, blanket in enumerate(blankets):
            for member in (m for m, log_p in blanket.items() if log_p < _LOG_SURE):
                sets[target].add(member)
                sets[member].add(target)
    return sets


def _grow(tester: IndependenceSource, log_alpha: float) -> Blankets:
    """Add the variable with the lowest p-value given the blanket, while that rejects."""
    n = tester.n_variables
    blankets: Blankets = [{} for _ in range(n)]
    growing, everyone = list(range(n)), np.ones((n, n), bool)
    while growing:
        questions = pack_families(growing, [blankets[target] for target in growing])
        log_p = np.fmin(tester.weakest(questions, everyone, adding=True).log_p[growing], np.inf)
        choices = zip(growing, log_p.argmin(1).tolist(), log_p.min(1).tolist(), strict=True)
        growing = []
        for target, strongest, lowest in choices:
            if lowest <= log_alpha:
                blankets[target][strongest] = lowest
                growing.append(target)
    return blankets


def _shrink(tester: IndependenceSource, log_alpha: float, blankets: Blankets) -> None:
    """Remove, in the order they came, the members that are independent given the rest."""
    grown = [list(blanket) for blanket in blankets]
    sizes = list(map(len, grown))
    for turn in range(max(sizes)):
        # The last member passed this very test on entering, unless another has left since.
        pairs = [
            (target, grown[target][turn])
            for target, size in enumerate(sizes)
            if turn < size - 1 or (turn < size and len(blankets[target]) < size)
        ]
        wanted = np.zeros((len(grown), len(grown)), bool)
        for pair in pairs:
            wanted[pair] = True
        rests = [[m for m in blankets[target] if m != member] for target, member in pairs]
        log_p = tester.weakest(pack_families((t for t, _ in pairs), rests), wanted).log_p
        for target, member in pairs:
            if log_p[target, member] > log_alpha:
                del blankets[target][member]
            elif not math.isnan(log_p[target, member]):
                blankets[target][member] = log_p[target, member]
