"""Kernel ridge regression onto the classes."""

from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from repro.classify.base import Classifier
from repro.classify.regression import fit
from repro.classify.regression.blocks import BLOCK, Rows
from repro.classify.regression.heads import HEADS, Readout
from repro.classify.regression.similarity import KERNELS, PANEL, UnitFeatures
from repro.errors import InputError, require_positive, unknown
from repro.networks.checks import as_labels
from repro.part import Arrays, Shape
from repro.resources import in_threads, serial_blas, slices

LEAST_PENALTY = 1e-4  # below this, float32's rounding of the kernel outweighs it
CSR_ARRAYS = ("data", "indices", "indptr")


class KernelRidge(Classifier, ClassifierMixin, BaseEstimator):
    """Least squares on one-hot targets, with an intercept, on centred features of unit length.

    Up to 4,000 samples it is solved exactly. More are solved by conjugate gradients over blocks of
    the kernel matrix, within the memory limit.

    Parameters
    ----------
    kernel : {"rbf", "linear"}
        exp(c − 1), or the cosine c itself.
    alpha : float or None
        The penalty. None chooses among 0.001, 0.01, 0.1 and 1 by leave-one-out.
    head : {"ridge", "class-mean"}
        The class of the largest output, or the class whose mean output is nearest by cosine. The
        second does not favour large classes.
    mirrored : bool
        The second half of the features describes the mirror image, as ``PatchNet(mirror=True)``
        gives it. An image and its mirror image are then treated alike.

    Attributes
    ----------
    classes_ : array
    alpha_ : float
        The penalty that was used.
    """

    storable = True
    stored = ("classes", "alpha", "n_features_in")
    scores_are = "outputs of kernel ridge regression"

    def __init__(
        self,
        kernel: str = "rbf",
        alpha: float | None = 0.01,
        head: str = "ridge",
        mirrored: bool = False,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.head = head
        self.mirrored = mirrored

    def check(self, tokens: tuple[int, int] | None = None) -> None:
        for setting, choices in ("kernel", KERNELS), ("head", HEADS):
            if getattr(self, setting) not in choices:
                raise unknown(f"classifier.{setting}", getattr(self, setting), choices)
        if self.alpha is not None and require_positive("alpha", self.alpha) < LEAST_PENALTY:
            raise InputError(f"alpha={self.alpha} is below rounding: use {LEAST_PENALTY} or more")

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        # A cascade's histograms are mostly empty.
        copy = 4 * n * n_features if dense else 2 * n * n_features + 8 * BLOCK * PANEL
        return copy + fit.fit_bytes(n, n_classes)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to features (n, n_features). Samples of one of the `groups` are held out together."""
        self.check()
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float32, np.float64])
        n, width = X.shape
        if self.mirrored and width % 2:
            raise InputError(f"{width} features have no two halves: use PatchNet's mirror=true")
        self.classes_, labels = np.unique(as_labels(y, n), return_inverse=True)
        self.kernel_, self.units_ = self.kernel, UnitFeatures.fit(X, bool(self.mirrored))
        self.train_ = train = self.units_(X)

        def kernel_of(rows: Rows, columns: Rows) -> np.ndarray:
            return self._kernel(train[rows], train[columns])

        penalties = fit.PENALTIES if self.alpha is None else (float(self.alpha),)
        groups = fit.group_numbers(groups, n)
        with serial_blas():
            fitted = fit.fit_regression(
                kernel_of, labels, groups, penalties, (self.head,), validate=False
            )
        self.readout_, self.alpha_ = fitted.readout, fitted.penalty
        self.choices_ = {"alpha": self.alpha_} if self.alpha is None else {}
        return self

    def _kernel(self, a: Any, b: Any) -> np.ndarray:
        return self.units_.cosines(a, b).kernel(self.kernel_, self.units_.mirrored)

    def score_bytes(self, n_images: int) -> float:
        """Peak memory of `scores`, beyond the fitted arrays and the features."""
        return 16.0 * min(n_images, BLOCK) * self.n_features_in_ + fit.THREAD_BYTES

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        check_is_fitted(self, "readout_")
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=[np.float32, np.float64])
        dual = self.readout_.dual
        out = np.zeros((X.shape[0], dual.shape[1])) + self.readout_.offset

        def share(rows: Any, part: slice) -> np.ndarray:
            return self._kernel(rows, self.train_[part]) @ dual[part]

        for tested in slices(len(out), BLOCK):
            rows = self.units_(X[tested])
            out[tested] += sum(in_threads(partial(share, rows), slices(len(dual), BLOCK)))
        return out

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row of features."""
        return self.labels_of(self.scores(X))

    def arrays(self) -> dict[str, Any]:
        own = {"mean": self.units_.mean, "dual": self.readout_.dual, "offset": self.readout_.offset}
        if sparse.issparse(self.train_):
            own |= {f"train/{name}": getattr(self.train_, name) for name in CSR_ARRAYS}
        else:
            own["train"] = self.train_
        return super().arrays() | {f"{self.folder}/{name}": array for name, array in own.items()}

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        super().restore(arrays, shape)
        mean, dual, offset = (arrays[f"{self.folder}/{n}"] for n in ("mean", "dual", "offset"))
        self.kernel_, self.units_ = self.kernel, UnitFeatures(mean, bool(self.mirrored))
        self.readout_, self.train_ = Readout(dual, offset), arrays.get(f"{self.folder}/train")
        if self.train_ is None:
            parts = tuple(arrays[f"{self.folder}/train/{name}"] for name in CSR_ARRAYS)
            self.train_ = sparse.csr_array(parts, (len(dual), self.n_features_in_))
            self.train_.check_format()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


COMPONENT = KernelRidge
