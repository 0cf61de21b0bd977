"""Larochelle et al.'s eight .amat sets: text rows of 784 pixels and a label."""

from pathlib import Path

import numpy as np

from repro.data.dataset import Dataset
from repro.data.folders import matches
from repro.data.sources import Settings
from repro.support.errors import InputError, require_known
from repro.support.resources import require_memory


def read(folder: Path, variation: str, sources: list[Settings]) -> Dataset:
    known = {source["variation"]: source for source in sources}
    require_known("dataset.variation", [variation], known)
    source = known[variation]
    train, test = (_amat(folder, source["stem"] + part) for part in ("_train(_valid)?", "_test"))
    rows = np.concatenate([train, test])
    images = rows[:, :784].reshape(-1, 28, 28)
    return Dataset.named(
        np.ascontiguousarray(images.transpose(0, 2, 1) if source.get("transposed") else images),
        rows[:, 784].astype(int),
        parts=np.repeat(["train", "test"], [len(train), len(test)]),
    )


def _amat(folder: Path, stem: str) -> np.ndarray:
    path, _ = next(matches(folder, stem + r"\.amat"), (None, None))
    if path is None:
        raise InputError(f"{folder} has no {stem}.amat: unpack the whole archive there")
    with path.open("rb") as file:  # the rows, their copy when joined, and the images
        require_memory(3 * 4 * 785 * sum(1 for _ in file), f"reading {path}", "use another table")
    try:
        rows = np.loadtxt(path, np.float32, ndmin=2)
    except ValueError:
        rows = np.empty((0, 0), np.float32)
    if rows.shape[1] != 785 or not np.isfinite(rows).all():
        raise InputError(f"{path} does not have 785 numbers on every line: unpack it again")
    return rows
