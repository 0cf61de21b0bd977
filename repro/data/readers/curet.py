"""CUReT's cropped textures: sampleNN/NN-VVV.png."""

from collections.abc import Sequence
from pathlib import Path

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.images import read_images
from repro.support.errors import InputError


def read(folder: Path, leave_out: Sequence[int] = ()) -> Dataset:
    """`leave_out` lists materials by their numbers."""
    found = [(path, int(m[1])) for path, m in matches(folder, r"sample(\d+)/\d+-\d+\.png")]
    if not (kept := [(path, sample) for path, sample in found if sample not in leave_out]):
        raise InputError(f"dataset.leave_out leaves none of the materials in {folder}: add others")
    paths, samples = zip(*kept, strict=True)
    return Dataset.named(read_images(paths, "L"), samples)
