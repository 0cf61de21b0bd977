"""PatchNet's two rectifiers, fused with weighted sums over the cells of some grids."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.compiler import inline, kernel
from repro.kernels.simd import (
    LANES,
    fma,
    item,
    load_lanes,
    maximum,
    minimum,
    splat_like,
    splat_rows,
    store,
    whole_vectors,
    zeros,
)
from repro.kernels.vector import REGISTER_LANES

BLOCK = 2 * LANES  # filters whose sums lie together
VECTORS = REGISTER_LANES // 8  # of filters at once: two registers
FILTERS = VECTORS * LANES

Grid = tuple[np.ndarray, np.ndarray]  # weights (cells, rows of patches) and (cells, columns)


def pooling_tables(grids: Sequence[Grid], rows: int, columns: int) -> tuple[np.ndarray, ...]:
    """What `pool_row` takes, for so many rows and columns of patches."""
    checks.require(grids, "there is no grid")
    cell_columns, cells, first_weights = [], 0, 0
    for down, across in grids:
        fits = (
            down.size
            and across.size
            and (down.shape[1:], across.shape[1:]) == ((rows,), (columns,))
        )
        checks.require(fits, f"pooling weights do not fit {rows}×{columns} patches")
        for column, weights in enumerate(across):
            reach = np.flatnonzero(weights)
            left, right = (reach[0], reach[-1] + 1) if len(reach) else (0, 0)
            cell_columns.append(
                (left, right, cells + column, len(down), len(across), first_weights)
            )
        cells, first_weights = cells + len(down) * len(across), first_weights + len(down)
    down, across = (
        np.vstack(part).astype(np.float32, order="C") for part in zip(*grids, strict=True)
    )
    return down, across, np.array(cell_columns, np.int64)


def pool_responses(responses: np.ndarray, grids: Sequence[Grid], threshold: float) -> np.ndarray:
    """(n, cells, 2, filters): weighted sums of max(0, ±z − threshold). z is (n, h, w, filters)."""
    responses = checks.array("the responses", responses, np.float32, *[None] * 4)
    n, h, w, count = responses.shape
    pooling, cells = pooling_tables(grids, h, w), sum(len(a) * len(b) for a, b in grids)
    if spare := whole_vectors(count, BLOCK) - count:
        responses = np.pad(responses, [(0, 0)] * 3 + [(0, spare)])
    sums = zeros(np.float32, responses.shape[3] // BLOCK, cells, 2, BLOCK)
    out = np.empty((n, cells, 2, count), np.float32)
    _pool_all(responses, pooling, np.full(w, threshold, np.float32), sums, out)
    return out


@inline
def pool_row(
    row: Any, at: int, pitch: int, y: int, pooling: Any, cuts: Any, sums: Any, block: int
) -> None:
    """Add max(0, z − cut) and max(0, −z − cut) to the cells that this row of patches is in.

    A patch's responses lie `pitch` after those of the one before.
    `sums` is (blocks, cells, 2, BLOCK). The row is summed once for each column of cells, and each
    cell of that column takes its part of the sum.
    """
    down, across, cell_columns = pooling
    zero = splat_rows(np.float32(0), VECTORS)
    for column in range(len(cell_columns)):
        left, right, first_cell, n_rows, n_columns, first_weights = cell_columns[column]
        for lane in range(0, BLOCK, FILTERS):
            positive = negative = zero
            for x in range(left, right):
                weight = splat_like(item(across, column * across.shape[1] + x), zero)
                cut = splat_like(item(cuts, x), zero)
                z = load_lanes(row, at + x * pitch + lane, FILTERS)
                positive = fma(weight, maximum(z - cut, zero), positive)
                negative = fma(weight, minimum(z + cut, zero), negative)
            for cell_row in range(n_rows):
                row_weight = down[first_weights + cell_row, y]
                if row_weight > 0:
                    to = (
                        block * sums.shape[1] + first_cell + cell_row * n_columns
                    ) * 2 * BLOCK + lane
                    _add(sums, to, row_weight, positive)
                    _add(sums, to + BLOCK, -row_weight, negative)


@inline
def _add(sums: Any, at: int, weight: Any, values: Any) -> None:
    store(sums, at, fma(splat_like(weight, values), values, load_lanes(sums, at, FILTERS)))


@inline
def copy_out(sums: Any, out: Any, index: int) -> None:
    """One image's sums, into `out` (images, cells, signs, filters)."""
    _, cells, signs, count = out.shape
    for cell in range(cells):
        for sign in range(signs):
            for block in range(len(sums)):
                for f in range(min(BLOCK, count - block * BLOCK)):
                    out[index, cell, sign, np.uint64(block * BLOCK + f)] = sums[
                        block, cell, sign, f
                    ]


@kernel
def _pool_all(responses: Any, pooling: Any, cuts: Any, sums: Any, out: Any) -> None:
    n, h, w, pitch = responses.shape
    for index in range(n):
        sums[:] = 0
        for y in range(h):
            for block in range(len(sums)):
                at = (index * h + y) * w * pitch + block * BLOCK
                pool_row(responses, at, pitch, y, pooling, cuts, sums, block)
        copy_out(sums, out, index)
