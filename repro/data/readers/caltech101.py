"""Caltech-101 with its background class: <class>/image_0001.jpg."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.images import Size, read_images


def read(folder: Path, shape: Size | None) -> Dataset:
    """The photographs' paths or, given `dataset.size`, their RGB pixels at that size."""
    found = [(path, m[1]) for path, m in matches(folder, r"([^/]+)/image_\d{4}\.jpg")]
    paths, classes = zip(*found, strict=True)
    if shape is None:
        return Dataset.named(np.array(list(map(str, paths))), classes)
    note = f"Photographs were resized to {shape[0]}×{shape[1]} pixels, whatever their proportions."
    return Dataset.named(read_images(paths, "RGB", shape), classes, notes=(note,))
