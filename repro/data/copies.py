"""Finding images that are one sample: exact, mirrored and near copies.

Near copies are other exposures, frames of a burst, or slightly shifted and turned versions. Two
images are linked if their fine detail matches far better than either's does with its 15th
neighbour. That keeps sets of simple, alike images, such as digits, from being joined. Where classes
are small, half their size stands for 15, so that a likeness which a class shares links nothing.
"""

import hashlib
from typing import Any

import numpy as np
from scipy import fft, ndimage, sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from repro.data.images import resize
from repro.data.neighbours import LEAF, Neighbours, neighbours, unit_rows
from repro.support.resources import serial_blas, slices
from repro.support.validation import group_numbers

SIDE, COARSE_SIDE = 48, 24
NEIGHBOUR = 15
LEAST_SIMILARITY = 0.7
MOST_DISTANCE = 1 / 3  # of the distance to the 15th neighbour
SHORTLISTED_DISTANCE = 0.85  # the same, before the pair is aligned
MOST_SHIFT, TURNS = 5, (-9, -6, -3, 0, 3, 6, 9)  # pixels of `SIDE`, and degrees
LARGEST_GROUP = 16  # of near copies; a longer chain is a continuum, and no one sample
AT_ONCE, VALUES_AT_ONCE = 64, 2**18


def thumbnails(images: np.ndarray) -> np.ndarray:
    """(n, SIDE, SIDE) grey bytes, each at full contrast: all that finding near copies needs."""
    out = np.empty((len(images), SIDE, SIDE), np.uint8)
    for part in slices(len(images), min(AT_ONCE, VALUES_AT_ONCE // images[0].size)):
        grey = images[part].reshape(*images[part].shape[:3], -1).mean(axis=3, dtype=np.float32)
        small = resize(grey, (SIDE, SIDE))
        small -= small.min(axis=(1, 2), keepdims=True)
        span = small.max(axis=(1, 2), keepdims=True)
        out[part] = np.rint(255 * small / np.where(span > 0, span, 1))
    return out


def detail(grey: np.ndarray) -> np.ndarray:
    """A difference of Gaussians over its local deviation, which exposure does not change."""

    def blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
        blur = ndimage.gaussian_filter1d(np.eye(planes.shape[1], dtype=np.float32), sigma, axis=0)
        return blur @ planes @ blur.T

    planes = grey.astype(np.float32)
    band = blurred(planes, 0.7) - blurred(planes, 2)
    return band / np.sqrt(blurred(band**2, 3) + 0.05 * (band**2).mean((1, 2), keepdims=True) + 1e-3)


def coarse_detail(grey: np.ndarray) -> np.ndarray:
    """(n, COARSE_SIDE, COARSE_SIDE), of thumbnails. Small shifts and turns hardly change it."""
    step = SIDE // COARSE_SIDE
    halves = (
        grey[part].reshape(-1, COARSE_SIDE, step, COARSE_SIDE, step).mean(axis=(2, 4))
        for part in slices(len(grey), AT_ONCE)
    )
    return np.concatenate(list(map(detail, halves)))


def distance(similarity: np.ndarray) -> np.ndarray:
    return np.maximum(1 - similarity, 0)


def _aligned_similarity(grey: np.ndarray, mean: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The best correlation of each pair's fine detail, over small shifts, turns and mirroring."""
    taper = np.hanning(SIDE + 2)[1:-1].astype(np.float32)  # crops differ most at their borders
    window, shifts = np.outer(taper, taper), np.r_[: MOST_SHIFT + 1, -MOST_SHIFT:0]
    turns, out = list(map(_turning, TURNS)), np.empty(len(pairs), np.float32)

    def spectra(planes: np.ndarray) -> np.ndarray:
        return fft.rfft2(unit_rows(planes.reshape(-1, SIDE, SIDE) * window).reshape(-1, SIDE, SIDE))

    def best(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return fft.irfft2(first * spectra(second).conj())[:, shifts][:, :, shifts].max(axis=(1, 2))

    for part in slices(len(pairs), AT_ONCE):
        first, second = (detail(grey[rows]) - mean for rows in pairs[part].T)
        first, flipped = spectra(first), second[:, :, ::-1]
        is_mirrored = best(first, flipped) > best(first, second)
        rows = np.where(is_mirrored[:, None, None], flipped, second).reshape(len(second), -1)
        out[part] = np.max([best(first, (turn @ rows.T).T) for turn in turns], axis=0)
    return out


def _turning(degrees: float) -> sparse.csr_array:
    """The bilinear rotation of a thumbnail, as a matrix."""
    turned = (np.indices((SIDE, SIDE)).reshape(2, -1).T - (SIDE - 1) / 2) @ [1, 1j]
    turned = turned * np.exp(1j * np.radians(degrees)) + (SIDE - 1) / 2 * (1 + 1j)
    corners = (
        np.floor(turned.real) + 1j * np.floor(turned.imag) + np.array([[0], [1], [1j], [1 + 1j]])
    )
    weights = (1 - abs((turned - corners).real)) * (1 - abs((turned - corners).imag))
    y, x = (np.clip(axis, 0, SIDE - 1).astype(int) for axis in (corners.real, corners.imag))
    places = np.tile(np.arange(SIDE**2), 4), (y * SIDE + x).ravel()
    return sparse.csr_array((weights.ravel(), places), (SIDE**2, SIDE**2), np.float32)


def symmetric_mean(planes: np.ndarray) -> np.ndarray:
    mean = planes.mean(axis=0)
    return (mean + mean[:, ::-1]) / 2


def reach(usual: np.ndarray) -> np.ndarray:
    """The distance of a near copy. Where even strangers are near, chance brings some very near."""
    return usual * np.minimum(MOST_DISTANCE, usual / 2)


def coarse_neighbours(grey: np.ndarray, labels: np.ndarray) -> tuple[Neighbours, Neighbours]:
    """Each thumbnail's nearest ones, and the one among them whose distance counts as usual."""
    coarse, k = coarse_detail(grey), min(NEIGHBOUR, len(grey) - 1)
    near = neighbours(coarse - symmetric_mean(coarse), k)
    rank = np.clip(int(np.median(np.bincount(labels)[labels])) // 2, 1, k) - 1
    return near, Neighbours(near.rows[:, rank], near.similarity[:, rank])


def near_pairs(grey: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(m, 2) rows of thumbnails that are near copies, the most similar first."""
    if len(grey) < 4:  # too few to tell what is unusually alike
        return np.empty((0, 2), int)
    near, reference = coarse_neighbours(grey, labels)
    usual = distance(reference.similarity)
    stands_out = distance(near.similarity) < SHORTLISTED_DISTANCE * np.minimum(
        usual[:, None], usual[near.rows]
    )
    rows, ranks = np.nonzero(stands_out)
    pairs = np.unique(np.sort(np.column_stack([rows, near.rows[rows, ranks]]), axis=1), axis=0)
    some = grey[:: 1 + len(grey) // LEAF]
    total = sum(detail(some[part]).sum(axis=0) for part in slices(len(some), AT_ONCE))
    mean = symmetric_mean(np.asarray(total)[None] / len(some))
    similarity = _aligned_similarity(grey, mean, pairs)
    pairs, similarity = (values[similarity > LEAST_SIMILARITY] for values in (pairs, similarity))
    rows = np.unique(pairs)
    usual[rows] = distance(
        _aligned_similarity(grey, mean, np.column_stack([rows, reference.rows[rows]]))
    )
    is_copy = distance(similarity) < reach(usual[pairs].min(axis=1))
    return pairs[is_copy][np.argsort(-similarity[is_copy], kind="stable")]


def exact_copies(images: np.ndarray) -> np.ndarray:
    """A number for each image, shared with its exact copies and mirror images."""
    first: dict[bytes, int] = {}
    digests = (
        min(hashlib.sha256(side.tobytes()).digest() for side in (image, image[:, ::-1]))
        for image in images
    )
    return np.array([first.setdefault(digest, len(first)) for digest in digests], int)


def find_copies(images: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A number for each image, from 0, shared with its exact, mirrored and near copies."""
    exact = exact_copies(images)
    distinct = np.unique(exact, return_index=True)[1]
    sets = DisjointSet(range(len(distinct)))
    with serial_blas():
        pairs = near_pairs(thumbnails(images)[distinct], labels[distinct])
    for first, second in pairs.tolist():
        if sets.subset_size(first) + sets.subset_size(second) <= LARGEST_GROUP:
            sets.merge(first, second)
    roots = [sets[number] for number in range(len(distinct))]
    return np.unique(roots, return_inverse=True)[1][exact]


def search_bytes(n: int) -> int:
    """The peak of `find_copies`, beyond the images."""
    return 3 * SIDE**2 * n + 20 * COARSE_SIDE**2 * n + 24 * min(n, LEAF) ** 2 + 8 * 2**20


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers from 0, equal for images that a chain of equal numbers in either one links."""
    n_first, size = first.max() + 1, first.max() + second.max() + 2
    links = sparse.coo_matrix((np.ones(len(first)), (first, n_first + second)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def held_out_together(
    images: np.ndarray, labels: np.ndarray, groups: Any, near_copies: bool = False
) -> np.ndarray:
    """A number for each image, shared with its group and its copies."""
    copies = find_copies(images, labels) if near_copies else exact_copies(images)
    return joined(group_numbers(groups, len(images)), copies)
