"""PCANet+ (Low et al.): filters that span all input maps, with mean pooling between layers."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter

from repro.features.cascade.bank import Bank, leading_eigenvectors, one_a_dimension
from repro.features.cascade.layer import Layer
from repro.features.cascade.one_view import WithoutHistograms
from repro.features.cascade.patches import MAX_BATCH_SIZE, Patches
from repro.features.cascade.pooling.base import Branches, LastLayer, Pooling
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.every_layer import EveryLayer
from repro.features.declaration import estimator, fixed
from repro.support.resources import current, in_threads
from repro.support.state import Shape

PATCHES = 100_000  # z-scored patches have no exact moments, so filters learn from a sample


@one_a_dimension
def z_scored_pca(patches: Patches, n_filters: int) -> Bank:
    def scatter(tile: slice) -> np.ndarray:
        maps = patches.maps(tile)
        X, _ = patches.draw(maps, tile, PATCHES, patches.layer.seed)
        X -= X.mean(axis=1, keepdims=True)
        X /= X.std(axis=1, keepdims=True).clip(min=_flat(maps[:, 0]).max())
        return X.T @ X

    total = reduce(np.add, in_threads(scatter, patches.tiles()))
    values, vectors = leading_eigenvectors(total, n_filters)
    return Bank.of(vectors, patches.shape, values)


class ZScoreAndAverage(Layer):
    """Responses to z-scored patches, averaged over 3×3 pixels, as the channels of one map."""

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        exact, k = maps.astype(float), self.patch_size
        mean, square = (_box(m.mean(axis=1, keepdims=True), k) for m in (exact, exact**2))
        deviation = np.maximum(np.sqrt((square - mean**2).clip(min=0)), _flat(exact))
        # Filters sum to zero, so z-scoring a patch only divides its response.
        return _box(self.responses(maps) / deviation.astype(np.float32), 3)


def _box(maps: np.ndarray, side: int) -> np.ndarray:
    return uniform_filter(maps, side, mode="constant", axes=(2, 3))


def _flat(maps: np.ndarray) -> np.ndarray:
    """For each image, the deviation below which a patch is flat."""
    return 1e-6 * np.abs(maps).max(axis=(1, 2, 3), keepdims=True) + 1e-30


@estimator
class PCANetPlus(WithoutHistograms):
    """Patches are z-scored, and every layer is hashed, in groups of eight filters."""

    learner: Any = fixed(z_scored_pca)
    patch_size: int | Sequence[int] = 5
    n_filters: Sequence[int] = (9, 8)
    overlap: float = 0.0
    stride: int = fixed(1)
    joint_maps: bool = fixed(True)

    layer_type = ZScoreAndAverage

    def fit_bytes(self, shape: Shape, n: int) -> float:
        """Each thread's part of the sample, in double precision, and its maps."""
        ((branch,), _), images = self._plan(shape), min(n, MAX_BATCH_SIZE)
        channels = max(s.channels for s in branch.shapes[:-1])
        k = max(layer.patch_size for layer in branch.layers)
        pixels = images * shape[0] * shape[1]
        drawn = min(pixels, PATCHES * images / n) * k * k
        return current().threads * channels * (20.0 * drawn + 24 * pixels)

    def _pooling(self, branches: Branches, blocks: Blocks) -> Pooling:
        counts = tuple(layer.n_filters for layer in branches[0].layers)
        return EveryLayer(LastLayer.of(branches), blocks, counts)
