"""Corruptions of the test images alone, before their views are made.

Each function keeps the images' shape and type. What it draws does not depend on its strength, so a
stronger corruption is the same one, enlarged.
"""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from repro.support.errors import InputError, require_positive
from repro.support.resources import slices
from repro.views.apply import as_type

BATCH_SIZE = 256


def _black_and_white(images: np.ndarray) -> tuple[float, float]:
    return (0, 255) if images.dtype == np.uint8 else (float(images.min()), float(images.max()))


def _fraction(setting: str, value: object) -> float:
    if (fraction := require_positive(setting, value, or_zero=True)) > 1:
        raise InputError(f"{setting}={value} is not allowed: use a fraction from 0 to 1")
    return fraction


def occlusion(images: np.ndarray, share: float = 0.2, *, rng: Generator) -> np.ndarray:
    """A black rectangle of the image's proportions covers `share` of it, at a random place."""
    (black, _), sides = _black_and_white(images), np.array(images.shape[1:3])
    h, w = size = np.rint(np.sqrt(_fraction("test.share", share)) * sides).astype(int)
    corners = (rng.random((len(images), 2)) * (sides - size + 1)).astype(int)
    for image, (y, x) in zip(images, corners, strict=True):
        image[y : y + h, x : x + w] = black
    return images


def noise(images: np.ndarray, sigma: float = 0.1, *, rng: Generator) -> np.ndarray:
    """Gaussian noise, clipped. Its deviation `sigma` is a fraction of the range of the pixels."""
    black, white = _black_and_white(images)
    deviation = _fraction("test.sigma", sigma) * (white - black)
    for part in slices(len(images), BATCH_SIZE):
        noisy = images[part] + deviation * rng.standard_normal(images[part].shape)
        images[part] = as_type(noisy.clip(black, white), images.dtype)
    return images


def shift(images: np.ndarray, pixels: float = 2, *, rng: Generator) -> np.ndarray:
    """A shift by `pixels` in a random direction, rounded to whole ones. Edges are repeated."""
    distance = require_positive("test.pixels", pixels, or_zero=True)
    h, w = images.shape[1:3]
    for image, angle in zip(images, rng.uniform(0, 2 * np.pi, len(images)), strict=True):
        rows = (np.arange(h) - np.rint(distance * np.sin(angle))).clip(0, h - 1).astype(int)
        columns = (np.arange(w) - np.rint(distance * np.cos(angle))).clip(0, w - 1).astype(int)
        image[:] = image[rows][:, columns]
    return images


def rotation(images: np.ndarray, degrees: float = 10, *, rng: Generator) -> np.ndarray:
    """A bilinear rotation about the centre, to the left or right at random. Edges are repeated."""
    angle = require_positive("test.degrees", degrees, or_zero=True)
    for image, sign in zip(images, rng.choice([-1, 1], len(images)), strict=True):
        turned = ndimage.rotate(
            image.astype(float), sign * angle, reshape=False, order=1, mode="nearest"
        )
        image[:] = as_type(turned, images.dtype)
    return images


def blur(images: np.ndarray, sigma: float = 1.0) -> np.ndarray:
    """A Gaussian blur, whose deviation `sigma` is in pixels."""
    if (deviation := require_positive("test.sigma", sigma, or_zero=True)) > max(images.shape[1:3]):
        raise InputError(f"test.sigma={sigma} is wider than the images: use fewer pixels")
    for image in images:
        blurred = ndimage.gaussian_filter(image.astype(float), deviation, axes=(0, 1))
        image[:] = as_type(blurred, images.dtype)
    return images
