"""A sparse row times a dense table. Widths are whole vectors.

`row` is (data, indices, start, stop, first): CSR entries start…stop, whose column `first` meets
row 0 of the table.
"""

from typing import Any

import numpy as np

from repro.kernels.simd import LANES, fma, inline, item, load, splat, store

STRIP = 4 * LANES  # columns that stay in registers


@inline
def row_times_table(row: Any, table: np.ndarray, width: int, out: np.ndarray, at: int) -> None:
    """out[at : at + width] += row · table."""
    data, indices, start, stop, first = row
    wide = width - width % STRIP
    for x in range(0, wide, STRIP):
        a, b = load(out, at + x), load(out, at + x + LANES)
        c, d = load(out, at + x + 2 * LANES), load(out, at + x + 3 * LANES)
        for entry in range(start, stop):
            value, slot = splat(item(data, entry)), (item(indices, entry) - first) * width + x
            a = fma(value, load(table, slot), a)
            b = fma(value, load(table, slot + LANES), b)
            c = fma(value, load(table, slot + 2 * LANES), c)
            d = fma(value, load(table, slot + 3 * LANES), d)
        store(out, at + x, a)
        store(out, at + x + LANES, b)
        store(out, at + x + 2 * LANES, c)
        store(out, at + x + 3 * LANES, d)
    for x in range(wide, width, LANES):
        a = splat(np.float32(0))
        for entry in range(start, stop):
            slot = (item(indices, entry) - first) * width + x
            a = fma(splat(item(data, entry)), load(table, slot), a)
        store(out, at + x, load(out, at + x) + a)
