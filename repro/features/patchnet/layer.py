"""PatchNet's layer and its pooling grids, as data."""

from dataclasses import dataclass

import numpy as np

from repro.features.patchnet.cell_scaler import CellScaler
from repro.kernels.cell_pooling import Grid
from repro.kernels.patches import pooled_responses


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

    def pooled(self, images: np.ndarray, grids: list[Grid]) -> list[np.ndarray]:
        """For each grid, (n, cells, channels): the weighted sums of the activations."""
        settings = self.variance_floor, self.threshold, self.whitening
        return by_grid(pooled_responses(images, self.filters, self.bias, grids, *settings), grids)


def by_grid(sums: np.ndarray, grids: list[Grid]) -> list[np.ndarray]:
    """(n, cells, channels) for each grid, from a kernel's (n, all cells, signs, filters)."""
    ends = np.cumsum([len(down) * len(across) for down, across in grids])
    return np.split(sums.reshape(*sums.shape[:2], -1), ends[:-1], axis=1)


@dataclass(frozen=True)
class CellGrid:
    """A cell weighs a patch by the product of its row's weight and its column's."""

    down: np.ndarray  # (cells a side, rows of patches)
    across: np.ndarray
    scaler: CellScaler

    def mirrored(self, cells: np.ndarray) -> np.ndarray:
        """The mirror images' cells, where the second half of the bank mirrors the first."""
        apart = cells.reshape(len(cells), len(self.down), len(self.across), 2, 2, -1)
        return apart[:, :, ::-1, :, ::-1].reshape(cells.shape)
