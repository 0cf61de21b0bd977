"""Bruna and Mallat's second-order scattering. Nothing is learned, so a data set needs it once."""

from functools import lru_cache
from typing import Any

import numpy as np

from repro.errors import require_extra, require_integer
from repro.resources import in_threads, slices

PIXELS_AT_ONCE = 2**17


def require_kymatio() -> None:
    require_extra("ScatNet", "scattering", "kymatio")


@lru_cache(1)
def _transform(h: int, w: int, scales: int, angles: int) -> Any:
    # kymatio.numpy also imports the 3-D transform, which fails under SciPy 1.17.
    from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D

    return ScatteringNumPy2D(scales, (h, w), angles, max_order=2)


def scattering(images: np.ndarray, scales: int | None = None, angles: int = 8) -> np.ndarray:
    """(n, h / 2^scales, w / 2^scales, paths). Without `scales`, as many as fit in the image."""
    require_kymatio()
    n, h, w = images.shape[:3]
    most = min(h, w).bit_length() - 1
    scales = most if scales is None else require_integer("views.scales", scales, 1, most)
    transform = _transform(h, w, scales, require_integer("views.angles", angles, 1, 32))
    planes = np.moveaxis(images.reshape(n, h, w, -1), 3, 1)

    def scatter(part: slice) -> np.ndarray:
        paths = transform(planes[part].astype(np.float32))
        return np.moveaxis(paths.reshape(len(paths), -1, *paths.shape[-2:]), 1, 3)

    parts = in_threads(scatter, slices(n, PIXELS_AT_ONCE // (h * w)))
    return np.concatenate(list(parts), dtype=np.float32)


scattering.require_extra = require_kymatio  # type: ignore[attr-defined]
