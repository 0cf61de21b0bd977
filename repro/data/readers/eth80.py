"""ETH-80. Class and object come from file names, as mirrors rename the folders."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.images import Size, enlargement_note, read_images, upright_shape


def read(folder: Path, shape: Size | None) -> Dataset:
    views = matches(folder, r"(([a-z]+)\d+)-\d{3}-\d{3}\.png")
    found = sorted((path.name, path, m[2], m[1]) for path, m in views if path.parent.name != "maps")
    _, paths, classes, objects = zip(*found, strict=True)
    notes = enlargement_note(upright_shape(paths[0]), shape)
    return Dataset.named(
        read_images(paths, "RGB", shape), classes, groups=np.array(objects), notes=notes
    )
