"""PatchNet and K-means (tri) against their definitions, written out one patch at a time."""

import numpy as np
import pytest
from sklearn.base import clone

from repro import PatchNet
from repro.features.classical.hog import HOG
from repro.features.classical.lbp import LBP
from repro.features.patchnet.dictionary import kmeans, sample_patches, zca
from repro.features.patchnet.kmeans import KMeansTriangle
from repro.kernels.patches import pooled_responses
from repro.support import resources
from repro.support.errors import InputError


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def normalised_patches(image, k, floor=10):
    """(rows, columns, k·k·channels)."""
    h, w, _ = image.shape
    out = np.array(
        [[image[y : y + k, x : x + k].ravel() for x in range(w - k + 1)] for y in range(h - k + 1)],
        float,
    )
    out -= out.mean(axis=2, keepdims=True)
    return out / np.sqrt(out.var(axis=2, ddof=1, keepdims=True) + floor)


@pytest.mark.parametrize(
    ("h", "w", "channels", "k", "count"),
    [(12, 15, 3, 6, 40), (9, 6, 1, 6, 1), (7, 20, 2, 3, 32), (2, 2, 1, 2, 65)],
)
def test_the_kernel_equals_the_definition(h, w, channels, k, count):
    rng, images = np.random.default_rng(1), noise(3, h, w, channels)
    images[1], images[2, : h // 2] = 200, 255  # flat, and flat beside noise
    filters, bias = rng.normal(size=(count, k, k, channels)), rng.normal(size=count)
    grids = [
        tuple(np.maximum(0, rng.normal(size=(side, size - k + 1))) for size in (h, w))
        for side in (1, 3)
    ]
    found = pooled_responses(images, filters, bias, grids, 10, 0.5)
    for image, cells in zip(images, found, strict=True):
        z = normalised_patches(image, k) @ filters.reshape(count, -1).T + bias
        signs = np.maximum(0, np.stack([z, -z], axis=2) - 0.5)
        sums = [np.einsum("iy,jx,yxsf->ijsf", *grid, signs).reshape(-1, 2, count) for grid in grids]
        np.testing.assert_allclose(cells, np.vstack(sums), rtol=1e-4, atol=2e-3)


@pytest.mark.parametrize(
    "change",
    [
        {"images": noise(1, 8, 8, 3)},
        {"images": noise(1, 2, 8, 1)},
        {"filters": np.ones((2, 3, 4, 1))},
        {"bias": np.zeros(3)},
        {"grids": [(np.ones((2, 6)), np.ones((2, 7)))]},
        {"grids": []},
        {"whitening": np.eye(9)},
        {"variance_floor": 0},
    ],
)
def test_the_kernel_refuses_arrays_that_do_not_fit(change):
    good = {"images": noise(1, 8, 8, 1), "filters": np.ones((2, 3, 3, 1)), "bias": np.zeros(2)}
    good |= {"grids": [(np.ones((2, 6)),) * 2], "variance_floor": 1}
    assert pooled_responses(**good).shape == (1, 4, 2, 2)
    with pytest.raises(ValueError, match=r"fit|square|shape|floor|grid"):
        pooled_responses(**good | change)


def test_kmeans_triangle_equals_its_definition():
    images = noise(12, 13, 14, 3)
    network = KMeansTriangle(n_filters=37).fit(images)
    centroids, whitening = network.layer_.filters.reshape(37, -1), network.layer_.whitening
    sums = []
    for image in images:
        whitened = normalised_patches(image, 6) @ whitening[:, :-1].T + whitening[:, -1]
        distances = np.linalg.norm(whitened[:, :, None] - centroids, axis=3)
        codes = np.maximum(0, distances.mean(axis=2, keepdims=True) - distances)
        quadrants = codes[:4, :5], codes[:4, 5:], codes[4:, :5], codes[4:, 5:]
        sums.append(np.concatenate([quadrant.sum(axis=(0, 1)) for quadrant in quadrants]))
    variances = np.var(sums, axis=0)
    expected = (sums - np.mean(sums, axis=0)) / np.sqrt(variances + 0.01 * variances.mean())
    np.testing.assert_allclose(network.transform(images), np.c_[expected, np.ones(12)], atol=2e-3)


def test_sampled_patches_are_the_images_own_and_whitening_decorrelates_them():
    image = noise(1, 9, 9, 2).cumsum(axis=1) / 9
    patches = sample_patches(image, 3, 500, 10, np.random.default_rng(0))
    every = normalised_patches(image[0], 3).reshape(49, -1)
    assert np.abs(patches[:, None] - every).max(axis=2).min(axis=1).max() < 1e-12
    whitening = zca(patches, 1e-9)
    whitened = patches @ whitening[:, :-1].T + whitening[:, -1]
    np.testing.assert_allclose(whitened.mean(axis=0), 0, atol=1e-6)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(18) - 1 / 18, atol=1e-4)


def test_kmeans_finds_two_clusters_and_spherical_kmeans_two_lines():
    rng = np.random.default_rng(0)
    points = np.repeat(5 * np.eye(2), 200, axis=0) + rng.normal(0, 0.1, (400, 2))
    centroids = kmeans(points, 2, False, rng)
    np.testing.assert_allclose(centroids[centroids.argmax(axis=1)], 5 * np.eye(2), atol=0.05)
    lines = np.abs(kmeans(points * rng.choice([-1, 1], (400, 1)), 2, True, rng))
    np.testing.assert_allclose(lines[lines.argmax(axis=1)], np.eye(2), atol=0.02)


def test_mirrored_features_are_the_images_and_their_mirror_images():
    images = noise(10, 14, 12)
    plain = PatchNet(n_filters=8, grid=(1, 3), cell_components=5).fit(images)
    both = clone(plain).set_params(mirror=True).fit_transform(images)
    halves = plain.transform(images), plain.transform(images[:, :, ::-1])
    np.testing.assert_array_equal(both, np.hstack(halves))
    assert both.shape == (10, 100)
    assert plain.filters_[0].shape == (8, 1, 6, 6)


def test_features_depend_on_neither_the_pixels_scale_nor_the_threads():
    images, network = noise(70, 12, 12, 3) // 8, PatchNet(n_filters=8, cell_components=None)
    images[0, 0, 0] = 255
    results = []
    for threads, pixels in (1, images), (3, images), (1, images / 255):
        with resources.limited(resources.Limits.of(threads)):
            results.append(network.fit_transform(pixels))
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_allclose(results[0], results[2], atol=0.02)


NETWORKS = [
    PatchNet(n_filters=8, grid=(1, 2), mirror=True),
    KMeansTriangle(n_filters=8),
    HOG(),
    LBP(),
]


@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: type(network).__name__)
def test_a_network_knows_its_width_and_is_restored_from_its_arrays(network):
    images, shape = noise(6, 17, 20, 3), (17, 20, 3)
    fitted, restored = clone(network).fit(images), clone(network)
    restored.restore(fitted.arrays(), shape)
    np.testing.assert_array_equal(restored.transform(images), fitted.transform(images))
    assert fitted.transform(images).shape == (6, network.n_features(shape))
    assert np.isfinite(clone(network).fit_transform(np.zeros((2, 17, 20)))).all()


def test_hog_and_lbp_tell_stripes_apart_whatever_their_brightness():
    stripes = np.tile(np.arange(16) // 2 % 2 * 100, (16, 1)).astype(np.uint8)
    for network in HOG(), LBP():
        upright, brighter, lying = network.fit_transform(
            np.stack([stripes, 2 * stripes, stripes.T])
        )
        np.testing.assert_allclose(upright, brighter, atol=1e-4)
        assert np.abs(upright - lying).max() > 0.3


@pytest.mark.parametrize(
    "setting",
    [
        {"patch_size": 13},
        {"n_filters": [8, 8, 8]},
        {"grid": 8},
        {"grid": []},
        {"cell_components": 0},
        {"threshold": -1},
        {"variance_floor": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        PatchNet(**setting).fit(noise(4, 12, 12))
