"""Learn a Bayesian network from a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagsmith.api.public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without Numba or polars.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module 'dagsmith' has no attribute {name!r}")
    return getattr(import_module("dagsmith.api.public"), name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
