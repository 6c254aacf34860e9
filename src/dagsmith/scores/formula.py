"""From a family's counts to its score.

Each count's term is rounded to a whole number of *ticks*, about 1e-15 of the largest term, and
ticks are added as integers. So a score does not depend on the order of its cells: every route
of counting gives the same bits, and equivalent graphs tie exactly.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dagsmith.counting.family import Counts
from dagsmith.runtime.jit import inlined, kernel, subkernel
from dagsmith.scores.definitions import Dirichlet, Score
from dagsmith.scores.special import exact_regrets, log_gamma, regret
from dagsmith.table.sample import Sample

PENALISED, FNML, QNML, BDEU, BDS, K2 = range(6)
_KINDS = {"fnml": FNML, "qnml": QNML, "bdeu": BDEU, "bds": BDS, "k2": K2}
_MOST_TABULATED = 2**20
MOST_CONFIGURATIONS = 1e280  # Keeps penalties finite however many parents there are.


class Formula(NamedTuple):
    kind: int
    tick: float  # A power of two.
    unit: float  # Observations for each unit of weight.
    parameter_penalty: float
    arc_penalty: float
    sample_size: float  # The prior's.
    tabulated: bool  # Whether `entropies` covers every possible count.
    entropies: np.ndarray  # int64: n ln n in ticks, by weight
    regrets: np.ndarray  # float64 (states, rows); empty unless the score is an NML


def build_formula(score: Score, sample: Sample) -> Formula:
    prior = float(score.sample_size) if isinstance(score, Dirichlet) else 0.0
    largest = sample.size + prior + 16
    tick = 2.0 ** (math.ceil(math.log2(largest * math.log(largest))) - 50)
    per_parameter = {"bic": 0.5 * math.log(max(sample.size, 1)), "aic": 1.0}.get(score.name, 0.0)
    tabulated = sample.total_weight <= max(_MOST_TABULATED, sample.n_rows)
    entropies = np.empty(sample.total_weight + 1 if tabulated else 0, np.int64)
    _tabulate_entropies(sample.unit, tick, entropies)
    kind = _KINDS.get(score.name, PENALISED)
    return Formula(
        kind,
        tick,
        float(sample.unit),
        round(per_parameter / tick) * tick,
        round(score.penalty_per_arc(sample.n_variables) / tick) * tick,
        prior,
        tabulated,
        entropies,
        exact_regrets() if kind in (FNML, QNML) else np.empty((0, 0)),
    )


@inlined
def _entropy(n: float, tick: float) -> int:
    return int(np.rint(n * math.log(n) / tick)) if n > 0 else 0


@kernel
def _tabulate_entropies(unit: float, tick: float, entropies: np.ndarray) -> None:
    for weight in range(len(entropies)):
        entropies[weight] = _entropy(weight * unit, tick)


@inlined
def penalty(formula: Formula, configurations: Any, states: Any, n_parents: Any) -> Any:
    """The part of a score that needs no counts, also for arrays. The rest is never positive."""
    parameters = configurations * (states - 1)
    return formula.parameter_penalty * parameters + formula.arc_penalty * n_parents


@inlined
def family_score(
    formula: Formula,
    table: np.ndarray,
    counts: Counts,
    configurations: float,
    states: int,
    n_parents: int,
) -> float:
    """Score a child with `states` states whose parents' states allow `configurations`."""
    joint, margin = table[counts.joint_start :], table[counts.margin_start :]
    fit = family_fit(formula, joint, counts, margin, counts, configurations, states)
    return fit - penalty(formula, configurations, states, n_parents)


@inlined
def family_fit(
    formula: Formula,
    joint: np.ndarray,
    counts: Counts,
    margin: np.ndarray,
    margin_counts: Counts,
    configurations: float,
    states: int,
) -> float:
    """The score before its penalty, where the joint and the margin may be laid out apart."""
    if formula.kind == PENALISED and formula.tabulated:
        ticks = _look_up(formula.entropies, joint, counts.joint_rows, counts)
        ticks -= _look_up(formula.entropies, margin, margin_counts.margin_rows, margin_counts)
        return ticks * formula.tick
    return _computed_fit(formula, joint, counts, margin, margin_counts, configurations, states)


@inlined
def _look_up(terms: np.ndarray, part: np.ndarray, n_rows: int, counts: Counts) -> int:
    ticks = 0
    if counts.stride == counts.states:
        for entry in range(n_rows * counts.states):
            ticks += terms[np.uint64(part[entry])]
    else:
        for state in range(counts.states):
            for row in range(n_rows):
                ticks += terms[np.uint64(part[np.uint64(row * counts.stride + state)])]
    return ticks


@subkernel
def _computed_fit(
    formula: Formula,
    joint: np.ndarray,
    counts: Counts,
    margin: np.ndarray,
    margin_counts: Counts,
    configurations: float,
    states: int,
) -> float:
    kind, tick = formula.kind, formula.tick
    occurring, weight, regrets = 0, 0, 0.0
    if kind in (BDS, FNML, QNML):
        for row in range(margin_counts.margin_rows):
            for state in range(margin_counts.states):
                count = margin[row * margin_counts.stride + state]
                occurring += count > 0
                weight += count
                if kind == FNML and count:
                    term = regret(formula.regrets, count * formula.unit, float(states))
                    regrets += np.rint(term / tick)
    if kind == QNML:
        rows = weight * formula.unit
        regrets = np.rint(regret(formula.regrets, rows, configurations * states) / tick)
        regrets -= np.rint(regret(formula.regrets, rows, configurations) / tick)
    joint_prior = margin_prior = 0.0
    if kind == K2:
        joint_prior, margin_prior = 1.0, float(states)
    elif kind in (BDEU, BDS):
        spread = configurations if kind == BDEU else float(max(occurring, 1))
        joint_prior = formula.sample_size / (spread * states)
        margin_prior = formula.sample_size / spread
    ticks = sum_terms(formula, joint, counts.joint_rows, counts, joint_prior)
    ticks -= sum_terms(formula, margin, margin_counts.margin_rows, margin_counts, margin_prior)
    return (ticks - regrets) * tick


@subkernel
def sum_terms(formula: Formula, part: np.ndarray, n_rows: int, counts: Counts, prior: float) -> int:
    """Sum in ticks, over counts n: ln Γ(prior + n) − ln Γ(prior), or n ln n if prior is 0."""
    if prior == 0 and formula.tabulated:
        return _look_up(formula.entropies, part, n_rows, counts)
    ticks, origin = 0, log_gamma(prior) if prior else 0.0
    for row in range(n_rows):
        for state in range(counts.states):
            n = part[row * counts.stride + state] * formula.unit
            if prior == 0:
                ticks += _entropy(n, formula.tick)
            elif n:
                ticks += int(np.rint((log_gamma(prior + n) - origin) / formula.tick))
    return ticks
