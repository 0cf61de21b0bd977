"""PatchNet's fused kernel, against SGEMM and against the same steps in plain NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.harness import against, best_of, measure, show
from repro.features.patchnet.network import PatchNet
from repro.kernels.patches import pooled_responses

SGEMM_SIDE = 2048
IMAGES, SIDE, K, FILTERS, GRID = 256, 32, 6, 256, 4
NUMPY_BATCH = 4  # so that the responses stay in the cache


def _inputs(channels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(IMAGES, SIDE, SIDE, channels), dtype=np.uint8)
    filters = rng.standard_normal((FILTERS, K, K, channels), np.float32)
    return images, filters, PatchNet._cell_weights(GRID, SIDE - K + 1).astype(np.float32)


def _sgemm() -> float:
    a, b = np.random.default_rng(0).standard_normal((2, SGEMM_SIDE, SGEMM_SIDE), np.float32)
    return best_of(8, lambda: a @ b)


def _fused(channels: int) -> float:
    images, filters, weights = _inputs(channels)
    grids = [(weights, weights)]
    return best_of(8, lambda: pooled_responses(images, filters, np.zeros(FILTERS), grids, 10, 0.5))


def _numpy(channels: int) -> float:
    images, filters, weights = _inputs(channels)
    matrix, cells = filters.reshape(FILTERS, -1).T, np.kron(weights, weights)
    bias = np.zeros(FILTERS, np.float32)

    def encode(batch: np.ndarray) -> list[np.ndarray]:
        windows = sliding_window_view(batch.astype(np.float32), (K, K, channels), axis=(1, 2, 3))
        patches = windows.reshape(-1, len(matrix))
        patches = patches - patches.mean(axis=1, keepdims=True)
        patches /= np.sqrt(patches.var(axis=1, ddof=1, keepdims=True) + 10)
        responses = (patches @ matrix + bias).reshape(len(batch), -1, FILTERS)
        return [cells @ np.maximum(0, z - 0.5) for z in (responses, -responses)]

    return best_of(4, lambda: list(map(encode, np.split(images, IMAGES // NUMPY_BATCH))))


def patchnet() -> None:
    """PatchNet: 256 filters of 6×6 on 256 images of 32×32, pooled on 4×4 cells, one thread"""
    sgemm = measure(_sgemm, threads=1)
    limit = 2 * SGEMM_SIDE**3 / sgemm.seconds / 1e9
    show("SGEMM, 2048³", sgemm, f"{limit:.0f} GFLOP/s")
    for name, channels, target in ("colour", 3, 65), ("grey", 1, 55):
        ours, plain = (measure(contender, channels, threads=1) for contender in (_fused, _numpy))
        rate = 2 * K * K * channels * FILTERS * IMAGES * (SIDE - K + 1) ** 2 / ours.seconds / 1e9
        show(
            f"{name}, fused",
            ours,
            f"{rate:.0f} GFLOP/s, {against(100 * rate / limit, target, '%')}",
        )
        show(f"{name}, NumPy", plain, against(plain.seconds / ours.seconds, 3))
