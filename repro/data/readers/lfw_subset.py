"""The 100 faces and 100 pieces of background, of 25×25 pixels, that come with scikit-image."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset


def read(folder: Path) -> Dataset:
    from skimage import data

    images = np.rint(255 * data.lfw_subset()).astype(np.uint8)
    return Dataset.named(images, np.repeat(["face", "background"], len(images) // 2))
