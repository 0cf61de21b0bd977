"""Block histograms with all their bins, for blocks that use most of them."""

from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.cells import cells_of
from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    LANES,
    item,
    load_lanes,
    splat_lanes,
    store,
    whole_vectors,
    zeros,
)


def pool_dense(
    codes: np.ndarray, corners: np.ndarray, size: Size, bins: int, values: np.ndarray
) -> np.ndarray:
    """What `pool_sparse` gives, as an array."""
    codes, corners, size, bins = checks.blocks(codes, corners, size, bins)
    cells, values = cells_of(corners, size, codes.shape[3]), checks.count_values(values, prod(size))
    counts = zeros(np.uint16, len(cells.corners) + 1, whole_vectors(bins))
    out = np.empty((len(codes), codes.shape[1] * len(corners) * bins), np.float32)
    _fill(codes, *cells, bins, values, counts, out.ravel())
    return out


@inline
def _count(codes: Any, start: int, corners: Any, size: Size, counts: Any) -> None:
    """Cells take turns: neighbouring pixels often share a bin, and would wait for each other."""
    keep_small()
    for at in range(0, counts.size, LANES):
        store(counts, at, splat_lanes(np.uint16(0), LANES))
    for y in range(size[0]):
        for at in range(start + y * codes.shape[3], start + y * codes.shape[3] + size[1]):
            for cell in range(len(corners)):
                counts[np.uint64(cell), item(codes, at + item(corners, cell))] += np.uint16(1)


@kernel
def _fill(
    codes: Any,
    corners: Any,
    size: Size,
    of_blocks: Any,
    bins: int,
    values: Any,
    counts: Any,
    out: Any,
) -> None:
    """`counts` has a row for each cell, and a last one for a block."""
    (n, maps, h, w), step, parts = codes.shape, counts.shape[1], of_blocks.shape[1]
    block_start = len(corners) * step
    for one in range(n * maps):
        _count(codes, one * h * w, corners, size, counts)
        for block in range(len(of_blocks)):
            for low in range(0, bins, LANES):
                found = splat_lanes(np.uint16(0), LANES)
                for part in range(block * parts, (block + 1) * parts):
                    found = found + load_lanes(counts, item(of_blocks, part) * step + low, LANES)
                store(counts, block_start + low, found)
            first = (one * len(of_blocks) + block) * bins
            for code in range(bins):
                out[np.uint64(first + code)] = item(values, item(counts, block_start + code))
