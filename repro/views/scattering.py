"""Bruna and Mallat's second-order scattering. Nothing is learned, so a data set needs it once."""

from functools import lru_cache
from typing import Any

import numpy as np

from repro.support.errors import require_extra, require_integer
from repro.support.names import EXTRAS
from repro.support.resources import in_threads, slices

BATCH_PIXELS = 2**18
TEXTURE_SCALES = 4
LOG_FLOOR = 1e-6  # of an image's largest coefficient: below it there is only rounding


@lru_cache(1)
def _transform(h: int, w: int, scales: int, angles: int) -> Any:
    # kymatio.numpy also imports the 3-D transform, which fails under SciPy 1.17.
    from kymatio.scattering2d.backend.numpy_backend import NumpyBackend2D
    from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D

    class Backend(NumpyBackend2D):
        subsample_fourier = staticmethod(_periodised)

    return ScatteringNumPy2D(scales, (h, w), angles, max_order=2, pre_pad=True, backend=Backend)


def _periodised(spectra: np.ndarray, k: int) -> np.ndarray:
    """The mean of each spectrum's k×k tiles, which subsamples its image.

    kymatio's own `mean` over two axes of complex numbers takes half of the transform's time.
    """
    n, h, w = spectra.shape
    rows = spectra.reshape(n, k, -1).view(np.float32).sum(axis=1).reshape(-1, 2 * w)
    folding = np.tile(np.eye(2 * w // k, dtype=np.float32) / k**2, (k, 1))
    return (rows @ folding).view(np.complex64).reshape(n, h // k, w // k)


def _padded(planes: np.ndarray, stride: int, centred: bool) -> np.ndarray:
    """Mirrored out to the size that kymatio works at, which is two strides beyond its windows.

    It samples at multiples of the stride, and that lies up to a stride off the image's middle. The
    transform is periodic, so rolling the image moves the windows.
    """
    for axis in -2, -1:
        size, widths = planes.shape[axis], [(0, 0)] * planes.ndim
        margin = (size // stride + 2) * stride - size
        widths[axis] = margin // 2, margin - margin // 2
        shift = margin % 2 - stride // 2 if centred else 0
        planes = np.roll(np.pad(planes, widths, "reflect"), shift, axis)
    return planes


def scattering(
    images: np.ndarray, scales: int | None = None, angles: int = 8, centred: bool = True
) -> np.ndarray:
    """(n, h // 2^scales, w // 2^scales, paths), for shapes such as digits and faces.

    Without `scales` the images are taken for textures, and give (n, 1, 1, paths): the logarithm of
    each path's mean over the whole image, at up to four scales.
    """
    require_extra(*EXTRAS["views", "scattering"])
    n, h, w = images.shape[:3]
    maximum, is_texture = min(h, w).bit_length() - 1, scales is None
    scales = min(maximum, TEXTURE_SCALES) if scales is None else scales
    scales = require_integer("views.scales", scales, 1, maximum)
    transform = _transform(h, w, scales, require_integer("views.angles", angles, 1, 32))
    planes = np.moveaxis(images.reshape(n, h, w, -1), 3, 1)

    def scatter(part: slice) -> np.ndarray:
        paths = transform(_padded(planes[part].astype(np.float32), 2**scales, centred))
        paths = np.moveaxis(paths.reshape(len(paths), -1, *paths.shape[-2:]), 1, 3)
        if not is_texture:
            return paths
        means = np.abs(paths.mean(axis=(1, 2), keepdims=True))
        return np.log(means + LOG_FLOOR * means.max(axis=3, keepdims=True) + np.finfo("f4").tiny)

    parts = in_threads(scatter, slices(n, BATCH_PIXELS // (h * w)))
    return np.concatenate(list(parts), dtype=np.float32)
