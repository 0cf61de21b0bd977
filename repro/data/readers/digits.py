"""The 8×8 handwritten digits that come with scikit-learn."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset


def read(folder: Path) -> Dataset:
    from sklearn.datasets import load_digits  # slow, and not needed once they are cached

    digits = load_digits()
    return Dataset.named(np.rint(digits.images * 255 / 16).astype(np.uint8), digits.target)
