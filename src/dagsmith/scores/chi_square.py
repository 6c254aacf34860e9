"""The upper tail of the chi-square distribution, for use inside kernels."""

import math

from dagsmith.runtime.jit import inlined, subkernel
from dagsmith.scores.special import log_gamma

_PRECISION = 1e-13
_MOST_SUMMED = 100  # Degrees of freedom. Up to here a finite sum is several times quicker.


@subkernel
def log_tail(statistic: float, freedom: int) -> float:
    """ln P(chi-square > statistic), which still ranks dependences when the p-value underflows.

    This is the incomplete gamma function Q(a, x): by the lower tail's series up to the mean, and
    past it by Legendre's continued fraction (Abramowitz and Stegun 6.5.29 and 6.5.31).
    """
    if statistic <= 0 or freedom == 0:
        return 0.0
    a, x = freedom / 2, statistic / 2
    if freedom <= _MOST_SUMMED and x < 600:
        return _summed(freedom, x)
    log_front = a * math.log(x) - x - log_gamma(a)
    if x < a + 4:  # A little past the mean, where the fraction is still slow to settle.
        term = total = 1 / a
        while term > total * _PRECISION / 1000:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-math.exp(log_front) * total)
    step, denominator = 0, x + 1 - a
    fraction, upper, lower, change = denominator, denominator, 0.0, 0.0
    while abs(change - 1) > _PRECISION:
        step += 1
        numerator = step * (a - step)
        denominator += 2
        upper = denominator + numerator / upper
        lower = 1 / (denominator + numerator * lower)
        change = upper * lower
        fraction *= change
    return log_front - math.log(fraction)


@inlined
def _summed(freedom: int, x: float) -> float:
    """Abramowitz and Stegun 26.4.4 and 26.4.5, for an x whose exponential does not overflow."""
    odd, total = freedom % 2, 0.0
    for step in range(freedom // 2, 0, -1):
        total = 1 + total * (x / (step + odd / 2))
    if not odd:
        return min(0.0, math.log(total) - x)
    root = math.sqrt(x)
    return min(
        0.0, math.log(math.erfc(root) + 2 / math.sqrt(math.pi) * root * total * math.exp(-x))
    )
