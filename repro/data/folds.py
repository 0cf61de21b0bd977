"""Folds and subsamples that keep the classes' shares, and groups whole."""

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


def stratified_subsample(
    labels: np.ndarray, groups: np.ndarray, size: int, rng: np.random.Generator, run: int = 5
) -> np.ndarray:
    """A stratified subsample of at most `size`, in order.

    It takes `run` samples of a class at a time, from different groups where it can, so that even
    with very many classes a held-out sample's class is still there.
    """
    order = rng.permutation(len(labels))
    pairs = np.unique(np.column_stack([labels, groups])[order], axis=0, return_inverse=True)[1]
    order = order[np.argsort(_ranks(pairs.ravel()), kind="stable")]
    turn_of_class = rng.permutation(labels.max() + 1)[labels[order]]
    return np.sort(order[np.lexsort((turn_of_class, _ranks(labels[order]) // run))[:size]])


def _ranks(keys: np.ndarray) -> np.ndarray:
    """How many equal keys come before each one."""
    order, ranks = np.argsort(keys, kind="stable"), np.empty(len(keys), int)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
