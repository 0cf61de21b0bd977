"""Sparse features cut into tokens, checked once for all of attention's kernels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.compiler import keep_small, kernel
from repro.kernels.simd import item, whole_vectors, zeros
from repro.support import resources

LEAST_SHARED_WORK = 2**21  # multiply-adds; less is done sooner than threads start
DENSE_SHARE = 0.3  # of a batch's features in use, from which dense products are faster


@dataclass(frozen=True)
class Batch:
    """Samples of equally many tokens, each of `length` features. Only `Batch.of` makes one."""

    data: np.ndarray
    indices: np.ndarray
    starts: np.ndarray  # (samples, tokens + 1): where each token's entries begin
    length: int

    @classmethod
    def of(cls, matrix: Any, length: int) -> "Batch":
        """From a CSR matrix in canonical format. Its arrays are shared, not copied."""
        checks.require(getattr(matrix, "format", None) == "csr", "tokens need a CSR matrix")
        n, width = matrix.shape
        checks.integer("the number of features", width, 1, 2**31 - 1)
        length = checks.integer("token_length", length, 1, width)
        checks.require(width % length == 0, f"{width} features make no whole tokens of {length}")
        data = checks.array("the features", matrix.data, np.float32, None)
        indices = checks.indices("their columns", matrix.indices, width, np.int32, len(data))
        indptr = checks.indices("their rows' starts", matrix.indptr, len(data) + 1, np.int64, n + 1)
        starts = np.empty((n, width // length + 1), np.int64)
        checks.require(
            _find_starts(indices, indptr, length, starts), "columns repeat or are out of order"
        )
        return cls(data, indices, starts, length)

    def take(self, rows: np.ndarray) -> "Batch":
        rows = checks.indices("rows", rows, len(self.starts), np.int64, None)
        return replace(self, starts=self.starts[rows])

    @property
    def shape(self) -> tuple[int, int]:
        """Samples, and tokens in each."""
        return len(self.starts), self.starts.shape[1] - 1

    @property
    def n_entries(self) -> int:
        return int((self.starts[:, -1] - self.starts[:, 0]).sum())

    @property
    def is_dense(self) -> bool:
        return self.n_entries > DENSE_SHARE * prod(self.shape) * self.length

    def sums(self) -> tuple[np.ndarray, float]:
        """Over the samples, in double precision: of each feature, and of all their squares."""
        totals = np.zeros(self.shape[1] * self.length)
        return totals, _add_up(self.data, self.indices, self.starts, totals)

    def share_out(self, loop: Callable[..., None], count: int, width: int, *arguments: Any) -> None:
        """Run `loop(entries, *arguments, start, stop)` over `count` independent parts, in threads.

        `width` is how many multiply-adds an entry costs.
        """
        entries = self.data, self.indices, self.starts
        if self.n_entries * width < LEAST_SHARED_WORK:
            loop(entries, *arguments, 0, count)
            return
        parts = resources.slices(count, -(-count // resources.current().threads))
        resources.run_in_threads(lambda s: loop(entries, *arguments, s.start, s.stop), parts)


def padded_width(width: int) -> int:
    """The last axis that attention's kernels want for `width` hidden units or classes."""
    return whole_vectors(checks.integer("a width", width, 0))


def parameters(*shape: int) -> np.ndarray:
    """Zeros with a padded last axis, laid out for attention's kernels."""
    return zeros(np.float32, *map(int, shape[:-1]), padded_width(shape[-1]))


def require_padded(name: str, width: int) -> None:
    checks.require(width and width == padded_width(width), f"{name} is not padded: {width} wide")


@kernel
def _find_starts(indices: Any, indptr: Any, length: int, starts: Any) -> bool:
    """False unless each row's columns rise, so that a token has `length` entries at most."""
    keep_small()
    for i in range(len(starts)):
        entry, previous = indptr[i], -1
        for token in range(starts.shape[1]):
            starts[i, token] = entry
            while entry < indptr[i + 1] and previous < indices[entry] < (token + 1) * length:
                entry, previous = entry + 1, indices[entry]
        if entry != indptr[i + 1]:
            return False
    return True


@kernel
def _add_up(data: Any, indices: Any, starts: Any, totals: Any) -> float:
    squares = 0.0
    for i in range(len(starts)):
        for token in range(starts.shape[1] - 1):
            own = 0.0
            for entry in range(starts[i, token], starts[i, token + 1]):
                value = item(data, entry)
                totals[np.uint64(item(indices, entry))] += value
                own += value * value
            squares += own
    return squares
