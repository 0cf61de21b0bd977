"""The 8×8 handwritten digits that come with scikit-learn."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset

FILE = "sklearn/datasets/data/digits.csv.gz"


def read(folder: Path) -> Dataset:
    """What `load_digits` gives, without the second that importing scikit-learn takes."""
    rows = np.loadtxt(str(distribution("scikit-learn").locate_file(FILE)), int, delimiter=",")
    images = np.rint(rows[:, :-1] * 255 / 16).astype(np.uint8)
    return Dataset.named(images.reshape(-1, 8, 8), rows[:, -1])
