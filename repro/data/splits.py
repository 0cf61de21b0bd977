"""Train and test rows. A split depends on labels, settings, seed and trial number alone."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TypeGuard

import numpy as np
import scipy  # its submodules load on first use

from repro.data.arrays import read_arrays
from repro.data.dataset import Dataset
from repro.data.folds import stratified_folds
from repro.data.sources import Settings
from repro.support.errors import InputError, require_known

KINDS = ("random", "per_class", "fixed", "subset", "groups", "kfold", "auto")
ON_GIVEN_PARTS = ("fixed", "subset", "per_class_subset")  # the last is what "auto" may become
UNDECIDED, TRAINS, IS_TESTED = range(3)
KEYS = ("kind", "train", "test", "held_out", "files")


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    origin: str  # recorded in the provenance


def kind_of(settings: Settings, data: Dataset) -> str:
    require_known("setting of split", settings, KEYS)
    if "kind" not in settings:
        raise InputError(f"split.kind is required: choose from {', '.join(KINDS)}")
    require_known("split.kind", [settings["kind"]], KINDS)
    if settings.get("held_out") is not None and settings["kind"] != "groups":
        raise InputError(
            "split.held_out is a fraction of groups: add split.kind=groups, or set split.train"
        )
    kind = settings["kind"]
    if kind == "auto" and data.parts is None:
        kind = "per_class"
    elif kind == "auto":
        kind = "fixed" if settings.get("train") is None else "per_class_subset"
    if settings.get("test") is not None and kind not in ON_GIVEN_PARTS:
        raise InputError(
            "split.test names a part of data that comes split: remove it, or set split.kind=fixed"
        )
    return str(kind)


def kept_together(settings: Settings, data: Dataset) -> np.ndarray | None:
    """A number for each image, equal for those that a split and its folds may not part.

    None if there are no such images. A published protocol may ignore its data's groups.
    """
    if data.samples is None:
        return data.groups if kind_of(settings, data) in ("groups", "fixed", "kfold") else None
    return None if len(np.unique(data.samples)) == len(data.labels) else data.samples


def make_splits(
    settings: Settings, data: Dataset, seed: int, trials: int, data_dir: Path
) -> list[Split]:
    """One for each trial. A fixed split is one, however many are asked for."""
    if (kind := kind_of(settings, data)) == "kfold":
        return _folds(settings, data, seed, trials)
    numbers = range(1 if kind == "fixed" else trials)
    return [make_split(settings, data, seed, number, data_dir) for number in numbers]


def _folds(settings: Settings, data: Dataset, seed: int, count: int) -> list[Split]:
    if settings.get("train") is not None:
        raise InputError(
            "split.kind=kfold trains on all other folds, so split.train has no effect: remove it"
        )
    _require_no_gap(data, "kfold")
    groups = kept_together(settings, data)
    units, maximum = (
        ("images", len(data.labels)) if groups is None else ("groups", len(set(groups)))
    )
    if not 2 <= count <= maximum:
        raise InputError(
            f"split.kind=kfold makes a fold of each trial, and there are {maximum:,} {units}: "
            f"set trials from 2 to {maximum}"
            if maximum > 1
            else "the images are all of one group: add more"
        )
    folds = stratified_folds(data.labels, seed, groups, count)
    splits = [Split(np.flatnonzero(rest), np.flatnonzero(held), "seeded") for rest, held in folds]
    if any(len(np.unique(data.labels[split.train])) < 2 for split in splits):
        raise InputError(f"a fold would train on one class alone: add {units} of the others")
    return splits


def _require_no_gap(data: Dataset, kind: str) -> None:
    if data.group_gap:
        raise InputError(
            f"{data.group_gap} has no group, and split.kind={kind} needs one for every image: "
            "fill it in"
        )


def make_split(settings: Settings, data: Dataset, seed: int, trial: int, data_dir: Path) -> Split:
    kind, size, every = kind_of(settings, data), settings.get("train"), np.arange(len(data.labels))
    rng = np.random.default_rng([seed, trial, size if isinstance(size, int) and size > 0 else 0])
    size_or_half = 0.5 if size is None else size
    origin, test = "seeded", None
    if kind in ON_GIVEN_PARTS:
        train, test = _given_parts(data, settings.get("test") or "test")
        if kind == "fixed":
            train, origin = train if size is None else _first(train, data, size), "fixed"
        elif kind == "subset":
            train = _sample(train, size_or_half, rng, "the training part")
        else:
            members = _members(train, data).items()
            train = np.concatenate([_sample(rows, size, rng, what) for what, rows in members])
    elif kind == "groups":
        fraction = settings.get("held_out")
        train, test = _by_group(data, 0.5 if fraction is None else fraction, rng)
        if size is not None:
            train = _sample(train, size, rng, "the training groups")
    elif (together := kept_together(settings, data)) is not None:
        pools = np.zeros_like(data.labels) if kind == "random" else data.labels
        train, test = _whole_samples(pools, together, size_or_half, data, rng)
    elif kind == "random":
        train = rng.permutation(every)[: _count(size_or_half, len(every), "the data set")]
    elif (
        settings.get("files") and (folder := data_dir / settings["files"] / f"{size}Train").is_dir()
    ):
        train, origin = _from_file(folder, seed, trial, data, size), "Deng Cai's files"
    else:
        train = _per_class(_members(every, data), size_or_half, rng)
        if len(train) == len(every):
            raise InputError("every class has a single image, so none is left to test: add images")
    if len(np.unique(data.labels[train])) < 2:
        raise InputError("the training images are all of one class: raise split.train")
    return Split(np.sort(train), np.setdiff1d(every, train) if test is None else test, origin)


def _members(rows: np.ndarray, data: Dataset) -> dict[str, np.ndarray]:
    labels = data.labels[rows]
    return {f"the class '{name}'": rows[labels == c] for c, name in enumerate(data.classes)}


def _per_class(
    members: dict[str, np.ndarray], size: object, rng: np.random.Generator
) -> np.ndarray:
    """Under a fraction, the only image of a class trains."""
    chosen = []
    for what, rows in members.items():
        alone = len(rows) == 1 and _is_fraction(size)
        chosen.append(rng.permutation(rows)[: 1 if alone else _count(size, len(rows), what)])
    return np.concatenate(chosen)


def _whole_samples(
    pools: np.ndarray, samples: np.ndarray, size: object, data: Dataset, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About `size` images of each pool train, and no sample lies on both sides.

    Each pool first gets one sample on each side, the smallest pool first. Where `size` is a count,
    the surplus of the last sample is left out.
    """
    sizes, samples = np.bincount(pools), rng.permutation(samples.max() + 1)[samples]
    names = [f"the class '{name}'" for name in data.classes] if pools.any() else ["the data set"]
    wanted = np.array([1 if n == 1 else _count(size, n, names[p]) for p, n in enumerate(sizes)])
    counts = scipy.sparse.csr_array((np.ones(len(pools), int), (samples, pools)))
    side, lacking = np.full(counts.shape[0], UNDECIDED), wanted.copy()

    def assign(sample: int, to: int | None = None) -> None:
        span = slice(*counts.indptr[sample : sample + 2])
        touched, count = counts.indices[span], counts.data[span]
        useful = np.clip(lacking[touched], 0, count).sum()
        is_wanted = useful > (count.sum() / 2 if _is_fraction(size) else 0)
        side[sample] = (TRAINS if is_wanted else IS_TESTED) if to is None else to
        lacking[touched] -= count if side[sample] == TRAINS else 0

    members = [np.unique(samples[pools == pool]) for pool in np.argsort(sizes, kind="stable")]
    for to, pool_samples in product((TRAINS, IS_TESTED), members):
        if to not in side[pool_samples] and UNDECIDED in side[pool_samples]:
            assign(pool_samples[side[pool_samples] == UNDECIDED][0], to)
    for sample in np.flatnonzero(side == UNDECIDED).tolist():
        assign(sample)
    train, test = (np.flatnonzero(side[samples] == to) for to in (TRAINS, IS_TESTED))
    if not len(test):
        raise InputError(
            "each class is one group, or duplicates of one image, so nothing is left to test: add "
            "images, or set dataset.groups=false or dataset.join_copies=false"
        )
    if not _is_fraction(size):
        train = np.concatenate(
            [rng.permutation(train[pools[train] == pool])[:n] for pool, n in enumerate(wanted)]
        )
    return train, test


def _sample(rows: np.ndarray, size: object, rng: np.random.Generator, what: str) -> np.ndarray:
    """Of rows that are all for training, so that all may be taken."""
    if isinstance(size, int) and size > len(rows):
        raise InputError(
            f"{what} has {len(rows):,} training images, not {size:,}: lower split.train"
        )
    return rng.permutation(rows)[: _count_of_all(size, len(rows))]


def _first(rows: np.ndarray, data: Dataset, size: object) -> np.ndarray:
    """The first rows or, if they stand class by class, the first of each class in proportion."""
    count, labels = _count_of_all(size, len(rows)), data.labels[rows]
    present = np.unique(labels)
    if count < len(present):
        raise InputError(
            f"split.train={size} is too few images for {len(present)} classes: raise it"
        )
    is_sorted = np.count_nonzero(np.diff(labels)) == len(present) - 1
    if not is_sorted and len(np.unique(labels[:count])) == len(present):
        return rows[:count]
    place_in_class = np.empty(len(rows))
    for label in present:
        members = labels == label
        place_in_class[members] = np.arange(members.sum()) / members.sum()
    return rows[np.argsort(place_in_class, kind="stable")[:count]]


def _is_fraction(size: object) -> TypeGuard[float]:
    return isinstance(size, float) and 0 < size < 1


def _count_of_all(size: object, available: int) -> int:
    """`size` is a number of images or a fraction of those available."""
    if _is_fraction(size):
        return max(1, round(size * available))
    if isinstance(size, bool) or not isinstance(size, int) or size < 1:
        raise InputError(
            f"split.train={size} is not allowed: use a number of images, or a fraction such as 0.5"
        )
    return size


def _count(size: object, available: int, what: str) -> int:
    """At least one image stays on each side."""
    count = _count_of_all(size, available)
    if _is_fraction(size):
        count = max(1, min(available - 1, count))
    if count >= available:
        raise InputError(
            f"{what} has too few images to train on {count} and test on the rest: "
            "add images or lower split.train"
        )
    return count


def _given_parts(data: Dataset, test_part: str) -> tuple[np.ndarray, np.ndarray]:
    if data.parts is not None and test_part not in data.parts and "copy" in data.parts:
        raise InputError(
            "every test image duplicates a training image: "
            "give others, or set dataset.join_copies=false"
        )
    for part in "train", test_part:
        if data.parts is None or part not in data.parts:
            raise InputError(f"the data has no '{part}' part: add it, or set split.kind=per_class")
    return np.flatnonzero(data.parts == "train"), np.flatnonzero(data.parts == test_part)


def _by_group(
    data: Dataset, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out whole groups: a fraction of each class's own, or of all if groups span classes."""
    _require_no_gap(data, "groups")
    if data.groups is None:
        raise InputError(
            "split.kind=groups needs a group for every image: use class/group/image folders, "
            "or name a column or an array with dataset.group_key"
        )
    if not _is_fraction(fraction):
        raise InputError(
            f"split.held_out={fraction} is not allowed: use a fraction between 0 and 1"
        )
    groups = data.groups if data.samples is None else data.samples
    pools = {
        f"the class '{name}'": np.unique(groups[data.labels == label])
        for label, name in enumerate(data.classes)
    }
    if sum(map(len, pools.values())) > len(every := np.unique(groups)):
        pools = {"the data set": every}
    held = []
    for what, pool in pools.items():
        if len(pool) < 2:
            raise InputError(
                f"{what} has a single group: add another, or choose another split.kind"
            )
        held.append(rng.permutation(pool)[: _count(fraction, len(pool), what)])
    is_test = np.isin(groups, np.concatenate(held))
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _from_file(folder: Path, seed: int, trial: int, data: Dataset, size: object) -> np.ndarray:
    """Deng Cai gives 50 splits. Seed 0 takes them from the first, and each later seed five on."""
    if trial >= 50:
        raise InputError(f"{folder} has 50 splits: use trials=50 or fewer, or split.files=null")
    path = folder / f"{(5 * seed + trial) % 50 + 1}.mat"
    train = read_arrays(path, "trainIdx")["trainIdx"].ravel().astype(int) - 1
    if train.max() >= len(data.labels) or (np.bincount(data.labels[train]) != size).any():
        raise InputError(
            f"{path} does not fit these images: set split.files=null for seeded splits"
        )
    return train
