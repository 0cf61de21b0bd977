"""An accuracy with its interval, where classes may be unequal and images come in groups."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

UNEQUAL = 2  # times as many images in the largest class as in the smallest
Z = 1.959964  # for 95%


def are_unequal(labels: Any) -> bool:
    """Whether the classes differ so much in size that plain accuracy would mislead."""
    sizes = np.unique(labels, return_counts=True)[1]
    return bool(sizes.max() >= UNEQUAL * sizes.min())


def class_weights(labels: Any) -> np.ndarray:
    """A weight for each sample. They add up to 1, and every class has the same share of that."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (len(sizes) * sizes[classes])


@dataclass(frozen=True)
class Accuracy:
    """In percent. A balanced one is the mean over classes."""

    percent: float
    low: float
    high: float
    is_balanced: bool

    @classmethod
    def of(
        cls, is_right: Any, labels: Any, groups: Any, balanced: bool, overlap: float = 1
    ) -> Self:
        """With Wilson's interval, in which a group counts as one draw (Kish's effective size).

        `overlap` multiplies the variance, for folds that share their training images.
        """
        weights = class_weights(labels) if balanced else np.full(len(labels), 1 / len(labels))
        by_group = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
        share, k = float(weights @ np.asarray(is_right)), Z**2 * overlap * (by_group @ by_group)
        centre, margin = share + k / 2, np.sqrt(k * max(0, share * (1 - share)) + k**2 / 4)
        low, high = np.clip([centre - margin, centre + margin], 0, 1 + k) / (1 + k)
        return cls(100 * share, 100 * float(low), 100 * float(high), balanced)

    @property
    def name(self) -> str:
        return "Balanced accuracy" if self.is_balanced else "Accuracy"

    def __str__(self) -> str:
        return f"{self.percent:.2f}% (95% interval {self.low:.2f} to {self.high:.2f})"
