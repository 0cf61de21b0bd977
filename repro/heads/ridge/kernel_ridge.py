"""Kernel ridge regression onto the classes."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from repro.features.base import Network
from repro.features.gram import PANEL
from repro.features.kernel import Kernel
from repro.features.symmetries import N_SYMMETRIES, group_order
from repro.heads.base import Head
from repro.heads.calibration import probabilities
from repro.heads.ridge import fit
from repro.heads.ridge.blocks import BLOCK, KernelOf
from repro.heads.ridge.explicit import CentredKernel, FeatureMap, MappedKernel, Weights, sketch_size
from repro.heads.ridge.similarity import (
    BATCH_ROWS,
    KERNELS,
    Cosines,
    GramNormaliser,
    Normaliser,
    batch_rows,
)
from repro.heads.ridge.solution import HEADS, DualSolution
from repro.support.errors import InputError, require_known, require_positive
from repro.support.resources import in_threads, serial_blas, slices
from repro.support.state import Shape
from repro.support.validation import as_labels, group_numbers

MIN_PENALTY = 1e-4  # below this, float32's rounding of the kernel outweighs it
UNCALIBRATED_INVERSE_TEMPERATURE = 10.0
NEEDED_VARIANTS = {
    2: "mirrored=true needs features of both: use PatchNet's mirror=true",
    N_SYMMETRIES: "turned=true needs all rotations and flips: use PatchNet's turns=true",
}


class DualRidge(Head):
    """Ridge regression onto one-hot targets, in the dual."""

    scores_are = "outputs of kernel ridge regression"
    solution_: DualSolution

    def _regress(
        self,
        regression: Callable[..., fit.Regression],
        kernel_of: KernelOf,
        n: int,
        y: Any,
        groups: Any,
    ) -> fit.Regression:
        self.classes_, labels = np.unique(as_labels(y, n), return_inverse=True)
        with serial_blas():
            fitted = regression(kernel_of, labels, group_numbers(groups, n))
        self.solution_ = fitted.solution
        return fitted


class CalibratedRidge(DualRidge):
    """On a `Kernel` as it is. Held-out samples choose the penalty, the head and the temperature."""

    stored = ("classes", "solution", "inverse_temperature")

    def __init__(self, balanced: bool = False) -> None:
        self.balanced = balanced

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        heads = ("class-mean", "ridge")  # a tie goes to the first
        regression = partial(
            fit.fit_regression, penalties=fit.PENALTIES, heads=heads, balanced=self.balanced
        )
        fitted = self._regress(regression, X.block, len(X), y, groups)
        self.kernel_, self.held_out_ = X, (held_out := fitted.held_out)
        self.inverse_temperature_ = (
            held_out.calibration.inverse_temperature
            if held_out
            else UNCALIBRATED_INVERSE_TEMPERATURE
        )
        self.choices_ = {"alpha": fitted.penalty, "head": fitted.head}
        return self

    def scores(self, X: Any) -> np.ndarray:
        assert self.kernel_ is not None
        return self.solution_(self.kernel_.against(X))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return probabilities(scores, self.inverse_temperature_)


class KernelRidge(ClassifierMixin, DualRidge):
    """Least squares on one-hot targets, with an intercept, on features of unit length.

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
        gives it.
    invariant : bool
        With `mirrored` or `turned`, whether the kernel treats an image's variants alike.
    centre : bool or None
        Whether the training mean is removed. None removes it unless the features are sparse. A
        cascade's are centred through their inner products, and so never made dense.
    turned : bool
        The features describe all eight rotations and flips, as ``PatchNet(turns=True)`` gives them.
    exact : bool
        Whether the kernel is exact, which needs every training sample's features to predict.
        Otherwise it is approximated by explicit features, and only weights are kept.

    Attributes
    ----------
    classes_ : array
    alpha_ : float
        The penalty that was used.
    """

    storable = True
    stored = (
        *("classes", "alpha", "n_features_in", "solution"),
        *("normaliser", "train", "centring", "weights"),
    )
    weights_: Weights  # in place of the samples, unless it is `exact`
    normaliser_: Normaliser  # with `train_`, if it was fitted to features
    centring_: GramNormaliser  # if it was fitted to their inner products

    def __init__(
        self,
        kernel: str = "rbf",
        alpha: float | None = 0.01,
        head: str = "ridge",
        mirrored: bool = False,
        invariant: bool = True,
        centre: bool | None = None,
        turned: bool = False,
        exact: bool = True,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.head = head
        self.mirrored = mirrored
        self.invariant = invariant
        self.centre = centre
        self.turned = turned
        self.exact = exact

    @property
    def keeps_samples(self) -> bool:
        return not hasattr(self, "weights_")

    @property
    def _variants(self) -> int:
        return group_order(self.mirrored, self.turned)

    def check(self, network: Network, shape: Shape) -> None:
        self._check_settings()
        if self._variants > 1 and network.n_variants() not in (self._variants, None):
            raise InputError(NEEDED_VARIANTS[self._variants])

    def _check_settings(self) -> None:
        require_known("classifier.kernel", [self.kernel], KERNELS)
        require_known("classifier.head", [self.head], HEADS)
        if self.alpha is not None and require_positive("alpha", self.alpha) < MIN_PENALTY:
            raise InputError(f"alpha={self.alpha} is below rounding: use {MIN_PENALTY} or more")

    def uses_kernel(self, n_train: int, is_direct: bool) -> bool:
        return is_direct and bool(self.centre)

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        if dense:
            held = 4 * n_features * (n + 3 * min(n, BATCH_ROWS))
        elif self.centre:
            held = 12 * n * n
        else:  # a cascade's histograms are mostly empty
            held = 2 * n * n_features + 8 * BLOCK * PANEL
        explicit = 4 * n * sketch_size(n) + 16 * (n_features + sketch_size(n)) * n_classes
        return held + fit.fit_bytes(n, n_classes) + (0 if self.exact else explicit)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to features (n, n_features). Samples of one of the `groups` are held out together."""
        self._check_settings()
        for name in "weights_", "centring_", "kernel_":  # of an earlier fit
            self.__dict__.pop(name, None)
        if isinstance(X, Kernel):
            return self._fit_kernel(X, y, groups)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float32, np.float64])
        n, width = X.shape
        if width % self._variants:
            raise InputError(f"there are {width} features, but {NEEDED_VARIANTS[self._variants]}")
        centre = not sparse.issparse(X) if self.centre is None else self.centre
        self.normaliser_ = Normaliser.fit(X, self._variants, centre)
        rows = self.normaliser_(X)
        if self.exact:
            self.train_, cosines = rows, self.normaliser_.cosines
            return self._solve(lambda a, b: self._kernel(cosines(rows[a], rows[b])), n, y, groups)
        variants = self._variants if self.invariant else 1
        mapped = MappedKernel(FeatureMap.of(self.kernel, variants, width, sketch_size(n), 0), rows)
        return self._solve(mapped.block, n, y, groups)._fold(mapped)

    def _fit_kernel(self, kernel: Kernel, y: Any, groups: Any) -> Self:
        self.kernel_, self.centring_ = kernel, GramNormaliser.fit(kernel)
        cosines = self.centring_.cosines(kernel.block(), kernel.diagonal()).even
        return self._solve(lambda a, b: self._kernel(Cosines(cosines[a][:, b])), len(y), y, groups)

    def forget_samples(self) -> None:
        if self.kernel_ and not self.exact:
            centred = CentredKernel(self.kernel, self.kernel_, self.centring_, None)
            self._fold(centred)
            self.normaliser_ = centred.normaliser
            self.kernel_, self.n_features_in_ = None, len(centred.normaliser.mean)
            del self.centring_

    def _fold(self, kernel: MappedKernel | CentredKernel) -> Self:
        self.weights_ = kernel.weights(self.solution_.dual_coef)
        self.solution_ = self.solution_.without_samples()
        return self

    def _solve(self, kernel_of: KernelOf, n: int, y: Any, groups: Any) -> Self:
        penalties = fit.PENALTIES if self.alpha is None else (float(self.alpha),)
        regression = partial(
            fit.fit_regression, penalties=penalties, heads=(self.head,), validate=False
        )
        self.alpha_ = self._regress(regression, kernel_of, n, y, groups).penalty
        self.choices_ = {"alpha": self.alpha_} if self.alpha is None else {}
        return self

    def balance(self, samples: Any, y: np.ndarray, groups: np.ndarray | None) -> None:
        self.solution_ = self.solution_.shifted(self._balancing_offsets(samples, y, groups))

    def _kernel(self, cosines: Cosines) -> np.ndarray:
        if not self.exact:  # a `CentredKernel`, which `forget_samples` can fold
            return np.float32(1 if self.kernel == "linear" else 1 / np.e) * cosines.even
        return cosines.kernel(self.kernel, bool(self.invariant))

    def scoring_bytes(self, n: int) -> float:
        if hasattr(self, "centring_"):
            return 20.0 * n * len(self.centring_.means)
        rows = min(n, BLOCK if self.keeps_samples else batch_rows(self.n_features_in_))
        sketch = 0 if self.keeps_samples else self.weights_.feature_map.size
        return 16.0 * rows * (self.n_features_in_ + sketch) + fit.THREAD_BYTES

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        check_is_fitted(self, "solution_")
        if kernel := self.kernel_:
            cosines = self.centring_.cosines(kernel.against(X), kernel.squares(X))
            return self.solution_(self._kernel(cosines))
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=[np.float32, np.float64])
        dual = self.solution_.dual_coef
        out = np.zeros((X.shape[0], dual.shape[1])) + self.solution_.intercept
        if not self.keeps_samples:
            batches = slices(len(out), batch_rows(X.shape[1]))
            return out + np.vstack([self.weights_(self.normaliser_(X[rows])) for rows in batches])

        def term(rows: Any, part: slice) -> np.ndarray:
            return self._kernel(self.normaliser_.cosines(rows, self.train_[part])) @ dual[part]

        for tested in slices(len(out), BLOCK):
            rows = self.normaliser_(X[tested])
            out[tested] += sum(in_threads(partial(term, rows), slices(len(dual), BLOCK)))
        return out

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ClassMean(KernelRidge):
    """Linear ridge regression onto the classes, then the cosine to each class's mean output.

    Parameters
    ----------
    alpha, mirrored, exact
        As in `KernelRidge`.
    """

    kernel, head, invariant, centre, turned = "linear", "class-mean", True, None, False
    scores_are = "products with each class's mean direction"

    def __init__(
        self, alpha: float | None = 0.01, mirrored: bool = False, exact: bool = True
    ) -> None:
        self.alpha = alpha
        self.mirrored = mirrored
        self.exact = exact
