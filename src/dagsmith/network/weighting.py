"""Approximate inference by likelihood weighting (Fung and Chang 1990; Shachter and Peot 1990)."""

import math
from typing import NamedTuple

import numpy as np

from dagsmith.errors import DagsmithError
from dagsmith.network.flat import Flat, Scopes
from dagsmith.network.propagation import Rows
from dagsmith.network.sampling import weighted_blocks

# With a smaller effective sample than this, the standard error is itself no guide.
_LEAST_EFFECTIVE = 100
_PATIENCE = 10  # Draw up to this many times the samples asked for, to reach that size.


class Posterior(NamedTuple):
    values: np.ndarray  # float64: the wanted scopes' tables, end to end
    log_probability: float  # Of the evidence.
    errors: np.ndarray | None = None  # The standard errors of `values`; None if they are exact.
    log_error: float = 0.0  # That of `log_probability`.


def weigh(flat: Flat, wanted: Scopes, rows: Rows, row: int, samples: int, seed: int) -> Posterior:
    """Estimate one row's posterior. The standard errors are the delta method's for a ratio."""
    codes, cut = rows.codes[:, row].astype(np.int64), rows.cut[:, row]
    fixed = np.where(codes < flat.n_states, codes, -1)
    weighs = fixed >= 0
    weighs[cut[cut >= 0]] = False
    # Sums of the weights and of their squares, in units of exp(scale); the totals come last.
    sums = np.zeros((2, wanted.cell_start[-1] + 1))
    scale, drawn, effective = -np.inf, 0, 0.0
    for block, log_weights in weighted_blocks(flat, seed, fixed, weighs):
        drawn += len(log_weights)
        if (greatest := log_weights.max()) > scale:
            sums *= np.exp([[scale - greatest], [2 * (scale - greatest)]])
            scale = greatest
        if greatest > -np.inf:
            _tally(flat, wanted, block, np.exp(log_weights - scale), sums)
            effective = sums[0, -1] ** 2 / sums[1, -1]
        if drawn >= samples and effective >= _LEAST_EFFECTIVE:
            break
        if drawn >= _PATIENCE * samples:
            raise DagsmithError(
                f"The evidence is impossible, or too unlikely to answer by sampling: {drawn:,} "
                f"weighted samples were worth {effective:.0f} plain ones. Give less evidence, or "
                "raise samples."
            )
    total, squares = sums[:, -1]
    values = sums[0, :-1] / total
    variances = sums[1, :-1] * (1 - values) ** 2 + (squares - sums[1, :-1]) * values**2
    log_error = math.sqrt(max(1 / effective - 1 / drawn, 0))
    errors = np.sqrt(variances.clip(0)) / total
    return Posterior(values, float(scale + math.log(total / drawn)), errors, log_error)


def _tally(
    flat: Flat, wanted: Scopes, block: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    squares = weights * weights
    sums[:, -1] += weights.sum(), squares.sum()
    for scope in range(len(wanted.start) - 1):
        members = wanted.members[wanted.start[scope] : wanted.start[scope + 1]]
        cells = np.ravel_multi_index(tuple(block[members]), flat.n_states[members].tolist())
        first, stop = wanted.cell_start[scope : scope + 2]
        sums[0, first:stop] += np.bincount(cells, weights, stop - first)
        sums[1, first:stop] += np.bincount(cells, squares, stop - first)
