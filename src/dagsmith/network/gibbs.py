"""Draw missing cells given the rest of their rows, by Gibbs sampling (Geman and Geman 1984)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dagsmith.graph.order import Parents
from dagsmith.network.flat import Flat, flatten_tables
from dagsmith.runtime.jit import kernel
from dagsmith.runtime.random import random_fraction
from dagsmith.runtime.workers import Workers
from dagsmith.table.coding import MISSING
from dagsmith.table.sample import Sample

_BLOCK_CELLS = 2**17  # A block of rows stays in the processor's cache, and has its own stream.


class _Blankets(NamedTuple):
    """For each variable, the families that hold it: its own and its children's."""

    start: np.ndarray  # int64 (n_variables + 1,), into the next two
    families: np.ndarray  # int64
    strides: np.ndarray  # int64: the cells that one step of its state moves in that table


class Completion:
    """A sample whose missing cells hold draws. It starts with all of them in the first state."""

    def __init__(self, sample: Sample) -> None:
        self.gaps = sample.codes == MISSING  # bool (n_variables, n_rows)
        self.sample = replace(sample, codes=np.where(self.gaps, np.uint16(0), sample.codes))

    def redraw(
        self,
        parents: Parents,
        tables: list[np.ndarray],
        sweeps: int,
        generator: np.random.Generator,
        workers: Workers,
    ) -> None:
        """Carry each row's chain on under this network, whose tables hold no zero."""
        sample, flat = self.sample, flatten_tables(parents, tables)
        blankets = _blankets(parents, tables)
        intervened = np.empty(0, np.int32) if sample.intervened is None else sample.intervened
        step = max(16, _BLOCK_CELLS // sample.n_variables)
        firsts = range(0, sample.n_rows, step)
        streams = generator.integers(2**64, size=(len(firsts), 1), dtype=np.uint64)

        def draw(first: int) -> None:
            stop, stream = min(first + step, sample.n_rows), streams[first // step].copy()
            odds = np.empty(flat.n_states.max())
            for _ in range(sweeps):
                _sweep(
                    flat, blankets, self.gaps, intervened, first, stop, stream, odds, sample.codes
                )

        workers.map(draw, firsts)


def _blankets(parents: Parents, tables: list[np.ndarray]) -> _Blankets:
    entries = sorted(
        (member, child, int(np.prod(table.shape[axis + 1 :])))
        for child, (family, table) in enumerate(zip(parents, tables, strict=True))
        for axis, member in enumerate((*family, child))
    )
    members, families, strides = np.array(entries, np.int64).T.copy()
    return _Blankets(np.searchsorted(members, np.arange(len(parents) + 1)), families, strides)


@kernel
def _sweep(
    flat: Flat,
    blankets: _Blankets,
    gaps: np.ndarray,
    intervened: np.ndarray,
    first: int,
    stop: int,
    stream: np.ndarray,
    odds: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Redraw each gap in rows first to stop once, in proportion to its families' probabilities."""
    scopes = flat.families
    for variable in flat.order:
        states = flat.n_states[variable]
        for row in range(first, stop):
            if not gaps[variable, row]:
                continue
            codes[variable, row] = 0
            odds[:states] = 0.0
            for entry in range(blankets.start[variable], blankets.start[variable + 1]):
                family = blankets.families[entry]
                if len(intervened) and intervened[row] == family:
                    continue  # A variable that was set says nothing about its parents.
                cell = 0
                for position in range(scopes.start[family], scopes.start[family + 1]):
                    member = scopes.members[position]
                    cell = cell * flat.n_states[member] + codes[member, row]
                cell += scopes.cell_start[family]
                for state in range(states):
                    odds[state] += flat.logs[cell + state * blankets.strides[entry]]
            highest, total = odds[0], 0.0
            for state in range(1, states):
                highest = max(highest, odds[state])
            for state in range(states):
                total += np.exp(odds[state] - highest)
                odds[state] = total
            target, drawn = random_fraction(stream) * total, 0
            while drawn < states - 1 and odds[drawn] <= target:
                drawn += 1
            codes[variable, row] = drawn
