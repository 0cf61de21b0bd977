"""MNIST's four IDX files, gzipped or not."""

from pathlib import Path

import numpy as np

from repro.data.arrays import read_idx
from repro.data.dataset import Dataset
from repro.data.folders import matches


def read(folder: Path) -> Dataset:
    images = [_idx(folder, f"{part}-images.idx3") for part in ("train", "t10k")]
    labels = [_idx(folder, f"{part}-labels.idx1") for part in ("train", "t10k")]
    parts = np.repeat(["train", "test"], list(map(len, images)))
    return Dataset.named(np.concatenate(images), np.concatenate(labels), parts=parts)


def _idx(folder: Path, name: str) -> np.ndarray:
    path, _ = next(matches(folder, name + r"-ubyte(\.gz)?"))
    return read_idx(path)
