"""Save a result in the format that a file's extension names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dagsmith.errors import DagsmithError, unknown_name
from dagsmith.formats.arc_list import format_arc_list
from dagsmith.runtime.files import PathLike, extension, replace_file


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that would replace an input."""
    target = Path(path).expanduser()
    if extension(path) != ".csv":
        raise unknown_name("extension", extension(path), [".csv"], f"in '{path}'")
    if not target.parent.is_dir():
        raise DagsmithError(f"Cannot write '{path}': there is no folder '{target.parent}'.")
    for source in inputs:
        if source and Path(source).exists() and target.exists() and target.samefile(source):
            raise DagsmithError(f"'{path}' is also an input. Choose another name for the output.")


def save(subject: Any, path: PathLike) -> list[str]:
    check_output(path)
    replace_file(path, format_arc_list(subject.graph))
    return []
