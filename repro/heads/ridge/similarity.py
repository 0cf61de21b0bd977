"""Kernels on unit-length features, which can be made invariant to mirroring or rotation.

Mirrored features are [φ(x), φ(mirror of x)]. They are kept as the halves' sum and difference: the
even part, which a mirror leaves alone, and the odd part, whose sign it turns. Two images then have
the cosine even + odd, and one has the cosine even − odd with the other's mirror image.

The eight rotations and flips are treated likewise, by their group's Fourier transform. All eight
cosines are then sums of eight products, which cost one and a half times the plain cosine.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.features.gram import PANEL
from repro.features.kernel import Kernel
from repro.features.symmetries import N_SYMMETRIES, characters, group_order
from repro.support.resources import slices

KERNELS = ("linear", "rbf")
BATCH_ROWS = 1024
CHARACTERS = characters()
FOURIER = (CHARACTERS / np.linalg.norm(CHARACTERS, axis=0)).T


@dataclass(frozen=True)
class Cosines:
    even: np.ndarray  # the mean over an image's variants
    odd: np.ndarray | None = None  # what the image itself adds to that
    gain: np.ndarray | None = None  # the variants' mean of exp(what each adds), if not cosh(odd)

    @classmethod
    def of_turned(cls, a: np.ndarray, b: np.ndarray) -> Self:
        left, right = (
            np.split(x, x.shape[1] // N_SYMMETRIES * np.array([1, 2, 3, 4, 6]), 1) for x in (a, b)
        )
        pairs = [*zip(left[1:4], right[1:4], strict=True)]
        pairs += [(one, other) for other in right[4:] for one in left[4:]]
        products = np.empty((len(pairs), len(a), len(b)), np.float32)
        for out, (one, other) in zip(products, pairs, strict=True):
            np.matmul(one, other.T, out=out)
        odd = np.tensordot(CHARACTERS[0, 1:], products, 1)
        others = (np.exp(np.tensordot(signs, products, 1)) for signs in CHARACTERS[1:, 1:])
        return cls(left[0] @ right[0].T, odd, sum(others, np.exp(odd)) / N_SYMMETRIES)

    def among(self, rows: slice | np.ndarray) -> "Cosines":
        """Of a square matrix, those between these samples."""
        rest = (None if part is None else part[rows][:, rows] for part in (self.odd, self.gain))
        return Cosines(self.even[rows][:, rows], *rest)

    def kernel(self, kind: str, invariant: bool = False) -> np.ndarray:
        """The cosine c, or exp(c − 1). If `invariant`, its mean over an image's variants.

        Regression with that mean equals training on them all, yet an image and its variants are one
        sample, so they cannot fall on different sides of a fold.
        """
        cosines = self.even if self.odd is None or invariant else self.even + self.odd
        if kind == "linear":
            return cosines
        values = np.exp(cosines - 1)
        if invariant and self.odd is not None:
            values *= np.cosh(self.odd) if self.gain is None else self.gain
        return values


@dataclass(frozen=True)
class Normaliser:
    """Centres features, unless `mean` is empty, and scales them to unit length."""

    mean: np.ndarray
    mirrored: bool
    turned: bool | None = None

    @classmethod
    def fit(cls, features: Any, variants: int = 1, centre: bool = True) -> Self:
        """The features are those of 1, 2 or 8 `variants` of each image, side by side."""
        mean = np.zeros(0, np.float32)
        if centre:
            mean = np.ravel(features.mean(axis=0, dtype=float)).astype(np.float32)
            mean = np.tile(mean.reshape(variants, -1).mean(axis=0), variants)
        return cls(mean, variants == 2, variants == N_SYMMETRIES)

    @property
    def variants(self) -> int:
        return group_order(self.mirrored, bool(self.turned))

    def __call__(self, features: Any, overwrite: bool = False) -> Any:
        if sparse.issparse(features) and (self.mean.size or self.turned):
            features = features.toarray()
        if sparse.issparse(features):
            rows = sparse.csr_array(features, dtype=np.float32)
            if self.mirrored:
                plain, flipped = _halves(rows)
                rows = sparse.hstack([plain + flipped, plain - flipped], format="csr")
            lengths = np.sqrt(rows.power(2).sum(axis=1))
            return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ rows
        out = features if overwrite else np.empty(features.shape, np.float32)
        for part in slices(len(out), BATCH_ROWS):
            rows = features[part] - self.mean if self.mean.size else features[part]
            if self.mirrored:
                plain, flipped = _halves(rows)
                rows = np.hstack([plain + flipped, plain - flipped])
            elif self.turned:
                rows = (FOURIER @ rows.reshape(len(rows), N_SYMMETRIES, -1)).reshape(rows.shape)
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            out[part] = rows / np.where(lengths > 0, lengths, 1)
        return out

    def cosines(self, a: Any, b: Any) -> Cosines:
        """Between the rows of two results of this call."""
        if self.mirrored:
            return Cosines(*map(products_of, _halves(a), _halves(b)))
        return Cosines.of_turned(a, b) if self.turned else Cosines(products_of(a, b))


@dataclass(frozen=True)
class GramNormaliser:
    """What `Normaliser` does, from inner products alone: the features are never made."""

    means: np.ndarray  # of each training sample's products with all of them
    squares: np.ndarray

    @classmethod
    def fit(cls, kernel: Kernel) -> Self:
        return cls(kernel.block().mean(axis=0), kernel.diagonal())

    def lengths(self, squares: Any = None, means: Any = None) -> np.ndarray:
        """Of the centred features: by default, those of the training samples."""
        squares, means = (self.squares, self.means) if squares is None else (squares, means)
        overall = self.means.mean()
        # The floor is above the products' rounding, which matters if all images are alike.
        return np.sqrt(np.maximum(squares - 2 * means + overall, 1e-3 * overall or 1))

    def cosines(self, products: np.ndarray, squares: np.ndarray) -> Cosines:
        """Of samples with these `squares`, from their products with the training samples."""
        means = products.mean(axis=1)
        centred = products - means[:, None]
        centred -= self.means - self.means.mean()
        centred /= self.lengths(squares, means)[:, None]
        centred /= self.lengths()
        return Cosines(centred.astype(np.float32))


def batch_rows(width: int) -> int:
    """How many rows of so many features are made dense at once."""
    return max(1, min(BATCH_ROWS, 2**23 // width))


def _halves(rows: Any) -> tuple[Any, Any]:
    half = rows.shape[1] // 2
    return rows[:, :half], rows[:, half:]


def products_of(a: Any, b: Any) -> np.ndarray:
    if not (sparse.issparse(a) and sparse.issparse(b)):
        return np.asarray(a @ b.T)
    a, b, out = a.tocsc(), b.tocsc(), np.zeros((a.shape[0], b.shape[0]), np.float32)
    for columns in slices(a.shape[1], PANEL):
        out += a[:, columns].toarray() @ b[:, columns].toarray().T
    return out
