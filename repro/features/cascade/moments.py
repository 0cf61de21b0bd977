"""The exact first and second moments of a layer's patches."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Moments:
    """Statistics of raw patches, each flattened from `shape` = (channels, k, k) to length D."""

    shape: tuple[int, int, int]
    second: np.ndarray  # (D, D): Σ x xᵀ
    class_sums: np.ndarray  # (classes, D); one class if there are no labels
    class_counts: np.ndarray  # (classes,) patches

    @property
    def count(self) -> float:
        return float(self.class_counts.sum())

    @property
    def mean(self) -> np.ndarray:
        return self.class_sums.sum(axis=0) / self.count

    def scatter(self) -> np.ndarray:
        """Σ x xᵀ of the centred patches."""
        return self.second - self.count * np.outer(self.mean, self.mean)

    def class_scatter(self) -> np.ndarray:
        """X·D·Xᵀ of the centred patches, with equation 4's D: Σ s sᵀ over the class sums s."""
        centred = self.class_sums - np.outer(self.class_counts, self.mean)
        return centred.T @ centred

    def of_channels(self, channels: range) -> "Moments":
        _, k, _ = self.shape
        taps = slice(channels.start * k * k, channels.stop * k * k)
        sums = self.class_sums[:, taps]
        return Moments((len(channels), k, k), self.second[taps, taps], sums, self.class_counts)
