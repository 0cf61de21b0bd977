"""The attention-fusion model: its parameters, its gradient and one epoch of training.

A sample is T tokens from each branch. Each token h is scored e = wᵀ·tanh(Wᵀh + b); a `Reading`
turns the scores into shares; the branches' tokens, so weighted, are added up and feed a softmax
layer U. With d = 0 hidden units the shares are even, and one branch gives a plain softmax layer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from repro.heads.attention.readings import Reading
from repro.kernels.scorer import add_scorer_gradient, score_tokens
from repro.kernels.softmax_layer import add_layer_gradient, token_logits
from repro.kernels.tokens import Batch, padded_width, parameters
from repro.support.errors import InputError
from repro.support.resources import slices

BATCH = 32
TARGET_GAP = 1.5  # between the logits that the true class and the others are trained towards
DECAY_STEPS = 64
SCORER_RATE = 1e-3
ADAM_DECAYS = 0.9, 0.999


def training_bytes(
    n_features: int, token_length: int, branches: int, n_classes: int, d: int
) -> int:
    """What one `Training` with d hidden units holds: its softmax layer and a batch's activations.

    All candidates for d are alive at once, so add their sizes. One branch has d = 0.
    """
    classes, tokens = padded_width(n_classes), n_features // token_length
    activations = BATCH * tokens * (padded_width(d) + padded_width(1) + classes)
    return 4 * (n_features // branches * classes + activations)


@dataclass(frozen=True)
class Statistics:
    """What scales the steps of training."""

    mean: np.ndarray  # (branches, T, V)
    square: float  # the mean squared norm of a sample
    batch_spread: float  # of a batch's centred, evenly fused vectors, along their leading direction


class Tokens:
    """Features (n, branches·T·V), indexed by token. The matrix is not copied if it is CSR."""

    def __init__(self, features: Any, branches: int, length: int) -> None:
        if not sparse.issparse(features):  # SciPy's own conversion takes five times the memory
            n, width = features.shape
            columns = np.tile(np.arange(width, dtype=np.int32), n)
            features = sparse.csr_matrix(
                (features.ravel(), columns, np.arange(n + 1) * width), (n, width)
            )
        self.matrix = sparse.csr_matrix(features, dtype=np.float32)
        self.matrix.sum_duplicates()
        self.whole = Batch.of(self.matrix, length)
        places, left_over = divmod(self.whole.shape[1], branches)
        if left_over:
            raise InputError(f"attention needs {branches} branches with equally many tokens")
        self.shape = (branches, places, self.whole.length)

    def batch(self, rows: np.ndarray) -> Batch:
        return self.whole.take(rows)

    def statistics(self, rows: np.ndarray) -> Statistics:
        total, square = self.batch(rows).sums()
        mean = (total / len(rows)).astype(np.float32).reshape(self.shape)
        batch = self.matrix[np.random.default_rng(0).permutation(rows)[:BATCH]].toarray()
        fused = (batch.reshape(-1, *self.shape) - mean).mean(axis=1).reshape(len(batch), -1)
        return Statistics(mean, square / len(rows), float(np.linalg.eigvalsh(fused @ fused.T)[-1]))


@dataclass
class Fusion:
    mean: np.ndarray  # (branches, T, V); tokens are centred before they are fused
    W: np.ndarray  # (V, d)
    b: np.ndarray  # (branches, d)
    w: np.ndarray  # (d,)
    U: np.ndarray  # (T, V, classes)
    bias: np.ndarray  # (classes,)

    def hidden_room(self) -> np.ndarray:
        """For a batch's hidden units. It is large, and fresh memory is slow: use it again."""
        return parameters(BATCH * self.mean[..., 0].size * len(self.w))

    def shares(self, batch: Batch, reading: Reading, hidden: np.ndarray) -> np.ndarray:
        """Attention weights (n, branches, T)."""
        shape = (batch.shape[0], *self.mean.shape[:2])
        if len(self.w) == 0:
            return np.full(shape, 1 / len(self.mean), np.float32)
        return reading.shares(score_tokens(batch, self.W, self.b, self.w, hidden).reshape(shape))

    def _forward(
        self, batch: Batch, reading: Reading, hidden: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        shares, by_token = (
            self.shares(batch, reading, hidden),
            token_logits(batch, self.mean, self.U),
        )
        logits = (shares.reshape(len(shares), 1, -1) @ by_token)[:, 0, : len(self.bias)] + self.bias
        return log_softmax(logits, axis=1), shares, by_token

    def log_probabilities(self, tokens: Tokens, rows: np.ndarray, reading: Reading) -> np.ndarray:
        batches = (tokens.batch(rows[part]) for part in slices(len(rows), BATCH))
        hidden = self.hidden_room()
        return np.vstack([self._forward(batch, reading, hidden)[0] for batch in batches])

    def backward(
        self,
        batch: Batch,
        targets: np.ndarray,
        reading: Reading,
        hidden: np.ndarray,
        U_target: np.ndarray,
        U_factor: float,
    ) -> dict[str, np.ndarray]:
        """Gradients of the summed cross-entropy with the target probabilities (n, classes).

        U's is too large to build for every batch: it is added to `U_target`, times `U_factor`.
        """
        log_p, shares, by_token = self._forward(batch, reading, hidden)
        errors = np.zeros((len(targets), self.U.shape[2]), np.float32)
        errors[:, : len(self.bias)] = np.exp(log_p) - targets
        steps = errors * np.float32(U_factor)
        add_layer_gradient(batch, self.mean, shares.reshape(batch.shape), steps, U_target)
        dW, db, dw = (parameters(*array.shape) for array in (self.W, self.b, self.w))
        if len(self.w):
            by_shares = (by_token @ errors[:, :, None]).reshape(shares.shape)
            by_scores = reading.gradient(shares, by_shares).reshape(batch.shape)
            add_scorer_gradient(batch, by_scores, self.w, hidden, (dW, db, dw))
        return {"W": dW, "b": db, "w": dw, "bias": errors[:, : len(self.bias)].sum(axis=0)}


class Training:
    """Minibatch training of a `Fusion` with d hidden units, an epoch at a time.

    The scorer and the bias are small and take Adam. The softmax layer takes plain gradient steps,
    which touch only the features that occur. All steps are scaled as if tokens, for the scorer,
    and the centred fused vector, for the layer, had unit length.

    Labels are smoothed. These features are so long that hard labels are fitted within an epoch,
    and the gradient vanishes before what the classes share, such as lighting, has been cancelled.
    """

    def __init__(
        self,
        statistics: Statistics,
        n_classes: int,
        d: int,
        rate: float,
        seed: int,
        reading: Reading,
    ) -> None:
        mean, square = statistics.mean, statistics.square
        branches, places, length = mean.shape
        self.d, self.reading, self.steps = d, reading, 0
        self.rng = np.random.default_rng(seed)
        spread = (square - np.square(mean).sum(dtype=float)) / branches**2
        self.targets = softmax(TARGET_GAP * np.eye(n_classes), axis=1)
        # A batch's steps add up where its samples point one way, and would overshoot there.
        curvature = max(self.targets.max() * spread, statistics.batch_spread / n_classes)
        curvature *= reading.total_at_a_place**2
        self.layer_rate = rate / (curvature if spread > 1e-6 * square else 1)
        token_scale = np.sqrt(branches * places / (square or 1))
        W, b, w = parameters(length, d), parameters(branches, d), parameters(d)
        # w starts at zero, so the shares start equal; padding units stay zero for good.
        W[:, :d] = np.random.default_rng([seed, d]).normal(0, token_scale, (length, d))
        U = parameters(places, length, n_classes)
        self.model = Fusion(mean, W, b, w, U, np.zeros(n_classes, np.float32))
        self.scales = {"W": token_scale, "b": 1.0, "w": 10 / np.sqrt(max(d, 1)), "bias": 1.0}
        self.averages = {
            name: np.zeros((2, *getattr(self.model, name).shape), np.float32)
            for name in self.scales
        }

    def run_epoch(self, tokens: Tokens, rows: np.ndarray, labels: np.ndarray) -> None:
        """`labels` covers every row of `tokens`."""
        order, hidden = self.rng.permutation(rows), self.model.hidden_room()
        for part in slices(len(order), BATCH):
            decay = (1 + self.steps / DECAY_STEPS) ** -0.5
            batch, targets = tokens.batch(order[part]), self.targets[labels[order[part]]]
            gradients = self.model.backward(
                batch, targets, self.reading, hidden, self.model.U, -self.layer_rate * decay
            )
            self._adam(gradients, SCORER_RATE * decay)

    def _adam(self, gradients: dict[str, np.ndarray], rate: float) -> None:
        self.steps += 1
        first, second = ADAM_DECAYS
        rate *= np.sqrt(1 - second**self.steps) / (1 - first**self.steps)
        for name, gradient in gradients.items():
            mean, square = self.averages[name]
            mean += (1 - first) * (gradient - mean)
            square += (1 - second) * (gradient * gradient - square)
            parameter = getattr(self.model, name)
            parameter -= float(rate * self.scales[name]) * mean / (np.sqrt(square) + 1e-8)
