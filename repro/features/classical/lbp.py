"""Histograms of local binary patterns (Ojala et al.): a baseline that learns nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from skimage.feature import local_binary_pattern

from repro.features.base import Network
from repro.features.cascade.settings import checked_views
from repro.support.errors import require_integers
from repro.support.state import Shape
from repro.views.lbp import allow_floats
from repro.views.pixels import grey

NEIGHBOURS, PATTERNS = 8, 59  # 58 uniform ones, and one for all others


@dataclass(eq=False, repr=False)
class LBP(Network):
    """Uniform patterns of the grey image, counted in each cell of some grids.

    A feature is the square root of a pattern's fraction of its cell.

    Parameters
    ----------
    radii : sequence of int, default=(1, 2)
    grids : sequence of int, default=(1, 2, 4)
        Cells a side. Coarse grids suit textures, and fine ones faces.
    views : sequence of int, default=None
        Each view's channels, which are mixed to one grey image. None is one view of colour images,
        and otherwise one view a channel.
    """

    storable, stored = True, ("radii", "grids")

    radii: Sequence[int] = (1, 2)
    grids: Sequence[int] = (1, 2, 4)
    views: Sequence[int] | None = None

    def _views(self, channels: int) -> list[range]:
        views = checked_views(self.views or (1 if channels == 3 else channels), channels)
        return [view or range(channels) for view in views]

    def check(self, shape: Shape) -> None:
        require_integers("radii", self.radii, "list them, as in [1,2]", min(shape[:2]))
        require_integers("grids", self.grids, "list them, as in [1,2,4]", min(shape[:2]))

    def n_features(self, shape: Shape) -> int:
        return (
            len(self._views(shape[2]))
            * len(self.radii)
            * sum(int(side) ** 2 for side in self.grids)
            * PATTERNS
        )

    def _fit(self, images: np.ndarray, y: Any) -> None:
        self.radii_, self.grids_ = np.array(self.radii, int), np.array(self.grids, int)

    def _features(self, images: np.ndarray) -> np.ndarray:
        h, w = images.shape[1:3]
        cells_of_grids = [
            np.add.outer(np.arange(h) * side // h * side, np.arange(w) * side // w).ravel()
            for side in self.grids_
        ]

        def describe(image: np.ndarray) -> np.ndarray:
            fractions = []
            for radius in self.radii_:
                codes = local_binary_pattern(image, NEIGHBOURS, radius, "nri_uniform").astype(int)
                for cells in cells_of_grids:
                    bins = cells * PATTERNS + codes.ravel()
                    counts = np.bincount(bins, minlength=(cells[-1] + 1) * PATTERNS)
                    counts = counts.reshape(-1, PATTERNS)
                    fractions.append(counts / counts.sum(axis=1, keepdims=True))
            return np.sqrt(np.vstack(fractions), dtype=np.float32).ravel()

        allow_floats()
        views = (grey(images[..., view], average=True) for view in self._views(images.shape[3]))
        return np.hstack([[describe(image) for image in view] for view in views])
