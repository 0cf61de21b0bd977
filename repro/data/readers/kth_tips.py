"""KTH-TIPS's grey textures: <material>/15-scale_1_im_1_grey.png."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.images import empty_stack, open_image

SIDE = 200


def read(folder: Path) -> Dataset:
    """Images of another size are cut and mirrored, since a resize would change their scale."""
    files = matches(folder, r"([^/]+)/[^/]*scale_\d+_im_\d+[^/]*\.png")
    materials, _, paths = zip(*sorted((m[1], path.name, path) for path, m in files), strict=True)
    images, smaller = empty_stack((len(paths), SIDE, SIDE)), 0
    for i, path in enumerate(paths):
        pixels = np.asarray(open_image(path, "L"))[:SIDE, :SIDE]
        missing = [((SIDE - side) // 2, (SIDE - side + 1) // 2) for side in pixels.shape]
        images[i] = np.pad(pixels, missing, mode="symmetric")
        smaller += pixels.shape != (SIDE, SIDE)
    note = (
        f"{smaller} images have a side of fewer than {SIDE} pixels. It was filled up by mirroring, "
        f"and a side of more was cut to {SIDE}, which keeps the scale of the texture."
    )
    return Dataset.named(images, materials, notes=(note,) if smaller else ())
