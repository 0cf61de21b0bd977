"""A network under its heads, and the heat maps of their scores."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import FunctionTransformer

from repro import run_table
from repro.estimators.build import build_estimator
from repro.estimators.heat_map import heat_map
from repro.estimators.kernel_average import KernelAverage
from repro.heads import svm
from repro.heads.nearest import NearestNeighbour
from repro.heads.ridge.kernel_ridge import KernelRidge
from repro.kernels import scaled_counts
from repro.support.errors import InputError
from repro.support.names import ESTIMATORS, NAMED
from tests.helpers.estimators import pipeline, shared_fit
from tests.helpers.samples import textures

CLEAN, LABELS = textures(3, 14, (12, 12))
IMAGES = (CLEAN + np.random.default_rng(1).normal(0, 150, CLEAN.shape)).astype(np.float32)
TRAIN, TEST, KNOWN = IMAGES[::2], IMAGES[1::2], LABELS[::2]
SMALL = {"patch_size": 3, "n_filters": [3, 4], "block_size": 4}
HYBRID, PYRAMID = SMALL | {"name": "hybridnet"}, SMALL | {"name": "hybridnet", "pyramid": [2, 1]}
HEADS = {name: {"name": name} for name in ("nearest", "ridge", "svm", "softmax")}


@pytest.mark.parametrize("network", [HYBRID, PYRAMID], ids=["code maps", "features"])
def test_scores_depend_on_neither_batches_nor_the_other_classifiers(network, monkeypatch):
    together = shared_fit(network, *HEADS.values()).fit(TRAIN, KNOWN).scores(TEST)
    monkeypatch.setattr("repro.estimators.shared_fit.MAX_PRODUCTS", 5 * len(TRAIN))
    monkeypatch.setattr("repro.estimators.shared_fit.MAX_FEATURE_ROWS", 4)
    for head, expected in zip(HEADS.values(), together, strict=True):
        fused = shared_fit(network, head).fit(TRAIN, KNOWN, test=TEST)
        assert_array_equal(fused.predict(TEST)[0], expected.argmax(axis=1))
        assert_array_equal(fused.predict(TEST[::-1])[0], expected.argmax(axis=1)[::-1])
        assert_allclose(
            pipeline(network, head).fit(TRAIN, KNOWN).scores(TEST), expected, 1e-4, 1e-5
        )


def test_a_table_asks_its_nearest_neighbour_head(monkeypatch):
    monkeypatch.setattr(NearestNeighbour, "predict", lambda head, X: np.zeros(len(X), int))
    assert run_table("digits", rows="pcanet", columns="nearest", trials=1).accuracy.item() < 15


@pytest.mark.parametrize("name", sorted(set(NAMED["classifier"]) - {"cnn", "probe"}))
def test_every_estimator_survives_clone(name):
    hog = {"name": "hog", "cells": 2}
    needed = {
        "auto": {"effort": "quick"},
        "kernel-average": {"members": [{"size": [12, 12], "network": hog}]},
        "best-kernel": {"networks": [hog]},
    }
    settings = {"network": {"name": "images"} if name in ESTIMATORS else HYBRID}
    estimator = build_estimator(
        settings | {"classifier": {"name": name} | needed.get(name, {})}, (12, 12, 1)
    )
    twin = clone(estimator.fit_trial(TRAIN, KNOWN))
    assert not hasattr(twin, "classes_")
    assert_array_equal(twin.fit_trial(TRAIN, KNOWN).scores(TEST), estimator.scores(TEST))


def test_a_users_transformer_can_be_a_member_of_an_average():
    flat = FunctionTransformer(lambda X: X.reshape(len(X), -1))
    theirs, ours = (
        KernelAverage([{"size": [12, 12], "network": network}]).fit(TRAIN, KNOWN).scores(TEST)
        for network in (flat, {"name": "pixels"})
    )
    assert_allclose(theirs, ours)


@pytest.mark.parametrize("batch_floats", [1, 2000, 10**6])
def test_a_pyramid_kept_as_counts_trains_the_same_svm(batch_floats, monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_SAMPLES", 0)
    monkeypatch.setattr(scaled_counts, "BATCH_FLOATS", batch_floats)
    method = pipeline(PYRAMID, HEADS["svm"]).fit(TRAIN, KNOWN)
    compact, features = method.network.compact_features(TRAIN), method.network.features(TRAIN)
    assert compact.counts.nbytes == features.nbytes / 4
    assert_array_equal(compact[:], features)
    assert_array_equal(method.head.coef_, svm.LinearSVM().fit(features, KNOWN).coef_)


@pytest.mark.parametrize("layout", ["csc", "coo", "lil", "dok", "bsr"])
def test_a_users_transformer_may_give_any_sparse_layout(layout, monkeypatch):
    Path(f"flat_{layout}.py").write_text(
        "from scipy import sparse\n"
        "class Flat:\n"
        "    def fit(self, X, y): return self\n"
        "    def transform(self, X):\n"
        f"        return sparse.{layout}_array(X.reshape(len(X), -1))\n"
    )
    monkeypatch.setattr(svm, "MAX_GRAM_SAMPLES", 0)
    ours, dense = (
        shared_fit(network, HEADS["svm"], HEADS["nearest"])
        .fit(TRAIN / 999, KNOWN)
        .scores(TEST / 999)
        for network in ({"_target_": f"flat_{layout}.Flat"}, {"name": "pixels"})
    )
    assert_allclose(ours, dense, atol=1e-4)


def test_the_svm_warns_only_when_it_stops_at_its_limit(monkeypatch):
    X = TRAIN.reshape(len(TRAIN), -1) / 999
    with warnings.catch_warnings(action="error"):
        svm.LinearSVM().fit(X, KNOWN)
    monkeypatch.setattr(svm, "MAX_EPOCHS", 1)
    with pytest.warns(ConvergenceWarning, match="classifier.C"):
        svm.LinearSVM().fit(X, KNOWN)


@pytest.mark.parametrize(
    "network",
    [HYBRID, PYRAMID | {"cell_components": 3}, SMALL | {"name": "pcanet-plus"}, {"name": "pixels"}],
    ids=str,
)
@pytest.mark.parametrize(("head", "max_gram_samples"), [("ridge", 0), ("svm", 0), ("svm", 99)])
def test_a_linear_heads_contributions_add_up(network, head, max_gram_samples, monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_SAMPLES", max_gram_samples)
    method = pipeline(network, HEADS[head]).fit(TRAIN / 999, KNOWN)
    heat, intercept = heat_map(method, TEST[0] / 999, 1)
    assert heat.shape == (12, 12)
    assert heat.sum() + intercept == pytest.approx(method.scores(TEST[:1] / 999)[0, 1], abs=1e-4)


@pytest.mark.parametrize("head", ["nearest", "svm", "attention"])
def test_the_heat_map_lies_where_the_classes_differ(head):
    images = np.zeros_like(CLEAN)
    images[:, :2, 10:] = CLEAN[:, :2, 10:]
    method = pipeline(HYBRID | {"overlap": 0}, {"name": head}).fit(images, LABELS)
    own, other = (heat_map(method, images[0], column)[0] for column in (0, 1))
    row, column = np.unravel_index((own - other).argmax(), own.shape)
    assert row < 4 < 7 < column


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_kernel_ridge_centres_a_cascade_from_inner_products_as_from_features(kernel):
    head = {"name": "kernel-ridge", "kernel": kernel, "centre": True}
    method = pipeline(HYBRID, head).fit(TRAIN, KNOWN)
    assert method.training_images() is not None
    train, test = (method.network.transform(images).toarray() for images in (TRAIN, TEST))
    expected = KernelRidge(kernel).fit(train, KNOWN).scores(test)
    assert_allclose(method.scores(TEST), expected, atol=1e-3)
    average = KernelAverage([{"size": [12, 12], "network": HYBRID, "kernel": kernel}])
    (source,) = average.fit(TRAIN, KNOWN).kernel_.sources
    assert_allclose(source.centring_.means, method.head.centring_.means)


@pytest.mark.parametrize("name", ["auto", "cnn", "probe"])
def test_an_estimator_behind_a_network_is_refused_before_any_work(name):
    with pytest.raises(InputError, match="cannot follow hog"):
        build_estimator({"network": {"name": "hog"}, "classifier": {"name": name}}, (12, 12, 1))


def test_mirrored_needs_a_network_that_mirrors():
    with pytest.raises(InputError, match="mirror=true"):
        pipeline({"name": "patchnet"}, {"name": "kernel-ridge", "mirrored": True}).check(
            (16, 16, 1)
        )
