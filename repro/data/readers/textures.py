"""Tiles of the photographs of brick, grass and gravel that come with scikit-image (CC0)."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset

MATERIALS = ("brick", "grass", "gravel")
SIDE = 32


def read(folder: Path) -> Dataset:
    """The tiles do not overlap, so no pixel is in both training and test."""
    from skimage import data
    from skimage.util import view_as_blocks

    tiles = np.stack([view_as_blocks(getattr(data, name)(), (SIDE, SIDE)) for name in MATERIALS])
    images = tiles.reshape(-1, SIDE, SIDE)
    return Dataset.named(images, np.repeat(MATERIALS, len(images) // len(MATERIALS)))
