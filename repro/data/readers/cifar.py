"""CIFAR-10 and CIFAR-100, from the binary archives or from train/ and test/ class folders."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset
from repro.data.folders import first_match, matches
from repro.data.images import read_images
from repro.support.errors import InputError
from repro.support.resources import require_memory

PIXELS = 3 * 32 * 32


def read(folder: Path, label_bytes: int) -> Dataset:
    """Both layouts give the same images in the same order: by part, class and content."""
    batches = list(matches(folder, r"(data_batch_\d|train|test_batch|test)\.bin"))
    if batches:
        _require_room(sum(path.stat().st_size for path, _ in batches))
        records = [_records(path, label_bytes) for path, _ in batches]
        is_test = np.repeat([m[1].startswith("test") for _, m in batches], list(map(len, records)))
        table = np.concatenate(records)
        del records
        images = table[:, label_bytes:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        names = table[:, label_bytes - 1]
        if meta := first_match(folder, r"batches\.meta\.txt|fine_label_names\.txt"):
            names = np.array(meta.read_text("utf-8").split())[names]
    else:
        files = list(matches(folder, r"(train|test)/([^/]+)/[^/]+\.png"))
        _require_room(len(files) * PIXELS)
        images = read_images([path for path, _ in files], "RGB")
        is_test = np.array([m[1].lower() == "test" for _, m in files])
        names = np.array([m[2] for _, m in files])
    order = sorted(range(len(images)), key=lambda i: (is_test[i], names[i], images[i].tobytes()))
    return Dataset.named(
        images[order], names[order], parts=np.where(is_test[order], "test", "train")
    )


def _require_room(size: int) -> None:
    """Sorting holds the images twice, and a key and a name for each."""
    require_memory(2.3 * size, "reading CIFAR", "use a smaller data set")


def _records(path: Path, label_bytes: int) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    if len(content) % (label_bytes + PIXELS):
        raise InputError(f"{path} is truncated, or of the other CIFAR set: unpack it again")
    return content.reshape(-1, label_bytes + PIXELS)


def read_sample(folder: Path, label_bytes: int, per_class: int) -> Dataset:
    """A fixed, seeded choice of each class's training images, with no split of its own."""
    data, rng = read(folder, label_bytes), np.random.default_rng(0)
    members = ((data.labels == c) & (data.parts == "train") for c in range(len(data.classes)))
    rows = np.concatenate([rng.permutation(np.flatnonzero(mask))[:per_class] for mask in members])
    return Dataset(data.images[rows], data.labels[rows], data.classes)
