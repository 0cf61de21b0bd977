"""The one home of accuracy, balanced accuracy and macro F1, with their intervals."""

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
    """A weight for each sample. They add up to 1, and every class has the same fraction of that."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (len(sizes) * sizes[classes])


def class_counts(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """(3, classes): each class's correct predictions, test images and predictions."""
    counted = truth[truth == predicted], truth, predicted
    return np.array([np.bincount(labels, minlength=n_classes) for labels in counted])


def metrics(counts: np.ndarray, pooled: np.ndarray) -> dict[str, float]:
    """In percent, from the `class_counts` of one trial and of all trials together.

    Means are over all classes. One that this trial does not test has its pooled value, and one that
    no trial tests has 0: leaving a hard class out would raise the mean.
    """
    correct, tested, predicted = np.where(counts[1] > 0, counts, pooled)
    return {
        "accuracy": float(100 * counts[0].sum() / counts[1].sum()),
        "balanced_accuracy": float(100 * np.mean(correct / np.maximum(tested, 1))),
        "macro_f1": float(100 * np.mean(2 * correct / np.maximum(tested + predicted, 1))),
    }


def fold_scores(counts: np.ndarray) -> dict[str, list[float]]:
    """From the `class_counts` of each fold, numbers whose mean is the metric of the pooled
    predictions, and whose spread is that of the jackknife. They may lie outside 0 to 100."""
    pooled, scores = counts.sum(axis=0), {}
    without = [metrics(pooled - fold, pooled) for fold in counts]
    for name, whole in metrics(pooled, pooled).items():
        values = np.array([one[name] for one in without])
        scores[name] = (whole - (len(counts) - 1) * (values - values.mean())).tolist()
    return scores


@dataclass(frozen=True)
class Accuracy:
    """In percent. A balanced one is the mean over classes."""

    percent: float
    low: float
    high: float
    is_balanced: bool

    @classmethod
    def of(
        cls,
        is_right: Any,
        labels: Any,
        groups: Any,
        balanced: bool,
        overlap: float = 1,
        n_classes: int = 0,
    ) -> Self:
        """With Wilson's interval, in which a group counts as one draw (Kish's effective size).

        `overlap` multiplies the variance, for folds that share their training images. Those of the
        `n_classes` that have no sample here count as missed in a balanced accuracy.
        """
        weights = class_weights(labels) if balanced else np.full(len(labels), 1 / len(labels))
        by_group = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
        fraction, k = float(weights @ np.asarray(is_right)), Z**2 * overlap * (by_group @ by_group)
        centre, margin = fraction + k / 2, np.sqrt(k * max(0, fraction * (1 - fraction)) + k**2 / 4)
        low, high = np.clip([centre - margin, centre + margin], 0, 1 + k) / (1 + k)
        n_tested = len(np.unique(labels))
        scale = 100 * n_tested / max(n_tested, n_classes * balanced)
        return cls(scale * fraction, scale * float(low), scale * float(high), balanced)

    @property
    def name(self) -> str:
        return "Balanced accuracy" if self.is_balanced else "Accuracy"

    def __str__(self) -> str:
        return f"{self.percent:.2f}% (95% interval {self.low:.2f} to {self.high:.2f})"
