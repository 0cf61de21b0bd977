"""Views that only select or scale pixels."""

from collections.abc import Sequence

import numpy as np

from repro.support.errors import InputError

LUMA = np.array([0.299, 0.587, 0.114])


def plain(images: np.ndarray) -> np.ndarray:
    return images


def unit_range(images: np.ndarray) -> np.ndarray:
    """Bytes as float32 in [0, 1]."""
    return images / np.float32(255)


def unit_length(images: np.ndarray) -> np.ndarray:
    """Each image divided by its L2 norm. A black image stays black."""
    flat = images.reshape(len(images), -1).astype(float)
    norms = np.linalg.norm(flat, axis=1, keepdims=True)
    return (flat / np.where(norms > 0, norms, 1)).astype(np.float32).reshape(images.shape)


def channels(images: np.ndarray, keep: Sequence[int] = (0, 1)) -> np.ndarray:
    if images.ndim != 4 or max(keep) >= images.shape[3]:
        raise InputError(
            f"views.keep={list(keep)} names channels that the images lack: use views.name=lbp"
        )
    return np.ascontiguousarray(images[..., list(keep)])


def grey(images: np.ndarray) -> np.ndarray:
    """(n, h, w): the luma of colour images, and the mean of any other channels."""
    if images.ndim == 3:
        return images
    mixed = images @ LUMA if images.shape[3] == 3 else images.mean(axis=3)
    return np.rint(mixed).astype(np.uint8) if images.dtype == np.uint8 else mixed.astype(np.float32)
