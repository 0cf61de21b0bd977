"""AutoNet's choices, what may reach them, and its saved form."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits

from repro import AutoNet, resources
from repro.auto.candidates import EFFORTS, candidates
from repro.auto.copies import held_out_together
from repro.errors import InputError

DIGITS = load_digits()
IMAGES, LABELS = (DIGITS.images * 15).astype(np.uint8), DIGITS.target


@pytest.fixture(autouse=True)
def few_filters(monkeypatch):
    monkeypatch.setitem(EFFORTS, "normal", replace(EFFORTS["normal"], n_filters=16))


def assert_same_arrays(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)


def test_it_is_accurate_and_knows_how_accurate():
    order = np.random.default_rng(0).permutation(len(LABELS))
    train, test = order[:200], order[200:800]
    model = AutoNet().fit(IMAGES[train], LABELS[train].astype(str))
    chances, accuracy = (
        model.predict_proba(IMAGES[test]),
        model.score(IMAGES[test], LABELS[test].astype(str)),
    )
    assert accuracy > 0.95
    assert model.choices_["expected_accuracy"] == pytest.approx(100 * accuracy, abs=3)
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert f"Expect about {model.choices_['expected_accuracy']:.0f}%" in model.summary_


def test_it_mirrors_only_where_that_keeps_the_class():
    twos = IMAGES[LABELS == 2][:40]
    labels = np.repeat([0, 1], 20)
    model = AutoNet().fit(np.vstack([twos[:20], twos[20:, :, ::-1]]), labels)
    assert not model.members_[0].mirror
    assert model.choices_["expected_accuracy"] > 95
    either_way = IMAGES[:60].copy()
    either_way[::3] = either_way[::3, :, ::-1]
    assert any(member.mirror for member in AutoNet().fit(either_way, LABELS[:60]).members_)


def test_copies_mirror_images_and_groups_are_held_out_together():
    rng = np.random.default_rng(0)
    images, labels = IMAGES[:40], np.tile(rng.integers(4, size=40), 2)
    near_copies = np.vstack([images, images + 1])

    def expected(images, **groups):
        return AutoNet().fit(images, labels, **groups).choices_["expected_accuracy"]

    assert expected(near_copies) > 90  # the labels are random: this is the leak that is guarded
    assert expected(near_copies, groups=np.tile(np.arange(40), 2).astype(str)) < 55
    with_mirrored = np.vstack([images, images[:, :, ::-1]])
    assert expected(with_mirrored) < 55
    assert expected(with_mirrored, groups=np.arange(80) // 4) < 55


def test_groups_that_share_a_copy_become_one():
    a, b, c, d, e = IMAGES[:5]
    images = np.stack([a, b, b[:, ::-1], c, c, d, e])
    assert held_out_together(images, None).tolist() == [0, 1, 1, 2, 2, 3, 4]
    assert held_out_together(images, list("ppqqrst")).tolist() == [0, 0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("groups", [["a", None] * 10, [1.0, np.nan] * 10, ["a", np.nan] * 10])
def test_missing_groups_are_named(groups):
    with pytest.raises(ValueError, match=r"10 group.s. are missing .* position 1"):
        AutoNet().fit(IMAGES[:20], LABELS[:20], groups)


def test_threads_and_memory_change_nothing():
    models = []
    for limits in resources.Limits(1, 10**8, estimated=True), resources.Limits.of(3, 8):
        with resources.limited(limits):
            models.append(AutoNet().fit(IMAGES[:60], LABELS[:60]))
    assert_same_arrays(*(model.arrays() for model in models))


def test_with_one_image_a_class_it_says_that_nothing_was_validated():
    model = AutoNet().fit(IMAGES[:10], LABELS[:10])
    assert model.choices_["expected_accuracy"] is None
    assert "accuracy is unknown" in model.summary_
    assert model.score(IMAGES[10:20], LABELS[10:20]) > 0.5


@pytest.mark.parametrize("shape", [(6, 1, 1), (6, 5, 60, 2), (6, 9, 9, 4)])
@pytest.mark.parametrize("spread", [0, 1e-3])
def test_odd_shapes_and_blank_images_give_finite_probabilities(shape, spread):
    images = np.random.default_rng(0).normal(0, spread, shape)
    model = AutoNet().fit(images, [0, 1] * 3)
    assert np.isfinite(model.predict_proba(images)).all()


def test_bad_input_is_named():
    with pytest.raises(InputError, match="did you mean 'quick'"):
        AutoNet("quik").fit(IMAGES[:20], LABELS[:20])
    with pytest.raises(InputError, match="one group for each"):
        AutoNet().fit(IMAGES[:20], LABELS[:20], groups=[1, 2])
    with pytest.raises(InputError, match="resize"):
        AutoNet().fit(IMAGES[:10], LABELS[:10]).predict(IMAGES[:2, :7])


def test_a_large_set_has_only_candidates_whose_memory_is_bounded():
    small, large = (candidates(EFFORTS["normal"], (64, 64, 3), n) for n in (4000, 4001))
    assert {one.source.family for one in small} == {"pcanet", "patchnet"}
    assert {(one.source.family, one.kernel) for one in large} == {("patchnet", "rbf")}


def test_test_images_and_labels_cannot_reach_a_choice(repro, tmp_path, monkeypatch):
    """Two runs of a table differ in all of their test part, yet fit the same model to the bit."""
    models, fit = [], AutoNet.fit

    def recorded(self, X, y, groups=None):
        models.append(fit(self, X, y, groups))
        return self

    monkeypatch.setattr(AutoNet, "fit", recorded)
    for name, images, labels in (
        ("true", IMAGES[60:90], LABELS[60:90]),
        ("other", 255 - IMAGES[100:150], LABELS[200:250]),
    ):
        path = tmp_path / f"{name}.npz"
        np.savez(path, x_train=IMAGES[:60], y_train=LABELS[:60], x_test=images, y_test=labels)
        row = "+table.rows.tried={transformer:{name:images},classifier:{name:auto}}"
        repro("run", "table=custom", f"dataset.path={path}", row, "rows=[tried]")
    assert len(models) == 2
    assert len(models[0].readout_.dual) == 60
    assert_same_arrays(models[0].arrays(), models[1].arrays())


def test_both_families_are_restored_from_their_arrays(monkeypatch):
    monkeypatch.setattr("repro.auto.autonet.choose", lambda listed, *_: [listed[0], listed[-1]])
    model, restored = AutoNet().fit(IMAGES[:40], LABELS[:40]), AutoNet()
    assert [member.source.family for member in model.members_] == ["pcanet", "patchnet"]
    restored.restore({name: np.asarray(a) for name, a in model.arrays().items()}, (8, 8, 1))
    np.testing.assert_array_equal(*(m.predict_proba(IMAGES[40:70]) for m in (model, restored)))
    assert (restored.summary_, restored.choices_) == (model.summary_, model.choices_)
    # Test images get the kernel that training images got, or the fit would not interpolate.
    for source in model.sources_.values():
        for grid, cosines in source.against(IMAGES[:40, ..., None]).items():
            among = source.among(grid, slice(None), slice(None))
            np.testing.assert_allclose(cosines.even, among.even, atol=1e-4)
