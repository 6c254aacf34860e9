"""Turn the arguments of `learn` into what the bootstrap and cross-validation work with."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from dagsmith.api.arguments import as_knowledge
from dagsmith.errors import check_number, check_whole
from dagsmith.graph.knowledge import Knowledge
from dagsmith.learning.registry import find_method
from dagsmith.learning.resampling import Study
from dagsmith.learning.run import Plan
from dagsmith.runtime.clock import Clock
from dagsmith.runtime.files import PathLike
from dagsmith.runtime.progress import ProgressOption, Reporter
from dagsmith.runtime.workers import Workers
from dagsmith.scores.definitions import Score, as_score
from dagsmith.table.gaps import settle_gaps
from dagsmith.table.options import pop_reading
from dagsmith.table.read import read_table


@contextmanager
def studying(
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
) -> Iterator[tuple[Study, Workers, Reporter]]:
    if time_limit is not None:
        check_number("time_limit", time_limit, 0)
    check_whole("seed", seed, 0)
    reading = pop_reading(options)
    search = find_method(method).build(options)
    plan = Plan(search, as_score(score), as_knowledge(knowledge, max_parents), seed)
    with Workers(threads, Clock(time_limit), executor) as workers, Reporter(progress) as reporter:
        table = read_table(data, **reading)
        if missing != "em":  # These treatments learn nothing from the rows, so once will do.
            table = settle_gaps(table, missing)
        yield Study.of(table, plan, missing), workers, reporter
