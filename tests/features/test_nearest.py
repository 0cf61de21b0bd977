"""The nearest neighbour found from bytes is the exact one."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import pairwise_distances_argmin

from repro import Cascade
from repro.kernels import byte_gram
from repro.support.resources import Limits, limited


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
