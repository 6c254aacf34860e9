"""The upper tail of the chi-square distribution, for use inside kernels."""

import math

from dagsmith.runtime.jit import subkernel
from dagsmith.scores.special import log_gamma

_PRECISION = 1e-13


@subkernel
def log_tail(statistic: float, freedom: int) -> float:
    """ln P(chi-square > statistic), which still ranks dependences when the p-value underflows.

    This is the incomplete gamma function Q(a, x): by the lower tail's series up to the mean, and
    past it by Legendre's continued fraction (Abramowitz and Stegun 6.5.29 and 6.5.31).
    """
    if statistic <= 0 or freedom == 0:
        return 0.0
    a, x = freedom / 2, statistic / 2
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
