"""Fit a regression of any size, choosing its penalty and head on held-out samples."""

from dataclasses import dataclass

import numpy as np

from repro.data.folds import (
    FOLDS,
    Fold,
    held_out_rows,
    stratified_folds,
    stratified_subsample,
    validation_mask,
)
from repro.heads.calibration import HeldOut
from repro.heads.ridge import blocks
from repro.heads.ridge.blocks import BlockKernel, KernelOf, whole_kernel
from repro.heads.ridge.held_out import ExactRidge
from repro.heads.ridge.solution import DualSolution, one_hot
from repro.heads.validation import cross_val_scores
from repro.support import resources

MAX_EXACT = 4000  # samples; an eigendecomposition of more takes longer than all else
USUAL_PENALTY = 0.01
PENALTIES = (USUAL_PENALTY, 0.001, 0.1, 1.0)  # a tie goes to the first
LARGE_FOLDS = 10  # one of which validates a set that is too large for leave-one-out
SPARE_FRACTION = 0.8  # of the memory that is left above `fit_bytes`, for kernel blocks
THREAD_BYTES = 16 * 4 * blocks.BLOCK**2


@dataclass(frozen=True)
class Regression:
    solution: DualSolution
    penalty: float
    head: str
    held_out: HeldOut | None  # None if no sample could be held out, or none was asked for


def fit_bytes(n: int, n_classes: int) -> int:
    """The least that `fit_regression` needs, beside the features."""
    solver = 24 * n * n + 80 * n * n_classes if n <= MAX_EXACT else blocks.min_bytes(n, n_classes)
    return solver + THREAD_BYTES * min(n, blocks.BLOCK) ** 2 // blocks.BLOCK**2


def fit_regression(
    kernel_of: KernelOf,
    labels: np.ndarray,
    groups: np.ndarray,
    penalties: tuple[float, ...],
    heads: tuple[str, ...],
    validate: bool = True,
    balanced: bool = False,
) -> Regression:
    """The penalty and head of least held-out log loss. Labels and groups count from 0.

    Above `MAX_EXACT` samples these are chosen on a part. `balanced` makes every class count alike.
    """
    n, targets = len(labels), one_hot(labels, labels.max() + 1)
    if n <= MAX_EXACT:
        kernel = whole_kernel(kernel_of, n)
        return _exact(kernel, targets, labels, groups, penalties, heads, balanced)
    penalty, head = penalties[0], heads[0]
    if len(penalties) * len(heads) > 1:
        part = stratified_subsample(labels, groups, MAX_EXACT // 2, np.random.default_rng(0))
        kernel = kernel_of(part, part)
        trial = _exact(
            kernel, targets[part], labels[part], groups[part], penalties, heads, balanced
        )
        penalty, head = trial.penalty, trial.head
        del kernel
    limits = resources.current()
    spare = SPARE_FRACTION * limits.memory - (limits.threads - 1) * THREAD_BYTES
    matrix, held_out = BlockKernel(kernel_of, n, spare), None
    if validate and (validated := validation_mask(labels, groups)).any():
        # A tenth would hold too few of a small class, so then every sample is held out in turn.
        folds = stratified_folds(labels, 0, groups, FOLDS if balanced else LARGE_FOLDS)
        folds = folds if balanced else folds[:1]

        def score_fold(fold: Fold) -> np.ndarray:
            without = matrix.solve(targets, penalty, fold.train)
            without = without.with_head(head, targets * fold.train[:, None], penalty)
            return (matrix.times(without.dual_coef) + without.intercept)[fold.held]

        if len(rows := np.intersect1d(held_out_rows(labels, folds), np.flatnonzero(validated))):
            held_out = HeldOut.of(
                rows, cross_val_scores(score_fold, labels, folds), labels, balanced
            )
    return _regression(matrix.solve(targets, penalty), targets, penalty, head, held_out)


def _regression(
    solution: DualSolution, targets: np.ndarray, penalty: float, head: str, held_out: HeldOut | None
) -> Regression:
    offsets = held_out.calibration.offsets if held_out else 0.0
    return Regression(
        solution.with_head(head, targets, penalty).shifted(offsets), penalty, head, held_out
    )


def _exact(
    kernel: np.ndarray,
    targets: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    penalties: tuple[float, ...],
    heads: tuple[str, ...],
    balanced: bool,
) -> Regression:
    validated, tried = validation_mask(labels, groups), []
    if len(penalties) == 1 or not validated.any():
        path = iter([ExactRidge.by_cholesky(kernel, targets, penalties[0])])
    else:
        path = ExactRidge.path(kernel, targets, penalties)
    for ridge in path:
        solution, penalty = ridge.solution(), ridge.penalty
        if not validated.any():
            return _regression(solution, targets, penalty, heads[0], None)
        for head, scores in zip(heads, ridge.held_out_scores(groups, heads), strict=True):
            held_out = HeldOut.of(np.flatnonzero(validated), scores, labels, balanced)
            fitted = _regression(solution, targets, penalty, head, held_out)
            tried.append((held_out.calibration.log_loss, fitted))
    return min(tried, key=lambda pair: pair[0])[1]
