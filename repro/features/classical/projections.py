"""Linear baselines of the ODMTCNet paper. By default each keeps half of a side that it projects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from repro.features.base import Network
from repro.features.cascade.bank import canonical_pairs, leading_eigenvectors, with_ridge
from repro.support.errors import InputError, require_integer, require_known
from repro.support.state import Shape
from repro.support.validation import as_labels

FUSIONS = ("serial", "parallel")
KEPT_VARIANCE = 0.95
ALTERNATIONS = 10


def _view(images: np.ndarray, index: int) -> np.ndarray:
    if index >= images.shape[3]:
        raise InputError("this method needs two views: choose views such as lbp or wavelet")
    return images[..., index].astype(float)


def _column_scatter(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Σ AᵀB over the images."""
    return a.reshape(-1, a.shape[2]).T @ b.reshape(-1, b.shape[2])


def _canonical(a: np.ndarray, b: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    scatters = with_ridge(_column_scatter(a, a)), with_ridge(_column_scatter(b, b))
    first, second, _ = canonical_pairs(*scatters, _column_scatter(a, b))
    return first[:, :count], second[:, :count]


def _fuse(first: np.ndarray, second: np.ndarray, fusion: str) -> np.ndarray:
    require_known("fusion", [fusion], FUSIONS)
    fused = np.hstack([first, second]) if fusion == "serial" else first + second
    return fused.reshape(len(first), -1)


@dataclass(eq=False, repr=False)
class Pixels(Network):
    """The input as it is: one view of it, or all."""

    storable = True
    working_bytes_a_pixel = 0

    view: int | None = None

    def check(self, shape: Shape) -> None:
        if self.view is not None:
            _view(np.empty((0, *shape)), require_integer("view", self.view, -shape[2]))

    def n_features(self, shape: Shape) -> int:
        return shape[0] * shape[1] * (shape[2] if self.view is None else 1)

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return 0 if self.view is None else 8 * n * self.n_features(shape)

    def is_pooled(self, shape: Shape) -> bool:
        return False

    def spread(self, by_feature: np.ndarray) -> np.ndarray:
        return by_feature.reshape(*self.image_shape_[:2], -1).sum(axis=2)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return (X if self.view is None else _view(X, self.view)).reshape(len(X), -1)


class TwoDPCA(Network):
    """Projects the rows of the first view on the leading eigenvectors of Σ (A − Ā)ᵀ(A − Ā)."""

    storable, stored = True, ("axes",)
    working_bytes_a_pixel = 24

    def is_pooled(self, shape: Shape) -> bool:
        return False

    def n_features(self, shape: Shape) -> int:
        return shape[0] * (shape[1] // 2)

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return 12.0 * n * shape[0] * shape[1]

    def _fit(self, X: np.ndarray, y: Any) -> None:
        centred = _view(X, 0) - _view(X, 0).mean(axis=0)
        _, self.axes_ = leading_eigenvectors(
            _column_scatter(centred, centred), centred.shape[2] // 2
        )

    def _features(self, X: np.ndarray) -> np.ndarray:
        return (_view(X, 0) @ self.axes_).reshape(len(X), -1)


class TwoDLDA(TwoDPCA):
    """Maximises between-class over within-class scatter. With one image a class it is 2DPCA."""

    def _fit(self, X: np.ndarray, y: Any) -> None:
        images, (_, labels) = _view(X, 0), np.unique(as_labels(y, len(X)), return_inverse=True)
        means = np.stack([images[labels == c].mean(axis=0) for c in range(labels.max() + 1)])
        between, within = means[labels] - images.mean(axis=0), images - means[labels]
        scatters = _column_scatter(between, between), with_ridge(_column_scatter(within, within))
        self.axes_ = linalg.eigh(*scatters)[1][:, ::-1][:, : images.shape[2] // 2]


@dataclass(eq=False, repr=False)
class TwoViewProjection(Network):
    fusion: str = "serial"
    components: int | None = None

    def check(self, shape: Shape) -> None:
        if self.components is not None:
            require_integer("components", self.components, 1)


class CCA(TwoViewProjection):
    """CCA of the flattened views. PCA first reduces each to at most `components` dimensions, or
    else to 95% of its variance."""

    working_bytes_a_pixel = 32

    def _fit(self, X: np.ndarray, y: Any) -> None:
        from sklearn.decomposition import PCA

        views = [_view(X, index).reshape(len(X), -1) for index in (0, 1)]
        kept = self.components and min(self.components, max(1, len(X) - 1), views[0].shape[1])
        self.reductions_ = [PCA(kept or KEPT_VARIANCE, svd_solver="full").fit(v) for v in views]
        a, b = self._reduced(X)
        self.axes_ = _canonical(a[:, None], b[:, None], min(a.shape[1], b.shape[1]))

    def _reduced(self, X: np.ndarray) -> list[np.ndarray]:
        return [
            pca.transform(_view(X, i).reshape(len(X), -1)) for i, pca in enumerate(self.reductions_)
        ]

    def _features(self, X: np.ndarray) -> np.ndarray:
        a, b = self._reduced(X)
        return _fuse(a @ self.axes_[0], b @ self.axes_[1], self.fusion)


class TwoDCCA(TwoViewProjection):
    """Lee and Choi's 2DCCA: features Lᵀ·A·R, with the left and right pairs solved in turn.

    L and R have at most `components` columns each.
    """

    working_bytes_a_pixel = 24

    def _fit(self, X: np.ndarray, y: Any) -> None:
        self.means_ = [_view(X, index).mean(axis=0) for index in (0, 1)]
        a, b = self._samples(*(_view(X, index) - self.means_[index] for index in (0, 1)))
        _, h, w = a.shape
        rows, columns = (self.components or side // 2 for side in (h, w))
        self.right_ = np.eye(w), np.eye(w)
        for _ in range(ALTERNATIONS):
            self.left_ = _canonical((a @ self.right_[0]).mT, (b @ self.right_[1]).mT, rows)
            self.right_ = _canonical(self.left_[0].T @ a, self.left_[1].T @ b, columns)

    def _samples(self, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
        """What the scatter matrices sum over."""
        return [a, b]

    def _features(self, X: np.ndarray) -> np.ndarray:
        a, b = (self.left_[i].T @ (_view(X, i) - self.means_[i]) @ self.right_[i] for i in (0, 1))
        return _fuse(a, b, self.fusion)
