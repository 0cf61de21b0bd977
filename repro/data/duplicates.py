"""The one detector of duplicates: exact, rotated or flipped, and near-duplicates.

Two images are near-duplicates if they are far more alike than either is to its references: its 15th
nearest neighbour, and an image far from it in its own class. So a likeness that a whole class
shares joins nothing. In a burst of frames even the 15th neighbour is a near-duplicate, so there the
neighbour nine tenths of a class away takes its place.
"""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from repro.data.folds import validation_groups
from repro.data.neighbours import LEAF, Neighbours, dihedral, far_neighbours, neighbours
from repro.data.thumbnails import (
    COARSE_SIDE,
    SIDE,
    Aligner,
    centred,
    coarse_detail,
    foreground,
    ranks,
    thumbnails,
    tints,
)
from repro.support.resources import serial_blas, slices
from repro.support.validation import group_numbers

NEIGHBOURS = 15
# The simpler two images are, the more alike chance can make them. Complexity is a thumbnail's rank,
# tripled if it has no plain background: about 20 for a digit, and over 40 for a photograph.
COMPLEXITIES, MAX_DISTANCES = (18, 30, 36), (0.012, 0.03, 0.3)
MAX_CENTRED_FOREGROUND = 0.4  # thin strokes must be centred before they are compared coarsely
COARSE_SLACK = 5  # times that limit, before the pair is aligned
MAX_RATIO, MAX_BLURRED_RATIO = 1 / 3, 1 / 40  # of the distances to a reference
SHORTLISTED_RATIO = 0.85  # the same, before the pair is aligned
BATCH_PAIRS = 256
MAX_BURST = 0.9  # of a class
# Two labels are evidence of two samples, and duplicates that have two inflate no accuracy.
MIN_TINT_COSINE, MAX_DISTANCE_ACROSS_CLASSES = 0.98, 0.05
MAX_CHAIN = 16  # outside a burst, a longer chain is a continuum and no one sample


def find_duplicates(images: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A number for each image, from 0, shared with its duplicates and near-duplicates."""
    exact = exact_duplicates(images)
    distinct = np.unique(exact, return_index=True)[1]
    grey, colours = thumbnails(images)[distinct], tints(images)[distinct]
    return near_duplicates(grey, colours, labels[distinct])[exact]


def exact_duplicates(images: np.ndarray) -> np.ndarray:
    """A number for each image, shared with those that are equal in some rotation or flip."""
    sums = [np.frombuffer(image.tobytes(), np.uint8).sum() for image in images]
    _, kinds, counts = np.unique(sums, return_inverse=True, return_counts=True)
    first: dict[Any, int] = {}
    keys = (
        min(hashlib.sha256(one.tobytes()).digest() for one in dihedral(images[row : row + 1]))
        if counts[kind] > 1
        else row
        for row, kind in enumerate(kinds)
    )
    return np.array([first.setdefault(key, len(first)) for key in keys], int)


@serial_blas()
def near_duplicates(
    grey: np.ndarray, colours: np.ndarray, labels: np.ndarray, rank: int = 0
) -> np.ndarray:
    """The same, from `thumbnails` and `tints`. Images of two classes must agree in colour too.

    `rank` is that of the neighbour that is a reference. By default it suits the classes' sizes.
    """
    if (n := len(grey)) < 4:  # too few to tell what is unusually alike
        return np.arange(n)
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    rank = min(rank or int(np.median(np.bincount(labels)[labels])) // 2 or 1, NEIGHBOURS, n - 1)
    search, sets = _Search(grey, labels, rank), DisjointSet(range(n))
    pairs = search.shortlist()
    are_alike = np.einsum("ij,ij->i", *colours[pairs.T]) > MIN_TINT_COSINE
    pairs = pairs[np.equal(*labels[pairs.T]) | are_alike]
    for part in slices(len(pairs), BATCH_PAIRS):
        apart = pairs[part][[not sets.connected(*pair) for pair in pairs[part].tolist()]]
        for pair in search.confirmed(apart).tolist():
            sizes = map(sets.subset_size, pair)
            if (min if search.in_burst[pair].any() else sum)(sizes) <= MAX_CHAIN:
                sets.merge(*pair)
    _, firsts, numbers = np.unique([sets[row] for row in range(n)], True, True)
    if not search.in_burst.any() or len(firsts) == n:
        return numbers
    # A long burst falls into parts, so one image of each is compared again.
    return near_duplicates(grey[firsts], colours[firsts], labels[firsts], rank)[numbers]


class _Search:
    """Coarse detail shortlists pairs of thumbnails, and their aligned fine detail decides."""

    def __init__(self, grey: np.ndarray, labels: np.ndarray, rank: int) -> None:
        n, filled = len(grey), foreground(grey)
        complexity = ranks(grey) * (1 + 2 * filled)
        typical = np.median(complexity)
        self.limits = np.interp(complexity.clip(min=typical), COMPLEXITIES, MAX_DISTANCES)
        # A lone pair may be alike by chance, above all if it is plainer than most of its set.
        self.lone_limits = np.sqrt(self.limits * np.interp(complexity, COMPLEXITIES, MAX_DISTANCES))
        are_strokes = typical < COMPLEXITIES[-1] and np.median(filled) < MAX_CENTRED_FOREGROUND
        self.aligner, self.labels = Aligner(grey), labels
        coarse = coarse_detail(centred(grey) if are_strokes else grey)
        self.near = neighbours(coarse, min(NEIGHBOURS, n - 1))
        sizes = np.bincount(labels)
        sizes = sizes.clip(max=int(np.median(sizes[labels])))
        self.usual_rows = self.near.rows[:, rank - 1].copy()
        self.usual = 1 - self.near.similarity[:, rank - 1]
        self.far_rows, self.in_burst = self.usual_rows.copy(), np.zeros(n, bool)
        is_large = (MAX_BURST * sizes).astype(int) > rank
        for label in np.flatnonzero(is_large):
            rows = np.flatnonzero(labels == label)
            self.far_rows[rows] = far_neighbours(coarse, rows, rows, MAX_BURST).rows
        for size in np.unique(sizes[is_large]):
            rows = np.flatnonzero(sizes[labels] == size)
            self._find_bursts(
                rows, far_neighbours(coarse, rows, np.arange(n), MAX_BURST * size / n)
            )
        self.thresholds = np.full((n, 2), np.nan)

    def _distances(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """(m, 2). Noise drowns faint detail, so where two images differ by nothing else, their
        blurred grey levels may show that they are duplicates."""
        detail, blurred, is_noise = self.aligner.compare(firsts, seconds)
        return np.column_stack([detail, np.where(is_noise, blurred, np.inf)])

    def _thresholds(self, rows: np.ndarray, references: np.ndarray, limits: Any) -> np.ndarray:
        """The `_distances` below either of which an image is a near-duplicate of one of these."""
        detail, blurred, _ = self.aligner.compare(rows, references)
        detail = np.minimum(limits, detail * np.minimum(MAX_RATIO, detail / 2))
        return np.column_stack([detail, blurred * MAX_BLURRED_RATIO])

    def _find_bursts(self, rows: np.ndarray, far: Neighbours) -> None:
        distances = 1 - far.similarity
        limits = np.minimum(SHORTLISTED_RATIO * distances, COARSE_SLACK * self.limits[rows])
        likely = np.flatnonzero(1 - self.near.similarity[rows].mean(axis=1) < limits)
        inner = self._distances(rows[likely], self.usual_rows[rows[likely]])
        is_close = (inner[:, 0] < self.limits[rows[likely]]) | np.isfinite(inner[:, 1])
        likely, inner = likely[is_close], inner[is_close]
        thresholds = self._thresholds(rows[likely], far.rows[likely], self.limits[rows[likely]])
        found = likely[(inner < thresholds).any(axis=1)]
        rows = rows[found]
        self.in_burst[rows] = True
        self.usual_rows[rows], self.usual[rows] = far.rows[found], distances[found]

    def shortlist(self) -> np.ndarray:
        """(m, 2) rows that may be near-duplicates, the most similar first."""
        limits = np.minimum(SHORTLISTED_RATIO * self.usual, COARSE_SLACK * self.limits)
        rows, distances = np.indices(self.near.rows.shape)[0], 1 - self.near.similarity.ravel()
        pairs = np.column_stack([rows.ravel(), self.near.rows.ravel()])
        is_listed = distances < self._of_pairs(limits[:, None], pairs)[:, 0]
        pairs, firsts = np.unique(np.sort(pairs[is_listed], axis=1), return_index=True, axis=0)
        return pairs[np.argsort(distances[is_listed][firsts], kind="stable")]

    def confirmed(self, pairs: np.ndarray) -> np.ndarray:
        """Those that are near-duplicates."""
        distances = self._distances(*pairs.T)
        limits = np.where(np.equal(*self.labels[pairs.T]), np.inf, MAX_DISTANCE_ACROSS_CLASSES)
        distances[distances[:, 0] >= np.minimum(limits, self.limits[pairs].min(axis=1)), 0] = np.inf
        rows = np.unique(pairs[np.isfinite(distances).any(axis=1)])
        rows = rows[np.isnan(self.thresholds[rows, 0])]
        limits = np.where(self.in_burst[rows], self.limits[rows], self.lone_limits[rows])
        self.thresholds[rows] = self._thresholds(rows, self.usual_rows[rows], limits)
        rows = rows[self.far_rows[rows] != self.usual_rows[rows]]
        far = self._thresholds(rows, self.far_rows[rows], np.inf)
        self.thresholds[rows] = np.minimum(self.thresholds[rows], far)
        return pairs[(distances < self._of_pairs(self.thresholds, pairs)).any(axis=1)]

    def _of_pairs(self, limits: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The stricter of the two; but a burst's own limit holds for a frame that strays."""
        in_burst = self.in_burst[pairs]
        counts = in_burst | ~in_burst.any(axis=1, keepdims=True)
        return np.where(counts[..., None], limits[pairs], np.inf).min(axis=1)


def search_bytes(n: int) -> int:
    """The peak of `find_duplicates`, beyond the images."""
    return 3 * SIDE**2 * n + 20 * COARSE_SIDE**2 * n + 24 * min(n, LEAF) ** 2 + 8 * 2**20


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers from 0, equal for images that a chain of equal numbers in either one links."""
    n_first, size = first.max() + 1, first.max() + second.max() + 2
    links = sparse.coo_matrix((np.ones(len(first)), (first, n_first + second)), shape=(size, size))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def held_out_together(
    images: np.ndarray, labels: np.ndarray, groups: Any, near: bool = False
) -> tuple[np.ndarray, bool]:
    """The `validation_groups` of images whose exact, or also `near`, duplicates are not known."""
    duplicates = find_duplicates(images, labels) if near else exact_duplicates(images)
    return validation_groups(
        labels, joined(group_numbers(groups, len(images)), duplicates), duplicates
    )
