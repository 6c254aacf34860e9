"""Tell the user how a long run is going."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

_QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback receives."""

    stage: str
    fraction: float | None = None  # From 0 to 1, where the amount of work is known.
    score: float | None = None  # The best so far.
    bound: float | None = None


ProgressOption = bool | Callable[[Progress], None] | None


class Reporter:
    """Passes progress to a callback, or draws a bar on standard error after the first second.

    `None` draws the bar only if standard error is a terminal.
    """

    def __init__(self, progress: ProgressOption = False) -> None:
        self._callback = progress if callable(progress) else None
        on_terminal = progress is None and sys.stderr is not None and sys.stderr.isatty()
        self._draws = progress is True or on_terminal
        self._start = time.perf_counter()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, progress: Progress) -> None:
        if self._callback is not None:
            self._callback(progress)
        elif self._draws and time.perf_counter() - self._start > _QUIET_SECONDS:
            self._draw(progress)

    def _draw(self, progress: Progress) -> None:
        if self._bar is None:
            from rich import console
            from rich import progress as bars

            self._bar = bars.Progress(
                bars.TextColumn("{task.description}", markup=False),
                bars.BarColumn(),
                bars.TaskProgressColumn(),
                bars.TimeElapsedColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task("", total=None)
            self._bar.start()
        text = progress.stage
        if progress.score is not None:
            text += f", score {progress.score:,.2f}"
            if progress.bound is not None:
                text += f", gap {progress.bound - progress.score:,.2f}"
        total = None if progress.fraction is None else 1.0
        self._bar.update(0, description=text, total=total, completed=progress.fraction or 0)
