"""Recognising a model's training images, and their duplicates, among test images.

The model file holds only digests, which find exact duplicates. Near-duplicates need thumbnails of
the training images. Those are kept in the user's cache, and never in the file.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from repro.data.arrays import DAMAGE
from repro.data.dataset import image_digests
from repro.data.neighbours import dihedral
from repro.data.thumbnails import thumbnails, tints
from repro.support.files import atomic, digest
from repro.support.resources import in_threads


@dataclass(frozen=True)
class Seen:
    digests: np.ndarray  # of the training images' pixels

    @classmethod
    def of(cls, images: np.ndarray) -> Self:
        return cls(np.unique(image_digests(images)))

    def includes(self, images: np.ndarray, any_orientation: bool = True) -> np.ndarray:
        variants = dihedral(images) if any_orientation else [images]
        digests = in_threads(image_digests, variants)
        return np.any([np.isin(one, self.digests) for one in digests], axis=0)

    def index_file(self, cache_dir: Path) -> Path:
        return cache_dir / "trained" / f"{digest(self.digests.tolist())[:32]}.npz"


@dataclass(frozen=True)
class TrainingIndex:
    """What the duplicate detector needs of the training images."""

    thumbnails: np.ndarray
    tints: np.ndarray
    labels: np.ndarray  # as text

    @classmethod
    def of(cls, images: np.ndarray, labels: Any) -> Self:
        return cls(thumbnails(images), tints(images), np.asarray(labels, str))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def without(self, thumbnails: np.ndarray) -> Self:
        known = {one.tobytes() for one in thumbnails}
        is_kept = [one.tobytes() not in known for one in self.thumbnails]
        return type(self)(*(array[is_kept] for array in vars(self).values()))

    def save(self, path: Path) -> None:
        with atomic(path) as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            with np.load(path) as file:
                return cls(**file)
        except (FileNotFoundError, TypeError, *DAMAGE):
            return None
