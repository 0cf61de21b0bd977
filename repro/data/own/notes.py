"""What a data set turned out to hold, in sentences that expose a misreading or an easy score."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd

from repro.data.dataset import Dataset
from repro.data.images import are_blank
from repro.data.own.words import COPY, TEST, TRAIN, abbreviate_list

MAX_NAMED_CLASSES = 12
NEARLY_BLACK = 10


def notes_on(data: Dataset) -> list[str]:
    return [
        _as_read(data),
        _guess(data),
        *_single_samples(data),
        *_blank(data),
        *_duplicates(data),
        *_shared_groups(data),
        *_tags(data),
    ]


def _as_read(data: Dataset) -> str:
    (n, h, w, *_), sizes = data.images.shape, np.bincount(data.labels)
    each = abbreviate_list(
        (f"{c}: {s:,}" for c, s in zip(data.classes, sizes, strict=True)), MAX_NAMED_CLASSES
    )
    if len(sizes) > MAX_NAMED_CLASSES:
        each += f"; {sizes.min():,} to {sizes.max():,} a class"
    split = ""
    if data.parts is not None:
        train, test = (np.count_nonzero(data.parts == part) for part in (TRAIN, TEST))
        split = f", with a split of their own: {train:,} to train and {test:,} to test"
    named = zip(data.reading.get("views") or count(1), data.views or (), strict=False)
    views = (f"{name} ({c})" if isinstance(name, str) else str(c) for name, c in named)
    views_text = (
        f" Each has {len(data.views)} views, with these channels: {', '.join(views)}."
        if data.views
        else ""
    )
    return f"{n:,} images in {len(sizes)} classes ({each}), at {h}×{w} pixels{split}.{views_text}"


def _guess(data: Dataset) -> str:
    train = test = data.labels
    if data.parts is not None:
        train, test = (data.labels[data.parts == part] for part in (TRAIN, TEST))
    if not len(test):
        return "No test image is left."
    largest = np.bincount(train, minlength=1).argmax()
    where = "" if data.parts is None else " on the test part"
    return (
        f"Always guessing the largest class, '{data.classes[largest]}', "
        f"would score {100 * np.mean(test == largest):.1f}%{where}."
    )


def untested_note(classes: Sequence[str] | np.ndarray) -> list[str]:
    if not len(classes):
        return []
    return [
        f"No test image is of {abbreviate_list(classes)}. "
        "A mean over classes counts such a class as missed."
    ]


def _single_samples(data: Dataset) -> list[str]:
    if data.samples is None or data.parts is not None:
        return []
    sizes = pd.Series(data.samples).groupby(data.labels).nunique()
    if not (alone := [data.classes[label] for label in sizes.index[sizes == 1]]):
        return []
    unit = "image" if len(np.unique(data.samples)) == len(data.samples) else "image or group"
    return [f"A class of a single {unit} can train, but is never tested: {abbreviate_list(alone)}."]


def _blank(data: Dataset) -> list[str]:
    blank = are_blank(data.images)
    if blank.all():
        return ["All images are blank, of one colour each: only that colour can tell them apart."]
    names = [data.name_of(row) for row in np.flatnonzero(blank).tolist()]
    notes = [f"{len(names):,} image(s) are blank: {abbreviate_list(names, 3)}."] if names else []
    if data.images.dtype == np.uint8 and (peak := data.images.max()) <= NEARLY_BLACK:
        notes.append(f"The images are nearly black: their pixels reach {peak} of 255.")
    return notes


def _duplicates(data: Dataset) -> list[str]:
    if data.duplicates is None:
        return []
    frame = pd.DataFrame({"label": data.labels, "row": range(len(data.labels))})
    first = frame.groupby(data.duplicates).transform("first")
    is_later = frame["row"] != first["row"]
    kinds = {
        "are duplicates or near-duplicates of others, and stay on one side of every split with "
        "them (see dataset.join_copies)": is_later,
        "duplicate one of another class": frame["label"] != first["label"],
    }
    notes = []
    for what, is_such in kinds.items():
        if len(rows := frame.index[is_such]):
            pair = data.name_of(rows[0]), data.name_of(first["row"][rows[0]])
            notes.append(f"{len(rows):,} image(s) {what}: {pair[0]} is like {pair[1]}.")
    if data.parts is not None and len(rows := np.flatnonzero(data.parts == COPY)):
        names = abbreviate_list(map(data.name_of, rows), 3)
        notes.append(
            f"Set aside {len(rows):,} test image(s) as duplicates of training images: {names}."
        )
    return notes


def _shared_groups(data: Dataset) -> list[str]:
    if data.groups is None or data.parts is None:
        return []
    shared = np.intersect1d(*(data.groups[data.parts == part] for part in (TRAIN, TEST)))
    if not len(shared):
        return []
    return [
        f"The data's own split has {len(shared):,} group(s) on both sides "
        f"({abbreviate_list(shared, 3)}), so its test part says nothing of new groups."
    ]


def _tags(data: Dataset) -> list[str]:
    """Classes such as "rust;scab", whose pieces are classes or pieces of other classes too."""
    pieces = {name: {piece.strip() for piece in re.split(r"[;,|]", name)} for name in data.classes}
    pieces |= {name: set(name.split()) for name in pieces if set(name.split()) <= pieces.keys()}
    uses = Counter(piece for tags in pieces.values() for piece in tags)
    tagged = [
        name for name, tags in pieces.items() if len(tags) > 1 and all(uses[p] > 1 for p in tags)
    ]
    if not tagged:
        return []
    return [
        f"Labels such as '{tagged[0]}' seem to hold several tags. An image has one class, so each "
        "combination counts as a class of its own."
    ]
