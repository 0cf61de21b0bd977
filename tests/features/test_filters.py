import numpy as np
import pytest
from cca_zoo.linear import CCA
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.ndimage import gaussian_filter
from tensorly.decomposition import partial_tucker

from repro import CCANet, HybridNet, ODMTCNet, PCANet, TFNet
from repro.features.cascade.branch import Branch
from repro.features.cascade.layer import Layer
from repro.features.cascade.layer_input import LayerInput
from repro.features.cascade.learners.mpca import mpca_bank
from repro.features.cascade.learners.tensor import lomoi
from tests.helpers import reference

LABELS = np.arange(24) % 12


@pytest.fixture
def colour(rng):
    noise = rng.normal(size=(24, 13, 15, 3))
    return (gaussian_filter(noise, (0, 0.7, 1.1, 0.6)) * 50 + 100).astype(np.float32)


@pytest.fixture
def views(colour):
    return colour[..., :2]


def weights(network, branch=0, layer=0):
    return network.branches_[branch].banks[layer].weights


def patches_of(views, k):
    return [reference.centred_patches(views[:, None, ..., view], k) for view in (0, 1)]


def patch_tensor(images, k):
    """(patches, k, k, channels), centred on the mean patch."""
    x = np.concatenate([reference.im2col(i, k, padded=False) for i in images.transpose(0, 3, 1, 2)])
    return (x - x.mean(axis=0)).reshape(len(x), -1, k, k).transpose(0, 2, 3, 1)


def test_class_sums_equal_equation_4s_explicit_matrix(rng):
    x1, x2, labels = (
        rng.normal(size=(12, 4)),
        rng.normal(size=(12, 4)),
        np.repeat([0, 1, 2], [3, 4, 5]),
    )
    assert_allclose(reference.within_class(x1, x2, labels), x1.T @ (labels[:, None] == labels) @ x2)


@pytest.mark.parametrize("channels", [1, 3])
def test_pca_filters_equal_the_transcription(colour, channels):
    images = colour[..., :channels]
    network = PCANet(5, (4, 3, 5)).fit(images)
    for layer, expected in enumerate(
        reference.pcanet_banks(images.transpose(0, 3, 1, 2), 5, (4, 3, 5))
    ):
        assert_allclose(weights(network, 0, layer), expected, atol=1e-4)


@pytest.mark.parametrize(("estimator", "labels"), [(CCANet, None), (ODMTCNet, LABELS)])
def test_two_view_filters_equal_the_transcription(views, estimator, labels):
    network = estimator(3, (3, 2, 4)).fit(views, labels)
    for view, banks in enumerate(reference.two_view_banks(views, 3, (3, 2, 4), labels)):
        for layer, expected in enumerate(banks):
            assert_allclose(weights(network, view, layer), expected, atol=1e-4)


def test_cca_agrees_with_cca_zoo(views):
    network, patches = CCANet(3, (4,), ridge=0).fit(views), patches_of(views, 3)
    # Patches sum to zero, so the last entry adds nothing but a singularity.
    theirs = CCA(4).fit_transform([x[:, :-1] for x in patches])
    for view in 0, 1:
        ours = patches[view] @ weights(network, view).reshape(4, -1).T
        assert_allclose(np.abs(np.corrcoef(ours.T, theirs[view].T)[:4, 4:]), np.eye(4), atol=1e-5)


@pytest.mark.parametrize("classes", [3, 12])
def test_dca_filters_satisfy_equation_11_before_rescaling(views, classes):
    labels = np.arange(24) % classes
    network, patches = ODMTCNet(3, (8,)).fit(views, labels), patches_of(views, 3)
    scaled = []
    for view, x in enumerate(patches):
        w, scatter = weights(network, view).reshape(8, -1).T, reference.ridged(x)
        scaled.append(w / np.sqrt(np.diag(w.T @ scatter @ w)))
        assert_allclose(scaled[-1].T @ scatter @ scaled[-1], np.eye(8), atol=1e-8)
    cross = 2 * reference.within_class(*patches, np.repeat(labels, 13 * 15))
    spectrum = network.branches_[0].banks[0].spectrum
    assert_allclose(np.abs(scaled[0].T @ cross @ scaled[1]), np.diag(spectrum), atol=1e-8)
    assert np.count_nonzero(spectrum) == min(classes - 1, 8)


def test_filters_that_dca_leaves_open_come_by_falling_variance(views):
    network = ODMTCNet(3, (8,)).fit(views, LABELS % 3)
    variances = (patches_of(views, 3)[0] @ weights(network).reshape(8, -1)[2:].T).var(axis=0)
    assert (np.diff(variances) < 0).all()


def test_labels_reach_dca_only_through_the_border(views, rng):
    changed = views.copy()
    changed[:, 1:-1, 1:-1] = rng.permutation(changed[:, 1:-1, 1:-1])
    basis = np.kron(np.eye(2), np.eye(9) - 1 / 9)
    sums = [
        LayerInput(x, [Branch(x.shape[1:], range(n, n + 1)) for n in (0, 1)], 3, LABELS)
        .moments(True)
        .class_sums
        @ basis
        for x in (views, changed)
    ]
    assert_allclose(*sums, atol=1e-8)


def test_fourteen_filters_from_3x3_patches(views):
    bank = weights(ODMTCNet(3, (14, 2)).fit(views, LABELS))
    assert_allclose(bank[8:10], 1 / 3)
    assert_allclose(bank[10:], bank[[7, 6, 5, 4]])


@pytest.mark.parametrize(("channels", "ranks"), [(1, (3, 3, 1)), (3, (3, 3, 1)), (3, (3, 3, 3))])
def test_lomoi_equals_explicit_hooi_and_spans_tensorlys_subspaces(colour, channels, ranks):
    tensor = patch_tensor(colour[..., :channels], 5)
    flat = tensor.reshape(len(tensor), -1)
    ours = lomoi(flat.T @ flat, tensor.shape[1:], ranks)
    (_, theirs), _ = partial_tucker(tensor, list(ranks), modes=[1, 2, 3], tol=1e-12, n_iter_max=30)
    for factor, explicit, other in zip(ours, reference.hooi(tensor, ranks), theirs, strict=True):
        assert_allclose(np.abs(factor.T @ explicit), np.eye(factor.shape[1]), atol=1e-8)
        assert subspace_angles(factor, other).max() < 1e-4


@pytest.mark.parametrize(("channels", "count", "depth"), [(1, 8, 1), (3, 9, 1), (3, 27, 3)])
def test_tensor_filters_are_outer_products_applied_to_the_centred_patch(
    colour, channels, count, depth
):
    images = colour[..., :channels]
    bank = TFNet(5, (count, 2)).fit(images).branches_[0].banks[0]
    tensor = patch_tensor(images, 5)
    products = np.einsum("ai,bj,ck->ijkcab", *reference.hooi(tensor, (3, 3, depth))).reshape(
        9 * depth, -1
    )
    expected = np.delete(products, 7, axis=0) if count == 8 else products
    assert_allclose(np.abs(bank.weights.reshape(count, -1) @ expected.T), np.eye(count), atol=1e-6)
    inner = (
        Branch(images.shape[1:], layers=(Layer(count, 5, learned=bank),))
        .maps(images)
        .reshape(24, count, 13, 15)[..., 2:-2, 2:-2]
    )
    assert_allclose(inner.mean(axis=(0, 2, 3), dtype=float), 0, atol=1e-3)


def test_hybridnets_second_layer_learns_from_both_branches(colour):
    network = HybridNet(3, (4, 4)).fit(colour)
    union = np.concatenate([b.maps(colour, 1) for b in network.branches_])
    assert_allclose(weights(network, 0, 1), reference.pca_filters(union, 3, 4), atol=1e-8)
    assert_allclose(weights(network, 1, 1), weights(TFNet(3, (4,)).fit(union[:, 0])), atol=1e-8)


def test_mpcanet_keeps_the_most_varying_entries_of_the_mode_products(colour):
    tensor = patch_tensor(colour, 3)
    core = np.einsum("nabc,ai,bj,ck->nijk", tensor, *reference.hooi(tensor, (3, 3, 3)))
    bank = mpca_bank(LayerInput(colour, [Branch(colour.shape[1:])], 3).moments(), 9)
    assert_allclose(bank.spectrum, np.sort(core.var(axis=0).ravel())[::-1][:9])
