"""Histograms of oriented gradients (Dalal and Triggs): a baseline that learns nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from skimage.feature import hog

from repro.features.base import Network
from repro.support.errors import InputError, require_integer
from repro.support.state import Shape

MIN_CELL = 2  # pixels


@dataclass(eq=False, repr=False)
class HOG(Network):
    """scikit-image's HOG, in overlapping blocks of 2×2 cells with L2-Hys normalisation.

    Parameters
    ----------
    cells : int, default=8
        Cells along the shorter side; fewer where a cell would be a single pixel.
    orientations : int, default=9
    """

    storable, stored = True, ("cell_side", "orientations")

    cells: int = 8
    orientations: int = 9

    def check(self, shape: Shape) -> None:
        require_integer("cells", self.cells, 2)
        require_integer("orientations", self.orientations, 1)
        if min(shape[:2]) < 2 * MIN_CELL:
            raise InputError(f"{shape[0]}×{shape[1]} images are too small for HOG: enlarge them")

    def _cell_side(self, shape: Shape) -> int:
        return max(MIN_CELL, min(shape[:2]) // int(self.cells))

    def n_features(self, shape: Shape) -> int:
        side = self._cell_side(shape)
        return (shape[0] // side - 1) * (shape[1] // side - 1) * 4 * int(self.orientations)

    def _fit(self, images: np.ndarray, y: Any) -> None:
        self.cell_side_, self.orientations_ = self._cell_side(images.shape[1:]), self.orientations

    def _features(self, images: np.ndarray) -> np.ndarray:
        settings = self.orientations_, (self.cell_side_,) * 2, (2, 2)
        rows = [hog(image.astype(np.float32), *settings, channel_axis=2) for image in images]
        return np.array(rows, np.float32)
