"""Attention fusion, with every choice made on training data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.utils.extmath import row_norms

from repro.data.folds import held_out_rows
from repro.features.base import Network
from repro.heads.attention.fusion import BATCH_VALUES, Fusion
from repro.heads.attention.readings import READINGS
from repro.heads.attention.scorer import ScorerTraining
from repro.heads.base import Contributions, Head, as_features
from repro.heads.calibration import Calibration
from repro.heads.softmax.design import Design, design_bytes, design_of
from repro.heads.softmax.head import Softmax, Validation, balancing_offsets, choices_of
from repro.heads.softmax.solver import Point, solve
from repro.support.errors import InputError, require_integer, require_integers, require_known
from repro.support.resources import current, limited
from repro.support.state import Shape

DIMENSIONS = (10, 50, 100, 150, 200, 400)
MAX_DIMENSION = 2**14
PATIENCE = 2  # epochs
MIN_GAIN = 0.002  # of the validation loss, for a model to count as better


class FittedAttention(Head):
    """Apart from `Attention`, whose annotations are its settings."""

    model_: Fusion


@dataclass(eq=False, repr=False)
class Attention(FittedAttention):
    """Fuses the two halves of a feature vector, token by token, under a softmax layer.

    The softmax layer is first solved with even attention weights. The scorer and the layer are then
    trained in turn, for as long as the validation loss falls. So the result is never below even
    weights on the validation samples. Finally the layer is solved on all the samples.

    Parameters
    ----------
    token_length : int
        How many consecutive features describe one place. In a pipeline, the network decides it.
    dimensions : sequence of int
        The sizes d of the scorer. They are tried in order, until one after the first gains nothing.
    max_epochs : int
        Of a scorer's training.
    random_state : int
    reading : {"per_place", "even", "per_image", "over_all", "concatenated"}
        What the softmax over the scores runs over: see `repro.heads.attention.readings`.
    """

    token_length: int = 256
    dimensions: Sequence[int] = DIMENSIONS
    max_epochs: int = 15
    random_state: int = 0
    reading: str = "per_place"

    storable, stored = True, ("classes", "model")
    scores_are = "log-probabilities"

    def __post_init__(self) -> None:
        self.max_epochs = require_integer("max_epochs", self.max_epochs, 1)
        require_integers("dimensions", self.dimensions, "list them, as in [50]", MAX_DIMENSION)
        require_known("reading", [self.reading], READINGS)

    def check(self, network: Network, shape: Shape) -> None:
        tokens = network.tokens(shape)
        if tokens is None or tokens[0] != 2:
            raise InputError("this classifier reads HybridNet's tokens: set network.name=hybridnet")
        self.token_length = tokens[1]

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        """The fused features of two models, and the parts of a third while they are joined."""
        width = n_features // (2 if READINGS[self.reading].adds_branches else 1)
        fused = 4.0 * n * (width if dense else n_features / 4)
        token_logits = 8 * n * n_classes * n_features / self.token_length
        values = min(n * n_features, max(n_features, BATCH_VALUES))
        batch = 4 * values * (4 + 2 * int(max(self.dimensions)) / self.token_length)
        return 3 * fused + token_logits + 1.2 * design_bytes(n, width, n_classes) + batch

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        X, (self.classes_, labels) = as_features(X, np.float32), np.unique(y, return_inverse=True)
        if X.shape[1] % (2 * require_integer("token_length", self.token_length, 1)):
            raise InputError("attention needs two branches with equally many tokens")
        validation = Validation(labels, groups, self.random_state)
        if not len(held_out_rows(labels, validation.folds[:1])):
            raise InputError(
                "attention needs a validation part: train on two or more images a class, "
                "or choose other rows"
            )
        with limited(current()):
            training = _Training(self, X, validation)
            chosen, everything = training.run(), np.ones(len(labels), bool)
            layer = chosen.layer
            point = solve(layer.design, labels, everything, layer.C, Softmax.tolerance, layer.point)
            self.model_ = replace(layer, point=point).put_into(chosen.model)
        self._validated = validation.rows, training.out_of_fold_logits
        self.choices_ = choices_of(layer.C, chosen.logits, labels[training.held])
        if READINGS[self.reading].scores_tokens:
            self.choices_ |= {"d": len(chosen.model.w), "epochs": chosen.epochs}
        return self

    def scores(self, X: Any) -> np.ndarray:
        logits = self.model_.logits(self._like_fitted(X), READINGS[self.reading])
        return log_softmax(logits.astype(float), axis=1)

    def fuse(self, X: Any) -> Any:
        """The fused vectors that the softmax layer reads."""
        return self.model_.fuse(self._like_fitted(X), READINGS[self.reading])

    def _like_fitted(self, X: Any) -> Any:
        if X.shape[1] != (width := self.model_.mean.size):
            raise InputError(f"there are {X.shape[1]} features, but {width} in training")
        return as_features(X, np.float32)

    def balance(self, samples: Any, y: np.ndarray, groups: np.ndarray | None) -> None:
        offsets = balancing_offsets(*self._validated, y)
        self.model_ = replace(self.model_, bias=self.model_.bias + offsets)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores)

    def contributions(self, x: np.ndarray, column: int) -> Contributions:
        """To the class's logit. A fused token counts as the first branch's, at the same place."""
        fused = self.fuse(x[None])[0] * self.model_.U[..., column].ravel()
        return np.pad(fused, (0, len(x) - len(fused))), None


@dataclass(frozen=True)
class _Layer:
    """The softmax layer, solved on the fused vectors of one scorer."""

    design: Design
    C: float
    point: Point

    def put_into(self, model: Fusion) -> Fusion:
        bias = self.point.intercept + self.design.offset(self.point.coef)
        U = self.design.weights(self.point.coef).reshape(-1, *model.mean.shape[1:], len(bias))
        return replace(model, U=U, bias=bias.astype(np.float32))


@dataclass(frozen=True)
class _Candidate:
    model: Fusion
    layer: _Layer
    logits: np.ndarray  # of the validation samples
    epochs: int = 0


class _Training:
    """Block coordinate descent on the first fold's training samples, judged on the others."""

    def __init__(self, head: Attention, X: Any, validation: Validation) -> None:
        self.head, self.X, self.reading = head, X, READINGS[head.reading]
        self.validation, self.labels, fold = validation, validation.labels, validation.folds[0]
        self.train, self.held = np.flatnonzero(fold.train), held_out_rows(self.labels, [fold])
        mean = np.ravel(np.ones(X.shape[0], np.float32) @ X) / X.shape[0]
        self.mean = mean.reshape(2, -1, head.token_length)
        variance = row_norms(X, squared=True).mean(dtype=float) - mean @ mean
        self.token_norm = np.sqrt(max(variance, 0) * head.token_length / len(mean)) or 1

    def run(self) -> _Candidate:
        control = chosen = best = self._even()
        if not self.reading.scores_tokens:
            return control
        scorer, self.token_logits = None, control.model.token_logits(self.X)
        for number, d in enumerate(map(int, self.head.dimensions)):
            training = ScorerTraining(self.mean, self.token_norm, d, self.head.random_state)
            if self._beats(found := self._train_scorer(training, control), best):
                best, scorer = found, training
            elif number:
                break
        while scorer and best is not chosen:
            refitted = self._solve_layer(best)
            if not self._beats(refitted, chosen) or self._hits(refitted) < self._hits(control):
                break
            self.token_logits = refitted.model.token_logits(self.X)
            best = self._train_scorer(scorer, chosen := refitted)
        return chosen

    def _even(self) -> _Candidate:
        mean = np.zeros_like(self.mean) if sparse.issparse(self.X) else self.mean
        W, b, w = (np.zeros((*shape, 0), np.float32) for shape in (mean.shape[2:], (2, 1), ()))
        model = Fusion(mean, W, b, w, U=w, bias=w)
        found = self.validation.search(design := design_of(model.fuse(self.X, self.reading)))
        self.out_of_fold_logits, layer = found.logits, _Layer(design, found.C, found.points[0])
        return _Candidate(layer.put_into(model), layer, found.logits[self.held])

    def _solve_layer(self, candidate: _Candidate) -> _Candidate:
        design, last = design_of(candidate.model.fuse(self.X, self.reading)), candidate.layer
        start = replace(last.point, products=design.logits(last.point.coef))
        train = self.validation.folds[0].train
        point = solve(design, self.labels, train, last.C, Softmax.tolerance, start)
        layer = _Layer(design, last.C, point)
        model = layer.put_into(candidate.model)
        return _Candidate(model, layer, point.logits[self.held], candidate.epochs)

    def _train_scorer(self, scorer: ScorerTraining, start: _Candidate) -> _Candidate:
        """The best epoch's model, or `start` if none beats it."""
        best, stale, X, token_logits = start, 0, self.X, self.token_logits

        def gradient_of(model: Fusion, batch: np.ndarray) -> list[np.ndarray]:
            parts = (batch[part] for part in model.batches(len(batch)))
            terms = [
                model.scorer_gradient(X[rows], token_logits[rows], self.labels[rows], self.reading)
                for rows in parts
            ]
            return [reduce(np.add, each) for each in zip(*terms, strict=True)]

        while stale < PATIENCE and scorer.epochs < self.head.max_epochs:
            model = scorer.run_epoch(start.model, gradient_of, self.train)
            weights = model.attention(X[self.held], self.reading)
            logits = model.combine(weights, token_logits[self.held])
            found = _Candidate(model, start.layer, logits, scorer.epochs)
            best, stale = (found, 0) if self._beats(found, best) else (best, stale + 1)
        return best

    def _beats(self, one: _Candidate, other: _Candidate) -> bool:
        """Whether the validation loss falls by more than the standard error of that fall."""
        losses = self._losses(other.logits)
        gains = losses - self._losses(one.logits)
        return bool(gains.mean() > max(gains.std() / np.sqrt(len(gains)), MIN_GAIN * losses.mean()))

    def _losses(self, logits: np.ndarray) -> np.ndarray:
        """At the best temperature, since merely larger logits classify no better."""
        labels = self.labels[self.held]
        scale = Calibration.of(logits, labels).inverse_temperature
        return -log_softmax(scale * logits.astype(float), axis=1)[np.arange(len(labels)), labels]

    def _hits(self, candidate: _Candidate) -> int:
        return int(np.sum(candidate.logits.argmax(axis=1) == self.labels[self.held]))
