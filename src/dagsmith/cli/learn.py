"""`dagsmith learn` and `dagsmith methods`."""

import time
from typing import Annotated

from typer import Exit, Option

from dagsmith.cli.cluster import Scheduler, connect
from dagsmith.cli.learning import Scoring, Searching
from dagsmith.cli.printing import AsJson, print_notes, print_result
from dagsmith.cli.reading import Data, Reading
from dagsmith.learning.registry import METHODS


def learn(
    data: Data,
    searching: Searching,
    scoring: Scoring,
    reading: Reading,
    output: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Save, in the format that the extension names. Repeatable."),
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Learn a network from a table and print its arcs."""
    started = time.perf_counter()
    from dagsmith.api import learn as api
    from dagsmith.api.saving import check_output

    arguments, score = searching.arguments(), scoring.definition()
    for path in output or []:
        check_output(path, inputs=[data, searching.knowledge])
    table = reading.read(data)
    if searching.time_limit is not None and searching.time_limit > 0:
        # The limit covers reading too, but a short one must still leave time to search.
        left = searching.time_limit - (time.perf_counter() - started)
        arguments["time_limit"] = max(left, min(searching.time_limit, 0.5))
    status = 0
    try:
        with connect(scheduler) as executor:
            result = api.learn(
                table, score=score, executor=executor, **arguments, **reading.learning()
            )
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "result"):
            raise
        result, status = interrupt.result, 130
    print_notes(result.notes)
    try:
        print_result(as_json, result.to_dict(), str(result))
    finally:  # A closed pipe must not cost the user their files.
        for path in output or []:
            print_notes(result.save(path))
    raise Exit(status)


def methods(as_json: AsJson = False) -> None:
    """List the methods and their options."""
    listed = [{"name": m.name, "summary": m.summary, "options": m.options} for m in METHODS]
    lines = []
    for method in METHODS:
        lines.append(f"{method.name:<10}{method.summary}")
        if method.options:
            lines.append(" " * 12 + " ".join(f"{k}={v}" for k, v in method.options.items()))
    print_result(as_json, listed, "\n".join(lines))


COMMANDS = [learn, methods]
