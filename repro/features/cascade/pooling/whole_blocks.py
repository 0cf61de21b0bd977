"""Pooling by a function that looks at a whole block's histogram, such as one that normalises it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from repro.features.cascade.pooling.base import Branches, LastLayer, Pooling, stack_rows
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.counts import Counts
from repro.support.errors import InputError
from repro.support.resources import in_threads, slices

BATCH_SIZE = 16


def is_elementwise(function: Callable[[Any], Any]) -> bool:
    """Whether a fraction is worth the same alone as in a block, so that a lookup table will do."""
    blocks = np.random.default_rng(0).dirichlet(np.full(8, 0.5), 4)
    with np.errstate(all="ignore"):
        try:
            together = np.asarray(function(blocks.copy()), float)
        except (TypeError, ValueError):  # written for one number, as with math.log or an `if`
            return True
        try:
            alone = np.array([function(fraction) for fraction in blocks.reshape(-1, 1, 1)], float)
        except (LookupError, TypeError, ValueError):
            return False
    return alone.size == together.size and np.allclose(
        alone.ravel(), together.ravel(), equal_nan=True
    )


@dataclass(frozen=True)
class WholeBlocks(Pooling):
    """`function` gets one image's fractions, (blocks, bins), so no image can affect another."""

    function: Callable[[np.ndarray], Any]
    counts: Counts

    @classmethod
    def of(cls, last: LastLayer, blocks: Blocks, function: Any) -> "WholeBlocks":
        pooling = cls(last, blocks, function, Counts.of(last, blocks, lambda fractions: fractions))
        even = np.full((2, pooling.bins), 1 / pooling.bins) * np.linspace(0.5, 1.5, pooling.bins)
        pooling._pooled(sparse.csr_matrix(even))  # so that a faulty function fails before any work
        return pooling

    @property
    def width(self) -> int:
        return self.counts.width

    @property
    def token_length(self) -> int:
        return self.bins

    def features(self, branches: Branches, images: np.ndarray) -> sparse.csr_matrix:
        def pool(tile: slice) -> tuple[np.ndarray, ...]:
            fractions = self.counts.features(branches, images[tile])
            rows = sparse.vstack([self._pooled(row) for row in fractions], format="csr")
            return rows.data, rows.indices, rows.indptr

        tiles = slices(len(images), BATCH_SIZE)
        return stack_rows(in_threads(pool, tiles), len(images), self.width)

    def _pooled(self, row: Any) -> sparse.csr_matrix:
        fractions = row.toarray().reshape(-1, self.bins)
        with np.errstate(all="ignore"):
            values = np.asarray(self.function(fractions), np.float32)
        if values.shape != fractions.shape or not np.isfinite(values).all():
            raise InputError(
                f"the pooling function gave shape {values.shape} for one of {fractions.shape}, or "
                "values that are not finite: give one finite number for each fraction"
            )
        return sparse.csr_matrix(values.reshape(1, -1))

    def block_totals(self, by_feature: np.ndarray) -> np.ndarray:
        return self.counts.block_totals(by_feature)

    def feature_bytes(self, n: int) -> float:
        """The function may fill the empty bins."""
        return 8.0 * self.width * (n + BATCH_SIZE) + self.counts.feature_bytes(BATCH_SIZE)
