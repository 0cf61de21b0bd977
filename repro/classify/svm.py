"""The linear SVM that the papers take from liblinear: squared hinge, one against rest, no bias."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms

from repro.classify.base import Combined, Contributions, Products
from repro.classify.inner_product import DualClassifier
from repro.errors import InputError, require_positive
from repro.kernels.scaled_counts import ScaledCounts
from repro.kernels.svm import solve, solver_bytes
from repro.networks.gram import Gram

MOST_EPOCHS = 1000  # as liblinear
MOST_GRAM_SAMPLES = 4000  # beyond this the solver is faster on the features themselves


@dataclass
class LinearSVM(DualClassifier):
    """Works on a Gram matrix, or, for many samples, on explicit features without copying them."""

    C: float = 1.0
    tolerance: float = 0.1
    random_state: int = 0

    stored = ("classes", "dual", "offset", "coef")  # type: ignore[assignment]
    fits_compact_features = True

    def __post_init__(self) -> None:
        self.C = require_positive("classifier.C", self.C)
        self.tolerance = require_positive("classifier.tolerance", self.tolerance)

    def uses_gram(self, n_train: int) -> bool:
        return n_train <= MOST_GRAM_SAMPLES

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        length = n if self.uses_gram(n) else n_features
        as_float32 = 4 * n * length if self.uses_gram(n) else 0
        return as_float32 + solver_bytes(length, n_classes) + 32.0 * n * n_classes

    def fit_gram(self, gram: Gram, y: np.ndarray) -> Self:
        assert gram.train is not None
        self.dual_ = self._solve(gram.train, gram.train.diagonal(), y, is_gram=True).astype(float)
        self.offset_ = np.zeros(len(self.classes_))
        return self

    def fit(self, X: Any, y: np.ndarray) -> Self:
        if isinstance(X, ScaledCounts):
            squares = np.concatenate([row_norms(X[b], squared=True) for b in X.batches(len(y))])
        else:
            X = _as_features(X)
            if sparse.issparse(X) and not X.has_canonical_format:
                X = X.copy()
                X.sum_duplicates()  # or the rows' norms would be wrong
            squares = row_norms(X, squared=True)
        self.coef_ = self._solve(X, squares, y)
        return self

    def scores(self, X: Any) -> np.ndarray:
        X = _as_features(X)
        if X.shape[1] != len(self.coef_):
            raise InputError(f"there are {X.shape[1]} features, but {len(self.coef_)} in training")
        return X @ self.coef_

    def contributions(
        self, x: np.ndarray, column: int, combined: Combined, products: Products
    ) -> Contributions:
        if hasattr(self, "coef_"):
            return x * self.coef_[:, column], 0.0
        return super().contributions(x, column, combined, products)

    def _solve(self, X: Any, squares: Any, y: np.ndarray, is_gram: bool = False) -> np.ndarray:
        settings = self.C, self.tolerance, MOST_EPOCHS, self.random_state
        weights, converged = solve(X, squares, self._signs(y), *settings, is_gram)
        if not converged:
            warnings.warn(
                f"the SVM stopped at its limit of {MOST_EPOCHS} epochs before it converged: "
                "lower classifier.C, or scale the features",
                ConvergenceWarning,
                stacklevel=3,
            )
        return weights


def _as_features(X: Any) -> Any:
    """A finite matrix of floats, dense or CSR. SciPy's own loops trust a matrix's indices."""
    if sparse.issparse(X) and hasattr(X, "check_format"):
        X.check_format(full_check=True)
    return check_array(X, "csr", dtype=(np.float32, np.float64), input_name="features")
