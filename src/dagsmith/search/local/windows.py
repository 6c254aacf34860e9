"""Solve small regions of a graph exactly, with the rest held still.

Some optima need several families to change at once, in a way that few orders admit. Annealing
seldom finds those, and dynamic programming over a dozen neighbours cannot miss them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from dagsmith.graph.order import children_of, topological_order
from dagsmith.parents.candidates import Candidates
from dagsmith.runtime.clock import Clock
from dagsmith.runtime.jit import inlined, kernel
from dagsmith.scores.families import count_parents
from dagsmith.search.dynamic import Tables, best_order, fill_best, new_tables, spread_to_supersets

_SIZE = 11
_LEAST_GAIN = 1e-6


class _Window(NamedTuple):
    members: np.ndarray  # int64
    # int64 (n,): a member's own bit; for any other variable, the members that it descends from
    needs: np.ndarray


def improve_windows(
    candidates: Candidates, chosen: np.ndarray, generator: np.random.Generator, clock: Clock
) -> None:
    """Improve `chosen` in place, with a window around each variable in turn."""
    n = len(chosen)
    near, order = _layout(candidates, chosen)
    needs, best = np.empty(n, np.int64), np.zeros(1 << _SIZE)
    tables_for = cache(lambda size: new_tables([range(size)] * size))
    for centre, ranks in zip(range(n), generator.integers(2**20, size=(n, 3 * _SIZE)), strict=True):
        clock.check()
        window = _Window(np.array(_grow(near, centre, ranks.tolist())), needs)
        n_sets, tables = 1 << len(window.members), tables_for(len(window.members))
        _tabulate(candidates, chosen, order, window, tables)
        fill_best(tables, 1, n_sets, best)
        if best[n_sets - 1] > candidates.scores[chosen[window.members]].sum() + _LEAST_GAIN:
            for place, earlier in best_order(tables, best[:n_sets]):
                entry = candidates.starts[window.members[place]]
                while _needs(candidates, entry, needs) & ~earlier:
                    entry += 1
                chosen[window.members[place]] = entry
            near, order = _layout(candidates, chosen)


def _layout(candidates: Candidates, chosen: np.ndarray) -> tuple[list[list[int]], np.ndarray]:
    """Each variable's parents, children and would-be parents; and a topological order."""
    graph, ideal = candidates.graph(chosen), candidates.graph(candidates.starts[:-1])
    groups = zip(graph, children_of(graph), ideal, strict=True)
    return [sorted({*a, *b, *c}) for a, b, c in groups], np.array(topological_order(graph))


def _grow(near: list[list[int]], centre: int, ranks: list[int]) -> list[int]:
    """Add a random neighbour of a random member, so that no hub's neighbours crowd the rest out."""
    members = [centre]
    for rank in ranks:
        choice, member = divmod(rank, len(members))
        if links := [other for other in near[members[member]] if other not in members]:
            members.append(links[choice % len(links)])
            if len(members) == _SIZE:
                break
    return members


@inlined
def _needs(candidates: Candidates, entry: int, needs: np.ndarray) -> int:
    """The members that must come before a child that takes this set."""
    members = 0
    for slot in range(count_parents(candidates.parents[entry])):
        members |= needs[candidates.parents[entry, slot]]
    return members


@kernel
def _tabulate(
    candidates: Candidates, chosen: np.ndarray, order: np.ndarray, window: _Window, tables: Tables
) -> None:
    members, needs = window
    needs[:] = 0
    for place in range(len(members)):
        needs[members[place]] = 1 << place
    for variable in order:
        if needs[variable] == 0:
            needs[variable] = _needs(candidates, chosen[variable], needs)
    n_sets = 1 << len(members)
    for place in range(len(members)):
        table = tables.scores[place * n_sets : (place + 1) * n_sets]
        table[:] = -np.inf
        for entry in range(
            candidates.starts[members[place]], candidates.starts[members[place] + 1]
        ):
            needed = _needs(candidates, entry, needs)
            if not needed >> place & 1:
                table[needed] = max(table[needed], candidates.scores[entry])
            if needed == 0:  # The rest score less, and fit nowhere that this does not.
                break
        spread_to_supersets(table)
