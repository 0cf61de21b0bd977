"""Recognising a training image, or a copy of one, from hashes alone."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from repro.data import copies
from repro.data.dataset import image_digests
from repro.support.resources import slices

BITS = 256
MARGIN = 0.1  # of the agreement: two deviations of what so few bits leave to chance
AT_ONCE = 256


@dataclass(frozen=True)
class Seen:
    """A signature is the signs of random projections of an image's coarse detail. The share of
    bits in which two differ is their angle over π (Charikar, 2002)."""

    digests: np.ndarray  # of the exact pixels
    signatures: np.ndarray | None = None  # (n, BITS / 8); a model of format 1 has only digests
    centre: np.ndarray | None = None  # the projections of the mean detail
    least_agreement: np.ndarray | None = None  # (n,) of a near copy's bits, from −1 to 1

    @classmethod
    def of(cls, images: np.ndarray, labels: np.ndarray) -> Self:
        distinct = np.unique(copies.exact_copies(images), return_index=True)[1]
        if len(distinct) < 2:
            return cls(np.unique(image_digests(images)))
        grey, labels = copies.thumbnails(images)[distinct], labels[distinct]
        detail = copies.coarse_detail(grey)
        centre = _projected(copies.symmetric_mean(detail)[None])
        usual = copies.distance(copies.coarse_neighbours(grey, labels)[1].similarity)
        least = np.maximum(1 - copies.MOST_DISTANCE * usual, copies.LEAST_SIMILARITY)
        agreement = 2 / np.pi * np.arcsin(least) + MARGIN
        signatures = np.packbits(_projected(detail) > centre, axis=1)
        return cls(np.unique(image_digests(images)), signatures, centre, agreement)

    def includes(self, images: np.ndarray, near_copies: bool = True) -> np.ndarray:
        found = np.isin(image_digests(images), self.digests)
        if not near_copies:
            return found
        found |= np.isin(image_digests(images[:, :, ::-1]), self.digests)
        if self.signatures is None:
            return found
        known = 2 * np.unpackbits(self.signatures, axis=1).astype(np.float32) - 1
        for part in slices(len(images), AT_ONCE):
            detail = copies.coarse_detail(copies.thumbnails(images[part]))
            for side in detail, detail[:, :, ::-1]:
                agreement = np.sign(_projected(side) - self.centre) @ known.T / BITS
                found[part] |= (agreement > self.least_agreement).any(axis=1)
        return found


def _projected(detail: np.ndarray) -> np.ndarray:
    return detail.reshape(len(detail), -1) @ _directions()


@cache
def _directions() -> np.ndarray:
    """Part of the file format, so from the generator whose stream NumPy keeps fixed."""
    return np.random.RandomState(0).randn(copies.COARSE_SIDE**2, BITS).astype(np.float32)
