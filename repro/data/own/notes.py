"""What a data set turned out to hold, in sentences that expose a misreading or an easy score."""

import numpy as np
import pandas as pd

from repro.data.dataset import Dataset, image_digests
from repro.data.own.words import TEST, TRAIN, abbreviate_list

MOST_NAMED_CLASSES = 12
NEARLY_BLACK = 10


def notes_on(data: Dataset) -> list[str]:
    return [_as_read(data), _guess(data), *_single_images(data), *_blank(data), *_duplicates(data)]


def _as_read(data: Dataset) -> str:
    (n, h, w, *_), sizes = data.images.shape, np.bincount(data.labels)
    each = abbreviate_list(
        (f"{c}: {s:,}" for c, s in zip(data.classes, sizes, strict=True)), MOST_NAMED_CLASSES
    )
    if len(sizes) > MOST_NAMED_CLASSES:
        each += f"; {sizes.min():,} to {sizes.max():,} a class"
    split = ""
    if data.parts is not None:
        train, test = (np.count_nonzero(data.parts == part) for part in (TRAIN, TEST))
        split = f", with a split of their own: {train:,} to train and {test:,} to test"
    return f"{n:,} images in {len(sizes)} classes ({each}), at {h}×{w} pixels{split}."


def _guess(data: Dataset) -> str:
    train = test = data.labels
    if data.parts is not None:
        train, test = (data.labels[data.parts == part] for part in (TRAIN, TEST))
    largest = np.bincount(train, minlength=1).argmax()
    where = "" if data.parts is None else " on the test part"
    return (
        f"Always guessing the largest class, '{data.classes[largest]}', "
        f"would score {100 * np.mean(test == largest):.1f}%{where}."
    )


def _single_images(data: Dataset) -> list[str]:
    alone = [data.classes[label] for label in np.flatnonzero(np.bincount(data.labels) == 1)]
    if not alone or data.parts is not None:
        return []
    return [f"A class of a single image can train, but is never tested: {abbreviate_list(alone)}."]


def _blank(data: Dataset) -> list[str]:
    flat = data.images.min(axis=(1, 2)) == data.images.max(axis=(1, 2))
    blank = flat.reshape(len(flat), -1).all(axis=1)
    if blank.all():
        return ["All images are blank, of one colour each: there are no patterns to learn."]
    names = [data.name_of(row) for row in np.flatnonzero(blank).tolist()]
    notes = [f"{len(names):,} image(s) are blank: {abbreviate_list(names, 3)}."] if names else []
    if data.images.dtype == np.uint8 and (peak := data.images.max()) <= NEARLY_BLACK:
        notes.append(f"The images are nearly black: their pixels reach {peak} of 255.")
    return notes


def _duplicates(data: Dataset) -> list[str]:
    """Images that are the same at the working size."""
    frame = pd.DataFrame({"digest": image_digests(data.images), "label": data.labels})
    frame["part"] = "" if data.parts is None else data.parts
    frame = frame[frame["digest"].duplicated(keep=False)]
    first = frame.assign(row=frame.index).groupby("digest").transform("first")
    kinds = {
        "repeat one of another part, which flatters the test score": frame["part"] != first["part"],
        "repeat one of another class": frame["label"] != first["label"],
    }
    if data.parts is None:
        what = "repeat another, and a random split may train on one and test on its copy"
        kinds[what] = frame.index != first["row"]
    notes = []
    for what, is_such in kinds.items():
        if len(rows := frame.index[is_such]):
            pair = data.name_of(rows[0]), data.name_of(first["row"][rows[0]])
            notes.append(f"{len(rows):,} image(s) {what}: {pair[0]} is {pair[1]}.")
    return notes
