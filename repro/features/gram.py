"""Gram matrices, as one pass over features or code maps gives them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from repro.support import resources
from repro.support.errors import InputError

PANEL = 4096  # features multiplied at once


@dataclass(frozen=True)
class Gram:
    """Inner products with the training samples."""

    test: np.ndarray  # (n_test, n_train)
    squares: np.ndarray  # (n_train,)
    train: np.ndarray | None = None  # (n_train, n_train), if it was asked for

    def nearest(self) -> np.ndarray:
        """The number of each test sample's nearest training sample: the first, on a tie."""
        halves = self.squares / 2
        return np.array([np.argmax(row - halves) for row in self.test], int)

    @classmethod
    def of_features(cls, train: Any, test: Any, with_train: bool = True) -> "Gram":
        """From explicit features, dense or sparse, in double precision."""
        if not (len(train.shape) == 2 and train.shape[1] and train.shape[1:] == test.shape[1:]):
            raise InputError(
                f"the features have shapes {train.shape} and {test.shape}: "
                "a transformer must give one row an image, all of one length"
            )
        train, test = by_columns(train), by_columns(test)

        def multiply(columns: slice) -> tuple[np.ndarray, np.ndarray]:
            a, b = (x[:, columns] for x in (train, test))
            a, b = (np.asarray(x.toarray() if sparse.issparse(x) else x, float) for x in (a, b))
            return a @ a.T if with_train else np.einsum("ij,ij->i", a, a), b @ a.T

        (n, width), n_test = train.shape, test.shape[0]
        each = int(_panel_bytes(width, n, n_test, with_train))
        panels = resources.in_threads(multiply, resources.slices(width, PANEL), 2 * each)
        among_train, products = next(panels)
        for more_among_train, more_products in panels:
            among_train += more_among_train
            products += more_products
        if not (np.isfinite(among_train).all() and np.isfinite(products).all()):
            raise InputError("the features hold NaN or infinity: check the transformer")
        return (
            cls(products, among_train.diagonal(), among_train)
            if with_train
            else cls(products, among_train)
        )

    @staticmethod
    def bytes_of_features(width: int, n_train: int, n_test: int, with_train: bool) -> float:
        """What `of_features` needs on one thread: a panel, and the sums of the earlier ones."""
        sums = 16 * n_train * (n_test + n_train * with_train) if width > PANEL else 0
        return _panel_bytes(width, n_train, n_test, with_train) + sums


def by_columns(features: Any) -> Any:
    """Features in the form that is quickest to cut into panels."""
    return features.tocsc() if sparse.issparse(features) else features


def _panel_bytes(width: int, n_train: int, n_test: int, with_train: bool) -> float:
    return 9.0 * n_train * (n_test + n_train * with_train) + 8 * (n_train + n_test) * min(
        width, PANEL
    )
