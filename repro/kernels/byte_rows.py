"""Block histograms as bytes: the rows that `byte_gram` multiplies. These kernels check nothing."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    LANES,
    item,
    load,
    load_each,
    load_lanes,
    nonzero_bits,
    prefetch,
    splat,
    splat_rows,
    store,
    store_each,
)
from repro.kernels.simd_bytes import (
    HAS_VBMI,
    dot_fours,
    is_below,
    look_up,
    look_up_few,
    nonzero_lanes,
    one_hot,
)
from repro.kernels.vector import BYTE_LANES

DENSE_BINS = 16
LEVELS = 2 * BYTE_LANES  # the counts that `look_up` can tell apart
MAX_AREA = 256  # of a block
FRACTION = 128  # units in one level
AHEAD = 4  # images to prefetch
NONE, ONE, HIGH_BIT = np.uint8(0), np.uint8(1), np.uint8(128)


class Rounding(NamedTuple):
    """A level is rounded up if its fraction exceeds the threshold at its place in the row."""

    tables: np.ndarray  # (2, 256): each count's level and fraction
    thresholds: np.ndarray  # (2, places), uniformly random: for training images, and for others
    n_train: int
    full: int  # the count, and the level, that stands for 256: that wraps around to 0


@inline
def _thresholds_at(rounding: Rounding, i: int) -> int:
    return 0 if i < rounding.n_train else rounding.thresholds.shape[1]


@inline
def _entries(counts: Any, tables: Any, at: int) -> Any:
    """Of the table of 256 that starts at `at`."""
    low = counts & splat(np.uint8(LEVELS - 1))
    found = look_up(low, load(tables, at), load(tables, at + BYTE_LANES))
    if nonzero_bits(counts & splat(HIGH_BIT)):
        upper = look_up(low, load(tables, at + LEVELS), load(tables, at + LEVELS + BYTE_LANES))
        found = found + ((upper - found) & (splat(NONE) - is_below(low, counts)))
    return found


@inline
def _weigh(counts: Any, start: int, stop: int, rounding: Rounding, totals: Any, i: int) -> None:
    """Replace image i's counts by their levels, and add to its three `totals`.

    The totals are Σ level, Σ level·(level − 128) and Σ fraction·(128 − fraction), which is the
    variance. A vector of zeros must follow the counts.
    """
    at, shift = i * 3 * LANES, _thresholds_at(rounding, i) - start
    sums, squares, variances = load_each(totals, at, (0, LANES, 2 * LANES))
    for x in range(start, stop, BYTE_LANES):
        found = load(counts, x)
        fraction = _entries(found, rounding.tables, MAX_AREA)
        level = _entries(found, rounding.tables, 0)
        level = level + is_below(load(rounding.thresholds, x + shift), fraction)
        store(counts, x, level)
        sums = dot_fours(sums, level, splat(ONE))
        squares = dot_fours(squares, level, level - splat(HIGH_BIT))
        variances = dot_fours(variances, fraction, splat(HIGH_BIT) - fraction)
    store_each(totals, at, (0, LANES, 2 * LANES), (sums, squares, variances))


@kernel
def fill_dense(
    codes: Any, corners: Any, size: Size, rounding: Rounding, strip: Any, rows: Any, totals: Any
) -> None:
    """Sixteen levels a block, for codes (n, h, w).

    Blocks in one row of the map share a `strip`: the histogram of each column of their pixels.
    """
    n, h, w = codes.shape
    for i in range(n):
        at, top = i * rows.shape[1], -w
        for block in range(len(corners)):
            corner = item(corners, block)
            if not 0 <= corner - top < w:
                top = corner - corner % w
                for left in range(0, w, 4):
                    x, columns = left if left + 4 <= w else w - 4, splat(NONE)
                    for y in range(size[0]):
                        pixels = load_lanes(codes, (i * h + y) * w + top + x, 4)
                        columns = columns + one_hot(pixels)
                    store(strip, x * DENSE_BINS, columns)
            first = (corner - top) * DENSE_BINS
            counts = load_lanes(strip, first, DENSE_BINS)
            for x in range(1, size[1]):
                counts = counts + load_lanes(strip, first + x * DENSE_BINS, DENSE_BINS)
            store(rows, at + block * DENSE_BINS, counts)
            if not nonzero_bits(counts):
                rows[i, block * DENSE_BINS + item(codes, i * h * w + corner)] = rounding.full
        stop = at + len(corners) * DENSE_BINS
        store(rows, stop, splat(NONE))
        _weigh(rows, at, stop, rounding, totals, i)


@inline
def _list_at_once(counts: Any, low: int, levels: Any, slots: Any, filled: int) -> int:
    """Append the bins in use among one vector of counts, and return the lists' new length."""
    found, places, count = nonzero_lanes(load(counts, low))
    store(levels, filled, found)
    store(slots, filled, places + splat_rows(np.uint16(low), 2))
    return filled + count


@inline
def _list_in_turn(counts: Any, low: int, levels: Any, slots: Any, filled: int) -> int:
    bits = nonzero_bits(load(counts, low))
    while bits:
        slot = low + np.int64(trailing_zeros(bits))
        bits &= bits - np.uint64(1)
        levels[np.uint64(filled)], slots[np.uint64(filled)] = item(counts, slot), slot
        filled += 1
    return filled


_list_bins = _list_at_once if HAS_VBMI else _list_in_turn


@kernel
def fill_sparse(
    codes: Any, corners: Any, size: Size, rounding: Rounding, counts: Any, rows: Any, totals: Any
) -> None:
    """CSR arrays of levels, each row padded with zeros to a multiple of four entries.

    `counts` (blocks, bins) is zeros, and is left so.
    """
    keep_small()
    (n, h, w), bins, (levels, slots, starts) = codes.shape, counts.shape[1], rows
    filled = np.int64(0)  # a literal would compile the parts below twice
    for i in range(n):
        for y in range(size[0]):  # a few blocks of many images are too scattered for the hardware
            prefetch(codes, ((i + AHEAD) * h + y) * w + item(corners, 0))
            prefetch(codes, ((i + AHEAD) * h + y) * w + item(corners, len(corners) - 1))
        # Blocks take turns: neighbouring pixels often share a bin, and would wait for each other.
        for y in range(size[0]):
            for x in range(size[1]):
                at = (i * h + y) * w + x
                for block in range(len(corners)):
                    counts[np.uint64(block), item(codes, at + item(corners, block))] += ONE
        start = filled
        for low in range(0, len(corners) * bins, BYTE_LANES):
            filled = _list_bins(counts, low, levels, slots, filled)
            store(counts, low, splat(NONE))
        store(levels, filled, splat(NONE))
        store(slots, filled, splat(np.uint16(0)))
        _weigh(levels, start, filled, rounding, totals, i)
        starts[i + 1] = filled = (filled + 3) & -4


@kernel
def fill_large(
    codes: Any,
    corners: Any,
    size: Size,
    of_blocks: Any,
    rounding: Rounding,
    counts: Any,
    rows: Any,
    totals: Any,
) -> None:
    """Every bin's level, for blocks of up to `MAX_AREA` pixels that are sums of cells.

    Counts below 16 are looked up a vector at a time, and the few others one by one. `counts` is
    zeros, and is left so: a row for each cell, and one to spare.
    """
    keep_small()
    (n, h, w), bins, parts = codes.shape, counts.shape[1], of_blocks.shape[1]
    spare = len(corners) * bins
    tables, thresholds, _, full = rounding
    few_levels, few_fractions = load_each(tables, 0, (0, MAX_AREA))
    for i in range(n):
        for ahead in range(item(corners, 0), item(corners, len(corners) - 1) + size[0] * w, 64):
            prefetch(codes, (i + AHEAD) * h * w + ahead)
        for y in range(size[0]):  # cells take turns, as blocks do in `fill_sparse`
            for x in range(size[1]):
                at = (i * h + y) * w + x
                for cell in range(len(corners)):
                    counts[np.uint64(cell), item(codes, at + item(corners, cell))] += ONE
        variances, others = load(totals, (3 * i + 2) * LANES), np.int64(0)
        shift = _thresholds_at(rounding, i)
        for block in range(len(of_blocks)):
            used, first = np.uint64(0), block * bins
            for low in range(0, bins, BYTE_LANES):
                found = splat(NONE)
                for part in range(block * parts, (block + 1) * parts):
                    found = found + load(counts, item(of_blocks, part) * bins + low)
                fraction = look_up_few(found, few_fractions)
                threshold = load(thresholds, shift + first + low)
                level = look_up_few(found, few_levels) + is_below(threshold, fraction)
                store(rows, i * rows.shape[1] + first + low, level)
                variances = dot_fours(variances, fraction, splat(HIGH_BIT) - fraction)
                used |= nonzero_bits(found)
                store(counts, spare, found)
                large = nonzero_bits(found & splat(np.uint8(0xF0)))
                while large:
                    lane = np.int64(trailing_zeros(large))
                    large &= large - np.uint64(1)
                    count, place = np.int64(item(counts, spare + lane)), first + low + lane
                    rest = np.int64(item(tables, MAX_AREA + count))
                    is_raised = item(thresholds, shift + place) < rest
                    rows[i, np.uint64(place)] = item(tables, count) + is_raised
                    others += rest * (FRACTION - rest)
            if not used:
                code = item(codes, i * h * w + item(corners, item(of_blocks, block * parts)))
                rows[i, first + code] = full
        for low in range(0, spare + BYTE_LANES, BYTE_LANES):
            store(counts, low, splat(NONE))
        store(totals, (3 * i + 2) * LANES, variances)
        totals[i, 2, 0] += others
        _add_sums(rows, len(of_blocks) * bins, totals, i)


@inline
def _add_sums(rows: Any, length: int, totals: Any, i: int) -> None:
    sums, squares = load(totals, 3 * i * LANES), load(totals, (3 * i + 1) * LANES)
    for x in range(i * rows.shape[1], i * rows.shape[1] + length, BYTE_LANES):
        level = load(rows, x)
        sums = dot_fours(sums, level, splat(ONE))
        squares = dot_fours(squares, level, level - splat(HIGH_BIT))
    store(totals, 3 * i * LANES, sums)
    store(totals, (3 * i + 1) * LANES, squares)
