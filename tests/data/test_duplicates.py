"""Copies are one sample: they are found, and no split parts them."""

from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_digits

from repro import load_dataset
from repro.data import duplicates
from repro.data.dataset import Dataset
from repro.data.own.samples import with_samples
from repro.data.splits import make_split
from repro.support.errors import InputError
from tests.conftest import records
from tests.helpers.samples import as_bytes, clouds, textures

SOURCES, LABELS = clouds(40, 48), np.arange(40) % 2
CHANGES = {
    "exact": lambda x, rng: 128 + 30 * x,
    "mirrored": lambda x, rng: 128 + 30 * x[:, :, ::-1],
    "another exposure": lambda x, rng: 1.5 * (128 + 30 * x) + rng.normal(0, 3, x.shape),
    "upside down": lambda x, rng: 128 + 30 * x[:, ::-1, ::-1] + rng.normal(0, 3, x.shape),
    "transposed": lambda x, rng: 128 + 25 * x.swapaxes(1, 2),
    "rotated by 90°": lambda x, rng: 128 + 30 * np.rot90(x, axes=(1, 2)),
    "shifted": lambda x, rng: 128 + 30 * ndimage.shift(x, (0, 1, -1), mode="reflect"),
    "turned": lambda x, rng: 128 + 30 * ndimage.rotate(x, 6, (1, 2), False, mode="reflect"),
}


def twice(change, rng):
    return as_bytes(np.vstack([128 + 30 * SOURCES, CHANGES[change](SOURCES, rng)]))


@pytest.mark.parametrize("change", CHANGES)
def test_each_kind_of_copy_is_joined_and_nothing_else(change, rng):
    assert duplicates.find_duplicates(twice(change, rng), np.tile(LABELS, 2)).tolist() == 2 * [
        *range(40)
    ]


def test_a_large_set_is_searched_in_parts(rng, monkeypatch):
    monkeypatch.setattr("repro.data.neighbours.LEAF", 40)
    found = duplicates.find_duplicates(twice("another exposure", rng), np.tile(LABELS, 2))
    assert np.mean(found[:40] == found[40:]) > 0.9
    assert len(set(found[:40])) == 40


def test_a_likeness_that_a_whole_class_shares_joins_nothing():
    assert len(set(duplicates.find_duplicates(*textures(5, 8)))) == 40


@pytest.mark.parametrize(("scenes", "frames"), [(10, 20), (6, 60)])
def test_a_burst_of_any_length_is_one_sample(scenes, frames, rng):
    scene = np.arange(scenes * frames) // frames
    shifted = [np.roll(SOURCES[number], rng.integers(-1, 2, 2), (0, 1)) for number in scene]
    images = as_bytes(128 + 30 * np.array(shifted) + rng.normal(0, 3, (len(scene), 48, 48)))
    found = duplicates.find_duplicates(images, scene % 2)
    assert len(set(found)) == len(set(zip(found, scene, strict=True))) == scenes


@pytest.mark.parametrize(("frames", "noise"), [(2, 6), (20, 6), (20, 10), (60, 3)])
def test_noisy_frames_of_smooth_scenes_are_one_sample(frames, noise, rng):
    """Such scenes have less fine detail than their noise."""
    smooth = ndimage.gaussian_filter(rng.normal(size=(12, 52, 52)), (0, 3, 3))
    scene = np.arange(12 * frames) // frames
    corners = rng.integers(3, size=(len(scene), 2))
    crops = np.array(
        [smooth[n, y:, x:][:48, :48] for n, (y, x) in zip(scene, corners, strict=True)]
    )
    images = as_bytes(128 + 35 * crops / crops.std() + rng.normal(0, noise, crops.shape))
    assert duplicates.find_duplicates(images, scene % 2).tolist() == scene.tolist()


@pytest.mark.parametrize("each", [12, 30])
def test_a_pattern_that_a_whole_class_has_at_any_phase_joins_nothing(each, rng):
    down, across = np.mgrid[:32, :32]
    ways = np.repeat([down, across, down + across], each, axis=0)
    stripes = np.sin(0.9 * ways + rng.uniform(0, 6, (len(ways), 1, 1)))
    images = as_bytes(110 + 60 * stripes + rng.normal(0, 25, ways.shape))
    assert len(set(duplicates.find_duplicates(images, np.arange(len(ways)) // each))) == len(ways)


def test_similar_images_of_two_classes_are_two_samples():
    similar = 0.93 * SOURCES[:10] + 0.37 * SOURCES[10:20]
    images = as_bytes(128 + 30 * np.vstack([SOURCES[:10], SOURCES[20:], similar]))
    alike, apart = (np.r_[LABELS[:30], labels] for labels in (LABELS[:10], 1 - LABELS[:10]))
    assert [len(set(duplicates.find_duplicates(images, y))) for y in (alike, apart)] == [30, 40]


@pytest.mark.parametrize("frames", [(30, 10), (8, 3, 1)])
def test_a_burst_may_be_most_of_its_class(frames, rng):
    scene = np.repeat(np.arange(4 * len(frames)), frames * 4)
    images = as_bytes(128 + 30 * SOURCES[scene] + rng.normal(0, 3, (len(scene), 48, 48)))
    assert duplicates.find_duplicates(images, scene // len(frames)).tolist() == scene.tolist()


def test_one_shape_in_the_colours_of_two_classes_is_two_samples():
    red, green = (as_bytes((128 + 30 * SOURCES[..., None]) * c) for c in ([1, 0.2, 0], [0.2, 1, 0]))
    assert len(set(duplicates.find_duplicates(np.vstack([red, green]), np.arange(80) // 40))) == 80


def test_different_handwritten_digits_are_not_joined():
    digits = load_digits()
    assert len(set(duplicates.find_duplicates(digits.images, digits.target))) == len(digits.target)


def test_mnist_digits_are_joined_with_their_shifted_copies_alone(real_data):
    data = load_dataset("mnist", data_dir=real_data("mnist"))
    images, labels = data.images[:300], data.labels[:300]
    found = duplicates.find_duplicates(
        np.vstack([images, np.roll(images, 1, 2)]), np.tile(labels, 2)
    )
    assert len(set(found[:300])) == 300
    assert np.mean(found[:300] == found[300:]) > 0.95


def test_data_show_lists_every_pair(repro, rng):
    images = np.vstack([twice("upside down", rng), as_bytes(128 + 30 * SOURCES[:1])])
    np.savez("set.npz", images=images, labels=[*LABELS, *LABELS, 1])
    assert "duplicates.csv" in repro("data", "show", "dataset.path=set.npz")
    lines = records("duplicates.csv")
    pairs = {(line["path"][7:], line["duplicate"][7:]) for line in lines}
    assert pairs == {(f"#{n}", f"#{n + 40}") for n in range(41)} | {("#0", "#80")}
    assert sum(line["label"] != line["duplicate_label"] for line in lines) == 2


def test_a_slow_drift_is_not_one_sample():
    angles = np.linspace(0, 6, 240)[:, None, None]
    drift = np.cos(angles) * SOURCES[0] + np.sin(angles) * SOURCES[1]
    found = duplicates.find_duplicates(as_bytes(128 + 30 * drift), np.arange(240) // 30)
    assert 1 < np.bincount(found).max() <= duplicates.MAX_CHAIN


def test_roboflows_versions_of_one_source_are_joined_by_name():
    names = np.array([f"a/IMG_{n // 2}_jpg.rf.{n:032x}.jpg" for n in range(8)])
    data = Dataset.named(as_bytes(128 + 30 * SOURCES[:8]), np.arange(8) // 4, image_names=names)
    assert with_samples(data, None).duplicates.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("size", [0.5, 0.8, 13])
@pytest.mark.parametrize("kind", ["auto", "per_class", "random"])
def test_no_split_parts_duplicates_or_groups(kind, size, rng):
    groups = np.tile(np.arange(40) // 4, 2)
    data = with_samples(Dataset.named(twice("mirrored", rng), np.tile(LABELS, 2)), groups)
    for trial in range(5):
        split = make_split({"kind": kind, "train": size}, data, 0, trial, Path())
        assert set(split.train % 40).isdisjoint(split.test % 40)
        assert set(groups[split.train]).isdisjoint(groups[split.test])
        wanted = 80 * size if size < 1 else 13 if kind == "random" else 26
        assert len(split.train) == pytest.approx(wanted, abs=4 if size < 1 else 0)


def test_a_class_of_one_group_only_trains():
    data = Dataset.named(as_bytes(128 + 30 * SOURCES[:9]), np.arange(9) // 3)
    split = make_split({"kind": "auto"}, with_samples(data, np.array([*"aaabbbcde"])), 0, 0, Path())
    assert set(data.labels[split.test]) == {2}
    with pytest.raises(InputError, match="nothing is left to test"):
        make_split({"kind": "auto"}, with_samples(data, data.labels), 0, 0, Path())


def test_a_table_scores_chance_on_copies_unless_joining_is_turned_off(repro, rng):
    np.savez("set.npz", images=twice("another exposure", rng), labels=np.tile(LABELS, 2))
    table = "table=custom", "dataset.path=set.npz", "rows=hog", "trials=4"
    joined, parted = (
        float(next(r for r in records(repro.run(*table, *more) / "table.csv") if r["mean"])["mean"])
        for more in ([], ["dataset.join_copies=false"])
    )
    assert joined < 62 < parted


def test_what_a_small_class_shares_is_no_burst_beside_a_large_class():
    labels = (np.arange(200) < 50).astype(int)
    images = clouds(200, 24) + 2.5 * labels[:, None, None] * np.sin(2.2 * np.arange(24))
    assert duplicates.find_duplicates(as_bytes(128 + 25 * images), labels).max() > 190
