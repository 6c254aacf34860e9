"""Results go to standard output, and notes to standard error."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Option

from dagsmith.errors import DagsmithError

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def print_result(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data) if as_json else text, flush=True)


def print_note(note: str) -> None:
    print(f"Note: {note}", file=sys.stderr, flush=True)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_note(note)


def save_each(save: Callable[[str], list[str]], paths: Iterable[str]) -> None:
    """Write every file that can be written, and only then report those that could not."""
    failures = []
    for path in paths:
        try:
            print_notes(save(path))
        except DagsmithError as error:
            failures.append(str(error))
    if failures:
        raise DagsmithError(" ".join(failures))
