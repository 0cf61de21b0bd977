"""A researcher's own learner, pooling and step between layers."""

import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from sklearn.cluster import KMeans

from repro import Cascade, CCANet, HybridNet, ODMTCNet, PCANet, TFNet
from repro.features.cascade import layer_input as layer
from repro.support.components import build
from repro.support.errors import InputError
from repro.support.resources import Limits, limited
from tests.conftest import records
from tests.helpers import reference
from tests.helpers.samples import textures

COLOUR, LABELS = textures(4, 10, (12, 14, 3))
GREY = COLOUR[..., 0]
SMALL = {"patch_size": 3, "n_filters": (3, 4), "block_size": 4}


def kmeans(patches, n_filters):
    X, _ = patches.sample(2000)
    return KMeans(n_filters, random_state=0).fit(X).cluster_centers_


def same(first, second):
    return first.shape == second.shape and (first != second).nnz == 0


def seen_by_a_learner(images, labels=None, **settings):
    seen = []

    def spy(patches, n_filters):
        seen.append(patches)
        return patches.rng.normal(size=(n_filters, *patches.shape))

    return Cascade(spy, **SMALL, **settings).fit(images, labels), seen


def all_patches(maps, padded=False):
    """(images, patches, channels·9), each channel less its mean."""
    raw = np.array([reference.im2col(m.astype(float), 3, padded) for m in maps])
    by_channel = raw.reshape(*raw.shape[:2], -1, 9)
    return (by_channel - by_channel.mean(axis=3, keepdims=True)).reshape(raw.shape)


@pytest.mark.parametrize("between", [None, np.abs])
def test_own_filters_and_pooling_equal_plain_numpy(between):
    net = Cascade(kmeans, np.sqrt, **SMALL, between=between).fit(COLOUR)
    first, second = net.filters_
    assert (first.shape, second.shape) == ((3, 3, 3, 3), (4, 1, 3, 3))

    def respond(maps, filters):
        flat = reference.im2col(maps, 3, True) @ filters.reshape(len(filters), -1).T
        return flat.T.reshape(-1, 12, 14)

    maps = (between or np.asarray)(respond(COLOUR[7].transpose(2, 0, 1).astype(float), first))
    codes = [reference.hashed(respond(one[None], second) > 0) for one in maps]
    expected = np.sqrt([reference.block_counts(code, 16, 4, 0.5) for code in codes]) / 4
    features = net.transform(COLOUR).toarray()
    assert_allclose(features[7], expected.ravel(), rtol=1e-6)
    assert_allclose(net.gram(COLOUR, COLOUR[:5]).test, features[:5] @ features.T, rtol=1e-5)


def test_a_learner_gets_exact_moments_over_many_tiles(monkeypatch):
    monkeypatch.setattr(layer, "TILE_PIXELS", 1)
    net, (first, second) = seen_by_a_learner(COLOUR, np.array(list("dcba"))[LABELS])
    maps = net.branches_[0].maps(COLOUR, 1)
    for patches, expected in (first, COLOUR.transpose(0, 3, 1, 2)), (second, maps):
        X = all_patches(expected).reshape(4, -1, math.prod(patches.shape))
        tolerance = {"atol": 1e-9 * np.abs(X).max() ** 2}
        assert_allclose(patches.covariance, np.cov(np.vstack(X).T, bias=True), **tolerance)
        assert_allclose(patches.mean, X.mean(axis=(0, 1)), **tolerance)
        assert_allclose(patches.class_means, X.mean(axis=1)[::-1], **tolerance)
        assert patches.class_counts.tolist() == [X.shape[1]] * 4
    assert (first.depth, second.depth) == (0, 1)


def test_a_sample_holds_real_patches_with_their_images_labels():
    _, (patches, _) = seen_by_a_learner(COLOUR, np.arange(40) + 0.5)
    X, y = patches.sample(501)
    every = all_patches(COLOUR.transpose(0, 3, 1, 2))
    assert X.shape == (501, 27)
    assert all(np.isclose(every[int(i)], x).all(axis=1).any() for x, i in zip(X, y, strict=True))
    assert len(np.unique(y)) == 40
    assert not np.array_equal(patches.sample(501)[0], X)
    assert len(patches.sample(10**9)[0]) == 40 * 10 * 12
    assert seen_by_a_learner(COLOUR)[1][0].sample(5)[1] is None


def test_moments_are_computed_only_if_asked_for(monkeypatch):
    monkeypatch.setattr(layer, "PatchSums", None)
    assert len(Cascade(kmeans, **SMALL).fit(GREY).filters_) == 2
    with pytest.raises(TypeError):
        Cascade("pca", **SMALL).fit(GREY)


def test_threads_change_no_filter():
    fitted = []
    for threads in 1, 3:
        with limited(Limits.of(threads)):
            fitted.append(Cascade(kmeans, **SMALL).fit(GREY).filters_[1])
    assert_array_equal(*fitted)


def test_each_view_has_its_own_channels_and_filters():
    images = np.concatenate([COLOUR, 2 * COLOUR[..., :1].astype(int), COLOUR[:, ::-1, :, :2]], 3)
    net, seen = seen_by_a_learner(images, views=(3, 1, 2))
    assert [patches.shape[0] for patches in seen] == [3, 1, 2, 1, 1, 1]
    assert [filters.shape[1] for filters in net.filters_] == [6, 3]
    colour, doubled, _ = (view.sample(50)[0] for view in seen[0].views)
    assert_allclose(2 * colour[:, :9], doubled, atol=1e-9)
    X = np.vstack(all_patches(images[..., 4:].transpose(0, 3, 1, 2), padded=True))
    assert_allclose(seen[2].covariance, np.cov(X.T, bias=True), atol=1e-6)
    assert net.transform(images).shape[1] == 3 * 3 * 30 * 16


@pytest.mark.parametrize("views", [(1, 1, 1), (2, 1)])
def test_cca_finds_what_any_number_of_views_share(views, rng):
    stripes = 30 * rng.normal(size=(40, 12, 1, 1))
    images = stripes + 5 * rng.normal(size=(40, 12, 14, 3))
    net = Cascade("cca", patch_size=3, n_filters=[2], block_size=4, views=views).fit(images)
    responses = [branch.maps(images)[::2].ravel() for branch in net.branches_]
    assert np.abs(np.corrcoef(responses)).min() > 0.9


@pytest.mark.parametrize(
    ("preset", "learner", "pooling"),
    [
        (PCANet, "pca", "histogram"),
        (TFNet, "tensor", "histogram"),
        (HybridNet, ["pca", "tensor"], "histogram"),
        (CCANet, "cca", "histogram"),
        (ODMTCNet, "dca", "entropy"),
        (ODMTCNet, "dca", lambda p: -p * np.log2(p)),
        (ODMTCNet, "dca", lambda p: -p * math.log2(p) if p else 0),
        (PCANet, "pca", lambda p: 16 * p),
    ],
)
def test_a_preset_is_the_cascade_with_its_settings(preset, learner, pooling):
    nets = preset(**SMALL), Cascade(learner, pooling, **SMALL)
    assert same(*(net.fit_transform(COLOUR[..., :2], LABELS) for net in nets))


def test_a_pooling_object_reads_the_last_responses():
    class Energy:
        def pool(self, responses):
            return np.square(responses).mean(axis=(3, 4))

    net = Cascade("pca", Energy(), **SMALL | {"block_size": 99}).fit(GREY)
    net.pooling.pool = None  # the fitted network has its own copy
    first, second = reference.pcanet_banks(GREY[:, None], 3, (3, 4))
    maps = reference.respond(GREY[5, None], first)
    expected = [np.square(reference.respond(m[None], second)).mean(axis=(1, 2)) for m in maps]
    assert_allclose(net.transform(GREY).toarray()[5], np.ravel(expected), rtol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "pcaa"}, "did you mean 'pca'"),
        ({"learner": lambda p, n: np.ones((9, n))}, r"one filter a row, of shape \(3, 9\)"),
        ({"learner": lambda p, n: None}, "one filter a row"),
        ({"learner": lambda p, n: np.ones((n + 1, 9))}, "gave 4 filters, but was asked for 3"),
        ({"learner": lambda p, n: np.full((n, 9), np.nan)}, "NaN or infinite"),
        ({"learner": lambda p, n: p.class_means}, "requires y"),
        ({"learner": "cca"}, "needs two views"),
        ({"pooling": np.exp}, "an empty bin is always worth 0"),
        ({"pooling": np.sum}, "one finite number for each fraction"),
        ({"pooling": lambda p: np.log(1 - p)}, "one finite number for each fraction"),
        ({"between": lambda maps: maps[::2]}, "as many maps"),
        ({"between": lambda maps: maps[:, :2]}, "larger than the 2×14 maps of layer 2"),
        ({"stride": 4, "patch_size": (3, 2)}, "larger than the 1×1 maps of the last layer"),
        ({"block_size": (4, 15)}, r"use \[12, 14\] or less"),
        ({"learner": lambda p, n: np.ones((0, 9))}, "gave 0 filters"),
        ({"learner": lambda p, n: (np.ones((n, 9)), np.ones(9))}, "a bias of shape"),
        ({"learner": lambda p, n: (np.ones((n, 9)), np.nan)}, "NaN or infinite"),
        ({"learner": KMeans()}, "a function of"),
        ({"pooling": KMeans}, "give an instance"),
        ({"between": np.abs, "n_filters": [4]}, "no effect with one layer"),
        ({"views": [2, 1]}, "does not divide"),
    ],
)
def test_a_faulty_part_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Cascade(**SMALL | settings).fit(GREY)


def test_yaml_names_functions_and_objects_of_the_working_folder(repro, noisy):
    Path("my_parts.py").write_text(
        "def drawn(patches, n_filters, n=100):\n"
        "    return patches.sample(n)[0][-n_filters:]\n"
        "class Peak:\n"
        "    def __init__(self, sign): self.sign = sign\n"
        "    def pool(self, responses): return (self.sign * responses).max(axis=(3, 4))\n"
    )
    learner, peak = (
        {"_target_": "my_parts.drawn", "n": 7},
        {"_target_": "my_parts.Peak", "sign": -1},
    )
    net = build("network", {"name": "cascade", "learner": learner, "pooling": peak})
    assert (net.learner.keywords, net.pooling.sign) == ({"n": 7}, -1)
    with pytest.raises(InputError, match="did you mean 'sign'"):
        build("network", {"name": "cascade", "pooling": {"_target_": "my_parts.Peak", "sgn": 1}})
    Path("mine/table").mkdir(parents=True)
    Path("mine/table/own.yaml").write_text(
        "# @package _global_\ndefaults: [custom, _self_]\ntable:\n  rows:\n    own:\n"
        "      network: {name: cascade, learner: {_target_: my_parts.drawn},"
        " pooling: {_target_: numpy.sqrt}}\n"
    )
    folder = repro.run("--config-dir", "mine", "table=own", *noisy[1:], "rows=[own]")
    assert len(records(folder / "trials.csv")) == 3


def test_ldanet_equals_explicit_patches_of_class_means():
    rows = slice(7, None)  # so that the classes differ in size
    images, labels = COLOUR[rows], LABELS[rows]
    net = build("network", SMALL | {"name": "ldanet"}).fit(images, labels)
    for depth, bank in enumerate(net.branches_[0].banks):
        maps = net.branches_[0].maps(images, depth)
        X = all_patches(maps).reshape(len(images), -1, maps.shape[1] * 9)
        means = np.array([X[labels == c].mean(axis=0) for c in range(4)])
        between = np.vstack(means - means.mean(axis=0))
        within = np.vstack((X - means[labels]) / np.sqrt(np.bincount(labels))[labels, None, None])
        basis = linalg.orth(between.T, 1e-9)
        scatters = [basis.T @ x.T @ x @ basis for x in (between, within)]
        scatters[1] += 1e-4 * np.trace(scatters[1]) / len(basis.T) * np.eye(len(basis.T))
        expected = (basis @ linalg.eigh(*scatters)[1])[:, ::-1][:, : len(bank)].T
        cosines = np.sum(expected * bank.weights.reshape(len(bank), -1), axis=1)
        assert_allclose(np.abs(cosines), np.linalg.norm(expected, axis=1), rtol=1e-5)


def test_randnets_filters_depend_on_the_seed_and_not_on_the_images():
    def filters(images, seed):
        net = build("network", SMALL | {"name": "randnet"}, random_state=seed)
        return net.fit(images).filters_[1]

    assert_array_equal(filters(GREY, 0), filters(GREY[:3] // 2, 0))
    assert not np.allclose(filters(GREY, 0), filters(GREY, 1))
    assert_allclose(filters(GREY, 0).sum(axis=(1, 2, 3)), 0, atol=1e-12)


@pytest.mark.parametrize(("count", "products"), [(2, 4), (3, 4), (5, 9), (7, 9), (12, 16)])
def test_lomoi_keeps_its_strongest_filters_unless_eight_are_wanted(count, products):
    some, every = (
        TFNet(5, [n], 4).fit(GREY).branches_[0].banks[0].spectrum for n in (count, products)
    )
    assert_allclose(np.sort(some), np.sort(every)[-count:])


def test_lomois_eight_are_its_nine_without_the_last_but_one():
    eight, nine = (TFNet(5, [n], 4).fit(GREY).filters_[0] for n in (8, 9))
    assert_array_equal(eight, np.delete(nine, 7, axis=0))


@pytest.mark.parametrize("name", ["pcanet-plus", "pcanet-ii", "pixels", "2dpca"])
def test_a_network_fitted_on_grey_images_refuses_colour(name):
    with pytest.raises(InputError, match="was fitted on"):
        build("network", {"name": name}).fit(GREY).transform(COLOUR)


def test_a_function_of_whole_blocks_gets_whole_blocks():
    images = textures(2, 10, (12, 12))[0]
    settings = {"patch_size": 3, "n_filters": (2, 3), "block_size": 4}
    counts = Cascade(**settings).fit_transform(images).toarray().reshape(20, -1, 8)
    unit = Cascade(pooling=lambda p: p / np.linalg.norm(p, axis=-1, keepdims=True), **settings)
    expected = (counts / np.linalg.norm(counts, axis=-1, keepdims=True)).reshape(20, -1)
    np.testing.assert_allclose(unit.fit_transform(images).toarray(), expected, atol=1e-6)
    np.testing.assert_allclose(unit.gram(images, images).test, expected @ expected.T, rtol=1e-5)
    assert Cascade(pooling=np.sqrt, **settings).has_direct_gram((12, 12, 1))


@pytest.mark.parametrize("between", [lambda m: m - m.mean(axis=0), lambda m: m / np.abs(m).max()])
def test_a_step_that_mixes_maps_is_refused(between):
    with pytest.raises(ValueError, match="depend on the batch"):
        Cascade(between=between, patch_size=3, n_filters=(2, 3)).fit(textures(2, 3)[0])
