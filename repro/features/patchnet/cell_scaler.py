"""Standardising pooled cells, and shortening them by a PCA that all cells share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

VARIANCE_RIDGE = 0.01  # of the mean variance, so that a nearly constant feature is not blown up
FLATTENING = 1 / 8  # a principal component is divided by this power of its variance


@dataclass(frozen=True)
class CellScaler:
    mean: np.ndarray  # (cells, channels)
    scale: np.ndarray
    axes: np.ndarray  # (channels, components); empty without PCA

    @classmethod
    def fit(cls, cells: np.ndarray, components: int | None) -> Self:
        """From (n, cells, channels), which is overwritten."""
        mean = cells.mean(axis=0)
        cells -= mean
        scale = ridged(np.einsum("ijk,ijk->jk", cells, cells) / len(cells)) ** -0.5
        if components is None:
            return cls(mean, scale, np.empty((0, 0), np.float32))
        cells *= scale
        rows = cells.reshape(-1, cells.shape[2])
        variances, axes = linalg.eigh((rows.T @ rows).astype(float) / len(rows), driver="evd")
        axes /= ridged(variances) ** FLATTENING
        return cls(mean, scale, axes[:, ::-1][:, :components].astype(np.float32, order="C"))

    @property
    def width(self) -> int:
        return len(self.mean) * (self.axes.shape[1] or self.mean.shape[1])

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        standard = (cells - self.mean) * self.scale
        if self.axes.size:
            standard = standard.reshape(-1, cells.shape[2]) @ self.axes
        return standard.reshape(len(cells), -1)


def ridged(variances: np.ndarray) -> np.ndarray:
    return variances + (VARIANCE_RIDGE * variances.mean() or 1)
