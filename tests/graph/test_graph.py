import itertools

import networkx
import numpy as np
import plain
import pytest
from made import names, needs_shared, oracle, random_dag

import dagsmith as ds
from dagsmith.graph.equivalence import undecided_arcs


def graph_of(seed, n=6, density=0.4):
    return ds.Graph.from_parents(random_dag(seed, n, density), names(n))


@pytest.mark.parametrize("seed", range(80))
def test_undecided_arcs_are_those_that_some_permitted_equivalent_dag_reverses(seed):
    parents = random_dag(seed, 5, 0.65)
    arcs = {(p, child) for child, family in enumerate(parents) for p in family}
    rng = np.random.default_rng(seed)
    settled = {arc for arc in sorted(arcs) if seed % 4 and rng.random() < 0.2}
    others = [dag for dag in plain.equivalent_dags(parents) if settled <= dag]
    found = undecided_arcs(parents, lambda *arc: arc in settled)
    assert set(found) == arcs - set.intersection(*others)


@pytest.mark.parametrize("seed", range(10))
def test_d_separation_matches_networkx_and_the_blanket_shields(seed):
    graph = graph_of(seed)
    peer = graph.to_networkx()
    for a, b in itertools.combinations(graph.variables, 2):
        for given in plain.subsets(set(graph.variables) - {a, b}, 2):
            assert graph.d_separated(a, b, given) == networkx.is_d_separator(peer, a, b, set(given))
        rest = set(graph.variables) - {a, b}
        assert (b in graph.markov_blanket(a)) != graph.d_separated(a, b, rest)


def test_a_cycle_is_named():
    with pytest.raises(ds.DagsmithError, match="cycle: b -> c -> d -> b"):
        ds.Graph([("a", "b"), ("b", "c"), ("c", "d"), ("d", "b"), ("d", "e")])


def test_compare_counts_each_kind_of_difference():
    found = ds.compare([("b", "a"), ("b", "c"), ("a", "d")], [("a", "b"), ("b", "c"), ("c", "d")])
    assert (found.missing, found.extra) == ([("c", "d")], [("a", "d")])
    assert (found.reversed, found.dag_shd, found.shd) == ([("b", "a")], 3, 2)
    assert found.precision == found.recall == 1 / 3


@needs_shared
@pytest.mark.parametrize("seed", range(20))
def test_shd_matches_the_oracle(seed):
    first, second = graph_of(seed, 9, 0.25), graph_of(seed, 9, 0.35)
    families = [{v: graph.parents(v) for v in graph.variables} for graph in (first, second)]
    assert ds.compare(first, second).shd == oracle().shd(*families)


def test_a_guessed_arc_is_undecided_and_decides_no_other():
    collider_with_tail = [(), (), (0, 1), (2,)]
    assert undecided_arcs(collider_with_tail) == []
    assert len(undecided_arcs(collider_with_tail, guessed={(0, 2), (1, 2)})) == 3
