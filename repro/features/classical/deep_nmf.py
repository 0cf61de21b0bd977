"""Deep semi-NMF (Trigeorgis et al.): X ≈ H·Zₘ…Z₁ with H ≥ 0 at every depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from repro.features.base import Network
from repro.support.errors import require_integer, require_integers
from repro.support.state import Shape

TINY = 1e-12


def update_codes(X: np.ndarray, H: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Ding, Li and Jordan's step: it keeps H ≥ 0 and never raises ‖X − H·Z‖."""
    cross, inner = X @ Z.T, Z @ Z.T
    raising = cross.clip(min=0) + H @ (-inner).clip(min=0)
    lowering = (-cross).clip(min=0) + H @ inner.clip(min=0)
    return H * np.sqrt(raising / (lowering + TINY))


def _least_squares(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """argmin ‖A·x − B‖. The normal equations are far faster here than a pseudo-inverse."""
    inner = A.T @ A
    return np.linalg.solve(inner + (1e-10 * inner.trace() + TINY) * np.eye(len(inner)), A.T) @ B


@dataclass(eq=False, repr=False)
class DeepSemiNMF(Network):
    """Layers are trained one by one, then tuned together. Features are the deepest codes.

    Every image, training or not, is coded by least squares on the product of the layers, and its
    code is scaled to unit length.
    """

    storable, stored = True, ("basis",)

    sizes: Sequence[int] = (200, 100)
    iterations: int = 30
    random_state: int = 0

    def check(self, shape: Shape) -> None:
        require_integers("sizes", self.sizes, "give one size a layer, as in [200,100]")
        require_integer("iterations", self.iterations, 1)

    def n_features(self, shape: Shape) -> int:
        return self.sizes[-1]

    def is_pooled(self, shape: Shape) -> bool:
        return False

    def fit_bytes(self, shape: Shape, n: int) -> float:
        return super().fit_bytes(shape, n) + 40 * min(n, max(self.sizes)) * prod(shape)

    def _fit(self, X: np.ndarray, y: Any) -> None:
        data = X.reshape(len(X), -1).astype(float)
        layers, codes = [], data
        for size in self.sizes:
            codes, Z = self._semi_nmf(codes, min(size, *codes.shape))
            layers.append(Z)
        for _ in range(self.iterations):
            for i in range(len(layers)):
                fitted = _least_squares(reduce(np.matmul, layers[:i:-1], codes), data)
                below = layers[:i][::-1]
                layers[i] = (
                    _least_squares(reduce(np.matmul, below).T, fitted.T).T if below else fitted
                )
            self.basis_ = reduce(np.matmul, layers[::-1])
            codes = update_codes(data, codes, self.basis_)

    def _semi_nmf(self, X: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Start from the SVD's scores, each shifted to be positive."""
        U, S, _ = randomized_svd(X, size, n_iter=2, random_state=self.random_state)
        H = U * S
        H = H - H.min(axis=0).clip(max=0) + 1e-3 * np.abs(H).mean()
        for _ in range(self.iterations):
            H = update_codes(X, H, _least_squares(H, X))
        return H, _least_squares(H, X)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return normalize(_least_squares(self.basis_.T, X.reshape(len(X), -1).T).T)
