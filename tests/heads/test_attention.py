"""Attention fusion, in each of its readings, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse
from scipy.special import log_softmax, softmax

from repro.heads.attention.fusion import Tokens, Training
from repro.heads.attention.head import Attention, Softmax, hold_out
from repro.heads.attention.readings import READINGS
from repro.kernels import scorer, tokens
from repro.support import resources
from repro.support.errors import InputError

PLACES, LENGTH, CLASSES, SAMPLES = 3, 6, 4, 5


def plain_shares(scores, reading):
    """From scores (n, branches, places)."""
    if reading == "even":
        return np.full(scores.shape, 0.5)
    if reading == "per_image":
        scores = np.broadcast_to(scores.mean(axis=2, keepdims=True), scores.shape)
    weights = np.exp(scores)
    if reading == "over_all":
        return weights / weights.mean(axis=(1, 2), keepdims=True)
    return weights / weights.sum(axis=1, keepdims=True)


def plain_fused(X, reading, mean, W, b, w, **_):
    h = X.reshape(len(X), *mean.shape)
    shares = plain_shares(np.tanh(h @ W + b[:, None]) @ w, reading)
    return np.sum(shares[..., None] * (h - mean), axis=1)


def plain_log_probabilities(X, reading, U, bias, **scorer):
    logits = np.einsum("ntv,tvc->nc", plain_fused(X, reading, **scorer), U)
    return log_softmax(logits[:, : len(bias)] + bias, axis=1)


@pytest.mark.parametrize(
    ("name", "d", "classes"),
    [("per_place", 150, 70), ("even", 0, 4), ("per_image", 70, 20), ("over_all", 70, 4)],
)
def test_a_reading_and_its_gradient_equal_plain_numpy(name, d, classes, rng, monkeypatch):
    monkeypatch.setattr(scorer, "TOKENS_AT_ONCE", 7)  # chunks that straddle samples
    X, rows = rng.poisson(0.7, (SAMPLES, 2 * PLACES * LENGTH)).astype("f4"), np.arange(SAMPLES)
    data, reading = Tokens(sparse.csr_matrix(X), 2, LENGTH), READINGS[name]
    model = Training(data.statistics(rows), classes, d, 1.0, 0, reading).model
    for parameter in model.b, model.w, model.U, model.bias:
        parameter[:] = rng.normal(0, 0.2, parameter.shape)
    values = {key: value.astype(float) for key, value in vars(model).items()}
    expected = plain_log_probabilities(X, name, **values)
    assert_allclose(model.log_probabilities(data, rows, reading), expected, atol=2e-4)

    targets, dU = softmax(rng.normal(size=(SAMPLES, classes)), axis=1), np.zeros_like(model.U)
    gradients = model.backward(data.batch(rows), targets, reading, model.hidden_room(), dU, 1)
    for key, gradient in (gradients | {"U": dU}).items():
        for direction in rng.normal(size=(8, *gradient.shape)):
            moved = values | {key: values[key] + 1e-7 * direction}
            numeric = (
                -np.sum(targets * (plain_log_probabilities(X, name, **moved) - expected)) / 1e-7
            )
            assert abs(np.sum(gradient * direction) - numeric) <= 2e-3 * np.linalg.norm(gradient), (
                key
            )


@pytest.fixture
def blobs(rng):
    labels = np.arange(200) % CLASSES
    return rng.poisson(rng.uniform(0, 3, (CLASSES, 64))[labels]).astype(np.float32), labels


@pytest.mark.parametrize("reading", READINGS)
def test_the_setting_chooses_the_reading(reading, blobs):
    X, labels = blobs
    attention = Attention(8, (10, 20), reading=reading).fit(X[:160], labels[:160])
    assert np.mean(attention.predict(X[160:]) == labels[160:]) > 0.9
    assert ("d" in attention.choices_) == (reading != "even")
    attention.model_.w[:] *= 10  # so that the readings differ clearly
    expected = plain_fused(X, reading, **vars(attention.model_))
    assert_allclose(attention.fuse(X), expected.reshape(len(X), -1), atol=5e-3)
    log_p = attention.inverse_temperature_ * plain_log_probabilities(
        X, reading, **vars(attention.model_)
    )
    assert_allclose(attention.scores(X), log_softmax(log_p, axis=1), rtol=5e-3, atol=5e-3)


def test_an_unknown_reading_is_named():
    with pytest.raises(InputError, match="did you mean 'per_image'"):
        Attention(reading="per-image")


def test_min_steps_overrules_a_validation_part_that_would_stop_sooner(rng):
    X, labels = rng.random((40, 64)), np.arange(40) % CLASSES  # nothing to learn
    assert Attention(8, (10,), min_steps=0).fit(X, labels).choices_["epochs"] < 6
    assert Attention(8, (10,)).fit(X, labels).choices_["epochs"] == 15
    assert Attention(8, (10,), min_steps=12).fit(X, labels).choices_["epochs"] >= 6  # of 2 steps
    with pytest.raises(InputError, match="min_steps=-1"):
        Attention(min_steps=-1)


def test_threads_change_no_parameter(blobs, monkeypatch):
    monkeypatch.setattr(tokens, "LEAST_SHARED_WORK", 0)
    fitted = []
    for threads in 1, 3:
        with resources.limited(resources.Limits.of(threads)):
            fitted.append(vars(Attention(8, (10, 150), 2).fit(*blobs).model_))
    assert_equal(*fitted)


@pytest.mark.parametrize("noisy", [0, 1])
@pytest.mark.slow
def test_attention_learns_to_ignore_a_branch_of_noise(noisy, rng):
    labels = np.arange(4000) % CLASSES
    shapes = rng.dirichlet(np.full(16, 15), (CLASSES, 6))
    X = np.empty((4000, 2, 6, 16), np.float32)
    X[:, 1 - noisy], X[:, noisy] = (
        rng.multinomial(16, shapes[labels]),
        rng.uniform(0, 4, (4000, 6, 16)),
    )
    X = X.reshape(4000, -1)
    attention = Attention(16, dimensions=(10, 50)).fit(X[:3600], labels[:3600])
    model, batch = attention.model_, Tokens(X, 2, 16).batch(np.arange(3600, 3632))
    shares = model.shares(batch, READINGS["per_place"], model.hidden_room())
    assert shares[:, noisy].mean() < 0.15
    average = X.reshape(4000, 2, -1).mean(axis=1)
    unweighted = Softmax(16).fit(average[:3600], labels[:3600]).predict(average[3600:])
    weighted = attention.predict(X[3600:])
    assert np.mean(weighted == labels[3600:]) > np.mean(unweighted == labels[3600:]) + 0.1


@pytest.mark.parametrize("kind", [Attention, Softmax])
@pytest.mark.parametrize("classes", [2, 3, 10])
def test_training_is_stable_on_features_of_low_rank(kind, classes, rng):
    labels = np.arange(200) % classes
    X = rng.uniform(0, 9, (classes, 64))[labels] + rng.normal(0, 0.1, (200, 64))
    X += 3 * rng.normal(size=(200, 1)) * rng.normal(size=64)  # one strong direction, as lighting is
    assert np.array_equal(kind(16).fit(X[:160], labels[:160]).predict(X[160:]), labels[160:])


def test_validation_takes_from_every_class_that_can_spare_an_image(rng):
    labels = np.repeat([0, 1, 2], [1, 2, 40])
    rows, held = hold_out(labels, rng)
    assert np.bincount(labels[held]).tolist() == [0, 1, 4]
    assert sorted([*rows, *held]) == list(range(43))


def test_the_validation_accuracy_is_of_images_held_out(blobs, rng):
    X, labels = blobs
    assert Attention(8, (10,)).fit(X, labels).choices_["validation_accuracy"] > 90
    at_random = Attention(8, (10,)).fit(rng.random((200, 2048)), labels)
    assert at_random.choices_["validation_accuracy"] < 60


@pytest.mark.parametrize("classes", [3, 70])
def test_dense_and_sparse_products_give_the_same_bits(classes, rng, monkeypatch):
    X, y = rng.random((2 * classes + 9, 2 * 7 * 20)).round(1), np.arange(2 * classes + 9) % classes
    scores = []
    for share in 0, 1:
        monkeypatch.setattr("repro.kernels.tokens.DENSE_SHARE", share)
        scores.append(Attention(20, [70], max_epochs=2).fit(X, y).scores(X))
    assert np.array_equal(*scores)
