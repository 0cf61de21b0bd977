"""Kernel ridge regression onto the classes."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from repro.features.base import Network
from repro.features.gram import PANEL, Gram
from repro.features.symmetries import N_MOVES, move_count
from repro.heads.base import Head
from repro.heads.ridge import fit
from repro.heads.ridge.blocks import BLOCK, Rows
from repro.heads.ridge.similarity import KERNELS, ROWS_AT_ONCE, Cosines, GramNormaliser, Normaliser
from repro.heads.ridge.solution import HEADS, DualSolution
from repro.support.errors import InputError, require_positive, unknown
from repro.support.resources import in_threads, serial_blas, slices
from repro.support.state import Shape
from repro.support.validation import as_labels, group_numbers

LEAST_PENALTY = 1e-4  # below this, float32's rounding of the kernel outweighs it
NEEDED_VARIANTS = {
    2: "mirrored=true needs features of both: use PatchNet's mirror=true",
    N_MOVES: "turned=true needs features of all eight turns and flips: use PatchNet's turns=true",
}


class KernelRidge(Head, ClassifierMixin, BaseEstimator):
    """Least squares on one-hot targets, with an intercept, on features of unit length.

    Up to 4,000 samples it is solved exactly. More are solved by conjugate gradients over blocks of
    the kernel matrix, within the memory limit, from features that are rounded to bytes.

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
        The features describe all eight turns and flips, as ``PatchNet(turns=True)`` gives them.

    Attributes
    ----------
    classes_ : array
    alpha_ : float
        The penalty that was used.
    """

    storable = True
    stored = ("classes", "alpha", "n_features_in", "solution", "normaliser", "train", "centring")
    needs_test_squares = True
    scores_are = "outputs of kernel ridge regression"
    solution_: DualSolution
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
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.head = head
        self.mirrored = mirrored
        self.invariant = invariant
        self.centre = centre
        self.turned = turned

    @property
    def _variants(self) -> int:
        return move_count(self.mirrored, self.turned)

    def check(self, network: Network, shape: Shape) -> None:
        self._check_settings()
        if self._variants > 1 and network.n_variants() not in (self._variants, None):
            raise InputError(NEEDED_VARIANTS[self._variants])

    def _check_settings(self) -> None:
        for setting, choices in ("kernel", KERNELS), ("head", HEADS):
            if getattr(self, setting) not in choices:
                raise unknown(f"classifier.{setting}", getattr(self, setting), choices)
        if self.alpha is not None and require_positive("alpha", self.alpha) < LEAST_PENALTY:
            raise InputError(f"alpha={self.alpha} is below rounding: use {LEAST_PENALTY} or more")

    def uses_gram(self, n_train: int, is_direct: bool) -> bool:
        return is_direct and bool(self.centre)

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        if dense:
            held = (5 if n > fit.MOST_EXACT else 4) * n * n_features + 12 * min(
                n, ROWS_AT_ONCE
            ) * n_features
        elif self.centre:
            held = 12 * n * n
        else:  # a cascade's histograms are mostly empty
            held = 2 * n * n_features + 8 * BLOCK * PANEL
        return held + fit.fit_bytes(n, n_classes)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to features (n, n_features). Samples of one of the `groups` are held out together."""
        self._check_settings()
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float32, np.float64])
        n, width = X.shape
        if width % self._variants:
            raise InputError(f"there are {width} features, but {NEEDED_VARIANTS[self._variants]}")
        centre = not sparse.issparse(X) if self.centre is None else self.centre
        self.normaliser_ = Normaliser.fit(X, self._variants, centre)
        self.train_ = self.normaliser_(X)
        return self._solve(self.normaliser_.among(self.train_, n > fit.MOST_EXACT), n, y, groups)

    def fit_gram(self, gram: Gram, y: np.ndarray, groups: Any = None) -> Self:
        assert gram.train is not None
        self.centring_ = GramNormaliser.fit(gram)
        cosines = self.centring_.cosines(gram.train, gram.squares).even
        return self._solve(lambda a, b: Cosines(cosines[a][:, b]), len(y), y, groups)

    def _solve(self, among: Callable[[Rows, Rows], Cosines], n: int, y: Any, groups: Any) -> Self:
        self.classes_, labels = np.unique(as_labels(y, n), return_inverse=True)
        penalties = fit.PENALTIES if self.alpha is None else (float(self.alpha),)
        choices = labels, group_numbers(groups, n), penalties, (self.head,)
        with serial_blas():
            fitted = fit.fit_regression(
                lambda rows, columns: self._kernel(among(rows, columns)), *choices, validate=False
            )
        self.solution_, self.alpha_ = fitted.solution, fitted.penalty
        self.choices_ = {"alpha": self.alpha_} if self.alpha is None else {}
        return self

    def balance(self, samples: Any, y: np.ndarray, groups: np.ndarray | None) -> None:
        self.solution_ = self.solution_.shifted(self._balancing_offsets(samples, y, groups))

    def _kernel(self, cosines: Cosines) -> np.ndarray:
        return cosines.kernel(self.kernel, bool(self.invariant))

    def scoring_bytes(self, n: int) -> float:
        if hasattr(self, "centring_"):
            return 20.0 * n * len(self.centring_.means)
        return 16.0 * min(n, BLOCK) * self.n_features_in_ + fit.THREAD_BYTES

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        check_is_fitted(self, "solution_")
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=[np.float32, np.float64])
        dual = self.solution_.dual_coef
        out = np.zeros((X.shape[0], dual.shape[1])) + self.solution_.intercept

        def share(rows: Any, part: slice) -> np.ndarray:
            return self._kernel(self.normaliser_.cosines(rows, self.train_[part])) @ dual[part]

        for tested in slices(len(out), BLOCK):
            rows = self.normaliser_(X[tested])
            out[tested] += sum(in_threads(partial(share, rows), slices(len(dual), BLOCK)))
        return out

    def scores_gram(self, gram: Gram) -> np.ndarray:
        assert gram.test_squares is not None
        return self.solution_(self._kernel(self.centring_.cosines(gram.test, gram.test_squares)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ClassMean(KernelRidge):
    """Linear ridge regression onto the classes, then the cosine to each class's mean output.

    Parameters
    ----------
    alpha, mirrored
        As in `KernelRidge`.
    """

    kernel, head, invariant, centre, turned = "linear", "class-mean", True, None, False
    scores_are = "products with each class's mean direction"

    def __init__(self, alpha: float | None = 0.01, mirrored: bool = False) -> None:
        self.alpha = alpha
        self.mirrored = mirrored
