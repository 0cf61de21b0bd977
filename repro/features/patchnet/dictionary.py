"""A wide bank from a sample of patches: normalise their contrast, whiten them, and cluster them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, sparse

from repro.support.resources import in_threads, slices

ROUNDS = 10
PATCHES_AT_ONCE = 2048
LEAST_PATCHES, PATCHES_A_FILTER = 20_000, 100


def patch_count(n_filters: int) -> int:
    """How many patches so many filters learn from."""
    return max(LEAST_PATCHES, PATCHES_A_FILTER * n_filters)


def sample_patches(
    images: np.ndarray, k: int, count: int, variance_floor: float, rng: np.random.Generator
) -> np.ndarray:
    """(count, k·k·channels), each less its mean and over sqrt(its variance + `variance_floor`)."""
    windows = sliding_window_view(images, (k, k), axis=(1, 2))
    chosen = windows[tuple(rng.integers(size, size=count) for size in windows.shape[:3])]
    patches = np.moveaxis(chosen, 1, 3).reshape(count, -1).astype(float)
    patches -= patches.mean(axis=1, keepdims=True)
    return patches / np.sqrt(patches.var(axis=1, ddof=1, keepdims=True) + variance_floor)


def mirroring(k: int, parities: np.ndarray) -> np.ndarray:
    """The matrix that mirrors a k×k patch, whose channels a mirror multiplies by their parities."""
    return np.kron(np.eye(k), np.kron(np.eye(k)[::-1], np.diag(parities)))


def moments(rows: np.ndarray, mirror: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance; given a `mirror`, of the rows together with their mirror images."""
    mean, covariance = rows.mean(axis=0, dtype=float), np.atleast_2d(np.cov(rows, rowvar=False))
    if mirror is None:
        return mean, covariance
    odd = (mean - mirror @ mean) / 2
    return mean - odd, (covariance + mirror @ covariance @ mirror) / 2 + np.outer(odd, odd)


def zca(patches: np.ndarray, epsilon: float, mirror: np.ndarray | None = None) -> np.ndarray:
    """The whitening (covariance + ε)^−½ · (p − mean) as a matrix, with its offset last."""
    mean, covariance = moments(patches, mirror)
    variances, axes = linalg.eigh(covariance)
    matrix = axes / np.sqrt(np.maximum(variances, 0) + epsilon) @ axes.T
    return np.column_stack([matrix, -matrix @ mean])


def kmeans(
    points: np.ndarray,
    count: int,
    spherical: bool,
    rng: np.random.Generator,
    mirror: np.ndarray | None = None,
) -> np.ndarray:
    """Lloyd's rounds from randomly chosen points. A centroid without points stays where it is.

    Spherical k-means (Coates and Ng) finds unit directions instead, and p counts as much as −p.
    scikit-learn has no such form, and its sums depend on the number of threads.

    Given a `mirror`, the second half of those directions are the mirror images of the first.
    """
    points = points.astype(np.float32)
    centroids = points[rng.choice(len(points), count, replace=count > len(points))]
    if spherical:
        centroids = _paired(
            centroids + 1e-3 * rng.standard_normal(centroids.shape, np.float32), mirror
        )

    def assign(part: slice) -> tuple[np.ndarray, np.ndarray]:
        products = points[part] @ centroids.T
        if spherical:
            nearest = np.abs(products).argmax(axis=1)
            return nearest, products[np.arange(len(nearest)), nearest]
        products -= np.sum(centroids**2, axis=1) / 2
        return products.argmax(axis=1), np.ones(len(products), np.float32)

    for _ in range(ROUNDS):
        parts = in_threads(assign, slices(len(points), PATCHES_AT_ONCE))
        nearest, weights = map(np.concatenate, zip(*parts, strict=True))
        members = sparse.csr_array(
            (weights, (nearest, np.arange(len(points)))), (count, len(points))
        )
        if spherical:
            centroids = _paired(members @ points + centroids, mirror)
        else:
            sizes = members.sum(axis=1)[:, None]
            centroids = np.where(sizes > 0, members @ points / np.maximum(sizes, 1), centroids)
    return centroids


def _paired(sums: np.ndarray, mirror: np.ndarray | None) -> np.ndarray:
    """Unit directions. With a `mirror`, each learns from its partner's points too."""
    if mirror is not None:
        (first, second), flip = np.split(sums, 2), mirror.astype(np.float32)
        first = first + second @ flip
        sums = np.vstack([first, first @ flip])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
