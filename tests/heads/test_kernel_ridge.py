"""The closed forms of kernel ridge regression, against refitting the slow way."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from repro.data.folds import validation_mask
from repro.features.symmetries import preimages
from repro.heads.calibration import Calibration, probabilities
from repro.heads.ridge import blocks, fit
from repro.heads.ridge.explicit import FeatureMap, MappedKernel
from repro.heads.ridge.held_out import ExactRidge
from repro.heads.ridge.kernel_ridge import ClassMean, KernelRidge
from repro.heads.ridge.similarity import Normaliser
from repro.heads.ridge.solution import one_hot
from repro.support.errors import InputError


def blobs(n, width=12, classes=4, spread=1.0):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=n)
    return rng.normal(size=(classes, width))[labels] + rng.normal(0, spread, (n, width)), labels


def rbf(a, b):
    a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, b))
    return np.exp(a @ b.T - 1)


def refit(train, labels, test, penalty, head="ridge"):
    """Scores from the bordered system of equations."""
    n, kernel = len(labels), rbf(train, train)
    system = np.block([[kernel + penalty * np.eye(n), np.ones((n, 1))], [np.ones(n), 0]])
    weights = np.linalg.solve(system, np.vstack([one_hot(labels, 4), np.zeros(4)]))
    fitted, outputs = (rbf(x, train) @ weights[:-1] + weights[-1] for x in (train, test))
    if head == "ridge":
        return outputs
    means = np.array([fitted[labels == c].mean(axis=0) for c in range(4)]) - fitted.mean(axis=0)
    return (outputs - fitted.mean(axis=0)) @ means.T / np.linalg.norm(means, axis=1)


@pytest.mark.parametrize("head", ["ridge", "class-mean"])
@pytest.mark.parametrize("groups", [np.arange(40), np.arange(40) ** 2 % 23], ids=["one", "groups"])
def test_held_out_scores_equal_refitting_without_the_group(head, groups):
    X, y = blobs(40)
    kernel, targets = rbf(X, X), one_hot(y, 4)
    ridges = (
        *ExactRidge.path(kernel, targets, (0.01, 1)),
        ExactRidge.by_cholesky(kernel, targets, 0.1),
    )
    for ridge in ridges:
        (scores,) = ridge.held_out_scores(groups, (head,))
        for held in (groups == group for group in np.unique(groups)):
            expected = refit(X[~held], y[~held], X[held], ridge.penalty, head)
            np.testing.assert_allclose(scores[held], expected, atol=1e-5)


@pytest.mark.parametrize("head", ["ridge", "class-mean"])
def test_the_classifier_equals_the_equations(head):
    X, y = blobs(60)
    model, centred = KernelRidge(alpha=0.1, head=head).fit(X[:40], y[:40]), X - X[:40].mean(axis=0)
    expected = refit(centred[:40], y[:40], centred[40:], 0.1, head)
    np.testing.assert_allclose(model.scores(X[40:]), expected, atol=1e-4)


def test_the_mirrored_kernel_equals_training_on_the_mirror_images_too():
    X, y = blobs(50)
    mirrors = np.roll(X, 6, axis=1)
    model = KernelRidge(alpha=0.05, mirrored=True).fit(X[:30], y[:30])
    doubled = KernelRidge(alpha=0.1).fit(np.vstack([X[:30], mirrors[:30]]), np.tile(y[:30], 2))
    np.testing.assert_allclose(model.scores(X[30:]), doubled.scores(X[30:]), atol=1e-4)
    np.testing.assert_allclose(model.scores(X[30:]), model.scores(mirrors[30:]), atol=1e-5)


def test_blocks_solve_the_same_problem_whatever_is_kept(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 64)
    X, y = blobs(220)
    kernel, used = rbf(X[:200], X[:200]).astype(np.float32), np.arange(200) % 7 > 0
    matrices = [
        blocks.BlockKernel(lambda rows, columns: kernel[rows][:, columns].copy(), 200, spare)
        for spare in (-1, 3 * 4 * 64**2, 1e9)
    ]
    assert [len(matrix.kept) for matrix in matrices] == [0, 3, 10]
    none, some, every = (matrix.solve(one_hot(y[:200], 4), 0.05, used) for matrix in matrices)
    np.testing.assert_array_equal(none.dual_coef, every.dual_coef)
    np.testing.assert_array_equal(some.dual_coef, every.dual_coef)
    expected = refit(X[:200][used], y[:200][used], X[200:], 0.05)
    np.testing.assert_allclose(every(rbf(X[200:], X[:200])), expected, atol=5e-3)


def test_a_large_set_is_validated_on_whole_groups_that_the_solver_did_not_see(monkeypatch):
    monkeypatch.setattr(fit, "MAX_EXACT", 100)
    X, _ = blobs(150, width=40)
    X, y = np.repeat(X, 2, axis=0), np.repeat(np.random.default_rng(1).integers(4, size=150), 2)
    kernel = rbf(X, X).astype(np.float32)
    apart, together = (
        fit.fit_regression(lambda a, b: kernel[a][:, b], y, groups, (0.01,), ("ridge",))
        for groups in (np.arange(300), np.arange(300) // 2)
    )
    parted, whole = (
        np.mean(found.scores.argmax(axis=1) == y[found.rows])
        for found in (apart.held_out, together.held_out)
    )
    assert parted > 0.8 > 0.5 > whole  # random labels, but each sample has a twin
    assert (together.solution(kernel).argmax(axis=1) == y).all()


def test_leave_one_out_penalises_noisy_labels_more():
    clean, noisy = (KernelRidge(alpha=None).fit(*blobs(300, 4, spread=s)) for s in (0.05, 3))
    assert noisy.choices_ == {"alpha": 1.0}
    assert clean.alpha_ < 1


def test_the_class_mean_head_does_not_favour_large_classes():
    X, y = blobs(900, width=200, classes=3, spread=6)
    train = np.r_[np.flatnonzero(y == 0)[:60], *(np.flatnonzero(y == c)[:4] for c in (1, 2))]
    ridge, mean = (
        model.set_params(alpha=1).fit(X[train], y[train]).score(X[300:], y[300:])
        for model in (KernelRidge("linear"), ClassMean())
    )
    assert mean > ridge + 0.1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_restored_classifier_scores_the_same(form):
    X, y = blobs(60, spread=0.3)
    model = KernelRidge(mirrored=True).fit(form(X[:40]), np.array(list("abcd"))[y[:40]])
    restored = clone(model)
    restored.restore({name: np.asarray(a) for name, a in model.arrays().items()}, ())
    np.testing.assert_array_equal(restored.scores(form(X)), model.scores(form(X)))
    assert "".join(restored.predict(form(X[40:]))) == "".join("abcd"[c] for c in y[40:])


def test_scikit_learns_own_checks():
    results = check_estimator(KernelRidge(), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_temperature_scaling_recovers_the_true_temperature():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 5))
    labels = (probabilities(scores, 3).cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    assert Calibration.of(scores, labels).inverse_temperature == pytest.approx(3, rel=0.06)


def test_a_searched_part_gives_every_sample_kin_in_another_group():
    labels, groups = np.repeat(np.arange(50), 20), np.arange(1000) // 10
    part = fit.stratified_subsample(labels, groups, 100, np.random.default_rng(0))
    assert len(set(part)) == 100
    assert validation_mask(labels[part], groups[part]).all()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"kernel": "rfb"}, "did you mean 'rbf'"),
        ({"head": "svm"}, "class-mean"),
        ({"alpha": 1e-9}, "rounding"),
        ({"mirrored": True}, "5 features, but mirrored"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        KernelRidge(**setting).fit(*blobs(20, width=5))


@pytest.mark.parametrize("variants", [1, 2, 8])
def test_explicit_features_give_the_kernels_first_two_terms(variants, rng):
    features = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 16 * variants))
    normaliser = Normaliser.fit(features, variants)
    rows, every = normaliser(features), slice(None)
    each = (features - normaliser.mean).reshape(40, variants, -1)
    each /= np.linalg.norm(each, axis=(1, 2), keepdims=True)
    moved = (each[:, preimages(symmetry, variants)] for symmetry in range(variants))
    cosines = np.array([np.einsum("ivf,jvf->ij", each, other) for other in moved])
    mapped = MappedKernel(FeatureMap.of("rbf", variants, rows.shape[1], 2**15, 0), rows)
    expected = np.mean(cosines + cosines**2 / 2, axis=0) / np.e
    np.testing.assert_allclose(mapped.block(every, every), expected, atol=6e-3)
    dual = rng.normal(size=(40, 2))
    np.testing.assert_allclose(
        mapped.weights(dual)(rows), mapped.block(every, every) @ dual, atol=1e-4
    )
