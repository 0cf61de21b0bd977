"""PatchNet's layer and its pooling grids, as data."""

from dataclasses import dataclass

import numpy as np

from repro.features.base import MapShape
from repro.features.patchnet.cell_scaler import CellScaler
from repro.kernels.patches import Grid, pooled_responses


@dataclass(frozen=True)
class PatchLayer:
    """Filtering of contrast-normalised patches without padding, and then two rectifiers.

    With `whitening` the filters are centroids, and the activation is the triangle code.
    """

    filters: np.ndarray  # (filters, k, k, channels)
    bias: np.ndarray
    variance_floor: float
    threshold: float
    whitening: np.ndarray | None = None

    def output_shape(self, shape: MapShape) -> MapShape:
        count, k = self.filters.shape[:2]
        signs = 2 if self.whitening is None else 1
        return MapShape(1, signs * count, shape.h - k + 1, shape.w - k + 1)

    def pooled(self, images: np.ndarray, grids: list[Grid]) -> list[np.ndarray]:
        """For each grid, (n, cells, channels): the weighted sums of the activations."""
        settings = self.variance_floor, self.threshold, self.whitening
        sums = pooled_responses(images, self.filters, self.bias, grids, *settings)
        ends = np.cumsum([len(down) * len(across) for down, across in grids])
        return np.split(sums.reshape(*sums.shape[:2], -1), ends[:-1], axis=1)


@dataclass(frozen=True)
class CellGrid:
    """A cell weighs a patch by the product of its row's weight and its column's."""

    down: np.ndarray  # (cells a side, rows of patches)
    across: np.ndarray
    scaler: CellScaler
