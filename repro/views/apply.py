"""Making a set of images' views within the memory limit."""

import inspect
from pathlib import Path

import numpy as np

from repro.support import resources
from repro.support.components import Settings, build, find

PIXELS_AT_ONCE = 2**20  # the package's views work in double precision, on several copies
PROBED_IMAGES = 8
REMEDY = "use fewer images or a smaller dataset.size"


def apply_views(
    settings: Settings, images: np.ndarray, cache_dir: Path | None = None
) -> np.ndarray:
    """What the views make of a few images tells how much they need for all."""

    def view(some: np.ndarray) -> np.ndarray:
        return np.asarray(build("views", settings, some, cache_dir=cache_dir))

    if "cache_dir" in inspect.signature(find("views", settings)).parameters:
        return view(images)  # a probe would leave a cache file; these check their own memory
    first = images[: PROBED_IMAGES if "_target_" in settings else 1]
    probe, what = view(first), f"making the views of {len(images):,} images"
    n_bytes = probe.nbytes / len(first) * len(images)
    if "_target_" in settings:  # a user's view may compare images, so it gets them all at once
        resources.require_memory(images.nbytes + 2 * n_bytes, what, REMEDY)
        return view(images)
    if probe is first:
        return images
    resources.require_memory(images.nbytes + n_bytes, what, REMEDY)
    out = np.empty((len(images), *probe.shape[1:]), probe.dtype)
    for part in resources.slices(len(images), PIXELS_AT_ONCE // first.size):
        out[part] = view(images[part])
    return out
