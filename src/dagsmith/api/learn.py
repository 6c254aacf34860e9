"""Learn a graph from a table."""

import time
from concurrent.futures import Executor
from typing import Any

from dagsmith.api.arguments import as_knowledge
from dagsmith.api.result import Result
from dagsmith.errors import check_number, check_whole
from dagsmith.graph.dag import Graph
from dagsmith.graph.knowledge import Knowledge
from dagsmith.learning.missing import learn_table
from dagsmith.learning.registry import find_method
from dagsmith.learning.run import Plan
from dagsmith.runtime.clock import Clock
from dagsmith.runtime.files import PathLike
from dagsmith.runtime.progress import ProgressOption, Reporter
from dagsmith.runtime.workers import Workers
from dagsmith.scores.definitions import Score, as_score
from dagsmith.table.gaps import check_treatment, settle_gaps
from dagsmith.table.options import pop_reading
from dagsmith.table.read import read_table


def learn(
    data: Any,
    method: str = "auto",
    *,
    score: str | Score = "bic",
    max_parents: int | None = None,
    knowledge: Knowledge | PathLike | None = None,
    missing: str = "em",
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: ProgressOption = None,
    **options: Any,
) -> Result:
    """Learn a Bayesian network's graph from a path, a pandas, polars or Arrow frame, or a Table.

    `methods()` lists the methods and their `options`; the keywords of `read_table` may stand
    among them. `missing` is "em", "state" or "drop". `time_limit` is in seconds and covers the
    whole call. `progress` is True, False or a callback; by default a terminal gets a bar.
    Ctrl-C raises a KeyboardInterrupt whose `.result` holds the best graph so far.
    """
    started = time.perf_counter()
    if time_limit is not None:
        check_number("time_limit", time_limit, 0)
    check_whole("seed", seed, 0)
    check_treatment(missing)
    reading = pop_reading(options)
    info = find_method(method)
    plan = Plan(info.build(options), as_score(score), as_knowledge(knowledge, max_parents), seed)
    with Workers(threads, Clock(time_limit), executor) as workers, Reporter(progress) as reporter:
        table = settle_gaps(read_table(data, **reading), missing)
        names = table.sorted_names
        outcome = learn_table(plan, table, missing, workers, reporter, time_limit is not None)
    result = Result(
        graph=Graph.from_parents(outcome.parents, names, table.names, outcome.undecided),
        method=info.name,
        score=outcome.score,
        bound=outcome.bound,
        optimal=outcome.optimal,
        seconds=time.perf_counter() - started,
        history=outcome.history,
        stats=outcome.stats,
        notes=[*table.notes, *outcome.notes],
        table=table,
        plan=plan,
    )
    if outcome.interrupted:
        interrupt = KeyboardInterrupt()
        interrupt.result = result  # type: ignore[attr-defined]
        raise interrupt
    return result
