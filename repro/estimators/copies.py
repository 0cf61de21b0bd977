"""Which training images must stay on one side of a fold, lest held-out accuracy be flattered."""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from repro.support.validation import group_numbers


def held_out_together(images: np.ndarray, groups: Any) -> np.ndarray:
    """A number for each image, shared with its group, its exact copies and its mirror images.

    Two groups that have such a copy in common become one.
    """
    n, own = len(images), group_numbers(groups, len(images))
    first_group: dict[bytes, int] = {}
    of_original = [
        first_group.setdefault(_digest(image), group)
        for image, group in zip(images, own, strict=True)
    ]
    links = sparse.coo_matrix((np.ones(n), (own, of_original)), shape=(own.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][own]


def _digest(image: np.ndarray) -> bytes:
    return min(hashlib.sha256(side.tobytes()).digest() for side in (image, image[:, ::-1]))
