"""Open a graph or network file, within limits."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from dagsmith.errors import DagsmithError, TooLargeError
from dagsmith.runtime.files import PathLike, describe_failure
from dagsmith.runtime.memory import describe_size, require_memory

MOST_UNPACKED = 200_000_000
_BYTES_PER_BYTE = 20  # While it is parsed, each number of the file is a Python string.


@contextmanager
def opened(path: PathLike) -> Iterator[bytes]:
    """Give a file's contents, unpacked if it is gzipped, and name it in any error."""
    try:
        yield _contents(Path(path).expanduser())
    except (OSError, EOFError, zlib.error) as error:
        raise DagsmithError(f"Cannot read '{path}': {describe_failure(error)}.") from error
    except DagsmithError as error:
        raise type(error)(f"Cannot read '{path}': {error}") from error


def _contents(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        _require_room(path.stat().st_size)
        return path.read_bytes()
    with gzip.open(path) as stream:
        contents = stream.read(MOST_UNPACKED + 1)
    if len(contents) > MOST_UNPACKED:
        limit = describe_size(MOST_UNPACKED)
        raise TooLargeError(f"it unpacks past the limit of {limit}. Unpack it yourself to read it.")
    _require_room(len(contents))
    return contents


def _require_room(size: int) -> None:
    require_memory(_BYTES_PER_BYTE * size, "reading it", "Use a machine with more.")


def as_text(contents: bytes) -> str:
    from charset_normalizer import from_bytes

    # A guess among code pages takes short UTF-8 files, such as one with a '≥', for something else.
    reading = from_bytes(contents, cp_isolation=["utf_8", "utf_16"], threshold=inf).best()
    if reading is None:
        raise DagsmithError("it is not UTF-8 or UTF-16 text. Save it as UTF-8.")
    return str(reading)
