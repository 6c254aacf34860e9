"""Processor instructions that Numba has no name for, each with its meaning in plain Python."""

from typing import Any

from numba import types
from numba.extending import intrinsic, overload


def popcount(word: Any) -> int:
    """The number of set bits in a 64-bit word. A plain loop over this vectorises."""
    return (int(word) & (2**64 - 1)).bit_count()


def lowest_bit(word: Any) -> int:
    """The position of the lowest set bit of a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


@intrinsic
def _ctpop(_context: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _cttz(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(word), generate


@overload(popcount, jit_options={"forceinline": True})
def _compiled_popcount(word: Any) -> Any:
    def compiled(word: Any) -> int:
        return _ctpop(word)

    return compiled


@overload(lowest_bit, jit_options={"forceinline": True})
def _compiled_lowest_bit(word: Any) -> Any:
    def compiled(word: Any) -> int:
        return _cttz(word)

    return compiled
