"""Runs the kernels on awkward shapes and prints checksums, for a process with other Numba settings.

usage: python -m tests.helpers.kernel_probe PROBE ...
"""

import json
import sys
import zlib

import numpy as np
from scipy import sparse

from repro.kernels.byte_gram import Levels, byte_gram
from repro.kernels.dense_pooling import pool_dense
from repro.kernels.filtering import hash_codes, respond
from repro.kernels.gram import map_gram, sparse_gram
from repro.kernels.moments import PatchSums
from repro.kernels.pooling import pool_pyramid, pool_sparse

SHAPES = (1, 3, 3), (33, 5, 17), (129, 21, 35)


def filtering(rng):
    for n, h, w in SHAPES:
        maps = rng.random((n, 2, h, w), np.float32)
        weights = rng.random((7, 2, 3, 3)) - 0.5
        yield respond(maps, weights, np.zeros(7))
        yield hash_codes(maps, weights, np.zeros(7))


def _layouts(rng):
    for n, h, w in SHAPES:
        corners = np.add.outer(np.arange(h - 2) * w, np.arange(w - 2)).ravel()
        for bins in 4, 100:
            yield rng.integers(bins, size=(n, h, w)), corners, bins


def histogram_gram(rng):
    for codes, corners, bins in _layouts(rng):
        layout = len(codes), 0, corners, (3, 3), bins, np.arange(10)
        as_bytes = Levels.of(np.arange(10), 9, bins)
        both = byte_gram(codes[None], *layout) if as_bytes else map_gram(codes, *layout)
        yield from (np.tril(both[0]), both[1])
    codes, corners = rng.integers(99, size=(70, 21, 28)), np.array([0, 7, 14, 196, 203, 210])
    layout = len(codes), 0, corners, (14, 14), 100, np.arange(197)
    as_bytes = Levels.of(np.arange(197), 196, 100)
    yield np.tril((byte_gram(codes[None], *layout) if as_bytes else map_gram(codes, *layout))[0])


def pooling(rng):
    codes = rng.integers(40, size=(3, 1, 6, 8))
    yield pool_dense(codes, [0, 2, 4, 16, 18, 20], (4, 4), 40, np.arange(17))
    for codes, corners, bins in _layouts(rng):
        layout = corners, (3, 3), bins, np.arange(10) / 2
        yield from pool_sparse(codes[:, None], *layout)
        yield map_gram(codes, len(codes), 0, *layout)[1]
        out = np.empty((len(codes), 2, 1, bins), np.uint8)
        yield pool_pyramid(codes[:, None], corners, (3, 3), corners[:, None] % 2, out)


def moments(rng):
    for n, h, w in SHAPES:
        yield from PatchSums(h, w, 3, True).measure(rng.integers(9, size=(n, 2, h, w)), n)


def sparse_products(rng):
    for n, width in (1, 1), (33, 70_000), (300, 5_000):
        yield sparse_gram(sparse.random(n, width, 0.2, "csr", np.float32, rng).ceil())


def checksums(*names):
    arrays = {name: globals()[name](np.random.default_rng(0)) for name in names}
    return {
        name: [zlib.crc32(array.astype(float).tobytes()) for array in arrays[name]]
        for name in names
    }


if __name__ == "__main__":
    print(json.dumps(checksums(*sys.argv[1:])))
