"""The exact nearest neighbour among block histograms, mostly from bytes.

Rounding to bytes moves an image by a known length, so only a few training images can be its
nearest. Exact distances are computed where those few have different labels.
"""

from collections.abc import Iterable

import numpy as np

from repro.features.cascade.pooling.count_gram import CountGram
from repro.kernels.byte_gram import byte_gram
from repro.kernels.byte_rows import LEVELS
from repro.kernels.dense_pooling import pool_dense, squared_distances
from repro.kernels.gram import DENSE_FEATURES
from repro.support.resources import in_threads, slices

MOST_PAIRS = 0.25  # of a matrix of distances; more are sooner computed all together
MAPS_AT_ONCE = 16  # whose kept codes are copied


def nearest_labels(
    gram: CountGram, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """The label of each test image's nearest training image."""
    n_train, levels = len(train), gram.levels()
    if not levels or levels.exact:
        return labels[gram.exact(train, test, False).nearest()]
    images = np.concatenate([train, test])
    kept = gram.all_codes(images)
    span = n_train, n_train, levels.most_blocks
    products, squares, errors = gram.sum(byte_gram, kept or gram.codes(images), *span)
    nearest, rivals = _within_rounding(products, squares, errors, labels)
    del products
    if rivals:
        in_doubt, involved = np.array(list(rivals)), np.unique(np.concatenate([*rivals.values()]))
        rows = np.concatenate([involved, n_train + in_doubt])
        copied = (
            part[maps, rows] for part in kept or [] for maps in slices(len(part), MAPS_AT_ONCE)
        )
        codes = copied if kept else gram.codes(images[rows])
        places = [np.searchsorted(involved, own) for own in rivals.values()]
        nearest[in_doubt] = involved[_nearest_rivals(gram, codes, len(involved), places)]
    return labels[nearest]


def _within_rounding(
    products: np.ndarray, squares: np.ndarray, errors: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each test image's nearest training image by its bytes; and for those whose label is in
    doubt, all that could be the nearest."""
    n_train, moved = len(labels), np.sqrt(errors)
    nearest, rivals = np.empty(len(products), int), {}
    for i, row in enumerate(products):
        distances = np.sqrt(squares[n_train + i] + squares[:n_train] - 2 * row)
        slack, nearest[i] = moved[n_train + i] + moved[:n_train], distances.argmin()
        possible = np.flatnonzero(distances - slack <= (distances + slack).min())
        if (labels[possible] != labels[nearest[i]]).any():
            rivals[i] = possible.astype(np.int32)
    return nearest, rivals


def _nearest_rivals(
    gram: CountGram, codes: Iterable[np.ndarray], n_train: int, rivals: list[np.ndarray]
) -> np.ndarray:
    """The codes are of `n_train` images, and then of one test image for each of `rivals`."""
    blocks, sizes = gram.blocks, list(map(len, rivals))
    if blocks.area < LEVELS or sum(sizes) > MOST_PAIRS * n_train * len(rivals):
        return gram.exact_of(codes, n_train, False).nearest()
    pairs = np.repeat(n_train + np.arange(len(rivals)), sizes), np.concatenate(rivals)
    groups = [blocks.corners[some] for some in slices(len(blocks), DENSE_FEATURES // gram.bins)]

    def measure(one_map: np.ndarray) -> np.ndarray:
        total = np.zeros(sum(sizes))
        for corners in groups:
            features = pool_dense(one_map[:, None], corners, blocks.size, gram.bins, gram.values)
            total += squared_distances(features, *pairs)
        return total

    each = 4 * (n_train + len(rivals)) * DENSE_FEATURES
    distances = sum(own for part in codes for own in in_threads(measure, part, each))
    by_image = np.split(distances, np.cumsum(sizes)[:-1])
    return np.array([rows[own.argmin()] for rows, own in zip(rivals, by_image, strict=True)])
