"""An image beside its local binary patterns."""

import warnings

import numpy as np
from skimage.feature import local_binary_pattern

from repro.views.pixels import grey


def lbp(images: np.ndarray) -> np.ndarray:
    """(n, h, w, 2): grey, and plain LBP with 8 neighbours at radius 1.

    Images that have two views already are left as they are.
    """
    if images.ndim == 4 and images.shape[3] == 2:
        return images
    images = grey(images)
    allow_floats()
    patterns = np.stack([local_binary_pattern(image, 8, 1).astype(np.uint8) for image in images])
    return np.stack([images, patterns], axis=3)


def allow_floats() -> None:
    """scikit-image warns of any float image. `catch_warnings` is not safe among threads."""
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
