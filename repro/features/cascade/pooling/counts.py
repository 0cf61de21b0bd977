"""Block histograms of the code maps, each count replaced by what it is worth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.features.cascade.pooling.base import (
    Branches,
    LastLayer,
    Pooling,
    check_hashable,
    stack_rows,
)
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.count_gram import CountGram, min_bytes
from repro.features.cascade.pooling.count_nearest import nearest_labels
from repro.features.gram import Gram
from repro.kernels.pooling import pool_sparse
from repro.support import resources
from repro.support.errors import InputError, unknown
from repro.support.names import is_stored
from repro.support.state import Arrays

POOLINGS = ("histogram", "entropy", "surprisal")
MAX_VALUE = 1e12  # its square, summed over an image's blocks, must fit in float32


def count_values(pooling: Any, area: int, bins: int) -> tuple[np.ndarray, float]:
    """A bin that holds c of a block's pixels is worth `scale · values[c]`; an empty bin, 0.

    Histograms keep their scale apart, so that inner products of counts stay exact integers.
    """
    counts = np.arange(area + 1)
    fraction = counts[1:] / area
    if is_stored(pooling):  # `Counts.restored` brings the table
        values = np.zeros(area)
    elif callable(pooling):
        values = _own_values(pooling, counts / area)
    elif not isinstance(pooling, str) or pooling not in POOLINGS:
        raise unknown("pooling", pooling, POOLINGS)
    elif pooling == "histogram":
        return counts.astype(np.float32), bins / area
    else:
        values = -fraction * np.log2(fraction) if pooling == "entropy" else -np.log(fraction)
    return np.append(0, values).astype(np.float32), 1.0


def _own_values(function: Callable[[Any], Any], fractions: np.ndarray) -> np.ndarray:
    """Of every fraction but 0, where a function such as −log p may be undefined."""
    with np.errstate(all="ignore"):
        try:
            given = np.asarray(function(fractions.copy()), float)
        except (TypeError, ValueError):  # written for one number, as with math.log or an `if`
            given = np.array([0, *map(function, fractions[1:])], float)
    if given.shape != fractions.shape or not (np.abs(given[1:]) < MAX_VALUE).all():
        raise InputError(
            "a pooling function must give one finite number for each fraction from above 0 to 1"
        )
    if np.isfinite(given[0]) and abs(given[0]) > 1e-6 * np.abs(given).max():
        raise InputError(
            f"the pooling function gives {given[0]:g} for a fraction of 0, but an empty bin is "
            "always worth 0: subtract that from it"
        )
    return given[1:]


@dataclass(frozen=True)
class Counts(Pooling):
    """Features are ordered by branch, code map, block and bin."""

    values: np.ndarray
    scale: float

    has_direct_gram = True

    @classmethod
    def of(cls, last: LastLayer, blocks: Blocks, pooling: Any) -> "Counts":
        check_hashable(last)
        return cls(last, blocks, *count_values(pooling, blocks.area, 2**last.n_filters))

    @property
    def width(self) -> int:
        return self.n_code_maps * len(self.blocks) * self.bins

    @property
    def token_length(self) -> int:
        return self.bins

    def features(self, branches: Branches, images: np.ndarray) -> sparse.csr_matrix:
        corners, values = self.blocks.corners, self.values * np.float32(self.scale)

        def pool(tile: slice) -> tuple[np.ndarray, ...]:
            codes = np.hstack([branch.codes(images[tile]) for branch in branches])
            return pool_sparse(codes, corners, self.blocks.size, self.bins, values)

        tiles = resources.slices(len(images), self.batch_size(self.n_code_maps))
        return stack_rows(resources.in_threads(pool, tiles), len(images), self.width)

    def _gram(self, branches: Branches) -> CountGram:
        return CountGram(branches, self.blocks, self.values, self.scale)

    def gram(
        self, branches: Branches, train: np.ndarray, test: np.ndarray, with_train: bool
    ) -> Gram:
        return self._gram(branches).exact(train, test, with_train)

    def nearest_labels(
        self, branches: Branches, train: np.ndarray, labels: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        return nearest_labels(self._gram(branches), train, labels, test)

    def arrays(self) -> dict[str, Any]:
        return {"values": self.values}

    def restored(self, arrays: Arrays) -> Self:
        return replace(self, values=arrays.get("values", self.values))

    def block_totals(self, by_feature: np.ndarray) -> np.ndarray:
        return by_feature.reshape(-1, len(self.blocks), self.bins).sum(axis=(0, 2))

    def feature_bytes(self, n: int) -> float:
        """As if no code occurred twice in a block; real images need about half."""
        entries = self.n_code_maps * len(self.blocks) * min(self.bins, self.blocks.area)
        in_flight = min(n, (resources.current().threads + 1) * self.batch_size(self.n_code_maps))
        return 8.0 * entries * (n + in_flight) + self.filtering_bytes(self.n_code_maps, n)

    def gram_bytes(self, n_train: int, n_test: int, with_train: bool) -> float:
        needed = min_bytes(self.blocks, n_train, n_test, with_train)
        return needed + self.filtering_bytes(self.last.n_maps, n_train + n_test)
