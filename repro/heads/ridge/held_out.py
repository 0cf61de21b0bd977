"""What ridge regression would say of each group of samples had it not seen them, without refitting.

With A = K + λI and an intercept, the dual weights are B·Y, where B = A⁻¹ − A⁻¹11ᵀA⁻¹ / 1ᵀA⁻¹1. A
held-out group G then has the residuals (B_GG)⁻¹ (B·Y)_G. Groups of one give leave-one-out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from repro.heads.ridge.solution import DualSolution, class_directions
from repro.support.resources import slices

VALUES_AT_ONCE = 2**21


@dataclass(frozen=True)
class ExactRidge:
    """One penalty's solution, from a `root` with root·rootᵀ = B."""

    root: np.ndarray
    intercept_weights: np.ndarray
    targets: np.ndarray  # one-hot
    penalty: float

    @classmethod
    def of_inverse_root(cls, root: np.ndarray, targets: np.ndarray, penalty: float) -> Self:
        """From a root of A⁻¹, which is overwritten."""
        ones = root.sum(axis=0, dtype=float)
        weights = root @ (ones / (ones @ ones)).astype(root.dtype)
        root -= np.outer(weights, ones.astype(root.dtype))
        return cls(root, weights, targets, penalty)

    @classmethod
    def by_cholesky(cls, kernel: np.ndarray, targets: np.ndarray, penalty: float) -> Self:
        """For one penalty, about ten times as fast as `path`."""
        shifted = np.array(kernel, order="F")
        shifted[np.diag_indices(len(kernel))] += penalty
        upper = linalg.cholesky(shifted, overwrite_a=True, check_finite=False)
        root, _ = linalg.get_lapack_funcs("trtri", (upper,))(upper, overwrite_c=True)
        return cls.of_inverse_root(root, targets, penalty)

    @classmethod
    def path(cls, kernel: np.ndarray, targets: np.ndarray, penalties: tuple) -> Iterator[Self]:
        """For every penalty, from one eigendecomposition."""
        values, vectors = linalg.eigh(kernel, driver="evd", check_finite=False)
        for penalty in penalties:
            root = vectors / np.sqrt(np.maximum(values, 0) + np.float32(penalty))
            yield cls.of_inverse_root(root, targets, penalty)

    def solution(self) -> DualSolution:
        dual = self.root @ (self.root.T @ self.targets)
        return DualSolution(dual, self.intercept_weights @ self.targets)

    def held_out_scores(self, groups: np.ndarray, heads: tuple[str, ...]) -> list[np.ndarray]:
        """For each head, (n, classes) scores by the regression that lacks the sample's group."""
        targets, dual = self.targets.astype(float), self.solution().dual_coef.astype(float)
        fitted, counts = targets - self.penalty * dual, targets.sum(axis=0)
        class_sums = targets.T @ fitted
        scores = {head: np.empty_like(targets) for head in ("ridge", *heads)}
        for members in _by_size(groups, max(len(targets), len(counts) ** 2)):
            roots = self.root[members]
            residuals = np.linalg.solve((roots @ roots.swapaxes(1, 2)).astype(float), dual[members])
            own = targets[members]
            scores["ridge"][members] = outputs = own - residuals
            if "class-mean" in heads:
                # The hat matrix is I − λB, so a sample pulls on the class sums by its own fit.
                sums = class_sums - fitted[members].swapaxes(1, 2) @ residuals
                sums -= own.swapaxes(1, 2) @ outputs
                centre, directions = class_directions(sums, counts - own.sum(axis=1))
                scores["class-mean"][members] = (outputs - centre) @ directions.swapaxes(1, 2)
        return [scores[head] for head in heads]


def _by_size(groups: np.ndarray, values_a_sample: int) -> Iterator[np.ndarray]:
    """The samples of equally large groups, as (groups, size) arrays, so that NumPy can batch."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        for part in slices(len(members), VALUES_AT_ONCE // (size * values_a_sample)):
            yield members[part]
