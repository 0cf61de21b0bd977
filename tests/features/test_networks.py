import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from repro import AttnHybridNet, CCANet, HybridNet, ODMTCNet, PCANet, TFNet
from repro.support.errors import InputError
from repro.support.resources import Limits, limited
from tests.helpers import reference
from tests.helpers.samples import textures

VIEWS, LABELS = textures(10, 3, (12, 14, 2))
ESTIMATORS = [PCANet, TFNet, HybridNet, CCANet, ODMTCNet, AttnHybridNet]


@pytest.mark.parametrize("pooling", ["histogram", "entropy", "surprisal"])
@pytest.mark.parametrize("n_filters", [(5,), (3, 8), (2, 3, 4)])
def test_features_equal_the_transcription(pooling, n_filters):
    ours = ODMTCNet(3, n_filters, 4, pooling=pooling).fit_transform(VIEWS, LABELS)
    banks = reference.two_view_banks(VIEWS, 3, n_filters, LABELS)
    assert ours.format == "csr"
    assert_allclose(
        ours.toarray(), reference.two_view_features(VIEWS, banks, 4, 0.5, pooling), rtol=1e-6
    )


@pytest.mark.parametrize(
    "network",
    [
        ODMTCNet(3, (5, 3, 4), 5),
        CCANet(5, (3, 10), 4, learner="random"),
        HybridNet(3, (9, 8), 6),
        PCANet(3, (4, 4), 4, pyramid=(2, 1), cell_components=5),
    ],
)
def test_the_gram_matrix_is_the_features_product_under_any_limits(network):
    features = network.fit_transform(VIEWS, LABELS).toarray().astype(float)
    gram = network.gram(VIEWS[:20], VIEWS[20:], with_train=True)
    assert_allclose(np.vstack([gram.train, gram.test]), features @ features[:20].T, rtol=1e-5)
    assert_allclose(gram.squares, np.sum(features[:20] ** 2, axis=1), rtol=1e-5)
    with limited(Limits(threads=1, memory=40_000)):
        assert_array_equal(network.gram(VIEWS[:20], VIEWS[20:], with_train=True).test, gram.test)


def test_each_branch_of_a_pyramid_has_unit_length():
    features = HybridNet(3, (4, 4), 4, pyramid=(4, 2, 1)).fit_transform(VIEWS).toarray()
    assert_allclose(np.linalg.norm(features.reshape(30, 2, 21 * 4 * 16), axis=2), 1, rtol=1e-6)


def test_cell_pca_keeps_nearly_the_variance_of_the_exact_one():
    whole, reduced = (
        PCANet(3, (4, 4), 4, pyramid=(1,), cell_components=count).fit_transform(VIEWS).toarray()
        for count in (None, 6)
    )
    best = np.sum(np.linalg.svd(whole - whole.mean(axis=0))[1][:6] ** 2) / 30
    assert 0.95 * best < reduced.var(axis=0).sum() < 1.0001 * best


@pytest.mark.parametrize("estimator", ESTIMATORS[:-1])
@pytest.mark.parametrize("level", [0, 255])
def test_flat_images_give_finite_features(estimator, level):
    features = estimator(3, (8, 8), 4).fit_transform(np.full((2, 8, 8, 2), level), [0, 1])
    assert np.isfinite(features.data).all()


def test_networks_work_in_a_grid_search():
    pipeline = make_pipeline(ODMTCNet(block_size=4), KNeighborsClassifier(1))
    grid = GridSearchCV(
        pipeline, {"odmtcnet__n_filters": [(2, 4), (4, 4)]}, cv=3, error_score="raise"
    )
    assert grid.fit(VIEWS, LABELS).best_score_ == 1


@pytest.mark.parametrize("estimator", ESTIMATORS[:-1])
def test_an_images_features_do_not_depend_on_its_batch(estimator):
    network = estimator(3, (2, 6), 4).fit(VIEWS, LABELS)
    singly = [network.transform(image[None]).toarray()[0] for image in VIEWS]
    assert_array_equal(network.transform(VIEWS).toarray(), singly)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (PCANet(patch_size=1), "patch_size=1 is not allowed"),
        (PCANet(block_size=13), "block_size=13 is larger than the 12×14 images"),
        (PCANet(overlap=1), "overlap=1"),
        (PCANet(3, (8, 10)), r"n_filters\[1\]=10 is too many"),
        (CCANet(3, (19, 8)), "these patches give 18"),
        (CCANet(3, (10, 8), learner="pca"), "these patches give 9"),
        (PCANet(7, (8, 17)), "16 filters at most"),
        (PCANet(7, (40, 40, 40, 8)), "more than 4096 code maps"),
        (PCANet(n_filters=8), "one count a layer"),
        (PCANet(n_filters=[8, [8]]), r"n_filters\[1\]=\[8\] is not allowed"),
        (TFNet(3, (8, 10)), "these patches give 9"),
        (PCANet(pooling="entrpy"), "did you mean 'entropy'"),
    ],
)
def test_impossible_settings_are_named(network, message):
    with pytest.raises(InputError, match=message):
        network.fit(VIEWS)


def test_impossible_images_are_named():
    with pytest.raises(ValueError, match="NaN"):
        PCANet().fit(np.full((2, 9, 9), np.nan))
    with pytest.raises(InputError, match="channels first"):
        PCANet().fit(np.ones((2, 3, 9, 9)))
    with pytest.raises(InputError, match="list them"):
        AttnHybridNet(3, dimensions=50).fit(VIEWS, LABELS)
    with pytest.raises(InputError, match="needs two views"):
        CCANet().fit(VIEWS[..., 0])
    with pytest.raises(InputError, match="only one class"):
        ODMTCNet().fit(VIEWS, 0 * LABELS)
    with pytest.raises(InputError, match="was fitted on"):
        PCANet().fit(VIEWS).transform(VIEWS[:, 1:])
