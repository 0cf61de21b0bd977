"""Inner products of pooled features, straight from the codes of one map.

A few blocks at a time, each image's sparse histograms multiply a dense table of some training
images' histograms, small enough to stay near the level-1 cache.
"""

import numpy as np

from repro.kernels.pooling import AHEAD, FEW_BINS, Rows, fill_rows, pool_dense
from repro.kernels.simd import (
    accumulate,
    aligned_zeros,
    fma,
    item,
    kernel,
    load,
    prefetch,
    splat,
)

TABLE_ROW_BYTES = 256  # four vectors
BINS_AT_ONCE = 128
LARGEST_COUNT = 2**16 - 1


def map_gram(
    codes: np.ndarray,
    n_train: int,
    first_row: int,
    corners: np.ndarray,
    side: int,
    bins: int,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """With F the features of codes (n, h, w): F[first_row:]·F[:n_train]ᵀ, and ‖F[:n_train]‖².

    Products above the diagonal may be left out.
    """
    blocks_at_once = max(1, BINS_AT_ONCE // bins)
    if side**4 <= LARGEST_COUNT and np.array_equal(values, np.arange(len(values))):
        # Plain counts multiply exactly in 16 bits, twice as many at once.
        values = values.astype(np.uint16)
        blocks_at_once = min(blocks_at_once, LARGEST_COUNT // side**4)
    elif bins <= FEW_BINS:  # blocks are mostly full, and GEMM wins
        features = np.empty((len(codes), len(corners) * bins), np.float32)
        pool_dense(codes, corners, side, bins, values, features)
        return features[first_row:] @ features[:n_train].T, _squares(features[:n_train])
    tile = TABLE_ROW_BYTES // values.itemsize
    out = np.zeros((len(codes) - first_row, -(-n_train // tile) * tile), np.float32)
    squares = _sparse_gram(
        codes[:, None], n_train, corners, side, bins, values, blocks_at_once, out
    )
    return out[:, :n_train], squares


def map_gram_bytes(n: int, n_rows: int, n_train: int, blocks: int, bins: int) -> int:
    """What one thread holds in `map_gram`, for n code maps and (n_rows, n_train) products."""
    return 4 * n_rows * n_train + (4 * n * blocks * bins if bins <= FEW_BINS else 0)


@kernel
def _squares(features: np.ndarray) -> np.ndarray:
    out = np.zeros(len(features))
    for i in range(len(features)):
        square = 0.0
        for value in features[i]:
            square += np.float64(value) ** 2
        out[i] = square
    return out


@kernel
def _sparse_gram(
    codes: np.ndarray,
    n_train: int,
    corners: np.ndarray,
    side: int,
    bins: int,
    values: np.ndarray,
    blocks_at_once: int,
    out: np.ndarray,
) -> np.ndarray:
    n, tile = len(codes), TABLE_ROW_BYTES // values.itemsize
    room = n * blocks_at_once * min(bins, side * side) + 1
    rows = np.empty(room, values.dtype), np.empty(room, np.uint16), np.zeros(n + 1, np.int64)
    weights, slots, starts = rows
    table, squares = aligned_zeros(blocks_at_once * bins * tile, values), np.zeros(n_train)
    for first in range(0, len(corners), blocks_at_once):
        fill_rows(codes, corners[first : first + blocks_at_once], side, bins, values, rows)
        for start in range(0, n_train, tile):
            stop = min(start + tile, n_train)
            for i in range(start, stop):
                square = 0.0
                for entry in range(starts[i], starts[i + 1]):
                    weight = item(weights, entry)
                    table[np.uint64(item(slots, entry) * tile + i - start)] = weight
                    square += np.float64(weight) ** 2
                squares[i] += square
            _multiply(rows, table, start, out)
            for i in range(start, stop):
                for entry in range(starts[i], starts[i + 1]):
                    table[np.uint64(item(slots, entry) * tile + i - start)] = 0
    return squares


@kernel
def _multiply(rows: Rows, table: np.ndarray, column: int, out: np.ndarray) -> None:
    """Add the rows times the table to `out`, whose rows are the last ones, from this column."""
    weights, slots, starts = rows
    n, tile = len(starts) - 1, TABLE_ROW_BYTES // table.itemsize
    lanes, first_row, width = tile // 4, n - len(out), out.shape[1]
    for i in range(max(first_row, column), n):
        at = (i - first_row) * width + column
        for x in range(0, tile, 16):
            prefetch(out, at + AHEAD * width + x)
        a = b = c = d = splat(table.dtype.type(0))
        for entry in range(item(starts, i), item(starts, i + 1)):
            slot, weight = item(slots, entry) * tile, splat(item(weights, entry))
            a = fma(weight, load(table, slot), a)
            b = fma(weight, load(table, slot + lanes), b)
            c = fma(weight, load(table, slot + 2 * lanes), c)
            d = fma(weight, load(table, slot + 3 * lanes), d)
        accumulate(out, at, a)
        accumulate(out, at + lanes, b)
        accumulate(out, at + 2 * lanes, c)
        accumulate(out, at + 3 * lanes, d)
