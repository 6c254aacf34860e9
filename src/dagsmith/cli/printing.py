"""Results go to standard output, and notes to standard error."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def print_result(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data) if as_json else text, flush=True)


def print_note(note: str) -> None:
    print(f"Note: {note}", file=sys.stderr, flush=True)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_note(note)
