"""Linear ridge regression, from inner products."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from repro.features.gram import Gram
from repro.heads.base import DualHead
from repro.support.errors import require_positive


@dataclass
class Ridge(DualHead):
    """Least squares on ±1 targets, with an intercept.

    The penalty is `alpha` times the mean squared norm of the centred features, so it means the
    same for every pooling.
    """

    alpha: float = 0.01

    def __post_init__(self) -> None:
        self.alpha = require_positive("classifier.alpha", self.alpha)

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return 17.0 * n * n + 24 * n * n_classes

    def fit_gram(self, gram: Gram, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        assert gram.train is not None
        targets, means = self._signs(y), gram.train.mean(axis=0)
        centred = gram.train - means
        centred -= (means - means.mean())[:, None]
        centred[np.diag_indices(len(y))] += self.alpha * (np.trace(centred) / len(y) or 1)
        factor = linalg.cho_factor(centred, overwrite_a=True)
        self.dual_coef_ = linalg.cho_solve(factor, targets - targets.mean(axis=0))
        self.intercept_ = targets.mean(axis=0) - means @ self.dual_coef_
        return self
