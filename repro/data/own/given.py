"""Images that come from Python: an array, or a list of arrays, Pillow images or files."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from repro.data.decoding import Size
from repro.data.own.axes import as_stack
from repro.data.own.manifest import Manifest
from repro.data.own.options import Options
from repro.data.own.reader import Reader
from repro.data.own.source import of_files
from repro.data.own.unlabelled import ImageForm, NewImages
from repro.support.components import MAX_PIXELS
from repro.support.errors import InputError
from repro.support.pictures import as_array
from repro.support.validation import as_images

GIVEN = Path("X")  # what messages call the images
BATCH_SIZE = 512


def are_files(X: Any) -> bool:
    """Paths, or for each sample a tuple with the path of each view."""
    first = next(iter(X), None) if np.iterable(X) else None
    first = first[0] if isinstance(first, tuple | list) and first else first
    return isinstance(first, str | os.PathLike)


def needs_reading(X: Any) -> bool:
    """Whether they are files, or images of several sizes."""
    if not isinstance(X, list | tuple) and getattr(X, "dtype", np.dtype(int)).kind not in "OU":
        return False
    sizes = (one.size if isinstance(one, Image.Image) else np.shape(one) for one in X)
    return are_files(X) or len(set(sizes)) > 1


def training_images(X: Any, side: int) -> tuple[np.ndarray, dict[str, Any] | None, Sequence[int]]:
    """With how they were read, at up to this `side`, and their views. An array stays as it is."""
    if not needs_reading(X):
        return as_images(X), None, ()
    images, reader = read_given(X, Options(longest_side=side, most_pixels=MAX_PIXELS), None)
    return images, reader.reading(), reader.views or ()


def read_given(X: Any, options: Options, shape: Size | None) -> tuple[np.ndarray, Reader]:
    """Training images, as ``repro fit`` would read them."""
    if are_files(X) and isinstance(first := next(iter(X)), tuple | list) and not options.views:
        options = options.model_copy(update={"views": [f"view{n + 1}" for n in range(len(first))]})
    reader = Reader(options)
    return reader.whole_set(Manifest.joined(_manifests(X, options), GIVEN), shape)[1], reader


def for_each(
    function: Callable[[np.ndarray], np.ndarray], X: Any, form: ImageForm, reading: dict[str, Any]
) -> np.ndarray:
    """`function` of all the images in this `form`, in batches however their sizes are mixed."""
    options = Options.of({}, inherited=reading)
    images, results, waiting = NewImages(GIVEN, options, form), [], []
    for manifest in _manifests(X, options):
        for _, pixels in images.batches(manifest):
            waiting.append(pixels)
            if len(pixels) > 1 or len(waiting) == BATCH_SIZE:
                results.append(function(np.concatenate(waiting)))
                waiting = []
    results += [function(np.concatenate(waiting))] if waiting else []
    for text in images.warnings():
        warnings.warn(text, stacklevel=4)
    return np.concatenate(results)


def _manifests(X: Any, options: Options) -> list[Manifest]:
    """One for files or an array; for images of different sizes or types, one each."""
    if isinstance(X, str | os.PathLike | Image.Image) or not len(X):
        raise InputError("X must hold images: give an array of them, or a list of images or files")
    if are_files(X) and isinstance(next(iter(X)), tuple | list):
        views = [tuple(map(Path, sample)) for sample in X]
        if {len(sample) for sample in views} != {len(options.view_names)}:
            raise InputError(
                f"each sample must have the {len(options.view_names) or 1} view(s) of training"
            )
        return [
            Manifest.of(image=[v[0] for v in views], name=[str(v[0]) for v in views], views=views)
        ]
    if are_files(X):
        return [of_files(list(map(Path, X)), options)]
    X = list(X) if getattr(X, "dtype", None) == np.dtype(object) else X
    if isinstance(X, list | tuple):
        X = [as_array(image) if isinstance(image, Image.Image) else image for image in X]
    if isinstance(X, list) and len({(a.shape, a.dtype) for a in map(np.asarray, X)}) > 1:
        return [manifest for image in X for manifest in _manifests([image], options)]
    stack, _ = as_stack(np.asarray(X), GIVEN, options)
    rows = range(len(stack))
    return [Manifest.of((), stack, image=rows, name=[f"#{row}" for row in rows])]
