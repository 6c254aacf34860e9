"""A sample laid out for counting: as codes, as bitsets and as lines of indicators."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dagsmith.counting.lanes import LANES, LINE_BYTES
from dagsmith.runtime.jit import kernel
from dagsmith.runtime.workers import Workers
from dagsmith.table.sample import Sample

_WORDS_PER_STEP = 16  # Bitsets are padded so that the vector loop has no scalar tail.
_MOST_BITSET_STATES = 32  # Past this a scan of the rows is always cheaper.
_MOST_LINE_BYTES = 2**29
_SHRINK_FACTOR = 16  # Weighted rows can only be scanned, which costs about this much more.
_LONG_ROWS = 2**15
_CELLS_PER_SLICE = 2**23

# The columns of Index.layout.
STATES, FIRST_BITSET, PAGE, FIRST_LANE, OBSERVED_BITSET = range(5)


class Index(NamedTuple):
    """Bitsets and lines count each row once, so a weighted sample has neither."""

    codes: np.ndarray  # uint16 (n_variables, n_rows)
    layout: np.ndarray  # int64 (n_variables, 5); -1 where a variable has no bitsets or page
    weights: np.ndarray  # int64 (n_rows,), or empty
    intervened: np.ndarray  # int32 (n_rows,), or empty
    bitsets: np.ndarray  # uint64 (n_bitsets, n_words); bitset 0 holds every row
    pages: np.ndarray  # uint8 (n_pages, n_rows, LINE_BYTES); a variable lies within one page
    page_totals: np.ndarray  # int64 (n_pages, LANES)


def build_index(sample: Sample, workers: Workers) -> Index:
    """Cost: O(n_variables * n_rows)."""
    sample = _cheapest_form(sample)
    n_rows = sample.n_rows
    layout = np.full((sample.n_variables, 5), -1, np.int64)
    layout[:, STATES] = sample.n_states
    layout[:, OBSERVED_BITSET] = 0
    targets = [] if sample.intervened is None else np.unique(sample.intervened).tolist()
    targets = [target for target in targets if target >= 0]
    layout[targets, OBSERVED_BITSET] = 1 + np.arange(len(targets))
    n_bitsets, n_pages = 1 + len(targets), 0
    if sample.weights is None:
        narrow = np.flatnonzero(sample.n_states <= _MOST_BITSET_STATES)
        sizes = sample.n_states[narrow]
        layout[narrow, FIRST_BITSET] = n_bitsets + sizes.cumsum() - sizes
        n_bitsets += int(sizes.sum())
        n_pages = _assign_lanes(layout, _MOST_LINE_BYTES // (n_rows * LINE_BYTES))

    n_words = -(-n_rows // (64 * _WORDS_PER_STEP)) * _WORDS_PER_STEP
    index = Index(
        np.require(sample.codes, np.uint16, ["C", "W"]),
        layout,
        np.empty(0, np.int64) if sample.weights is None else sample.weights,
        np.empty(0, np.int32) if sample.intervened is None else sample.intervened,
        aligned_zeros((n_bitsets, n_words), np.uint64),
        aligned_zeros((n_pages, n_rows, LINE_BYTES), np.uint8),
        np.zeros((n_pages, LANES), np.int64),
    )
    members = [np.ones(n_rows, bool), *(index.intervened != target for target in targets)]
    for bitset, member in zip(index.bitsets, members, strict=False):
        bitset.view(np.uint8)[: -(-n_rows // 8)] = np.packbits(member, bitorder="little")
    if sample.weights is None:
        step = max(64, _CELLS_PER_SLICE // sample.n_variables // 64 * 64)

        def fill(start: int) -> np.ndarray:
            totals = np.zeros_like(index.page_totals)
            _fill(index, start, min(start + step, n_rows), totals)
            return totals

        # Not under the caller's clock: even an empty graph needs an index to be scored.
        with Workers(workers.threads) as unhurried:
            index.page_totals[:] = sum(unhurried.map(fill, range(0, n_rows, step)))
    return index


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % LINE_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


def _cheapest_form(sample: Sample) -> Sample:
    """Shrink a repetitive sample to its distinct rows; write out one whose counts are small."""
    if sample.weights is None:
        most = sample.n_rows // _SHRINK_FACTOR
        repetitive = sample.n_rows >= _LONG_ROWS and _has_few_distinct(sample, most)
        return sample.distinct() if repetitive else sample
    if sample.total_weight > _SHRINK_FACTOR * sample.n_rows:
        return sample
    return replace(sample.take(np.arange(sample.n_rows).repeat(sample.weights)), weights=None)


def _has_few_distinct(sample: Sample, most: int) -> bool:
    """Exact, so that the form, and with it each count of work, cannot depend on the rows' order.

    Most tables pass `most` within their first dozen columns.
    """
    keys, span = np.zeros(sample.n_rows, np.uint32), 1
    for codes, states in zip(sample.codes, sample.n_states.tolist(), strict=True):
        if span * states > min(8 * sample.n_rows, 2**28):
            occurs = np.zeros(span, bool)
            occurs[keys] = True
            if (span := int(np.count_nonzero(occurs))) > most or span * states > 2**28:
                return False
            keys = (occurs.cumsum(dtype=np.uint32) - np.uint32(1))[keys]
        keys *= states
        keys += codes
        span *= states
    return len(np.unique(keys)) <= most


def _assign_lanes(layout: np.ndarray, most_pages: int) -> int:
    """Place variables on pages, in order, while there is room. Return the number of pages."""
    n_pages, used = 0, LANES
    for variable, states in enumerate(layout[:, STATES].tolist()):
        if states > LANES:
            continue
        if used + states > LANES:
            if n_pages == most_pages:
                break
            n_pages, used = n_pages + 1, 0
        layout[variable, PAGE], layout[variable, FIRST_LANE] = n_pages - 1, used
        used += states
    return n_pages


@kernel
def _fill(index: Index, start: int, stop: int, totals: np.ndarray) -> None:
    """Set the bits and lanes of rows start to stop, where start is a multiple of 64."""
    for first_row in range(start, stop, 64):
        for variable in range(index.codes.shape[0]):
            codes = index.codes[variable, first_row : min(first_row + 64, stop)]
            first_bitset = index.layout[variable, FIRST_BITSET]
            if first_bitset >= 0:
                for state in range(index.layout[variable, STATES]):
                    word = np.uint64(0)
                    for row in range(len(codes)):
                        word |= np.uint64(codes[row] == state) << np.uint64(row)
                    index.bitsets[first_bitset + state, first_row // 64] = word
            page, first_lane = index.layout[variable, PAGE], index.layout[variable, FIRST_LANE]
            if page >= 0:
                lines, page_totals = index.pages[page, first_row:], totals[page]
                for row in range(len(codes)):
                    lane = np.uint32(first_lane + codes[row])
                    lines[row, lane & np.uint32(63)] |= 1 + 15 * (lane >> 6)
                    page_totals[lane] += 1
