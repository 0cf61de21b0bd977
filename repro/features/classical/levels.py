"""Brightness and colour, which normalised patches and hashed signs do not see."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.features.base import Network
from repro.support.errors import require_integer
from repro.support.resources import slices
from repro.support.state import Shape

STRAY_FRACTION = 0.001  # of the pixels, at each end, that do not widen the histogram
BATCH_VALUES = 2**21


@dataclass(eq=False, repr=False)
class Levels(Network):
    """Square roots of soft histograms: of each channel and, for three channels, of their colours.

    Parameters
    ----------
    bins : int, default=16
        Over the range of the training images.
    colour_bins : int, default=5
        Along each channel of the joint histogram.
    """

    storable, stored = True, ("low", "span")

    bins: int = 16
    colour_bins: int = 5

    def check(self, shape: Shape) -> None:
        require_integer("bins", self.bins, 2, 256)
        require_integer("colour_bins", self.colour_bins, 2, 16)

    def n_features(self, shape: Shape) -> int:
        return shape[2] * self.bins + (self.colour_bins**3 if shape[2] == 3 else 0)

    def _fit(self, images: np.ndarray, y: Any) -> None:
        some = images[:: 1 + images.size // BATCH_VALUES].astype(np.float32)
        self.low_, high = np.quantile(some, [STRAY_FRACTION, 1 - STRAY_FRACTION], axis=(0, 1, 2))
        self.span_ = np.where(high > self.low_, high - self.low_, 1)

    def _features(self, images: np.ndarray) -> np.ndarray:
        parts = slices(len(images), BATCH_VALUES // (images[0].size * self.bins))
        return np.sqrt(np.vstack([self._fractions(images[part]) for part in parts]))

    def _fractions(self, images: np.ndarray) -> np.ndarray:
        n, h, w, channels = images.shape
        levels = np.clip((images.reshape(n, -1, channels) - self.low_) / self.span_, 0, 1)

        def votes(bins: int) -> np.ndarray:
            """(n, pixels, channels, bins): each level is shared between its two nearest bins."""
            gaps = np.abs(
                levels.astype(np.float32)[..., None] * (bins - 1) - np.arange(bins, dtype="f4")
            )
            return np.maximum(0, 1 - gaps)

        counts = [votes(self.bins).sum(axis=1)]
        if channels == 3:
            red, green, blue = np.moveaxis(votes(self.colour_bins), 2, 0)
            pairs = (red[..., None] * green[..., None, :]).reshape(n, h * w, -1)
            counts.append(pairs.swapaxes(1, 2) @ blue)
        return np.hstack([histogram.reshape(n, -1) for histogram in counts]) / np.float32(h * w)
