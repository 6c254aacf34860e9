"""Score a given graph."""

from typing import Any

from dagsmith.api.arguments import as_graph
from dagsmith.runtime.workers import Workers
from dagsmith.scores.definitions import Score, as_score
from dagsmith.scores.scorer import Scorer
from dagsmith.table.read import read_table


def score(data: Any, arcs: Any, score: str | Score = "bic") -> float:
    """The score of a graph or list of (from, to) pairs: a natural log, and higher is better."""
    definition, graph, table = as_score(score), as_graph(arcs), read_table(data)
    parents = graph.to_parents(table.sorted_names)
    return Scorer(table.sample(), definition, Workers(None)).graph_score(parents)
