"""Inner products of pooled features, from the codes of one map or from a sparse matrix.

A few blocks at a time, each image's sparse histograms multiply a dense table of some training
images' histograms, small enough to stay near the level-1 cache.
"""

from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.byte_gram import byte_gram_bytes
from repro.kernels.checks import Size
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.dense_pooling import pool_dense
from repro.kernels.pooling import AHEAD, Rows, counting_room, empty_rows, fill_rows
from repro.kernels.simd import accumulate, fma, item, load, prefetch, splat, whole_vectors, zeros
from repro.support.resources import in_threads, slices

TABLE_ROW_BYTES = 256  # four vectors
BATCH_BINS = 128
MAX_COUNT = 2**16 - 1
FULL_BLOCKS = 2  # pixels a bin, from which so many bins are in use that GEMM wins
DENSE_FEATURES, DENSE_VALUES = 2048, 2**18  # multiplied at once: so many features, or more
SPARSE_FEATURES = 512  # likewise


def map_gram(
    codes: np.ndarray,
    n_train: int,
    first_row: int,
    corners: np.ndarray,
    size: Size,
    bins: int,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """With F the features of codes (n, h, w): F[first_row:]·F[:n_train]ᵀ, and ‖F[:n_train]‖².

    Products above the diagonal may be left out.
    """
    checks.require(np.ndim(codes) == 3, f"codes have shape {np.shape(codes)}, not (n, h, w)")
    codes, corners, size, bins = checks.blocks(np.asarray(codes)[:, None], corners, size, bins)
    values, n = checks.count_values(values, prod(size)), len(codes)
    n_train = checks.integer("n_train", n_train, 1, n)
    first_row = checks.integer("first_row", first_row, 0, n)
    batch_size = max(1, BATCH_BINS // bins)
    if prod(size) ** 2 <= MAX_COUNT and np.array_equal(values, np.arange(len(values))):
        # Plain counts multiply exactly in 16 bits, twice as many at once.
        values = values.astype(np.uint16)
        batch_size = min(batch_size, MAX_COUNT // prod(size) ** 2)
    elif prod(size) >= FULL_BLOCKS * bins:
        return _full_blocks_gram(codes, n_train, first_row, corners, size, bins, values)
    tile = TABLE_ROW_BYTES // values.itemsize
    out = zeros(np.float32, n - first_row, whole_vectors(n_train, tile))
    table, squares = zeros(values.dtype, batch_size * bins * tile), np.zeros(n_train)
    rows, room = empty_rows(n, batch_size, size, bins, values.dtype), counting_room(bins)
    for first in range(0, len(corners), batch_size):
        fill_rows(codes, corners[first : first + batch_size], size, bins, values, room, rows)
        _add_products(rows, table, out, squares)
    return out[:, :n_train], squares


def _full_blocks_gram(
    codes: Any, n_train: int, first_row: int, corners: Any, size: Size, bins: int, values: Any
) -> tuple[np.ndarray, np.ndarray]:
    n, batch_size = len(codes), max(1, max(DENSE_FEATURES, DENSE_VALUES // len(codes)) // bins)
    out, squares = np.zeros((n - first_row, n_train), np.float32), np.zeros(n_train)
    for first in range(0, len(corners), batch_size):
        some = corners[first : first + batch_size]
        features = pool_dense(codes, some, size, bins, values)
        train, first_test = features[:n_train], max(first_row, n_train)
        # Apart, since BLAS multiplies a matrix by its own transpose in half the time.
        out[: first_test - first_row] += train[first_row:] @ train.T
        out[first_test - first_row :] += features[first_test:] @ train.T
        squares += np.einsum("ij,ij->i", train, train, dtype=float)
    return out, squares


def sparse_gram(matrix: Any) -> np.ndarray:
    """matrix · matrixᵀ in single precision, for a CSR matrix in canonical format."""
    checks.require(getattr(matrix, "format", None) == "csr", "this needs a CSR matrix")
    (n, width), tile = matrix.shape, TABLE_ROW_BYTES // 4
    checks.integer("the number of features", width, 1, 2**31 - 1)
    data = checks.array("the features", matrix.data, np.float32, None)
    indices = checks.indices("their columns", matrix.indices, width, np.int32, len(data))
    indptr = checks.indices("their rows' starts", matrix.indptr, len(data) + 1, np.int64, n + 1)

    def multiply(columns: slice) -> np.ndarray:
        out, room = zeros(np.float32, n, whole_vectors(n, tile)), n * SPARSE_FEATURES
        rows = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(n + 1, np.int64)
        table, cursors = zeros(np.float32, SPARSE_FEATURES * tile), indptr[:-1].copy()
        for first in range(columns.start, columns.stop, SPARSE_FEATURES):
            stop = min(first + SPARSE_FEATURES, columns.stop)
            _take_columns((data, indices, indptr), cursors, first, stop, rows)
            _add_products(rows, table, out, np.zeros(n))
        return out

    total, *others = in_threads(multiply, slices(width, -(-width // 2)), 4 * n * n)
    for other in others:
        total += other
    for row in range(n):
        total[row, row:n] = total[row:, row]
    return total[:, :n]


def map_gram_bytes(n: int, n_rows: int, n_train: int) -> int:
    """What one thread holds in `map_gram` or `byte_gram`, for (n_rows, n_train) products."""
    return byte_gram_bytes(n, n_rows, n_train) + 4 * n * DENSE_FEATURES


@kernel
def _take_columns(matrix: Rows, cursors: Any, first: int, stop: int, rows: Rows) -> None:
    """Copy each row's entries of these columns, counted from `first`. `cursors` only advance."""
    (data, indices, indptr), (weights, slots, starts), count = matrix, rows, 0
    for i in range(len(cursors)):
        entry, previous = cursors[i], first - 1
        while entry < indptr[i + 1] and indices[entry] < stop:
            if indices[entry] > previous:  # so a row has room for its entries, whatever the input
                weights[count], slots[count] = data[entry], indices[entry] - first
                count, previous = count + 1, indices[entry]
            entry += 1
        cursors[i], starts[i + 1] = entry, count


@kernel
def _add_products(rows: Rows, table: Any, out: Any, squares: Any) -> None:
    """`table` is zeros, and is left so."""
    keep_small()
    weights, slots, starts = rows
    n_train, tile = len(squares), TABLE_ROW_BYTES // table.itemsize
    for start in range(0, n_train, tile):
        stop = start + tile if start + tile < n_train else n_train
        for i in range(start, stop):
            square = 0.0
            for entry in range(starts[i], starts[i + 1]):
                weight = item(weights, entry)
                table[np.uint64(item(slots, entry) * tile + i - start)] = weight
                square += np.float64(weight) * np.float64(weight)
            squares[i] += square
        _multiply(rows, table, start, out)
        for i in range(start, stop):
            for entry in range(starts[i], starts[i + 1]):
                table[np.uint64(item(slots, entry) * tile + i - start)] = 0


@inline
def _multiply(rows: Rows, table: Any, column: int, out: Any) -> None:
    """Add the rows times the table to `out`, whose rows are the last ones, from this column."""
    keep_small()
    weights, slots, starts = rows
    n, tile = len(starts) - 1, TABLE_ROW_BYTES // table.itemsize
    lanes, first_row, width = tile // 4, n - len(out), out.shape[1]
    for i in range(first_row if first_row > column else column, n):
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
