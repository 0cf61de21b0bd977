"""Cross-validation inside the training samples."""

from collections.abc import Iterator

import numpy as np

FOLDS = 5


def stratified_folds(
    labels: np.ndarray, seed: int, groups: np.ndarray | None = None, count: int = FOLDS
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the samples to train on and to validate on, for each fold that has both.

    Groups, or else samples, are dealt out class by class, so that each fold is balanced.
    """
    groups = np.arange(len(labels)) if groups is None else groups
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(firsts))
    fold_of = np.empty(len(firsts), int)
    fold_of[order[np.argsort(labels[firsts][order], kind="stable")]] = np.arange(len(order)) % count
    for fold in range(min(count, len(firsts)) if len(firsts) > 1 else 0):
        held = fold_of[group_of] == fold
        yield ~held, held
