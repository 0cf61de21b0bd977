"""K-means (tri), the single-layer network of Coates, Lee and Ng (AISTATS 2011)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from repro.features.declaration import estimator, fixed
from repro.features.patchnet.dictionary import kmeans
from repro.features.patchnet.layer import PatchLayer
from repro.features.patchnet.network import PatchNet
from repro.support.state import Shape


@estimator
class KMeansTriangle(PatchNet):
    """PatchNet's whitened patches, coded by their distances to k-means centroids.

    A centroid's code is max(0, the patch's mean distance − its distance to it). Codes are
    summed over the image's quadrants and standardised. A linear SVM follows in the paper; a last
    feature, always 1, gives ours the bias that it otherwise lacks.

    Parameters
    ----------
    patch_size : int
    n_filters : int
        The number of centroids.
    grid : int
        Cells a side; 2 gives quadrants.
    variance_floor, whitening_floor, random_state
        As in `PatchNet`.
    """

    signs, max_layers = 1, 1

    n_filters: int = 1600
    grid: int = 2
    mirror: bool = fixed(False)
    cell_components: int | None = fixed(None)
    threshold: float = fixed(0.0)
    turns: bool = fixed(False)
    symmetric: bool = fixed(False)
    pooling: str = fixed("mean")
    map_components: int = fixed(1)

    def _learn(
        self,
        whitened: np.ndarray,
        whitening: np.ndarray,
        floor: float,
        symmetries: Any,
        rng: Generator,
    ) -> PatchLayer:
        centroids = kmeans(whitened, self.counts[0], False, rng)
        filters = centroids.reshape(self.counts[0], self.patch_size, self.patch_size, -1)
        return PatchLayer(filters, np.zeros(self.counts[0]), floor, 0.0, whitening)

    @staticmethod
    def _cell_weights(side: int, patches: int) -> np.ndarray:
        return (np.arange(patches) * side // patches == np.arange(side)[:, None]).astype(float)

    def _compress(self, sums: np.ndarray) -> np.ndarray:
        return sums

    def n_features(self, shape: Shape) -> int:
        return super().n_features(shape) + 1

    def _allocate(self, n: int, width: int) -> np.ndarray:
        return np.ones((n, width + 1), np.float32)
