import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import uniform_filter

from repro.baselines.deep_nmf import DeepSemiNMF
from repro.baselines.projections import CCA, TwoDCCA, TwoDLDA, TwoDPCA
from repro.presets.pcanet_ii import PCANetII
from repro.presets.pcanet_plus import PCANetPlus
from repro.views.lbp import lbp
from repro.views.wavelet import wavelet
from tests import reference
from tests.samples import textures

IMAGES, LABELS = textures(6, 5, (10, 12))


def test_2dpca_keeps_the_best_half_of_the_column_variance():
    centred = (IMAGES - IMAGES.mean(axis=0)).reshape(-1, 12)
    best = np.sum(np.linalg.svd(centred, compute_uv=False)[:6] ** 2)
    assert_allclose(TwoDPCA().fit_transform(IMAGES).var(axis=0).sum() * 30, best)


def test_2dlda_is_2dpca_with_one_image_a_class():
    lda, pca = TwoDLDA().fit(IMAGES, np.arange(30)), TwoDPCA().fit(IMAGES)
    assert_allclose(np.abs(lda.axes_.T @ pca.axes_), np.eye(6), atol=1e-8)


def test_2dlda_avoids_the_columns_that_vary_within_a_class(rng):
    noisy = IMAGES + rng.normal(0, 500, IMAGES.shape) * (np.arange(12) < 6)
    axes = TwoDLDA().fit(noisy, LABELS).axes_
    assert np.linalg.norm(axes[:6]) < 0.1 * np.linalg.norm(axes[6:])


@pytest.mark.parametrize("method", [CCA, TwoDCCA])
def test_correlation_baselines_align_two_mixtures_of_one_image(method, rng):
    views = np.stack([IMAGES, IMAGES @ np.linalg.qr(rng.normal(size=(12, 12)))[0]], axis=3)
    first, second = np.split(method("serial").fit_transform(views), 2, axis=1)
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.98
    assert_allclose(method("parallel").fit_transform(views), first + second)


def test_pcanet_plus_equals_explicit_z_scored_patches():
    model = PCANetPlus(5, (9, 4), 5).fit(IMAGES)
    inputs, expected = IMAGES[:, None].astype(float), []

    def z_scored(image, padded):
        patches = reference.im2col(image, 5, padded)
        return (patches - patches.mean(axis=1, keepdims=True)) / patches.std(axis=1, keepdims=True)

    for bank in model.branches_[0].banks:
        patches = np.concatenate([z_scored(image, False) for image in inputs])
        assert_allclose(
            bank.spectrum,
            np.linalg.eigvalsh(patches.T @ patches)[::-1][: len(bank)],
            rtol=1e-4,
            atol=1e-6,
        )
        flat = bank.weights.reshape(len(bank), -1)
        maps = np.array(
            [(z_scored(image, True) @ flat.T).T.reshape(-1, 10, 12) for image in inputs]
        )
        for group in np.split(maps, range(8, len(bank), 8), axis=1):
            counts = [
                reference.block_counts(reference.hashed(m > 1e-9), 2 ** len(m), 5, 0) for m in group
            ]
            expected.append(np.sqrt(counts).reshape(30, -1) / 5)
        inputs = uniform_filter(maps, (1, 1, 3, 3), mode="constant")
    assert_allclose(model.transform(IMAGES).toarray(), np.hstack(expected), atol=1e-6)


def test_pcanet_ii_pools_each_blocks_covariance():
    features = PCANetII(3, (2, 3), 5).fit(IMAGES).features(IMAGES).reshape(30, 2, 4, 6)
    first, second = reference.pcanet_banks(IMAGES[:, None], 3, (2, 3))
    responses = reference.respond(reference.respond(IMAGES[7, None], first)[1, None], second)
    entries = np.cov(responses[:, 5:10, :5].reshape(3, -1))[np.triu_indices(3)]
    roots = np.sign(entries) * np.sqrt(np.abs(entries))
    assert_allclose(features[7, 1, 2], roots / np.linalg.norm(roots), atol=1e-4)


def test_deep_semi_nmf_lowers_its_error_with_non_negative_codes():
    model = DeepSemiNMF((12, 6)).fit(IMAGES)
    assert model.codes_.min() >= 0
    assert (np.diff(model.errors_) < 1e-6 * model.errors_[0]).all()
    assert model.errors_[-1] < 0.1 * np.linalg.norm(IMAGES.astype(float))


def test_the_wavelet_view_is_the_mean_of_4x4_squares():
    images, _ = textures(2, 1, (20, 20))
    means = images.reshape(2, 5, 4, 5, 4).mean(axis=(2, 4))
    assert_allclose(wavelet(images)[..., 1], np.kron(means, np.ones((4, 4))), rtol=1e-6)


def test_the_lbp_view_codes_a_peak_as_0_and_a_pit_as_255():
    images = np.full((2, 3, 3), 100, np.uint8)
    images[:, 1, 1] = 200, 0
    assert_array_equal(lbp(images)[:, 1, 1], [[200, 0], [0, 255]])
