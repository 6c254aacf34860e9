"""Reading and replacing users' files."""

import gzip
import io
import os
import uuid
import zlib
from pathlib import Path

from dagsmith.errors import DagsmithError
from dagsmith.runtime.memory import require_memory

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    """Return a file's contents, unpacked if its name ends in .gz."""
    try:
        contents = Path(path).expanduser().read_bytes()
        return unpack(contents) if _is_gzipped(path) else contents
    except (OSError, EOFError, zlib.error) as error:
        raise DagsmithError(f"Cannot read '{path}': {describe_failure(error)}.") from error


def unpack(contents: bytes) -> bytes:
    """Undo gzip, and refuse as soon as the result could not be worked on in memory."""
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(contents)) as stream:
        while unpacked.write(stream.read(2**24)):
            require_memory(2 * unpacked.tell(), "Unpacking the file", "Use a part of it.")
    return unpacked.getvalue()


def read_text(path: PathLike) -> str:
    """Return a UTF-8 file's text."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DagsmithError(f"Cannot read '{path}': it is not UTF-8 text. Save it so.") from error


def replace_file(path: PathLike, contents: bytes | str) -> None:
    """Write a whole file, packed if its name ends in .gz. On failure the old file is untouched."""
    data = contents.encode() if isinstance(contents, str) else contents
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".dagsmith-{uuid.uuid4().hex}.part")
    try:
        try:
            draft.touch()
            if target.exists():
                draft.chmod(target.stat().st_mode)  # A private file stays private.
            draft.write_bytes(gzip.compress(data, mtime=0) if _is_gzipped(path) else data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DagsmithError(f"Cannot write '{path}': {describe_failure(error)}.") from error


def extension(path: PathLike) -> str:
    """The lower-case extension that names the format: '.bif' for 'Alarm.BIF.gz'."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _is_gzipped(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def describe_failure(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
