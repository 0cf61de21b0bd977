"""Ridge regression on more samples than a whole kernel matrix allows.

Conjugate gradients need only products with the matrix. Its lower triangle is cut into blocks; those
that fit the memory are kept, and the others are computed again in each round. The result is the
same either way. A Nyström approximation, as preconditioner, keeps the rounds to a few dozen.
"""

import warnings
from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from repro.features.kernel import Rows
from repro.heads.ridge.solution import DualSolution
from repro.support.resources import in_threads, run_in_threads, slices

BLOCK = 1024
MAX_LANDMARKS = 2048
TOLERANCE = 1e-3  # of the residual, relative to the targets
MAX_ROUNDS = 300

KernelOf = Callable[[Rows, Rows], np.ndarray]


def min_bytes(n: int, n_classes: int) -> int:
    """What `BlockKernel.solve` holds when it keeps no block."""
    landmarks = _landmark_count(n)
    return 4 * n * landmarks + 40 * landmarks**2 + 80 * n * (n_classes + 1)


def _landmark_count(n: int) -> int:
    return max(1, min(MAX_LANDMARKS, n // 8))


def whole_kernel(kernel_of: KernelOf, n: int) -> np.ndarray:
    out, parts = np.empty((n, n), np.float32), slices(n, BLOCK)

    def fill(pair: tuple[slice, slice]) -> None:
        out[pair] = block = kernel_of(*pair)
        out[pair[::-1]] = block.T

    run_in_threads(fill, combinations_with_replacement(parts, 2))
    return out


class BlockKernel:
    """A symmetric n×n matrix, of which at most `spare_bytes` are held."""

    def __init__(self, kernel_of: KernelOf, n: int, spare_bytes: float) -> None:
        self.kernel_of, self.n, self.parts = kernel_of, n, slices(n, BLOCK)
        pairs = [(i, j) for i in range(len(self.parts)) for j in range(i + 1)]
        self.kept: dict[tuple[int, int], np.ndarray] = {}
        wanted = pairs[: max(0, int(spare_bytes // (4 * BLOCK**2)))]
        blocks = in_threads(lambda pair: self.block(*pair), wanted)
        bar = tqdm(blocks, "kernel", len(wanted), leave=False, delay=2, disable=None)
        self.kept = dict(zip(wanted, bar, strict=True))

    def block(self, i: int, j: int) -> np.ndarray:
        kept = self.kept.get((i, j))
        return self.kernel_of(self.parts[i], self.parts[j]) if kept is None else kept

    def times(self, vectors: np.ndarray) -> np.ndarray:
        narrow, out = vectors.astype(np.float32), np.zeros(vectors.shape)

        def block_row(i: int) -> np.ndarray:
            rows = self.parts[i]
            product = np.zeros((rows.stop, narrow.shape[1]))
            for j, columns in enumerate(self.parts[: i + 1]):
                block = self.block(i, j)
                product[rows] += block @ narrow[columns]
                if j < i:
                    product[columns] = (narrow[rows].T @ block).T
            return product

        for product in in_threads(block_row, range(len(self.parts))):
            out[: len(product)] += product
        return out

    def solve(
        self, targets: np.ndarray, penalty: float, used: np.ndarray | None = None
    ) -> DualSolution:
        """Regression with an intercept, on the samples that the mask `used` marks."""
        mask = np.ones((self.n, 1)) if used is None else used[:, None].astype(float)
        precondition = self._preconditioner(mask, penalty)
        residual = np.column_stack([targets, np.ones(self.n)]) * mask
        enough = TOLERANCE * np.linalg.norm(residual, axis=0)
        solution, direction = np.zeros_like(residual), precondition(residual)
        rz = np.sum(residual * direction, axis=0)
        for _ in tqdm(iter(range(MAX_ROUNDS)), "solving", leave=False, delay=2, disable=None):
            Ap = self.times(direction) * mask + penalty * direction
            step = _ratio(rz, np.sum(direction * Ap, axis=0))
            solution += step * direction
            residual -= step * Ap
            if np.all(np.linalg.norm(residual, axis=0) <= enough):
                break
            guess, before = precondition(residual), rz
            rz = np.sum(residual * guess, axis=0)
            direction = guess + _ratio(rz, before) * direction
        else:
            warnings.warn("kernel ridge did not converge: raise alpha", ConvergenceWarning, 2)
        weights, of_ones = solution[:, :-1], solution[:, -1]
        offset = weights.sum(axis=0) / of_ones.sum()
        return DualSolution((weights - np.outer(of_ones, offset)).astype(np.float32), offset)

    def _preconditioner(self, mask: np.ndarray, penalty: float) -> Callable:
        """The inverse of F·Fᵀ + shift·I, where F·Fᵀ is the Nyström approximation and the shift is
        the penalty plus the mean diagonal that it misses."""
        used = np.flatnonzero(mask)
        landmarks = np.random.default_rng(0).permutation(used)[: _landmark_count(self.n)]
        among = self.kernel_of(landmarks, landmarks).astype(float)
        values, vectors = linalg.eigh(among, driver="evd")
        retained = values > 1e-6 * max(values[-1], 1e-12)
        to_factor = (vectors[:, retained] / np.sqrt(values[retained])).astype(np.float32)
        factor = np.empty((self.n, retained.sum()), np.float32)

        def project(rows: slice) -> None:
            factor[rows] = self.kernel_of(rows, landmarks) @ to_factor * mask[rows]

        def square(rows: slice) -> np.ndarray:
            part = factor[rows].astype(float)
            return part.T @ part

        run_in_threads(project, self.parts)
        inner = np.zeros((retained.sum(),) * 2)
        for part in in_threads(square, self.parts, 2 * inner.nbytes):
            inner += part
        # The floor keeps the subtraction below clear of float32's rounding.
        missed = max(among.diagonal().mean() - inner.trace() / len(used), 1e-5 * inner.trace())
        shift = penalty + missed
        inverse = linalg.inv(inner + shift * np.eye(len(inner)))

        def precondition(vectors: np.ndarray) -> np.ndarray:
            weights = inverse @ (vectors.T.astype(np.float32) @ factor).T
            return vectors - factor @ weights.astype(np.float32)

        return precondition


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """0 for a column that is solved already, such as an absent class's."""
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
