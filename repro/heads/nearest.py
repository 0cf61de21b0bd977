"""The nearest neighbour: from inner products or, for χ², from the features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.features.kernel import as_kernel
from repro.heads.base import Contributions, Head
from repro.kernels.chi2 import chi2_distances
from repro.support.errors import InputError, require_known
from repro.support.resources import slices

BATCH_ROWS = 64
DISTANCES = {"euclidean": "squared distance", "cosine": "cosine distance", "chi2": "χ² distance"}


@dataclass(eq=False, repr=False)
class NearestNeighbour(Head):
    """1-NN. A tie goes to the first training sample.

    A class scores minus how much farther its nearest sample is than the nearest of all. So the
    predicted class scores 0, unless small classes have been given an offset.

    Parameters
    ----------
    metric : {"euclidean", "cosine", "chi2"}
        The distance: Σ (a − b)², one less the cosine, or Σ (a − b)² / (a + b).
    """

    metric: str = "euclidean"

    storable, stored = True, ("classes", "labels", "train", "offsets")
    needs_train_matrix = False

    def __post_init__(self) -> None:
        require_known("classifier.metric", [self.metric], DISTANCES)
        self.scores_are = f"minus the {DISTANCES[self.metric]} beyond the nearest image's"

    @property
    def predicts_nearest_label(self) -> bool:  # type: ignore[override]
        return self.metric == "euclidean" and not np.any(self.offsets_)

    @property
    def keeps_samples(self) -> bool:
        return True

    def uses_kernel(self, n_train: int, is_direct: bool) -> bool:
        return self.metric != "chi2"

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        if self.metric != "chi2":
            return 16.0 * BATCH_ROWS * n
        # Three sparse copies of the features, and a batch's distances.
        return 24.0 * n * (n_features * (1 if dense else 0.25) + 2048)

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.labels_, self.classes_ = y, np.unique(y)
        if self.metric == "chi2":
            self.train_ = _histograms(X)
        else:
            self.kernel_ = as_kernel(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        if self.kernel_ and self.predicts_nearest_label:
            return self.kernel_.nearest_labels(X, self.labels_)
        return super().predict(X)

    def scores(self, X: Any) -> np.ndarray:
        if self.kernel_ is None:
            distances = chi2_distances(_histograms(X), self.train_)
            return self._scores(len(distances), lambda rows: -distances[rows])
        products = self.kernel_.against(X)
        squares = self.kernel_.squares(X) if self.metric == "cosine" else np.ones(len(products))
        return self._scores(len(squares), lambda r: self._nearness(products[r], squares[r, None]))

    def _nearness(self, products: np.ndarray, squares: Any) -> np.ndarray:
        """Minus the distance, but for a term that is the same for all training samples."""
        assert self.kernel_ is not None
        if self.metric == "euclidean":
            return 2 * products - self.kernel_.diagonal()
        lengths = np.sqrt(squares * self.kernel_.diagonal())
        return products / np.where(lengths > 0, lengths, 1)

    def _scores(self, n: int, nearness_of: Callable[[slice], np.ndarray]) -> np.ndarray:
        columns = np.searchsorted(self.classes_, self.labels_)
        by_class = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[by_class], np.arange(len(self.classes_)))
        scores = np.empty((n, len(starts)))
        for rows in slices(n, BATCH_ROWS):
            nearness = nearness_of(rows)
            best = np.maximum.reduceat(nearness[:, by_class], starts, axis=1)
            # Only the class of the first nearest sample gets 0, even on a tie.
            beyond = np.minimum(best - best.max(axis=1, keepdims=True), -np.finfo(float).tiny)
            beyond[np.arange(len(best)), columns[nearness.argmax(axis=1)]] = 0
            scores[rows] = beyond
        return scores + self.offsets_

    def contributions(self, x: np.ndarray, column: int) -> Contributions:
        """What the sample has in common with the class's nearest training sample."""
        if self.kernel_ is None:
            return None
        nearness = self._nearness(self.kernel_.against_features(x), x @ x)
        nearest = np.where(self.labels_ == self.classes_[column], nearness, -np.inf).argmax()
        shared = x * self.kernel_.combined(np.eye(1, len(nearness), int(nearest))[0])
        if self.metric == "cosine":
            shared /= np.sqrt(x @ x * self.kernel_.diagonal()[nearest]) or 1
        return shared, None


def _histograms(X: Any) -> sparse.csr_array:
    features = sparse.csr_array(X if sparse.issparse(X) else X.reshape(len(X), -1), dtype="f4")
    if not (np.isfinite(features.data) & (features.data >= 0)).all():
        raise InputError(
            "classifier.metric=chi2 compares histograms, but some features are negative or not "
            "finite: use metric=cosine"
        )
    return features
