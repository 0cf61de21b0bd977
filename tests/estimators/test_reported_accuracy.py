"""What AutoNet promises holds, and unequal classes count alike."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.stats import binomtest
from sklearn.datasets import load_digits

from repro import AutoNet, PatchNet
from repro.estimators.autonet.candidates import EFFORTS
from repro.heads.ridge import fit
from repro.support.metrics import Accuracy
from tests.helpers.estimators import pipeline
from tests.helpers.samples import as_bytes, clouds

DIGITS = load_digits()
IMAGES, LABELS = (DIGITS.images * 15).astype(np.uint8), DIGITS.target


@pytest.fixture(autouse=True)
def few_filters(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], n_filters=(8, 16)))
    monkeypatch.setattr("repro.features.patchnet.dictionary.MIN_PATCHES", 200)


def test_meaningless_labels_promise_chance_within_the_interval():
    promises = []
    for seed in range(20):
        model = AutoNet("quick").fit(as_bytes(128 + 30 * clouds(10, 16, seed)), np.arange(10) % 2)
        promises.append(
            re.search(r"about (\d+)% .95% interval (\d+) to (\d+)", model.summary_).groups()
        )
    expected, low, high = np.array(promises, int).T
    assert expected.mean() == pytest.approx(50, abs=8)
    assert np.mean((low <= 50) & (high >= 50)) >= 0.9


def test_images_outside_the_search_give_the_estimate(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], search_images=60))
    model = AutoNet("quick", join_copies=False).fit(IMAGES[:300], LABELS[:300])
    assert "240 training images that the search never saw" in model.summary_


def test_the_interval_is_wilsons_and_counts_a_group_once():
    is_right, labels = np.arange(40) < 30, np.arange(40) % 2
    for groups, count in (np.arange(40), 40), (np.arange(40) // 2, 20):
        found = Accuracy.of(is_right, labels, groups, balanced=False)
        wilson = binomtest(count * 3 // 4, count).proportion_ci(method="wilson")
        assert (found.low, found.high) == pytest.approx(100 * np.array(wilson))
    assert Accuracy.of(is_right, np.arange(40) // 36, np.arange(40), True).percent == pytest.approx(
        100 * 30 / 72
    )


def rare_eights():
    threes, eights = (np.flatnonzero(digit == LABELS) for digit in (3, 8))
    return np.r_[threes[:100], eights[:4]], threes[100:], eights[100:]


@pytest.mark.parametrize("head", ["svm", "ridge", "kernel-ridge"])
def test_a_balanced_head_finds_more_of_a_small_class(head):
    (train, *tested), recalls = rare_eights(), []
    network = {"name": "pcanet", "patch_size": 3, "n_filters": [4, 4], "block_size": 4}
    for balanced in False, True:
        model = pipeline(network, {"name": head}, balanced).fit(IMAGES[train], LABELS[train])
        recalls.append([np.mean(model.predict(IMAGES[rows]) == LABELS[rows]) for rows in tested])
    assert recalls[1][1] > recalls[0][1]
    assert np.mean(recalls[1]) > np.mean(recalls[0])


def test_a_balanced_softmax_does_not_give_everything_to_the_rarest_class():
    labels = np.repeat([0, 1, 2, 0, 1, 2], [30, 8, 4, 15, 15, 15])
    images = as_bytes(128 + 30 * clouds(87, 16) + 20 * clouds(3, 16, seed=1)[labels])
    network = {"name": "pcanet", "patch_size": 3, "n_filters": [4, 4], "block_size": 4}
    model = pipeline(network, {"name": "softmax"}, True).fit(images[:42], labels[:42])
    assert np.bincount(model.predict(images[42:]), minlength=3).max() < 30


@pytest.mark.parametrize("max_exact", [4000, 60])
def test_autonet_finds_a_small_class_and_promises_the_mean_over_classes(max_exact, monkeypatch):
    monkeypatch.setattr(fit, "MAX_EXACT", max_exact)
    train, threes, eights = rare_eights()
    model = AutoNet("quick").fit(IMAGES[train], LABELS[train])
    assert min(model.score(IMAGES[rows], LABELS[rows]) for rows in (threes, eights)) > 0.5
    assert "mean over classes" in model.summary_


def test_nothing_is_tuned_for_the_one_class_that_can_be_held_out():
    train = np.r_[:10, np.flatnonzero(LABELS == 4)[1:5]]
    alone, more = (AutoNet("quick").fit(IMAGES[rows], LABELS[rows]) for rows in (train[:10], train))
    assert "unknown" in more.summary_
    assert more.choices_["expected_accuracy"] is None
    scores = [model.score(IMAGES[200:500], LABELS[200:500]) for model in (alone, more)]
    assert scores[1] > scores[0] - 0.1


@pytest.mark.parametrize(
    "levels", [[[70], [130], [190]], [[150, 90, 90], [90, 150, 90], [90, 90, 150]]]
)
def test_it_sees_brightness_and_colour(levels):
    labels = np.arange(60) % 3
    images = as_bytes(np.array(levels)[labels][:, None, None] + 15 * clouds(60, 16)[..., None])
    assert AutoNet("quick").fit(images[:30], labels[:30]).score(images[30:], labels[30:]) == 1


def test_strangers_are_unfamiliar_and_few_others(rng):
    order = rng.permutation(len(LABELS))
    model = AutoNet("quick").fit(IMAGES[order[:99]], LABELS[order[:99]])
    assert model.unfamiliar(IMAGES[order[99:600]]).mean() < 0.05
    strangers = [0 * IMAGES[0], 255 - IMAGES[0], rng.integers(256, size=(8, 8), dtype=np.uint8)]
    assert model.unfamiliar(strangers).all()


def test_pillow_images_are_seen_as_they_show():
    model, shown = AutoNet("quick").fit(IMAGES[:40], LABELS[:40]), []
    for pixels in IMAGES[40:50]:
        shown.append(Image.fromarray(np.rot90(pixels)))
        shown[-1].getexif()[ExifTags.Base.Orientation] = 6
    np.testing.assert_array_equal(model.scores(shown), model.scores(IMAGES[40:50]))


@pytest.mark.parametrize(
    ("fitted", "given"), [(1, 1 / 255), (1 / 255, 1), (1 / 64, 1), (1, 16), (16, 1)]
)
def test_another_scale_is_refused(fitted, given):
    train, test = (IMAGES[:20] if k == 1 else IMAGES[:20] * float(k) for k in (fitted, given))
    for use in (
        AutoNet("quick").fit(train, LABELS[:20]).predict,
        PatchNet(3, 4, 2).fit(train).transform,
    ):
        assert len(use(train // 2 if fitted == 1 else train / 2)) == 20
        with pytest.raises(ValueError, match="bring them to that scale"):
            use(test)


def test_one_pixel_of_no_data_leaves_patchnets_floor_alone():
    images = IMAGES[:60].repeat(3, 1).repeat(3, 2) / 255
    spoilt = images.copy()
    spoilt[3, 0, 0] = -9999
    clean, other = (PatchNet(3, 4, 2).fit(x).layer_.variance_floor for x in (images, spoilt))
    assert other == pytest.approx(clean, rel=0.2)
