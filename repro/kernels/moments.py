"""Sums and second moments of all k×k patches, without a patch matrix.

Entry (a, b) of a patch, over all patches, is one rectangular window of the map. So a second
moment is the sum, over a window, of the map times a shifted copy of itself. There are only about
2k² shifts, and their products are summed for each column in a few bands of rows: O(k²) a pixel.
"""

from itertools import product
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.simd import (
    item,
    load,
    load_each,
    load_lanes,
    outer_fma,
    store,
    store_each,
    whole_vectors,
    zeros,
)
from repro.kernels.vector import DOUBLE_LANES

BATCH_MAPS, BATCH_ROWS = 16, 8  # whose pixels in one vector's columns fit in the level-1 cache
MAX_SUMS = 12 if DOUBLE_LANES < 8 else 21  # vectors, that stay in registers


class PatchSums:
    """Patch statistics of maps of one shape. Lag sums add over batches; convert them once.

    Unless `crossed`, the second moments between different channels are left at zero.
    """

    def __init__(self, h: int, w: int, k: int, padded: bool, crossed: bool = True) -> None:
        k = checks.integer("the patch size", k, 1)
        h, w = (checks.integer("a map's side", side, 1 if padded else k) for side in (h, w))
        self.h, self.w, self.k, self.crossed = h, w, k, bool(crossed)
        starts = np.arange(k)[:, None] - ((k - 1) // 2 if padded else 0)
        down, across = (h, w) if padded else (h - k + 1, w - k + 1)
        self.patches_per_map = down * across
        marks = [*starts.ravel(), *starts.ravel() + down, *range(0, h, BATCH_ROWS), h]
        self.edges = np.unique(np.clip(marks, 0, h))  # of the bands
        # (k, bands) and (2k − 1, columns, k): whether each lies in the window of a patch's entry.
        self.bands = _within(self.edges[:-1] - starts, down)
        columns = np.arange(whole_vectors(w, DOUBLE_LANES)) + np.arange(1 - k, k)[:, None, None]
        self.columns = _within(columns - starts, across).mT

    def measure(self, maps: np.ndarray, owners: int) -> tuple[np.ndarray, np.ndarray]:
        """Lag sums of maps (n, channels, h, w), and the patch sum (owners, channels·k²) of each
        equal run of consecutive maps."""
        maps = checks.array("maps", maps, np.float32, None, None, self.h, self.w)
        (n, channels, h, _), k, (n_lags, width, _) = maps.shape, self.k, self.columns.shape
        owners = checks.integer("the number of owners", owners, 1)
        checks.require(maps.size and n % owners == 0, f"{n} maps make no {owners} equal runs")
        passes = -(-n_lags // max(1, MAX_SUMS // k))
        lags_per_pass, n_bands = -(-n_lags // passes), len(self.edges) - 1
        # A row's margin, then its pixels.
        step = whole_vectors(k + lags_per_pass, DOUBLE_LANES) + width
        canvas = zeros(float, 1 + (self.crossed and channels > 1), h + k, min(n, BATCH_MAPS), step)
        products = zeros(float, n_bands, passes * lags_per_pass, k, width)
        pixels = np.zeros((channels, owners, n_bands, width))
        offsets = tuple(range(lags_per_pass)), tuple(dy * canvas[0, 0].size for dy in range(k))
        places = tuple(range(0, lags_per_pass * k * width, width))
        lags = np.zeros((channels, channels, n_lags, k, k, k))
        for c, d in product(range(channels), repeat=2):
            if self.crossed or c == d:
                products[:] = 0
                _add_products(maps, c, d, self.edges, canvas, *offsets, places, products, pixels[c])
                by_row = np.tensordot(self.bands, products[:, :n_lags], 1)
                lags[c, d] = np.moveaxis(by_row @ self.columns, 0, 2)
        sums = self.bands @ pixels @ self.columns[k - 1]
        return lags, sums.swapaxes(0, 1).reshape(owners, -1)

    def second_moments(self, lags: np.ndarray) -> np.ndarray:
        """Σ x xᵀ over all patches x, flattened as (channel, row, column)."""
        k, channels = self.k, len(lags)
        c, y, x = (index.reshape(-1, 1) for index in np.indices((channels, k, k)))
        downward = lags[c, c.T, x - x.T + k - 1, np.abs(y.T - y), y, x]
        moments = np.where(y <= y.T, downward, downward.T)
        return (moments + moments.T) / 2


def _within(places: np.ndarray, length: int) -> np.ndarray:
    return ((places >= 0) & (places < length)).astype(float)


@inline
def _paint(maps: Any, first: int, channel: int, canvas: Any) -> None:
    """Copy one channel of some maps into the canvas (rows, maps, columns), after its margin."""
    keep_small()
    (n, channels, h, w), (_, batch, step) = maps.shape, canvas.shape
    margin, whole = step + -w // DOUBLE_LANES * DOUBLE_LANES, w - w % DOUBLE_LANES
    if first + batch > n:
        canvas[:, n - first :] = 0
    for m in range(min(batch, n - first)):
        for y in range(h):
            source = (((first + m) * channels + channel) * h + y) * w
            for x in range(0, whole, DOUBLE_LANES):
                pixels = load_lanes(maps, source + x, DOUBLE_LANES)
                store(canvas, (y * batch + m) * step + margin + x, pixels)
            for x in range(whole, w):
                canvas[y, m, np.uint64(margin + x)] = item(maps, source + x)


@kernel
def _add_products(
    maps: Any,
    c: int,
    d: int,
    edges: Any,
    canvas: Any,
    across: Any,
    down: Any,
    places: Any,
    products: Any,
    pixels: Any,
) -> None:
    """To products[band, dx, dy, x], add map[c, y, x + dx − k + 1]·map[d, y + dy, x] for each row y
    of the band. If c is d, add the rows themselves to pixels[owner, band]."""
    keep_small()
    n_bands, n_lags, k, width = products.shape
    batch, step = canvas.shape[2:]
    second, run = 0 if c == d else canvas[0].size, len(maps) // len(pixels)
    for first in range(0, len(maps), batch):
        _paint(maps, first, c, canvas[0])
        if c != d:
            _paint(maps, first, d, canvas[1])
        for band in range(n_bands):
            top, bottom = (edges[band] * batch + 1) * step - width, edges[band + 1] * batch * step
            for x in range(0, width, DOUBLE_LANES):
                for dx in range(0, n_lags, len(across)):
                    at = (band * n_lags + dx) * k * width + x
                    sums = load_each(products, at, places)
                    for row in range(top + x, bottom, step):
                        shifted = load_each(canvas, row + dx - k + 1, across)
                        sums = outer_fma(shifted, load_each(canvas, second + row, down), sums)
                    store_each(products, at, places, sums)
            for m in range(min(batch, len(maps) - first) if c == d else 0):
                at = ((first + m) // run * n_bands + band) * width
                for x in range(0, width, DOUBLE_LANES):
                    total = load(pixels, at + x)
                    for row in range(top + m * step + x, bottom, batch * step):
                        total = total + load(canvas, row)
                    store(pixels, at + x, total)
