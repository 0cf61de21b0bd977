"""The user's own labelled images, in any of the layouts under `repro.data.own`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from repro.data.dataset import Dataset
from repro.data.decoding import Shape
from repro.data.own.notes import notes_on
from repro.data.own.options import Options
from repro.data.own.pixels import PixelReader
from repro.data.own.source import open_manifest
from repro.data.own.words import TEST, TRAIN, some
from repro.errors import InputError


def read(folder: Path, shape: Shape | None, **settings: Any) -> Dataset:
    reader = PixelReader(options := Options.of(settings))
    with open_manifest(folder, options) as listed:
        manifest, images = reader.whole_set(listed, shape)
    parts, groups = manifest.column("split"), manifest.column("group")
    data = Dataset.named(
        images,
        manifest.column("label"),
        parts=parts if {TRAIN, TEST} <= set(parts) else None,
        groups=None if (manifest.frame["group"] == "").any() else groups,
        group_gap=manifest.group_gap(),
        image_names=manifest.column("name"),
        reading=reader.reading(),
    )
    if data.parts is not None:
        for label in np.setdiff1d(data.labels, data.labels[data.parts == TRAIN])[:1]:
            raise InputError(
                f"{folder} has no training image of the class '{data.classes[label]}': "
                "add some, or check its spelling"
            )
    resized = _resized_note(reader.stored_shapes, images.shape[1:3])
    return replace(data, notes=(*notes_on(data), *resized, *manifest.notes, *reader.notes()))


def _resized_note(stored: list[Shape], shape: Shape) -> list[str]:
    counts = Counter(stored).most_common()
    if set(stored) == {shape}:
        return []
    sizes = (f"{h}×{w}" + f" ({count:,})" * (len(counts) > 1) for (h, w), count in counts)
    among = f"{len(counts):,} sizes: " * (len(counts) > 1)
    return [f"They were resized from {among}{some(sizes, 3)} (see dataset.size)."]
