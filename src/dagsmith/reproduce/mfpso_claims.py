"""Each claim of Dong, Fang, Peng and Yan (2024), with the figure that our runs give."""

from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from dagsmith.learning.run import PROOF_TOLERANCE
from dagsmith.reproduce import mfpso_paper as paper
from dagsmith.reproduce.mfpso_runs import (
    ABLATIONS,
    CASES,
    METHODS,
    SAME_START,
    SEEDINGS,
    Case,
    Runs,
    cases_of,
    published,
    published_gap,
)

Claim = tuple[str, str, str]
_SETTLED = 1.0  # A curve has settled once it is within this much BIC of its end.


def claims(runs: Runs) -> list[Claim]:
    def distance(case: Case, label: str) -> float:
        return float(runs.distances(case, label).mean())

    found = [
        (
            "Improved MMPC seeds the best population (Tables 2 to 4)",
            tally(published_gap, SEEDINGS),
            tally(runs.gap, SEEDINGS),
        ),
        *(_shrinking(runs, network) for network in paper.GAP_SHRINKS),
        (
            "M-FPSO has the best BIC of the five methods (Tables 6 to 8)",
            tally(published_gap, METHODS),
            tally(runs.gap, METHODS),
        ),
        (
            "M-FPSO has the least SHD of the five methods (Tables 6 to 8)",
            tally(lambda case, label: published(paper.SHD, case, label), METHODS),
            tally(distance, METHODS),
        ),
        (
            "M-FPSO settles first on ASIA at 1,000 rows (Figure 7)",
            "M-FPSO by about iteration 20, BNC-PSO by 35",
            _settling(runs, ("asia", 1000), ["M-FPSO", "BNC-PSO"]),
        ),
        (
            "M-FPSO settles first, and highest, on ASIA at 3,000 rows (Figure 8)",
            "M-FPSO by about iteration 25",
            _settling(runs, ("asia", 3000), ["M-FPSO", "BNC-PSO", "BNC-GA", "MM-ACO"]),
        ),
    ]
    for network in paper.TRUE_BIC:
        cases = cases_of(network)
        hits = ", ".join(str(runs.hits(case, "M-FPSO")) for case in cases)
        found.append(
            (
                f"M-FPSO's gap to the true graph's BIC on {network.upper()}, by size",
                ", ".join(f"{published_gap(case, 'M-FPSO'):.1f}" for case in cases),
                ", ".join(f"{runs.gap(case, 'M-FPSO'):z.1f}" for case in cases)
                + f"; the optimum in {hits} of {runs.runs} runs",
            )
        )
    parts = (f"{x}: {_shortfall(runs, 'alarm', x):,.1f}" for x in ("M-FPSO", *ABLATIONS))
    ablation = f"mean BIC below the optimum on ALARM. {'; '.join(parts)}"
    return [*found, ("Each part of M-FPSO helps (our ablation)", "not tested", ablation)]


def tally(cost: Callable[[Case, str], float | None], labels: Iterable[str]) -> str:
    """On how many samples each label has the least cost, alone or in a tie."""
    alone, tied = Counter[str](), Counter[str]()
    for case in CASES:
        costs = {label: value for label in labels if (value := cost(case, label)) is not None}
        least = min(costs.values())
        best = [label for label, value in costs.items() if value <= least + PROOF_TOLERANCE]
        (alone if len(best) == 1 else tied).update(best)
    counts = (
        f"{label} on {alone[label]}" + (f" and tied on {tied[label]}" if tied[label] else "")
        for label, _ in (alone + tied).most_common()
    )
    return f"best of {len(CASES)} samples: {'; '.join(counts)}"


def _shortfall(runs: Runs, network: str, label: str) -> float:
    return float(np.mean([runs.shortfall(case, label) for case in cases_of(network)]))


def _shrinking(runs: Runs, network: str) -> Claim:
    """Measured from the optimum: a search can pass the true graph, and that gap change sign."""
    before, after = (_shortfall(runs, network, label) for label in (SAME_START, "M-FPSO"))
    change = f"{1 - after / before:.1%}" if before > PROOF_TOLERANCE else "no gap to shrink"
    return (
        f"From one start, M-FPSO shrinks BNC-PSO's gap on {network.upper()} (Table 5)",
        f"{paper.GAP_SHRINKS[network]:.1%}, of the gap to the true graph",
        f"{change}: the mean gap to the optimum goes from {before:z,.1f} to {after:z,.1f}",
    )


def _settling(runs: Runs, case: Case, labels: list[str]) -> str:
    curves = {label: runs.curve(case, label) for label in labels}
    return "; ".join(
        f"{label} by {np.argmax(curve >= curve[-1] - _SETTLED)}, at {curve[-1]:,.1f}"
        for label, curve in curves.items()
    )
