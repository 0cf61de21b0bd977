"""The most similar of many small images, mirrored or not, at nearly linear cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

LEAF, TREES = 2000, 4  # images that are all compared with each other; ways of dealing them out


def unit_rows(planes: np.ndarray) -> np.ndarray:
    rows = planes.reshape(len(planes), -1)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


@dataclass(frozen=True)
class Neighbours:
    """(n, k), the most similar first."""

    rows: np.ndarray
    similarity: np.ndarray


def neighbours(planes: np.ndarray, k: int) -> Neighbours:
    """Of centred planes or their mirror images. On a large set some are missed."""
    plain, mirrored, n = unit_rows(planes), unit_rows(planes[:, :, ::-1]), len(planes)
    rows, similarity = np.zeros((n, k), int), np.full((n, k), -np.inf, np.float32)
    rng = np.random.default_rng(0)
    for _ in range(TREES if n > LEAF else 1):
        for leaf in _leaves(np.arange(n), plain + mirrored, rng):
            products = np.maximum(plain[leaf] @ plain[leaf].T, plain[leaf] @ mirrored[leaf].T)
            np.fill_diagonal(products, -np.inf)
            best = np.argpartition(-products, k - 1, axis=1)[:, :k]
            is_known = (leaf[best][:, :, None] == rows[leaf][:, None]) & (similarity[leaf] > -2)[
                :, None
            ]
            found = np.where(is_known.any(axis=2), -np.inf, np.take_along_axis(products, best, 1))
            both = np.hstack([similarity[leaf], found])
            kept = np.argsort(-both, axis=1, kind="stable")[:, :k]
            rows[leaf] = np.take_along_axis(np.hstack([rows[leaf], leaf[best]]), kept, 1)
            similarity[leaf] = np.take_along_axis(both, kept, 1)
    return Neighbours(rows, similarity)


def _leaves(rows: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Those of a random projection tree."""
    if len(rows) <= LEAF:
        yield rows
        return
    first, second = points[rng.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(points[rows] @ (first - second), kind="stable")], 2):
        yield from _leaves(half, points, rng)
