"""Block histograms of code maps, in the layouts that their consumers want.

A block is given by the flat offset of its top-left pixel in a map and its size. A feature is
`values[count]`, which covers histograms and both kinds of information quality.
"""

from math import prod
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from repro.kernels import checks
from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    item,
    load,
    nonzero_bits,
    prefetch,
    splat,
    store,
    whole_vectors,
    zeros,
)

AHEAD = 4  # images to prefetch

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


def pool_sparse(
    codes: np.ndarray, corners: np.ndarray, size: Size, bins: int, values: np.ndarray
) -> Rows:
    """CSR arrays of the features of codes (n, maps, h, w), ordered by map, block and bin."""
    codes, corners, size, bins = checks.blocks(codes, corners, size, bins)
    values, blocks = checks.count_values(values, prod(size)), codes.shape[1] * len(corners)
    checks.require(blocks * bins < 2**31, f"{blocks * bins:,} features are too many for a matrix")
    rows = empty_rows(len(codes), blocks, size, bins, values.dtype)
    fill_rows(codes, corners, size, bins, values, counting_room(bins), rows)
    data, indices, indptr = rows
    return data[: indptr[-1]], indices[: indptr[-1]], indptr


def pool_pyramid(
    codes: np.ndarray, corners: np.ndarray, size: Size, cells: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Each cell's largest count over its blocks, into `out` (n, cells, maps, bins).

    `cells` (blocks, levels) names the cells that hold each block. Returns each image's L2 norm.
    """
    wide = getattr(out, "dtype", None) != np.uint8
    out = checks.output("out", out, np.uint16 if wide else np.uint8, None, None, None, None)
    n, n_cells, maps, bins = out.shape
    codes, corners, size, bins = checks.blocks(codes, corners, size, bins)
    checks.require(codes.shape[:2] == (n, maps), f"codes {codes.shape} do not fill {out.shape}")
    checks.require(wide or prod(size) < 256, f"the counts of a block of {size} need 16 bits")
    cells = checks.indices("cells", cells, n_cells, np.int64, len(corners), None)
    counts, largest = (np.zeros((rows, bins), out.dtype) for rows in (len(corners), n_cells))
    squares = np.zeros(n, np.int64)
    _fill_pyramid(codes, corners, size, cells, counts, largest, out, squares)
    return np.sqrt(squares)


def empty_rows(n: int, blocks: int, size: Size, bins: int, dtype: Any) -> Rows:
    """Room for `fill_rows`, which writes an entry before it knows whether to keep it."""
    room = n * blocks * min(bins, prod(size)) + 1
    return np.empty(room, dtype), np.empty(room, np.int32), np.zeros(n + 1, np.int64)


def counting_room(bins: int) -> np.ndarray:
    """Zeros for `fill_rows` to count one block in. It leaves them so."""
    return zeros(np.uint16, whole_vectors(bins, 64))


@inline
def _fetch_ahead(codes: Any, i: int, corner: int, size: Size) -> None:
    """A few blocks of many images are too scattered for the hardware to foresee."""
    keep_small()
    _, maps, h, w = codes.shape
    for y in range(size[0]):
        prefetch(codes, ((i + AHEAD) * maps * h + y) * w + corner)


@kernel
def fill_rows(
    codes: Any, corners: Any, size: Size, bins: int, values: Any, counts: Any, rows: Rows
) -> None:
    """`pool_sparse` for the other kernels, into `empty_rows`. It checks nothing."""
    (n, maps, h, w), (data, indices, indptr) = codes.shape, rows
    filled, one = np.uint64(0), np.uint64(1)
    for i in range(n):
        _fetch_ahead(codes, i, item(corners, 0), size)
        for m in range(maps):
            for block in range(len(corners)):
                corner = (i * maps + m) * h * w + item(corners, block)
                first = (m * len(corners) + block) * bins
                for y in range(size[0]):
                    for x in range(size[1]):
                        counts[item(codes, corner + y * w + x)] += 1
                # Walking the set bits gives the bins in order without visiting the empty ones.
                for low in range(0, bins, 64):
                    bits = nonzero_bits(load(counts, low + 32)) << np.uint64(32)
                    bits |= nonzero_bits(load(counts, low))
                    while bits:
                        found = low + np.int64(trailing_zeros(bits))
                        bits &= bits - one
                        data[filled] = item(values, item(counts, found))
                        indices[filled] = first + found
                        filled += one
                    store(counts, low, splat(np.uint16(0)))
                    store(counts, low + 32, splat(np.uint16(0)))
        indptr[i + 1] = filled


@kernel
def _fill_pyramid(
    codes: Any,
    corners: Any,
    size: Size,
    cells: Any,
    counts: Any,
    largest: Any,
    out: Any,
    squares: Any,
) -> None:
    """`counts` (blocks, bins) and `largest` (cells, bins) are zeros, and are left so."""
    n, maps, h, w = codes.shape
    n_cells, bins = largest.shape
    for i in range(n):
        for m in range(maps):
            for y in range(size[0]):
                for x in range(size[1]):
                    at = ((i * maps + m) * h + y) * w + x
                    for block in range(len(corners)):
                        counts[block, item(codes, at + corners[block])] += 1
            for block in range(len(corners)):
                for level in range(cells.shape[1]):
                    cell = np.uint64(cells[block, level])
                    for code in range(bins):
                        largest[cell, code] = max(largest[cell, code], counts[block, code])
                for code in range(bins):
                    counts[block, code] = 0
            square = np.int64(0)
            for c in range(n_cells):
                for code in range(bins):
                    out[i, c, m, code] = largest[c, code]
                    square += np.int64(largest[c, code]) * np.int64(largest[c, code])
                for code in range(bins):
                    largest[c, code] = 0
            squares[i] += square
