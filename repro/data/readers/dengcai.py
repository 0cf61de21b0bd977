"""Deng Cai's 64×64 crop of the ORL faces."""

from pathlib import Path

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.readers import custom


def read(folder: Path) -> Dataset:
    path, _ = next(matches(folder, r"ORL_64x64\.mat"))
    data = custom.read(path, None)
    return Dataset(data.images, data.labels, data.classes)
