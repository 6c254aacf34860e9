"""Special functions that the scores need."""

import math
from functools import cache

import numpy as np

from dagsmith.runtime.jit import inlined, subkernel

# R bnlearn's regret is exact up to these sizes and approximate past them. Ours is too, so that
# scores can be compared.
_EXACT_ROWS = 1000
_EXACT_STATES = 100


@inlined
def log_gamma(x: float) -> float:
    """ln Γ(x) for x > 0 by Stirling's series, to about 1e-13.

    libm's lgamma writes a global sign, over which threads would fight.
    """
    shift = 1.0
    while x < 12.0:
        shift *= x
        x += 1.0
    y = 1.0 / (x * x)
    series = (1 / 12 - y * (1 / 360 - y * (1 / 1260 - y * (1 / 1680 - y / 1188)))) / x
    value = (x - 0.5) * math.log(x) - x + 0.9189385332046727 + series
    return value if shift == 1.0 else value - math.log(shift)


@cache
def exact_regrets() -> np.ndarray:
    """float64 (states, rows): the log of the multinomial's normalising sum.

    Uses the recurrence of Kontkanen and Myllymäki (2007).
    """
    rows = np.arange(_EXACT_ROWS + 1)
    sums = np.ones((_EXACT_STATES + 1, len(rows)))
    for n in rows[1:]:
        sums[2, n] = 1 + np.cumprod(1 - rows[:n] / n).sum()
    for states in range(3, _EXACT_STATES + 1):
        sums[states] = sums[states - 1] + rows / (states - 2) * sums[states - 2]
    return np.log(sums)


@subkernel
def regret(exact: np.ndarray, rows: float, states: float) -> float:
    """The multinomial's regret: from the table, else the lower of two approximations."""
    if rows == 0 or states == 1:
        return 0.0
    if rows <= _EXACT_ROWS and states <= _EXACT_STATES:
        below = min(int(rows), _EXACT_ROWS - 1)
        low, high = exact[int(states), below], exact[int(states), below + 1]
        return low + (rows - below) * (high - low)  # Weighted rows fall between whole numbers.
    general = _regret_for_any_states(rows, states)
    return general if states > rows else min(general, _regret_for_few_states(rows, states))


@inlined
def _regret_for_few_states(rows: float, states: float) -> float:
    """The expansion in powers of rows^-1/2 of Szpankowski (1998)."""
    half = log_gamma(states / 2)
    leading = (states - 1) / 2 * math.log(rows / 2) + math.log(math.pi) / 2 - half
    root_term = states * math.exp(half - log_gamma((states - 1) / 2)) / (3 * math.sqrt(rows))
    cubic = (3 + states * (states - 2) * (2 * states + 1)) / (36 * rows)
    return leading + math.sqrt(2) * root_term - root_term**2 + cubic


@inlined
def _regret_for_any_states(rows: float, states: float) -> float:
    """The approximation of Szpankowski and Weinberger (2012)."""
    ratio = states / rows
    # The paper's C is 1 + excess; this form keeps its digits when states far outnumber rows.
    excess = 2 / ratio / (1 + math.sqrt(1 + 4 / ratio))
    per_row = math.log(ratio) + (ratio + 2) * math.log1p(excess) - 1 / (1 + excess)
    return rows * per_row - 0.5 * math.log(1 + excess + 2 / ratio)
