"""Many image files as one array of bytes, and resizing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image
from tqdm import tqdm

from repro.data.decoding import BadImageError, Size, opened
from repro.support import resources
from repro.support.errors import InputError, require_integer

Item = TypeVar("Item")
MAX_NAMED_FILES, MAX_SIDE = 200, 1024
THREAD_BATCH, THREADED_PIXELS = 16, 64 * 64  # with smaller images, threads wait for the interpreter


def upright_shape(path: Path) -> Size:
    with opened(path) as picture:
        return picture.shape


def open_image(path: Path, mode: str) -> Image.Image:
    """Upright and in mode "L" or "RGB". Sixteen bits are scaled; transparency shows white."""
    with opened(path) as picture:
        return picture.flattened(mode)


def with_progress(items: Iterable[Item], what: str) -> Iterable[Item]:
    return tqdm(items, what, delay=2, leave=False, disable=None)


def empty_stack(layout: Sequence[int], dtype: type = np.uint8, held: int = 0) -> np.ndarray:
    """Room for (n, h, w[, channels]) images, if it fits the limit beside `held` bytes."""
    n, h, w, *_ = layout
    resources.require_memory(
        held + prod(layout) * np.dtype(dtype).itemsize,
        f"holding {n:,} images of {h}×{w} pixels",
        "lower dataset.size",
    )
    return np.empty(layout, dtype)


def read_images(paths: Sequence[Path], mode: str, shape: Size | None = None) -> np.ndarray:
    """uint8 (n, h, w[, 3]), resized bicubically to `shape`. Without one, all must be alike."""
    h, w = shape or upright_shape(paths[0])
    out, bad = empty_stack((len(paths), h, w, 3) if mode == "RGB" else (len(paths), h, w)), []
    for i, path in enumerate(with_progress(paths, "reading images")):
        try:
            image = open_image(path, mode)
        except BadImageError as error:
            bad.append(error)
            continue
        if shape is None and image.size != (w, h):
            raise InputError(
                f"{path} is {image.width}×{image.height}, but {paths[0].name} is {w}×{h}: "
                "replace the wrong one"
            )
        out[i] = np.asarray(image.resize((w, h), Image.Resampling.BICUBIC))
    if bad:
        raise InputError(f"{describe_bad(bad)}: replace them")
    return out


def describe_bad(errors: Sequence[BadImageError]) -> str:
    """All bad files at once, so that mending them does not take a run each."""
    by_fault = defaultdict(list)
    for error in errors[:MAX_NAMED_FILES]:
        by_fault[error.fault].append(str(error.path))
    listed = "; ".join(f"{', '.join(paths)} ({fault})" for fault, paths in by_fault.items())
    more = len(errors) - MAX_NAMED_FILES
    return f"{len(errors):,} file(s) cannot be read: {listed}" + (
        f"; and {more:,} more" if more > 0 else ""
    )


def wanted_shape(size: Any) -> Size | None:
    if size is None:
        return None
    sides = size if isinstance(size, list) and len(size) == 2 else [size, size]
    for side in sides:
        require_integer("dataset.size", side, 3, MAX_SIDE)
    return sides[0], sides[1]


def resize(images: np.ndarray, shape: Size) -> np.ndarray:
    """Bicubic, a channel at a time. Bytes stay bytes; other types become float32."""
    if images.shape[1:3] == shape:
        return images
    dtype = np.uint8 if images.dtype == np.uint8 else np.float32
    out = empty_stack((len(images), *shape, *images.shape[3:]), dtype, images.nbytes)
    is_rgb = dtype == np.uint8 and images.shape[3:] == (3,)  # which Pillow takes at once

    def fill(rows: slice) -> None:
        for image, resized in zip(images[rows], out[rows], strict=True):
            for channel in [()] if is_rgb else np.ndindex(image.shape[2:]):
                plane = Image.fromarray(image[..., *channel].astype(dtype, copy=False))
                resized[..., *channel] = plane.resize(shape[::-1], Image.Resampling.BICUBIC)

    if len(images) > THREAD_BATCH and prod(images.shape[1:3]) >= THREADED_PIXELS:
        resources.run_in_threads(fill, resources.slices(len(images), THREAD_BATCH))
    else:
        fill(slice(None))
    return out


def are_blank(images: np.ndarray) -> np.ndarray:
    """Whether each is of one colour. Its diagonal shows at once that most are not."""
    diagonals = np.diagonal(images, axis1=1, axis2=2)
    blank = (diagonals == diagonals[..., :1]).reshape(len(images), -1).all(axis=1)
    blank[blank] = [(images[row] == images[row, 0, 0]).all() for row in np.flatnonzero(blank)]
    return blank


def enlargement_note(source: Size, shape: Size | None) -> tuple[str, ...]:
    if shape is None or (shape[0] <= source[0] and shape[1] <= source[1]):
        return ()
    return (f"Images were enlarged from {source[0]}×{source[1]} to {shape[0]}×{shape[1]} pixels.",)
