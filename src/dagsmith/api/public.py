"""The names that `import dagsmith` offers."""

from dagsmith.api.comparing import compare
from dagsmith.api.learn import learn
from dagsmith.api.result import Result
from dagsmith.api.scoring import score
from dagsmith.errors import DagsmithError, TooLargeError
from dagsmith.graph.dag import Graph
from dagsmith.graph.distance import Comparison
from dagsmith.graph.knowledge import Knowledge
from dagsmith.learning.registry import methods
from dagsmith.runtime.progress import Progress
from dagsmith.scores.definitions import AIC, BIC, FNML, K2, QNML, BDeu, BDs, LogLikelihood
from dagsmith.table.read import read_table
from dagsmith.table.table import Table

__all__ = [
    "AIC",
    "BIC",
    "FNML",
    "K2",
    "QNML",
    "BDeu",
    "BDs",
    "Comparison",
    "DagsmithError",
    "Graph",
    "Knowledge",
    "LogLikelihood",
    "Progress",
    "Result",
    "Table",
    "TooLargeError",
    "compare",
    "learn",
    "methods",
    "read_table",
    "score",
]
