"""Add up rows of half-byte counters with vector instructions.

A line is one row's indicators for 128 states, in one cache line:

    byte i:  [ state 64 + i | state i ]      each half is 0 or 1

Fifteen lines can be added before a half overflows, and 255 before a byte does.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

LINE_BYTES = 64
LANES = 2 * LINE_BYTES
MOST_LINES = 255
_LINES_PER_HALF = 15


def add_lines(lines: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    """Add to int64 sums[:LANES] the lanes of lines[rows], for at most MOST_LINES uint32 rows."""
    sums[:LINE_BYTES] += (lines[rows] & 15).sum(axis=0, dtype=np.int64)
    sums[LINE_BYTES:LANES] += (lines[rows] >> 4).sum(axis=0, dtype=np.int64)


@intrinsic
def _add_lines(_context: Any, lines: Any, rows: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lines, rows, sums = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, args, strict=True)
        )
        index = ir.IntType(64)
        line, wide = ir.VectorType(ir.IntType(8), LINE_BYTES), ir.VectorType(index, LINE_BYTES)
        low, high, both = (cgutils.alloca_once_value(builder, line(None)) for _ in range(3))

        def add(total: Any, value: Any) -> None:
            builder.store(builder.add(builder.load(total, align=1), value), total, align=1)

        def at(array: Any, kind: Any, position: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [position])

        count, step = builder.extract_value(rows.shape, 0), index(_LINES_PER_HALF)
        with cgutils.for_range_slice(builder, index(0), count, step) as (start, _):
            stop = builder.add(start, step)
            stop = builder.select(builder.icmp_signed("<", stop, count), stop, count)
            builder.store(line(None), both)
            with cgutils.for_range_slice(builder, start, stop, index(1)) as (position, _):
                row = builder.zext(builder.load(builder.gep(rows.data, [position])), index)
                add(both, builder.load(at(lines, line, row), align=1))
            add(low, builder.and_(builder.load(both), line([15] * LINE_BYTES)))
            add(high, builder.lshr(builder.load(both), line([4] * LINE_BYTES)))
        for position, half in enumerate((low, high)):
            add(at(sums, wide, index(position)), builder.zext(builder.load(half), wide))
        return context.get_dummy_value()

    return types.void(lines, rows, sums), generate


@overload(add_lines, jit_options={"forceinline": True, "_nrt": False})
def _compiled_add_lines(lines: Any, rows: Any, sums: Any) -> Any:
    def compiled(lines: Any, rows: Any, sums: Any) -> None:
        _add_lines(lines, rows, sums)

    return compiled
