"""Learn a Bayesian network from a table."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that a program pays only for what it calls.
_HOMES = {
    "api.comparing": ["compare"],
    "api.fitting": ["fit"],
    "api.learn": ["learn"],
    "api.loading": ["load", "load_graph"],
    "api.neighbourhoods": ["markov_blankets", "skeleton", "independence_test"],
    "api.network": ["Network"],
    "api.result": ["Result"],
    "api.scoring": ["score"],
    "api.bootstrap": ["bootstrap"],
    "api.validation": ["cross_validate"],
    "api.influence": ["arc_influence"],
    "api.drawing": ["draw", "draw_comparison", "draw_history"],
    "api.parent_sets": ["parent_sets", "read_parent_sets", "ParentSets"],
    "errors": ["DagsmithError", "TooLargeError"],
    "graph.dag": ["Graph"],
    "graph.distance": ["Comparison"],
    "graph.knowledge": ["Knowledge"],
    "learning.registry": ["methods"],
    "runtime.progress": ["Progress"],
    "scores.definitions": ["AIC", "BIC", "FNML", "K2", "QNML", "BDeu", "BDs", "LogLikelihood"],
    "table.read": ["read_table"],
    "table.table": ["Table"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"dagsmith.{home}"), name)
    raise AttributeError(f"module 'dagsmith' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
