"""An image beside its local binary patterns."""

import warnings

import numpy as np
from skimage.feature import local_binary_pattern

from repro.support.resources import in_threads, slices
from repro.views.pixels import grey

BATCH_SIZE = 32


def lbp_views(images: np.ndarray, average: bool = False) -> np.ndarray:
    """Each image in grey, beside its local binary patterns with 8 neighbours at radius 1.

    Parameters
    ----------
    images : ndarray of shape (n, height, width) or (n, height, width, 3)
    average : bool, default=False
        Whether channels that are no colours are averaged. Otherwise they are refused.

    Returns
    -------
    views : ndarray of shape (n, height, width, 2)

    Examples
    --------
    >>> from repro import lbp_views, load_dataset
    >>> lbp_views(load_dataset("digits").images[:5]).shape
    (5, 16, 16, 2)
    """
    images = grey(images, average)
    allow_floats()

    def patterns(part: slice) -> list[np.ndarray]:
        return [local_binary_pattern(image, 8, 1).astype(np.uint8) for image in images[part]]

    parts = in_threads(patterns, slices(len(images), BATCH_SIZE))
    return np.stack([images, np.concatenate(list(parts))], axis=3)


def allow_floats() -> None:
    """scikit-image warns of any float image. `catch_warnings` is not safe among threads."""
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
