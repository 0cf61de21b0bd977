"""Which of the user's images are one sample, and so never lie on two sides of a split."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from repro.data.dataset import Dataset
from repro.data.duplicates import find_duplicates, joined
from repro.data.own.words import COPY, TRAIN

ROBOFLOW_VERSION = re.compile(r"([^/]+)\.rf\.[0-9a-f]{32}\.\w+$")  # after its source's name


def with_samples(data: Dataset, groups: np.ndarray | None, join_copies: bool = True) -> Dataset:
    """`groups` are those that were read, with "" for an image that has none."""
    every, parts = np.arange(len(data.labels)), data.parts
    duplicates = _duplicates(data, every) if join_copies else every
    if join_copies and parts is not None:
        # No test image may have a say in which training images go together.
        train = np.flatnonzero(parts == TRAIN)
        in_train = _duplicates(data, train)
        of_set = np.full(len(every), -1)
        of_set[duplicates[train]] = in_train
        parts = np.where((parts != TRAIN) & (of_set[duplicates] >= 0), COPY, parts)
        duplicates = np.where(parts == COPY, of_set[duplicates], len(train) + duplicates)
        duplicates[train] = in_train
        duplicates = np.unique(duplicates, return_inverse=True)[1]
    return replace(data, duplicates=duplicates, samples=samples_of(groups, duplicates), parts=parts)


def samples_of(groups: np.ndarray | None, duplicates: np.ndarray) -> np.ndarray:
    return duplicates if groups is None else joined(_numbers(groups), duplicates)


def _duplicates(data: Dataset, rows: np.ndarray) -> np.ndarray:
    images = data.images if len(rows) == len(data.labels) else data.images[rows]
    labels = data.labels[rows]
    duplicates = find_duplicates(images, labels)
    if data.image_names is None:
        return duplicates
    found = zip(map(ROBOFLOW_VERSION.search, data.image_names[rows]), labels, strict=True)
    return joined(
        duplicates, _numbers(np.array([f"{c}/{one[1]}" if one else "" for one, c in found]))
    )


def _numbers(names: np.ndarray) -> np.ndarray:
    """Equal for equal names, except for empty ones."""
    numbers = pd.factorize(names, sort=True)[0]
    return np.where(names.astype(str) == "", len(names) + np.arange(len(names)), numbers)
