"""Run independent tasks on the caller's executor, or else on our own threads."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from dagsmith.runtime.workers import Workers

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def run_tasks(
    function: Callable[[Shared, Item], Answer],
    shared: Shared,
    items: Sequence[Item],
    workers: Workers,
    on_done: Callable[[int, Answer], None] = lambda _index, _answer: None,
) -> list[Answer]:
    """Call the top-level `function(shared, item)` for each item; return the answers in order."""

    def local(index: int) -> Answer:
        answer = function(shared, items[index])
        on_done(index, answer)
        return answer

    if workers.executor is None:
        return workers.map(local, range(len(items)))
    answers = []
    for index, answer in enumerate(workers.executor.map(partial(function, shared), items)):
        on_done(index, answer)
        answers.append(answer)
    return answers
