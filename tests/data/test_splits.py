"""`split.train` acts on every kind of split, and never costs a class."""

from pathlib import Path

import numpy as np
import pytest

from repro.data.dataset import Dataset
from repro.data.splits import make_split
from repro.support.errors import InputError
from tests.conftest import records
from tests.helpers.samples import textures, write_class_folders

SORTED = np.repeat([0, 1, 2], [20, 10, 10])


def split(labels, **settings):
    """Of these training labels, followed by one test image a class."""
    parts = np.repeat(["train", "test"], [len(labels), 3])
    labels = np.append(labels, [0, 1, 2])
    groups = np.arange(len(labels)) % 2
    data = Dataset.named(np.zeros((len(labels), 3, 3)), labels, parts=parts, groups=groups)
    return make_split(settings, data, 0, 0, Path())


@pytest.mark.parametrize(
    ("kind", "train", "sizes"),
    [
        ("auto", None, [20, 10, 10]),
        ("auto", 3, [3, 3, 3]),
        ("auto", 0.5, [10, 5, 5]),
        ("fixed", None, [20, 10, 10]),
        ("fixed", 8, [4, 2, 2]),
        ("fixed", 32, [16, 8, 8]),
        ("fixed", 0.5, [10, 5, 5]),
    ],
)
def test_the_training_part_is_thinned_class_by_class(kind, train, sizes):
    made = split(SORTED, kind=kind, train=train)
    assert np.bincount(SORTED[made.train]).tolist() == sizes
    assert made.test.tolist() == [40, 41, 42]


def test_a_shuffled_training_part_gives_its_first_rows(rng):
    assert split(rng.permutation(SORTED), kind="fixed", train=20).train.tolist() == [*range(20)]


def test_a_share_acts_on_training_groups():
    whole, half = (len(split(SORTED, kind="groups", train=share).train) for share in (None, 0.5))
    assert half == round(whole / 2)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"kind": "auto", "train": 11}, "the class '1' has 10 training images, not 11"),
        ({"kind": "fixed", "train": 2}, "too few images for 3 classes"),
        ({"kind": "fixed", "train": "all"}, "split.train=all is not allowed"),
        ({"kind": "fixed", "train": -5}, "split.train=-5 is not allowed"),
        ({"kind": "random", "test": "left"}, "split.test names a part"),
    ],
)
def test_a_setting_that_cannot_act_is_refused(settings, expected):
    with pytest.raises(InputError, match=expected):
        split(SORTED, **settings)


@pytest.mark.parametrize(
    ("setting", "sizes"), [("split.kind=fixed", ["12"]), ("split.train=2", ["6", "6"])]
)
def test_own_images_that_come_split(repro, setting, sizes):
    for seed, part in enumerate(("train", "test")):
        write_class_folders(Path("set", part), *textures(3, 4, seed=seed))
    folder = repro.run("table=custom", "dataset.path=set", "rows=[pixels]", "trials=2", setting)
    assert [trial["n_train"] for trial in records(folder / "trials.csv")] == sizes
