"""The nearest neighbour found from bytes is the exact one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin
from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_distances

from repro import Cascade
from repro.kernels import byte_gram
from repro.support.resources import Limits, limited
from tests.helpers.estimators import pipeline


@pytest.fixture
def noise(rng):
    """All distances are alike, so that rounding does change some nearest neighbours."""
    return rng.random((900, 12, 12))


@pytest.mark.parametrize("last", [4, 7])
@pytest.mark.parametrize("pooling", ["histogram", "entropy", np.sqrt, np.log])
def test_nearest_labels_are_those_of_the_exact_features(noise, pooling, last):
    network = Cascade("random", pooling, 3, (3, last), 8).fit(noise)
    features, labels = network.transform(noise).toarray().astype(float), np.arange(150) % 40
    expected = labels[pairwise_distances_argmin(features[150:], features[:150])]
    for limits in Limits(2, 10**9), Limits(1, 10**5):
        with limited(limits):
            assert_array_equal(network.nearest_labels(noise[:150], labels, noise[150:]), expected)


@pytest.mark.parametrize("last", [4, 7])
@pytest.mark.parametrize(
    ("pooling", "side"), [("entropy", 14), ("entropy", 16), ("histogram", 16), (np.sqrt, 16)]
)
def test_so_are_those_of_large_blocks(rng, pooling, side, last):
    images = rng.random((300, 24, 28))
    images[::7, :19] = 0
    network = Cascade("random", pooling, 3, (3, last), side).fit(images)
    features, labels = network.transform(images).toarray().astype(float), np.arange(100)
    expected = pairwise_distances_argmin(features[100:], features[:100])
    for limits in Limits(2, 10**9), Limits(1, 10**5):
        with limited(limits):
            assert_array_equal(network.nearest_labels(images[:100], labels, images[100:]), expected)


def test_so_are_those_of_near_duplicates_whose_distances_are_below_the_rounding(rng):
    images = rng.random((1, 32, 32)) + 0.002 * rng.random((60, 32, 32))
    network = Cascade("random", "entropy", 3, (3, 7), 12).fit(images)
    features = network.transform(images).toarray().astype(float)
    distances = pairwise_distances(features[30:], features[:30])
    found = network.nearest_labels(images[:30], np.arange(30), images[30:])
    assert_allclose(distances[range(30), found], distances.min(axis=1), 0.01)


def test_a_tie_goes_to_the_first_training_image(noise):
    network, train = Cascade("random", "entropy", 3, (3, 4), 8).fit(noise), noise[[0, 1, 1, 0]]
    assert network.nearest_labels(train, np.array([3, 2, 1, 0]), noise[:2]).tolist() == [3, 2]


def test_histograms_have_the_same_gram_matrix_without_byte_products(noise, monkeypatch):
    network = Cascade("random", "histogram", 3, (3, 4), 8).fit(noise)
    first = network.gram(noise[:150], noise[150:200], with_train=True)
    monkeypatch.setattr(byte_gram, "HAS_BYTE_PRODUCTS", False)
    second = network.gram(noise[:150], noise[150:200], with_train=True)
    for name, array in vars(first).items():
        assert_array_equal(array, vars(second)[name])


@pytest.mark.parametrize("network", [{"name": "pcanet", "pooling": "entropy"}, {"name": "lbp"}])
@pytest.mark.parametrize(
    ("metric", "distance"),
    [("cosine", cosine_distances), ("chi2", lambda a, b: -additive_chi2_kernel(a, b))],
)
def test_other_metrics_score_by_scikit_learns_distances(noise, network, metric, distance):
    train, test, labels = noise[:20], noise[20:50], np.arange(20) % 4
    method = pipeline(network, {"name": "nearest", "metric": metric}).fit(train, labels)
    features = sparse.csr_array(method.network.features(noise[:50])).toarray().astype(float)
    by_class = distance(features[20:], features[:20]).reshape(30, 5, 4).min(axis=1)
    expected = by_class.min(axis=1, keepdims=True) - by_class
    assert_allclose(method.scores(test), expected, atol=1e-5 * by_class.max())
    assert_array_equal(method.predict(test), by_class.argmin(axis=1))
    method.forget_images()
    restored = pipeline(network, {"name": "nearest", "metric": metric})
    restored.restore(method.arrays(), (12, 12, 1))
    assert_allclose(restored.scores(test), expected, atol=1e-5 * by_class.max())


def test_chi2_refuses_negative_features(noise):
    with pytest.raises(ValueError, match="compares histograms"):
        pipeline({"name": "pixels"}, {"name": "nearest", "metric": "chi2"}).fit(-noise[:2], [0, 1])
