"""Attention fusion and its softmax control, with every choice made on training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from repro.features.base import Network
from repro.heads.attention.fusion import BATCH, Fusion, Statistics, Tokens, Training, training_bytes
from repro.heads.attention.readings import READINGS
from repro.heads.base import Combined, Contributions, Head, Products
from repro.support.errors import (
    InputError,
    require_integer,
    require_integers,
    require_positive,
    unknown,
)
from repro.support.resources import current, in_threads, limited, run_in_threads, slices
from repro.support.state import Shape

DIMENSIONS = (10, 50, 100, 150, 200, 400)
VALIDATION_SHARE = 0.1
PATIENCE = 2
LEAST_GAIN = 0.01  # of the validation loss, for an epoch to count as better
MOST_INVERSE_TEMPERATURE = 30
LARGEST_DIMENSION = 2**14


def hold_out(labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows to train on and rows to validate on: a tenth, or one, of each class that has two."""
    held = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        held[rows[: min(len(rows) - 1, max(1, round(VALIDATION_SHARE * len(rows))))]] = True
    if not held.any():
        raise InputError(
            "attention needs a validation part: train on two or more images a class, "
            "or choose other rows"
        )
    return np.flatnonzero(~held), np.flatnonzero(held)


def calibrated_loss(log_p: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The lowest cross-entropy that scaling the logits gives, and that scale.

    Label smoothing makes a model underconfident; its loss says little until that is undone.
    """
    best = minimize_scalar(
        lambda scale: (
            -log_softmax(scale * log_p.astype(float), axis=1)[range(len(labels)), labels].mean()
        ),
        bounds=(1, MOST_INVERSE_TEMPERATURE),
    )
    return float(best.fun), float(best.x)


@dataclass
class _Candidate:
    training: Training
    epochs: int = 0
    loss: float = np.inf  # the best so far, with the three values below
    best_epoch: int = 0
    inverse_temperature: float = 1.0
    accuracy: float = 0.0


class FittedAttention(Head):
    """Apart from `Attention`, whose annotations are its settings."""

    model_: Fusion
    offsets_: np.ndarray | float = 0.0


@dataclass
class Attention(FittedAttention):
    """Fuses the two halves of a feature vector, token by token, under a softmax layer.

    All `dimensions` train for an epoch; the half with the lower validation loss goes on, until
    one is left, which trains until that loss stops falling. The model is then trained afresh on
    all the samples, with that d, for the best number of epochs.

    Parameters
    ----------
    token_length : int
        How many consecutive features describe one place.
    dimensions : sequence of int
        The sizes d of the scorer to choose from.
    max_epochs : int
    learning_rate : float
        Of the softmax layer, over an estimate of the loss's curvature.
    random_state : int
    reading : {"per_place", "even", "per_image", "over_all"}
        What the softmax over the scores runs over: see `repro.heads.attention.readings`.
    min_steps : int
        Batches to train on, within `max_epochs`, before validation may stop the training. With
        few images an epoch is a dozen steps, and one hard validation image can end it there.
    """

    token_length: int = 256
    dimensions: Sequence[int] = DIMENSIONS
    max_epochs: int = 15
    learning_rate: float = 1.5
    random_state: int = 0
    reading: str = "per_place"
    min_steps: int = 100

    branches = 2
    storable, stored = True, ("classes", "inverse_temperature", "model", "offsets")
    scores_are = "log-probabilities"

    def __post_init__(self) -> None:
        self.max_epochs = require_integer("max_epochs", self.max_epochs, 1)
        advice = "list them, as in [50]"
        self.dimensions = require_integers("dimensions", self.dimensions, advice, LARGEST_DIMENSION)
        self.learning_rate = require_positive("learning_rate", self.learning_rate)
        self.min_steps = require_integer("min_steps", self.min_steps, 0)
        if not isinstance(self.reading, str) or self.reading not in READINGS:
            raise unknown("reading", self.reading, READINGS)

    def check(self, network: Network, shape: Shape) -> None:
        tokens = network.tokens(shape)
        if tokens is None or self.branches not in (1, tokens[0]):
            raise InputError("this classifier reads HybridNet's tokens: set network.name=hybridnet")

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        sizes = n_features, self.token_length, self.branches, n_classes
        trainings = (training_bytes(*sizes, d) for d in self._candidate_dimensions)
        indices = n * n_features * (dense + 2 / self.token_length)
        # `Tokens.statistics` copies a batch; a quarter of a histogram's bins are used.
        copied = 48 * min(n, BATCH) * n_features * (1 if dense else 0.25)
        return 4 * indices + copied + 20 * n_features + sum(trainings)

    @property
    def _candidate_dimensions(self) -> Sequence[int]:
        scored = self.branches > 1 and READINGS[self.reading].scores_tokens
        return self.dimensions if scored else [0]

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        tokens, every = Tokens(X, self.branches, self.token_length), np.arange(len(labels))
        with limited(current()):
            best = self._choose(tokens, labels)
            d, epochs, self.inverse_temperature_ = (
                best.training.d,
                best.best_epoch,
                best.inverse_temperature,
            )
            judged = {"validation_accuracy": round(100 * best.accuracy, 2)}
            del best
            training = self._start(tokens.statistics(every), d)
            for _ in range(epochs):
                training.run_epoch(tokens, every, labels)
        self.model_ = training.model
        self.choices_ = {"epochs": epochs} | ({"d": d} if d else {}) | judged
        return self

    def _start(self, statistics: Statistics, d: int) -> Training:
        settings = self.learning_rate, self.random_state, READINGS[self.reading if d else "even"]
        return Training(statistics, len(self.classes_), d, *settings)

    def _choose(self, tokens: Tokens, labels: np.ndarray) -> _Candidate:
        rows, held = hold_out(labels, np.random.default_rng(self.random_state))
        statistics = tokens.statistics(rows)
        field = [_Candidate(self._start(statistics, d)) for d in self._candidate_dimensions]

        def advance(candidate: _Candidate) -> None:
            training = candidate.training
            too_soon = training.steps < self.min_steps
            training.run_epoch(tokens, rows, labels)
            log_p = training.model.log_probabilities(tokens, held, training.reading)
            loss, inverse_temperature = calibrated_loss(log_p, labels[held])
            candidate.epochs += 1
            if too_soon or loss < candidate.loss * (1 - LEAST_GAIN):
                candidate.loss, candidate.inverse_temperature = loss, inverse_temperature
                candidate.best_epoch = candidate.epochs
                candidate.accuracy = float(np.mean(log_p.argmax(axis=1) == labels[held]))

        for _ in range(self.max_epochs):
            if len(field) == 1:  # its batches then have all the threads
                advance(field[0])
            else:
                run_in_threads(advance, sorted(field, key=lambda c: -c.training.d))
            field = sorted(field, key=lambda c: c.loss)[: max(1, len(field) // 2)]
            if field[0].epochs - field[0].best_epoch >= PATIENCE:
                break
        return field[0]

    def scores(self, X: Any) -> np.ndarray:
        tokens = Tokens(X, self.branches, self.token_length)
        parts = [np.arange(part.start, part.stop) for part in slices(X.shape[0], 8 * BATCH)]
        reading = READINGS[self.reading]
        log_p = in_threads(lambda rows: self.model_.log_probabilities(tokens, rows, reading), parts)
        return log_softmax(
            self.inverse_temperature_ * np.vstack(list(log_p)) + self.offsets_, axis=1
        )

    def balance(self, samples: Any, y: np.ndarray, groups: np.ndarray | None) -> None:
        self.offsets_ = self._balancing_offsets(samples, y, groups)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def contributions(
        self, x: np.ndarray, column: int, combined: Combined, products: Products
    ) -> Contributions:
        """To the class's logit. A fused token counts as the first branch's, at the same place."""
        fused = (
            self.inverse_temperature_ * self.fuse(x[None])[0] * self.model_.U[..., column].ravel()
        )
        return np.pad(fused, (0, len(x) - len(fused))), None

    def fuse(self, X: Any) -> np.ndarray:
        """The dense fused vectors (n, T·V) that the softmax layer reads."""
        tokens = Tokens(X, self.branches, self.token_length)
        fused, hidden = [], self.model_.hidden_room()
        for part in slices(X.shape[0], BATCH):
            batch = tokens.batch(np.arange(part.start, part.stop))
            shares = self.model_.shares(batch, READINGS[self.reading], hidden)
            centred = tokens.matrix[part].toarray().reshape(-1, *tokens.shape) - self.model_.mean
            fused.append((shares[..., None] * centred).sum(axis=1))
        return np.vstack(fused).reshape(X.shape[0], -1)


class Softmax(Attention):
    """The control: the same layer and the same training, on the joined features, without fusion."""

    branches = 1
