"""What an estimator accepts as images, labels and settings."""

from math import prod
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import type_of_target

from repro.errors import InputError, plain, require_integer, require_integers
from repro.part import Shape
from repro.pooling.blocks import LARGEST_SIDE

MOST_CODE_MAPS = 4096
LARGEST_PATCH = 31
LARGEST_PIXEL = 1e30  # filters run in float32, and their sums need room


def as_images(images: Any) -> np.ndarray:
    """(n, h, w, channels), keeping the numeric type."""
    if isinstance(images, list | tuple) or getattr(images, "dtype", None) == np.dtype(object):
        images = _stacked(images)
    try:
        array = check_array(images, allow_nd=True, ensure_2d=False, input_name="images")
    except TypeError as error:
        raise InputError(f"images must be a dense array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"images of type {array.dtype} are not allowed: pass numbers")
    if array.ndim not in (3, 4) or 0 in array.shape:
        raise InputError(
            f"images have shape {array.shape}: "
            "pass (n, height, width) or (n, height, width, channels)"
        )
    if array.dtype.kind == "f" and float(max(array.max(), -array.min())) > LARGEST_PIXEL:
        raise InputError(f"pixels beyond ±{LARGEST_PIXEL:g} overflow the filters: scale them down")
    return array if array.ndim == 4 else array[..., None]


def _stacked(images: Any) -> list[np.ndarray]:
    arrays = [np.asarray(image) for image in images] if np.iterable(images) else []
    if len(shapes := {array.shape for array in arrays}) > 1:
        first, second, *_ = sorted(shapes)
        raise InputError(
            f"the images differ in size, as {first} and {second}: resize them to one size"
        )
    return arrays


def as_images_like(images: Any, shape: Shape, fitted: str) -> np.ndarray:
    """`as_images`, of the shape that the `fitted` thing saw."""
    array = as_images(images)
    if array.shape[1:] != shape:
        raise InputError(
            f"images have shape {array.shape[1:]}, but {fitted} was fitted on {shape}: "
            "resize them to match"
        )
    return array


def check_scale(images: np.ndarray) -> None:
    """Refuse training images so faint that float32 would make them all black."""
    if images.dtype.kind == "f" and 0 < float(max(images.max(), -images.min())) < 1 / LARGEST_PIXEL:
        raise InputError(f"all pixels lie within ±{1 / LARGEST_PIXEL:g}: scale them up")


def require_present(what: str, values: np.ndarray, advice: str) -> None:
    """Refuse None and NaN among values that name something, such as labels or groups."""
    from pandas import isna

    if (missing := np.flatnonzero(isna(values))).size:
        raise InputError(
            f"{len(missing)} {what}(s) are missing (None or NaN), first at position "
            f"{missing[0]}: {advice}"
        )


def as_labels(y: Any, n: int) -> np.ndarray:
    """One label an image, each naming one of two classes or more."""
    if y is None:
        raise InputError("this method requires y to be passed, but the target y is None")
    labels = column_or_1d(y, warn=True)
    if len(labels) != n:
        raise InputError(f"there are {n} images but {len(labels)} labels: give one label each")
    if labels.dtype.kind in "fO":
        require_present("label", labels, "label those images or leave them out")
        if len({isinstance(label, str) for label in labels}) > 1:
            raise InputError("the labels mix text and numbers: use one kind")
    values = np.array(labels.tolist()) if labels.dtype == object else labels
    if (kind := type_of_target(values, input_name="y")) not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. Labels must name classes, not measure")
    if len(np.unique(values)) < 2:
        raise InputError("the labels hold only one class: give two or more")
    return labels


def seed_of(random_state: Any) -> int:
    """A whole number is the seed itself. None, or a generator, gives a new one at each call."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**32, dtype=np.int64))
    if isinstance(random_state, np.random.SeedSequence | np.random.BitGenerator):
        return seed_of(np.random.default_rng(random_state))
    return require_integer("random_state", random_state, 0)


def checked_geometry(
    shape: Shape, patch_size: Any, block_size: Any, overlap: Any
) -> tuple[int, int, float]:
    """The three settings as Python numbers."""
    h, w, channels = shape
    if h <= 3 < min(w, channels):
        raise InputError(f"images of shape {shape} seem to have channels first: move them last")
    k = require_integer("patch_size", patch_size, 3, LARGEST_PATCH)
    if k % 2 == 0:
        raise InputError(f"patch_size={k} is even: use an odd size, such as {k + 1}")
    block = require_integer("block_size", block_size, 1, LARGEST_SIDE)
    for setting, side in ("patch_size", k), ("block_size", block):
        if side > min(h, w):
            raise InputError(
                f"{setting}={side} is larger than the {h}×{w} images: use {min(h, w)} or less"
            )
    share = plain(overlap)
    if not isinstance(share, int | float) or not 0 <= share < 1:
        raise InputError(f"overlap={overlap} is not allowed: use a share from 0 up to, but not, 1")
    return k, block, float(share)


def checked_filter_counts(n_filters: Any) -> tuple[int, ...]:
    advice = "give one count a layer, as in [8,8]"
    counts = require_integers("n_filters", n_filters, advice, MOST_CODE_MAPS)
    if prod(counts[:-1]) > MOST_CODE_MAPS:
        raise InputError(
            f"n_filters={list(counts)} makes more than {MOST_CODE_MAPS} code maps an image: "
            "use fewer filters or layers"
        )
    return counts


def checked_views(views: Any, channels: int) -> list[range | None]:
    """The channels of each view, or [None] if all of them are one view."""
    if views is None:
        return [None]
    if type(count := plain(views)) is int:
        require_integer("views", count, 1, channels)
        sizes = (channels // count,) * count
    else:
        sizes = require_integers("views", views, "give a count, or each view's channels: [3,1]")
    if sum(sizes) != channels:
        raise InputError(
            f"views={views} does not share out the images' {channels} channel(s): "
            "stack the views on the last axis, and list each one's channels, as in [3,1]"
        )
    starts = np.cumsum([0, *sizes]).tolist()
    return [None] if len(sizes) == 1 else list(map(range, starts, starts[1:]))
