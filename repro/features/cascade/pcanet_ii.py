"""PCANet-II (Fan et al.): PCANet's filters, with second-order pooling in place of hashing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from repro.features.cascade.learners.pca import pca
from repro.features.cascade.one_view import WithoutHistograms
from repro.features.cascade.pooling.base import Branches, LastLayer, Pooling
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.responses import Responses
from repro.features.declaration import estimator, fixed


@dataclass(frozen=True)
class Covariances:
    """A block gives the upper triangle of its responses' covariance.

    Entries take a signed square root, and each block is scaled to unit length.
    """

    blocks: Blocks

    def pool(self, responses: np.ndarray) -> np.ndarray:
        n, _, filters, h, w = responses.shape
        inside = responses.reshape(-1, filters, h * w).take(self.blocks.pixels, axis=2)
        inside, upper = inside.swapaxes(1, 2), np.triu_indices(filters)
        inside -= inside.mean(axis=3, keepdims=True)
        entries = (inside @ inside.mT)[..., *upper].reshape(-1, len(upper[0]))
        return normalize(np.sign(entries) * np.sqrt(np.abs(entries))).reshape(n, -1)


@estimator
class PCANetII(WithoutHistograms):
    learner: Any = fixed(pca)
    patch_size: int | Sequence[int] = 5
    n_filters: Sequence[int] = (9, 8)
    overlap: float = 0.0

    def _pooling(self, branches: Branches, blocks: Blocks) -> Pooling:
        return Responses(LastLayer.of(branches), blocks, Covariances(blocks))
