"""The most similar of many small images, in any rotation or flip, at nearly linear cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from repro.support.resources import slices

LEAF, TREES = 2000, 4  # images that are all compared with each other; ways of dealing them out


def dihedral(images: np.ndarray) -> list[np.ndarray]:
    """Views of (n, h, w, …) in its eight rotations and flips, or the four that keep its shape."""
    flips = [images[:, ::down, ::across] for down in (1, -1) for across in (1, -1)]
    return flips + [one.swapaxes(1, 2) for one in flips if images.shape[1] == images.shape[2]]


def unit_rows(planes: np.ndarray) -> np.ndarray:
    rows = planes.reshape(len(planes), -1)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def similarities(planes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The best correlation of each of some centred planes with each of the others."""
    rows, best = unit_rows(planes), np.full((len(planes), len(others)), -np.inf, np.float32)
    for variant in dihedral(others):
        np.maximum(best, rows @ unit_rows(variant).T, out=best)
    return best


@dataclass(frozen=True)
class Neighbours:
    """(n, k), the most similar first."""

    rows: np.ndarray
    similarity: np.ndarray


def neighbours(planes: np.ndarray, k: int) -> Neighbours:
    """Of centred planes. On a large set some are missed."""
    n, invariant = len(planes), unit_rows(np.asarray(sum(dihedral(planes))))
    rows, similarity = np.zeros((n, k), int), np.full((n, k), -np.inf, np.float32)
    rng = np.random.default_rng(0)
    for _ in range(TREES if n > LEAF else 1):
        for leaf in _leaves(np.arange(n), invariant, rng):
            products = similarities(planes[leaf], planes[leaf])
            np.fill_diagonal(products, -np.inf)
            best = np.argpartition(-products, k - 1, axis=1)[:, :k]
            known = np.where(similarity[leaf] > -np.inf, rows[leaf], -1)
            is_known = (leaf[best][:, :, None] == known[:, None]).any(axis=2)
            found = np.where(is_known, -np.inf, np.take_along_axis(products, best, 1))
            both = np.hstack([similarity[leaf], found])
            kept = np.argsort(-both, axis=1, kind="stable")[:, :k]
            rows[leaf] = np.take_along_axis(np.hstack([rows[leaf], leaf[best]]), kept, 1)
            similarity[leaf] = np.take_along_axis(both, kept, 1)
    return Neighbours(rows, similarity)


def far_neighbours(
    planes: np.ndarray, rows: np.ndarray, among: np.ndarray, quantile: float
) -> Neighbours:
    """For each of these rows, the image at about this quantile of its distances to some others."""
    sample = np.random.default_rng(0).permutation(among)[: LEAF // 2]
    rank = min(len(sample) - 1, int(quantile * len(sample)))
    found, similarity = np.empty(len(rows), int), np.empty(len(rows), np.float32)
    for part in slices(len(rows), LEAF):
        products = similarities(planes[rows[part]], planes[sample])
        columns = np.argpartition(-products, rank, axis=1)[:, rank]
        found[part], similarity[part] = sample[columns], products[np.arange(len(columns)), columns]
    return Neighbours(found, similarity)


def _leaves(rows: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Those of a random projection tree."""
    if len(rows) <= LEAF:
        yield rows
        return
    first, second = points[rng.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(points[rows] @ (first - second), kind="stable")], 2):
        yield from _leaves(half, points, rng)
