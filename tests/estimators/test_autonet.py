"""AutoNet's choices, what may reach them, and its saved form."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

from repro import AutoNet, load_model
from repro.data.duplicates import held_out_together
from repro.data.images import resize
from repro.estimators.autonet.candidates import EFFORTS, candidates
from repro.estimators.autonet.search import Search
from repro.estimators.best_kernel import BestKernel
from repro.estimators.kernel_average import KernelAverage
from repro.support import resources
from repro.support.errors import InputError
from tests.conftest import records
from tests.helpers.samples import textures, write_class_folders

DIGITS = load_digits()
IMAGES, LABELS = (DIGITS.images * 15).astype(np.uint8), DIGITS.target


@pytest.fixture(autouse=True)
def few_filters(monkeypatch):
    monkeypatch.setitem(EFFORTS, "normal", replace(EFFORTS["normal"], n_filters=(16, 32)))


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
    assert not model.average_.members[0].invariant
    assert model.choices_["expected_accuracy"] > 95
    either_way = IMAGES[:60].copy()
    either_way[::3] = either_way[::3, :, ::-1]
    assert any(one.invariant for one in AutoNet().fit(either_way, LABELS[:60]).average_.members)


def test_images_that_lie_any_way_up_get_a_turned_kernel_which_is_saved(repro):
    images = np.stack([np.rot90(image, number // 10) for number, image in enumerate(IMAGES[:160])])
    np.savez("d.npz", images=images[:60], labels=LABELS[:60])
    assert "treats rotated and flipped images alike" in repro(
        "fit", "dataset.path=d.npz", "model=m"
    )
    assert np.mean(load_model("m").predict(images[60:]) == LABELS[60:160]) > 0.75


def test_a_kind_that_lags_gets_no_larger_side():
    images = resize(IMAGES[LABELS == 2][:20, ..., None], (100, 100))
    images[10:] = images[10:, ::-1]  # the classes are upright and upside down
    listed = [one for one in candidates(EFFORTS["normal"], (100, 100, 1), 20) if one.cells]
    listed = [one for one in listed if one.invariant and one.cells == (2, "mean")]
    search = Search(listed, images, np.repeat([0, 1], 10), np.arange(20), 3, 0, False)
    assert not search.best()[0].described["turns"]
    computed = {search.sources[number].shape[0] for number, _ in search.cosines}
    assert computed == {32, 48, 64}


def test_own_files_are_read_large_yet_split_as_for_other_rows(repro, monkeypatch):
    write_class_folders(Path("large"), *textures(2, 4, (100, 200)))
    shapes, fit = [], AutoNet.fit_trial
    monkeypatch.setattr(
        AutoNet, "fit_trial", lambda s, X, *a: shapes.append(X.shape) or fit(s, X, *a)
    )
    quick = "+table.rows.auto.classifier.effort=quick"
    folder = repro.run(
        "table=custom", "dataset.path=large", "rows=[pixels,auto]", "trials=1", quick
    )
    assert shapes == [(4, 80, 160)]
    pixels, auto = records(folder / "trials.csv")
    assert (pixels["n_features"], pixels["split_id"]) == (str(32 * 64), auto["split_id"])
    fit = "fit", "dataset.path=large", "model=m", "classifier.effort=quick"
    assert "at 80×160 pixels" in repro(*fit)
    assert "at 40×80 pixels" in repro(*fit, "dataset.longest_side=80")
    assert "at 45×90 pixels" in repro(*fit, f"dataset.most_pixels={8 * 90**2}")
    monkeypatch.setattr("repro.support.components.MAX_PIXELS", 8 * 100**2)
    assert "at 50×100 pixels" in repro(*fit)


def test_a_rival_gets_the_grid_that_suits_it():
    grids = [{"name": "lbp", "grids": [side]} for side in (1, 4)]
    rival = BestKernel(grids).fit(IMAGES[:100], LABELS[:100])
    assert rival.choices_["network"]["grids"] == [4]
    alone = KernelAverage([{key: rival.choices_[key] for key in ("size", "network", "kernel")}])
    expected = alone.fit(IMAGES[:100], LABELS[:100]).scores(IMAGES[100:150])
    np.testing.assert_allclose(rival.scores(IMAGES[100:150]), expected, atol=1e-4)


def test_copies_mirror_images_and_groups_are_held_out_together():
    rng = np.random.default_rng(0)
    images, labels = IMAGES[:40], np.tile(rng.integers(4, size=40), 2)
    near_copies = np.vstack([images, images + 1])

    def expected(images, join_copies=False, **groups):
        return (
            AutoNet(join_copies=join_copies)
            .fit(images, labels, **groups)
            .choices_["expected_accuracy"]
        )

    assert expected(near_copies) > 70  # the labels are random: this is the leak that is guarded
    assert expected(near_copies, groups=np.tile(np.arange(40), 2).astype(str)) < 55
    assert expected(near_copies, join_copies=True) < 55
    with_mirrored = np.vstack([images, images[:, :, ::-1]])
    assert expected(with_mirrored) < 55
    assert expected(with_mirrored, groups=np.arange(80) // 4) < 55


def test_groups_that_share_a_copy_become_one():
    a, b, c, d, e = IMAGES[:5]
    images = np.stack([a, b, b[:, ::-1], c, c, d, e])
    assert held_out_together(images, LABELS[:7], None)[0].tolist() == [0, 1, 1, 2, 2, 3, 4]
    assert held_out_together(images, LABELS[:7], list("ppqqrst"))[0].tolist() == [
        0,
        0,
        0,
        0,
        0,
        1,
        2,
    ]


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
    assert {one.described["name"] for one in small} == {"pcanet", "patchnet", "levels"}
    assert {(one.described["name"], one.kernel) for one in large} == {
        ("patchnet", "rbf"),
        ("levels", "rbf"),
    }


def test_test_images_and_labels_cannot_reach_a_choice(repro, tmp_path, monkeypatch):
    """Two runs of a table differ in all of their test part, yet fit the same model to the bit."""
    models, fit = [], AutoNet.fit_trial

    def recorded(self, X, y, groups=None):
        models.append(fit(self, X, y, groups))
        return self

    monkeypatch.setattr(AutoNet, "fit_trial", recorded)
    for name, images, labels in (
        ("true", IMAGES[60:90], LABELS[60:90]),
        ("other", 255 - IMAGES[100:150], LABELS[200:250]),
    ):
        path = tmp_path / f"{name}.npz"
        np.savez(path, x_train=IMAGES[:60], y_train=LABELS[:60], x_test=images, y_test=labels)
        row = "+table.rows.tried={classifier:{name:auto}}"
        repro("run", "table=custom", f"dataset.path={path}", row, "rows=[tried]")
    assert len(models) == 2
    assert len(models[0].held_out_.rows) == 60
    assert_same_arrays(*(model.average_.arrays() for model in models))


@pytest.mark.parametrize("exact", [True, False])
def test_both_families_are_restored_from_their_arrays(monkeypatch, exact):
    monkeypatch.setattr(
        "repro.estimators.autonet.search.Search.best", lambda s: [s.listed[0], s.listed[-3]]
    )
    model, restored = AutoNet(exact=exact).fit(IMAGES[:40], LABELS[:40]), AutoNet()
    assert [one.described["name"] for one in model.average_.members] == ["pcanet", "patchnet"]
    restored.restore({name: np.asarray(a) for name, a in model.arrays().items()}, (8, 8, 1))
    np.testing.assert_array_equal(*(m.predict_proba(IMAGES[40:70]) for m in (model, restored)))
    assert restored.summary_ == model.summary_
    # Test images get the kernel that training images got, or the fit would not interpolate.
    assert model.score(IMAGES[:40], LABELS[:40]) == 1
    for source in model.average_.kernel_.sources if exact else ():
        for section, cosines in enumerate(source.against(IMAGES[:40, ..., None])):
            among = source.among(section, slice(None), slice(None))
            np.testing.assert_allclose(cosines.even, among.even, atol=1e-4)


def test_a_saved_model_predicts_the_same_in_a_new_process(repro, tmp_path):
    data, model = tmp_path / "digits.npz", tmp_path / "auto.model"
    np.savez(data, images=IMAGES[:80], labels=LABELS[:80])
    settings = "network=auto", "classifier.effort=quick", "dataset.size=8"
    assert "Expect about" in repro("fit", f"dataset.path={data}", f"model={model}", *settings)
    program = (
        "import sys, numpy as np, repro; folder = sys.argv[1];"
        "model = repro.load_model(folder + '/auto.model');"
        "np.save(folder + '/chances', model.predict_proba(np.load(folder + '/new.npy')))"
    )
    np.save(tmp_path / "new.npy", IMAGES[80:140])
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    chances = np.load(tmp_path / "chances.npy")
    np.testing.assert_array_equal(chances, load_model(model).predict_proba(IMAGES[80:140]))
    assert np.mean(chances.argmax(axis=1) == LABELS[80:140]) > 0.8


def test_too_little_memory_is_refused(repro):
    np.savez("digits.npz", images=IMAGES, labels=LABELS)
    settings = "dataset.path=digits.npz", "model=m", "network=auto", "memory_gb=0.42"
    assert "raise memory_gb" in repro.refuses("fit", *settings)


def test_its_choice_runs_as_an_ordinary_row(repro):
    np.savez(
        "d.npz",
        x_train=IMAGES[:50],
        y_train=LABELS[:50],
        x_test=IMAGES[50:350],
        y_test=LABELS[50:350],
    )
    table = "table=custom", "dataset.path=d.npz"
    searched = repro.run(*table, "rows=auto")
    ((choices,),) = (
        c["choices"] for c in json.loads((searched / "provenance.json").read_text())["cells"]
    )
    Path("mine/table").mkdir(parents=True)
    own = {
        "defaults": ["custom", "_self_"],
        "table": {"rows": {"own": {"classifier": choices["classifier"]}}},
    }
    Path("mine/table/own.yaml").write_text(f"# @package _global_\n{json.dumps(own)}")
    written = repro.run("--config-dir", "mine", "table=own", table[1], "rows=own")
    first, second = (
        [(r["true"], r["predicted"], r["count"]) for r in records(folder / "confusion.csv")]
        for folder in (searched, written)
    )
    assert first == second
    assert any(true != predicted for true, predicted, _ in first)


def test_a_saved_model_does_not_follow_todays_constants(repro, monkeypatch):
    np.savez("d.npz", images=IMAGES[:40], labels=LABELS[:40])
    repro("fit", "dataset.path=d.npz", "model=m", "network=auto")
    expected = load_model("m").predict_proba(IMAGES[40:60])
    monkeypatch.setitem(EFFORTS, "normal", replace(EFFORTS["normal"], n_filters=(96, 96)))
    monkeypatch.setattr("repro.features.patchnet.network.GAUSSIAN_REACH", 1)
    np.testing.assert_array_equal(load_model("m").predict_proba(IMAGES[40:60]), expected)
    assert "kernel-average" in repro("inspect", "model=m")


def test_a_choice_of_autonets_reads_the_files_as_autonet_does(repro):
    write_class_folders(Path("large"), *textures(3, 4, (80, 80)))
    row = "classifier.name=kernel-average", "classifier.members=[{size:[72,72],network:{name:lbp}}]"
    assert "at 80×80 pixels" in repro("fit", "dataset.path=large", "model=m", *row)


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ({"size": [8, 8]}, "a size and a network"),
        ({"size": [8], "network": {"name": "pixels"}}, "height, width"),
        ({"size": [8, 8], "network": {"_target_": "os.getcwd"}}, "is a transformer"),
        ({"size": [8, 8], "network": {"name": "pixels"}, "kernal": "rbf"}, "mean 'kernel'"),
        ({"size": [8, 8], "network": {"name": "pixels"}, "invariant": True}, "mirror=true"),
    ],
)
def test_a_wrong_member_is_refused(member, message):
    with pytest.raises(InputError, match=message):
        KernelAverage([member]).check((8, 8, 1))
