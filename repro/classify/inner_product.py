"""Classifiers that see samples only through their inner products with the training samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from repro.classify.base import Classifier, Combined, Contributions, Products
from repro.errors import require_positive
from repro.networks.gram import Gram
from repro.part import Arrays, Shape
from repro.resources import slices

ROWS_AT_ONCE = 64


class DualClassifier(Classifier):
    """A linear classifier whose weights are a combination of the training samples."""

    storable = True
    stored = ("classes", "dual", "offset")
    dual_: np.ndarray  # (n_train, classes)
    offset_: np.ndarray

    def uses_gram(self, n_train: int) -> bool:
        return True

    def scores_gram(self, products: np.ndarray) -> np.ndarray:
        return products @ self.dual_ + self.offset_

    def contributions(
        self, x: np.ndarray, column: int, combined: Combined, products: Products
    ) -> Contributions:
        return x * combined(self.dual_[:, column]), self.offset_[column]

    def _signs(self, y: np.ndarray) -> np.ndarray:
        self.classes_ = np.unique(y)
        return np.where(y[:, None] == self.classes_, 1.0, -1.0)


@dataclass
class NearestNeighbour(Classifier):
    """Euclidean 1-NN. A tie goes to the first training sample.

    A class scores minus how much farther, in squared distance, its nearest sample is than the
    nearest of all. So the predicted class scores 0.
    """

    storable, stored = True, ("labels", "squares")
    scores_are = "minus the squared distance beyond the nearest image's"
    needs_train_gram, predicts_nearest_label = False, True

    def uses_gram(self, n_train: int) -> bool:
        return True

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return 16.0 * ROWS_AT_ONCE * n

    def fit_gram(self, gram: Gram, y: np.ndarray) -> Self:
        self.labels_, self.squares_, self.classes_ = y, gram.squares, np.unique(y)
        return self

    def scores_gram(self, products: np.ndarray) -> np.ndarray:
        columns = np.searchsorted(self.classes_, self.labels_)
        by_class = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[by_class], np.arange(len(self.classes_)))
        scores = np.empty((len(products), len(starts)))
        for rows in slices(len(products), ROWS_AT_ONCE):
            nearness = products[rows] - self.squares_ / 2
            best = np.maximum.reduceat(nearness[:, by_class], starts, axis=1)
            # Only the class of the first nearest sample gets 0, even on a tie.
            beyond = np.minimum(2 * (best - best.max(axis=1, keepdims=True)), -np.finfo(float).tiny)
            beyond[np.arange(len(best)), columns[nearness.argmax(axis=1)]] = 0
            scores[rows] = beyond
        return scores

    def contributions(
        self, x: np.ndarray, column: int, combined: Combined, products: Products
    ) -> Contributions:
        """What the sample has in common with the class's nearest training sample."""
        nearness = products() - self.squares_ / 2
        nearest = np.where(self.labels_ == self.classes_[column], nearness, -np.inf).argmax()
        return x * combined(np.eye(1, len(nearness), int(nearest))[0]), None

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        super().restore(arrays, shape)
        self.classes_ = np.unique(self.labels_)


@dataclass
class Ridge(DualClassifier):
    """Least squares on ±1 targets, with an intercept.

    The penalty is `alpha` times the mean squared norm of the centred features, so it means the
    same for every pooling.
    """

    alpha: float = 0.01

    def __post_init__(self) -> None:
        self.alpha = require_positive("classifier.alpha", self.alpha)

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return 17.0 * n * n + 24 * n * n_classes

    def fit_gram(self, gram: Gram, y: np.ndarray) -> Self:
        assert gram.train is not None
        targets, means = self._signs(y), gram.train.mean(axis=0)
        centred = gram.train - means
        centred -= (means - means.mean())[:, None]
        centred[np.diag_indices(len(y))] += self.alpha * (np.trace(centred) / len(y) or 1)
        factor = linalg.cho_factor(centred, overwrite_a=True)
        self.dual_ = linalg.cho_solve(factor, targets - targets.mean(axis=0))
        self.offset_ = targets.mean(axis=0) - means @ self.dual_
        return self
