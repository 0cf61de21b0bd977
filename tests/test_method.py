"""The one route from images to scores, and what its parts say of themselves."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from repro import source
from repro.classify import svm
from repro.classify.inner_product import NearestNeighbour
from repro.experiment import method as method_module
from repro.experiment.contributions import heat_map
from repro.experiment.method import AS_GIVEN, Method
from repro.kernels import scaled_counts
from repro.networks.gram import Gram
from tests.conftest import records
from tests.samples import textures, write_class_folders

CLEAN, LABELS = textures(3, 14, (12, 12))
IMAGES = (CLEAN + np.random.default_rng(1).normal(0, 150, CLEAN.shape)).astype(np.float32)
TRAIN, TEST, KNOWN = IMAGES[::2], IMAGES[1::2], LABELS[::2]
SMALL = {"patch_size": 3, "n_filters": [3, 4], "block_size": 4}
HYBRID, PYRAMID = SMALL | {"name": "hybridnet"}, SMALL | {"name": "hybridnet", "pyramid": [2, 1]}
HEADS = {name: {"name": name} for name in ("nearest", "ridge", "svm", "softmax")}


def method_of(network, classifiers):
    return Method(AS_GIVEN, network, classifiers, IMAGES[:1])


@pytest.mark.parametrize("network", [HYBRID, PYRAMID], ids=["direct Gram", "features"])
def test_scores_depend_on_neither_batches_nor_the_other_classifiers(network, monkeypatch):
    together = method_of(network, HEADS).fit(TRAIN, KNOWN).scores(TEST)
    monkeypatch.setattr(method_module, "MOST_PRODUCTS", 5 * len(TRAIN))
    monkeypatch.setattr(method_module, "MOST_FEATURE_ROWS", 4)
    for key, head in HEADS.items():
        alone = method_of(network, {key: head})
        predicted = alone.fit_predict(TRAIN, KNOWN, None, TEST)[key]
        assert_array_equal(predicted, together[key].argmax(axis=1))
        assert_allclose(alone.fit(TRAIN, KNOWN).scores(TEST)[key], together[key], 1e-4, 1e-5)


@pytest.mark.parametrize("network", ["pcanet", "attn-hybridnet", "odmtcnet"])
def test_fit_scores_what_run_scores(repro, network):
    row = {"odmtcnet": "odmtcnet-2"}.get(network, network)
    clean, labels = textures(3, 60)
    images = (clean / 5 + np.random.default_rng(1).integers(200, size=clean.shape)).astype(np.uint8)
    train = np.arange(180) % 6 == 0
    for part, rows in ("train", train), ("test", ~train):
        write_class_folders(Path("split", part), images[rows], labels[rows])
    folder = repro.run("table=custom", "dataset.path=split", f"rows=[{row}]")
    (trial,) = records(folder / "trials.csv")
    printed = repro("fit", "dataset.path=split", "model=model", f"network={network}")
    assert float(trial["accuracy"]) < 100
    assert f"{float(trial['accuracy']):.2f}%" in printed


@pytest.mark.parametrize("floats_at_once", [1, 2000, 10**6])
def test_a_pyramid_kept_as_counts_trains_the_same_svm(floats_at_once, monkeypatch):
    monkeypatch.setattr(svm, "MOST_GRAM_SAMPLES", 0)
    monkeypatch.setattr(scaled_counts, "FLOATS_AT_ONCE", floats_at_once)
    method = method_of(PYRAMID, {"": HEADS["svm"]}).fit(TRAIN, KNOWN)
    compact, features = method.network.compact_features(TRAIN), method.network.features(TRAIN)
    assert compact.counts.nbytes == features.nbytes / 4
    assert_array_equal(compact[:], features)
    assert_array_equal(method.classifiers[""].coef_, svm.LinearSVM().fit(features, KNOWN).coef_)


def test_a_tie_goes_to_the_first_training_sample():
    train = np.array([[1.0, 0], [0, 1], [0, 1], [3, 3]])
    gram = Gram.of_features(train, np.array([[1.0, 1], [0, 1]]), with_train=False)
    model = NearestNeighbour().fit_gram(gram, np.array([2, 1, 0, 3]))
    assert_array_equal(model.predict_gram(gram.test), [2, 1])
    assert_allclose(model.scores_gram(gram.test), [[0, 0, 0, -7], [0, 0, -2, -13]], atol=1e-9)


@pytest.mark.parametrize("layout", ["csc", "coo", "lil", "dok", "bsr"])
def test_a_users_transformer_may_give_any_sparse_layout(layout, monkeypatch):
    Path(f"flat_{layout}.py").write_text(
        "from scipy import sparse\n"
        "class Flat:\n"
        "    def fit(self, X, y): return self\n"
        "    def transform(self, X):\n"
        f"        return sparse.{layout}_array(X.reshape(len(X), -1))\n"
    )
    monkeypatch.setattr(svm, "MOST_GRAM_SAMPLES", 0)
    heads = {name: HEADS[name] for name in ("svm", "nearest")}
    ours, dense = (
        method_of(network, heads).fit(TRAIN / 999, KNOWN).scores(TEST / 999)
        for network in ({"_target_": f"flat_{layout}.Flat"}, {"name": "pixels"})
    )
    for key in heads:
        assert_allclose(ours[key], dense[key], atol=1e-4)


def test_the_svm_refuses_a_sparse_matrix_that_lies():
    X = sparse.csr_matrix(np.eye(4))
    X.indices[2] = 10**6
    with pytest.raises(ValueError, match="indices"):
        svm.LinearSVM().fit(X, np.arange(4) % 2)


def test_the_svm_warns_only_when_it_stops_at_its_limit(monkeypatch):
    X = TRAIN.reshape(len(TRAIN), -1) / 999
    with warnings.catch_warnings(action="error"):
        svm.LinearSVM().fit(X, KNOWN)
    monkeypatch.setattr(svm, "MOST_EPOCHS", 1)
    with pytest.warns(ConvergenceWarning, match="classifier.C"):
        svm.LinearSVM().fit(X, KNOWN)


@pytest.mark.parametrize(
    "network",
    [HYBRID, PYRAMID | {"cell_components": 3}, SMALL | {"name": "pcanet-plus"}, {"name": "pixels"}],
    ids=str,
)
@pytest.mark.parametrize(("head", "most_gram_samples"), [("ridge", 0), ("svm", 0), ("svm", 99)])
def test_a_linear_heads_contributions_add_up(network, head, most_gram_samples, monkeypatch):
    monkeypatch.setattr(svm, "MOST_GRAM_SAMPLES", most_gram_samples)
    method = method_of(network, {head: HEADS[head]}).fit(TRAIN / 999, KNOWN)
    heat, intercept = heat_map(method, TEST[0] / 999, 1)
    assert heat.shape == (12, 12)
    assert heat.sum() + intercept == pytest.approx(
        method.scores(TEST[:1] / 999)[head][0, 1], abs=1e-4
    )


@pytest.mark.parametrize("head", ["nearest", "svm", "attention"])
def test_the_heat_map_lies_where_the_classes_differ(head):
    images = np.zeros_like(CLEAN)
    images[:, :2, 10:] = CLEAN[:, :2, 10:]
    method = method_of(HYBRID | {"overlap": 0}, {head: {"name": head}}).fit(images, LABELS)
    own, other = (heat_map(method, images[0], column)[0] for column in (0, 1))
    row, column = np.unravel_index((own - other).argmax(), own.shape)
    assert row < 4 < 7 < column


@pytest.mark.parametrize(
    "overrides",
    [["network.name=patchnet", "network.n_filters=8"], ["network=patchnet", "classifier.name=svm"]],
)
def test_fit_starts_afresh_for_a_component_of_another_kind(repro, photos, overrides):
    assert "Trained on 18" in repro("fit", "dataset.path=photos", "model=model", *overrides)
    assert "overwrite" in repro.refuses("fit", "dataset.path=photos", "model=photos/ant/00.png")


def test_a_kept_cell_goes_when_its_own_code_changes(repro, noisy, monkeypatch):
    code = "class Rows:\n fit = lambda s, X, y: s\n transform = lambda s, X: X[:, {}]\n"
    table = *noisy, "+table.rows.own={transformer:{_target_:edited.Rows}}"
    Path("edited.py").write_text(code.format(0))
    folder = repro.run(*table, "rows=own")
    # A new process has not yet looked in the working folder.
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry != str(Path.cwd())])
    monkeypatch.delitem(sys.modules, "edited")
    source.forget()
    assert "Left out" not in repro("run", *table, "rows=pixels")
    Path("edited.py").write_text(code.format(-1))
    source.forget()  # as a new process would
    assert "the code that they name has changed: own" in repro("run", *table, "rows=pixels")
    assert {record["row"] for record in records(folder / "trials.csv")} == {"pixels"}


def test_the_report_keeps_a_users_file_of_the_same_name(repro, noisy):
    repro.run(*noisy, "rows=pixels")
    Path("results/tables.tex").write_text("mine")
    repro("report")
    assert Path("results/tables.tex.bak").read_text() == "mine"
