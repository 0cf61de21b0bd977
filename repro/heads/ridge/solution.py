"""From a regression's outputs to class scores, and from held-out scores to probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

HEADS = ("ridge", "class-mean")


@dataclass(frozen=True)
class DualSolution:
    """Scores are kernel·dual_coef + intercept."""

    dual_coef: np.ndarray  # (n_train, classes)
    intercept: np.ndarray

    def __call__(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.dual_coef + self.intercept

    def with_head(self, head: str, targets: np.ndarray, penalty: float) -> "DualSolution":
        """`class-mean` scores an output by its product with each class's unit mean output, all less
        the mean output. That ranks the classes as the cosine does, whatever their sizes."""
        if head == "ridge":
            return self
        fitted = targets - penalty * self.dual_coef
        centre, directions = class_directions(targets.T @ fitted, targets.sum(axis=0))
        return DualSolution(
            self.dual_coef @ directions.T, (self.intercept - centre[0]) @ directions.T
        )


def class_directions(sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean output, and the unit vector from it to each class's mean; 0 for an empty class."""
    counts = counts[..., None]
    centre = sums.sum(axis=-2, keepdims=True) / counts.sum(axis=-2, keepdims=True)
    means = np.where(counts > 0, sums / np.maximum(counts, 1) - centre, 0)
    return centre, means / np.maximum(np.linalg.norm(means, axis=-1, keepdims=True), 1e-12)


def one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(n_classes)).astype(np.float32)


def judgeable(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which samples' class is still there when their group is held out."""
    classes_of_pairs = np.unique(np.column_stack([labels, groups]), axis=0)[:, 0]
    return np.bincount(classes_of_pairs)[labels] > 1


@dataclass(frozen=True)
class Validation:
    """How held-out scores fared. Probabilities are softmax(`inverse_temperature` · scores)."""

    log_loss: float
    accuracy: float
    count: int
    inverse_temperature: float

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray) -> Self:
        """Temperature scaling, with label smoothing of 1 / (n + 2) as in Platt's method, so that
        a faultless fold does not give certainty."""
        n, smoothing = len(labels), 1 / (len(labels) + 2)
        scores = scores - scores.max(axis=1, keepdims=True)
        aimed = np.mean(
            (1 - smoothing) * scores[np.arange(n), labels] + smoothing * scores.mean(axis=1)
        )

        def log_loss(logarithm: float) -> float:
            inverse_temperature = np.exp(logarithm)
            return (
                np.mean(np.log(np.exp(inverse_temperature * scores).sum(axis=1)))
                - inverse_temperature * aimed
            )

        best = optimize.minimize_scalar(log_loss, bounds=(-5, 8), options={"xatol": 1e-3})
        accuracy = np.mean(scores.argmax(axis=1) == labels)
        return cls(float(best.fun), float(accuracy), n, float(np.exp(best.x)))


def probabilities(scores: np.ndarray, inverse_temperature: float) -> np.ndarray:
    return special.softmax(inverse_temperature * scores.astype(float), axis=1)
