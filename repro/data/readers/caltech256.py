"""Caltech-256: the photographs' paths, or deep features of them that were computed elsewhere."""

from pathlib import Path

import numpy as np

from repro.data.arrays import checked_labels, checked_pixels, read_array
from repro.data.dataset import Dataset
from repro.data.folders import first_match, matches
from repro.support.errors import InputError


def read(folder: Path) -> Dataset:
    if labels := first_match(folder, r"labels\.npy"):
        return _features(labels)
    found = [(str(path), m[1]) for path, m in matches(folder, r"(\d{3}\.[^/]+)/\d{3}_\d{4}\.jpg")]
    paths, classes = zip(*found, strict=True)
    return Dataset.named(np.array(paths), classes)


def _features(labels: Path) -> Dataset:
    """view1.npy and view2.npy, each (n, length), become one (n, length, 2) array."""
    paths = [labels.with_name(f"view{number}.npy") for number in (1, 2)]
    first, second = (checked_pixels(read_array(path), path) for path in paths)
    if first.shape != second.shape:
        raise InputError(
            f"{paths[0]} has shape {first.shape} and {paths[1].name} {second.shape}: match them"
        )
    return Dataset.named(
        np.stack([first, second], axis=-1, dtype=np.float32).reshape(len(first), -1, 2),
        checked_labels(read_array(labels), len(first), labels),
        notes=("The deep features were computed elsewhere and read from .npy files.",),
    )
