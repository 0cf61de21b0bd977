"""Extended Yale B, cropped, in the order that Deng Cai's split files count in."""

from pathlib import Path

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.images import Size, enlargement_note, read_images, upright_shape


def read(folder: Path, shape: Size | None) -> Dataset:
    faces = matches(folder, r"(yaleB\d\d)_P00A[-+]\d+E[-+]\d+\.pgm")
    _, paths, subjects = zip(*sorted((path.name, path, m[1]) for path, m in faces), strict=True)
    notes = enlargement_note(upright_shape(paths[0]), shape)
    return Dataset.named(read_images(paths, "L", shape), subjects, notes=notes)
