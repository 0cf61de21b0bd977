"""The nearest neighbour, from inner products."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from repro.features.gram import Gram
from repro.heads.base import Combined, Contributions, Head, Products
from repro.support.resources import slices

ROWS_AT_ONCE = 64


@dataclass
class NearestNeighbour(Head):
    """Euclidean 1-NN. A tie goes to the first training sample.

    A class scores minus how much farther, in squared distance, its nearest sample is than the
    nearest of all. So the predicted class scores 0.
    """

    storable, stored = True, ("classes", "labels", "squares")
    scores_are = "minus the squared distance beyond the nearest image's"
    needs_train_gram, predicts_nearest_label = False, True

    def uses_gram(self, n_train: int, is_direct: bool) -> bool:
        return True

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return 16.0 * ROWS_AT_ONCE * n

    def fit_gram(self, gram: Gram, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.labels_, self.squares_, self.classes_ = y, gram.squares, np.unique(y)
        return self

    def scores_gram(self, gram: Gram) -> np.ndarray:
        columns = np.searchsorted(self.classes_, self.labels_)
        by_class = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[by_class], np.arange(len(self.classes_)))
        scores = np.empty((len(gram.test), len(starts)))
        for rows in slices(len(scores), ROWS_AT_ONCE):
            nearness = gram.test[rows] - self.squares_ / 2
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
