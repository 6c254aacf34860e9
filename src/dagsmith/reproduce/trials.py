"""Run many searches, on threads or a cluster, and collect what each found."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dagsmith.graph.dag import Graph
from dagsmith.graph.distance import compare_graphs
from dagsmith.graph.knowledge import Knowledge
from dagsmith.learning.registry import find_method
from dagsmith.learning.run import Plan, run
from dagsmith.reproduce.sources import Source, draw
from dagsmith.runtime.progress import Progress
from dagsmith.runtime.tasks import TaskClock, run_tasks
from dagsmith.runtime.workers import Workers
from dagsmith.scores.definitions import BIC

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Setup:
    method: str
    options: dict[str, Any] = field(default_factory=dict)
    max_parents: int | None = None


class Trial(NamedTuple):
    source: Source
    setup: Setup
    seed: int = 0
    timed: bool = False  # Then it runs twice, as a first run may compile or load kernels.


class Record(NamedTuple):
    score: float
    true_score: float
    optimal: bool
    dag_shd: int  # Missing, extra and reversed arcs.
    class_shd: int
    seconds: float  # Of its one thread's processor time, so that other trials do not count.
    history: np.ndarray
    stats: dict[str, Any]


class Runner:
    """Runs each trial on one thread, and several trials at once."""

    def __init__(self, workers: Workers, reporter: Callable[[Progress], None]) -> None:
        self._workers = workers
        self._reporter = reporter

    def __call__(self, stage: str, trials: Mapping[Key, Trial]) -> dict[Key, Record]:
        done = count(1)

        def on_done(_index: int, _record: Record) -> None:
            self._reporter(Progress(stage, next(done) / len(trials)))

        records = run_tasks(run_trial, None, [*trials.values()], self._workers, on_done)
        return dict(zip(trials, records, strict=True))


def run_trial(_shared: None, trial: Trial) -> Record:
    model, sample, true_score = draw(trial.source)
    names, setup = sorted(model.names), trial.setup
    method = find_method(setup.method).build(setup.options)
    plan = Plan(method, BIC(), Knowledge(max_parents=setup.max_parents), trial.seed)
    for _ in range(1 + trial.timed):
        started = time.thread_time()
        outcome = run(plan, sample, names, Workers(1, TaskClock()))
        seconds = time.thread_time() - started
        if outcome.interrupted:
            raise KeyboardInterrupt
    distance = compare_graphs(Graph.from_parents(outcome.parents, names), model.graph)
    return Record(
        outcome.score,
        true_score,
        outcome.optimal,
        distance.dag_shd,
        distance.shd,
        seconds,
        np.array(outcome.history),
        outcome.stats,
    )
