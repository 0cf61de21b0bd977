"""Bruna and Mallat's generative classifier: each class is an affine subspace."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.utils import check_array

from repro.data.folds import Fold, stratified_folds
from repro.heads.base import Head
from repro.heads.validation import cross_val_scores
from repro.support.errors import require_integer

MAX_COMPONENTS = 200  # that cross-validation tries


@dataclass(eq=False, repr=False)
class AffinePCA(Head):
    """The class whose mean and leading principal directions leave the smallest residual.

    Parameters
    ----------
    components : int or None
        Directions a class; a class of n samples has n − 1 at most. None chooses by 5-fold
        cross-validation, and takes the most of those that tie.
    random_state : int
        Seeds the folds.
    """

    components: int | None = None
    random_state: int = 0

    storable, stored = True, ("classes", "means", "axes", "offsets")
    scores_are = "minus the squared distances from the classes' subspaces"

    def __post_init__(self) -> None:
        if self.components is not None:
            self.components = require_integer("classifier.components", self.components, 0)

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        axes = n_classes * min(n, self.components or MAX_COMPONENTS)
        return 8.0 * n_features * (4 * n + axes) + 24 * n * axes

    @property
    def keeps_samples(self) -> bool:
        """A class's subspace may span all of its samples."""
        return True

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, (self.classes_, labels) = _dense(X), np.unique(y, return_inverse=True)
        maximum = int(min(np.bincount(labels).max() - 1, X.shape[1] - 1))
        if self.components is None:
            count = self._cross_validated(X, labels, groups, min(maximum, MAX_COMPONENTS))
            self.choices_ = {"components": count}
        else:
            count = min(maximum, self.components)
        self.means_, self.axes_ = _subspaces(X, labels, count)
        return self

    def _cross_validated(self, X: np.ndarray, labels: np.ndarray, groups: Any, maximum: int) -> int:
        def score_fold(fold: Fold) -> np.ndarray:
            subspaces = _subspaces(X[fold.train], labels[fold.train], maximum)
            return -np.stack(list(_residuals(X[fold.held], *subspaces)), axis=1)

        folds = stratified_folds(labels, self.random_state, groups)
        predicted = cross_val_scores(score_fold, labels, folds, (maximum + 1,)).argmax(axis=1)
        return maximum - int(np.sum(predicted == labels[:, None], axis=0)[::-1].argmax())

    def scores(self, X: Any) -> np.ndarray:
        by_class = _residuals(_dense(X), self.means_, self.axes_)
        return self.offsets_ - np.column_stack([residuals[:, -1] for residuals in by_class])


def _dense(X: Any) -> np.ndarray:
    X = check_array(X, "csr", dtype=float, input_name="features")
    return X if isinstance(X, np.ndarray) else X.toarray()


def _subspaces(X: np.ndarray, labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Means (classes, features) and axes (classes, count, features). Those that a class's samples
    do not span are zero."""
    classes = np.unique(labels)
    means = np.stack([X[labels == label].mean(axis=0) for label in classes])
    axes = np.zeros((len(classes), count, X.shape[1]))
    for label, mean, class_axes in zip(classes, means, axes, strict=True):
        spanned = linalg.orth((X[labels == label] - mean).T, rcond=1e-8).T[: len(class_axes)]
        class_axes[: len(spanned)] = spanned
    return means, axes


def _residuals(X: np.ndarray, means: np.ndarray, axes: np.ndarray) -> Iterator[np.ndarray]:
    """For each class, (samples, count + 1): squared distances from its first 0, 1, … axes."""
    for mean, class_axes in zip(means, axes, strict=True):
        centred = X - mean
        explained = np.pad(np.cumsum((centred @ class_axes.T) ** 2, axis=1), [(0, 0), (1, 0)])
        yield np.einsum("ij,ij->i", centred, centred)[:, None] - explained
