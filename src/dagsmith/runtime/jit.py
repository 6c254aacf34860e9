"""Decorators that compile kernels, with a disk cache that cannot go stale.

Numba checks only a kernel's own file before it reuses cached code. So each module caches into a
folder named after a digest of its source and that of every dagsmith module it imports.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable
from platformdirs import user_cache_path

from dagsmith.runtime import clock

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (dagsmith[\w.]*) import", re.MULTILINE)
# Reference counts are atomic, so threads that share arrays would fight over them. Kernels
# allocate nothing, and do without.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It allocates nothing and returns only numbers."""
    folder = _cache_folder(function.__module__)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # Numba reads this once, as it decorates.
    try:
        return numba.njit(cache=folder is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def subkernel(function: Function) -> Function:
    """Let kernels call a function that allocates nothing. From Python it runs uncompiled."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A subkernel for hot loops, where passing tuples of arrays would cost more than the work."""
    return register_jitable(**_OPTIONS, forceinline=True)(function)


@cache
def _cache_folder(module: str) -> Path | None:
    """Where a module's compiled code goes, or None if nowhere is writable."""
    root = os.environ.get("DAGSMITH_CACHE_DIR") or user_cache_path("dagsmith")
    folder = Path(root, source_digest(module, _SOURCE_ROOT))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def source_digest(module: str, root: Path) -> str:
    """Digest a module's source, its imports' sources and the settings that change the code."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            path = root.joinpath(*name.split("."))
            path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
            sources[name] = path.read_bytes()
            waiting += [found.decode() for found in _IMPORT.findall(sources[name])]
    settings = f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode()
    return hashlib.sha256(settings + b"".join(sources[n] for n in sorted(sources))).hexdigest()[:16]


class _CompileListener(event.Listener):
    """Tells the clock when one of our kernels is being compiled rather than loaded."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("dagsmith."):
            clock.compiling.start()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"].py_func.__module__.startswith("dagsmith."):
            clock.compiling.stop()


event.register("numba:compile", _CompileListener())
