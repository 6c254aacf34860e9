"""Simulated annealing of several orders at once."""

from functools import partial

import numpy as np

from dagsmith.graph.order import Parents
from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.workers import Workers
from dagsmith.search.local.chain import Chain, find_uses, start_chain, sweep
from dagsmith.search.local.splice import splice

_CHAINS = 12  # Many short chains found more optima than a few long ones, for the same work.
SWEEPS = 12
_CHAIN_COST = 10_000  # Nanoseconds for each variable, to start a chain and splice it.
_SET_COST = 8  # Nanoseconds to look at a set.
_SETS_PER_SLICE = 10**7
_QUENCH = np.array([1e-2, 1e-6, 1e-6])


def cooling_schedules(rows: float, sweeps: int, generator: np.random.Generator) -> np.ndarray:
    """Falling temperatures for each chain: from a polish to a fresh start.

    The barriers between good graphs grow with the number of rows, so the heat does too.
    """
    coolest, hottest = 3.0, max(rows / 8, 20)
    spread = (np.arange(_CHAINS) + generator.random()) / _CHAINS
    return np.geomspace(coolest * (hottest / coolest) ** spread, 1.0, sweeps, axis=1)


class Annealer:
    """Improves graphs that are made of these candidates. Graphs come back as set numbers."""

    def __init__(self, candidates: Candidates, workers: Workers) -> None:
        self.candidates = candidates
        self.workers = workers
        self.uses = find_uses(candidates)
        self.work = 0  # Estimated nanoseconds.

    def improve(
        self, start: Parents, schedules: np.ndarray, generator: np.random.Generator
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Run a chain from `start` for each row of temperatures.

        Returns the splice of their results with the start, and some graphs met on the way.
        """
        chains = [start_chain(start, generator) for _ in schedules]
        sweep(self.candidates, self.uses, np.empty(0), chains[0])
        best = chains[0].chosen.copy()
        self.work += _CHAIN_COST * len(best) * len(chains)
        early = schedules.shape[1] // 8 + 1
        self._run(chains, schedules[:, :early])
        visited = [chain.chosen.copy() for chain in chains]
        self._run(chains, np.hstack([schedules[:, early:], np.tile(_QUENCH, (len(chains), 1))]))
        for chain in chains:
            best = splice(self.candidates, best, chain.chosen)
        return best, [best, *visited, *(chain.chosen for chain in chains)]

    def _run(self, chains: list[Chain], schedules: np.ndarray) -> None:
        step = max(1, _SETS_PER_SLICE // len(self.candidates.scores))
        for first in range(0, schedules.shape[1], step):
            part = partial(self._sweep, chains, schedules[:, first : first + step])
            # The hottest is the slowest, so it starts first.
            self.work += _SET_COST * sum(self.workers.map(part, range(len(chains))[::-1]))

    def _sweep(self, chains: list[Chain], schedules: np.ndarray, number: int) -> int:
        return sweep(self.candidates, self.uses, schedules[number].copy(), chains[number])
