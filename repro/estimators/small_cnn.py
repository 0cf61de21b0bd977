"""A baseline: a small convolutional network, trained from scratch by backpropagation."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax

from repro.data.folds import held_out_rows, stratified_folds
from repro.data.images import resize
from repro.estimators.base import Estimator, Needs, Task
from repro.features.backbone import TORCH_BYTES
from repro.features.symmetries import N_SYMMETRIES
from repro.support.errors import require_extra, require_integer, require_known, require_positive
from repro.support.metrics import class_weights
from repro.support.names import EXTRAS
from repro.support.validation import as_images

FLIPS = {
    "none": 1,
    "mirror": 2,
    "turns": N_SYMMETRIES,
}  # the variants of an image that it trains on
TRIAL_FRACTION = 0.1  # of the budget, for trying each of those
# Variants pay late in training, so in a short trial they need only come this near the least loss.
PRUNING_RATIO = 1.02


@dataclass(eq=False, repr=False)
class SmallCNN(Estimator):
    """Reads the images themselves, resized to `side` and each standardised.

    It trains for `epochs`, but on at most `most_images` in all, so no clock has a say. `flips` is
    "none", "mirror" or "turns"; "auto" spends part of that budget on trying each on a held-out
    fifth of the images. If `balanced`, every class is drawn as often.
    """

    side: int = 32
    epochs: int = 25
    most_images: int = 50_000
    learning_rate: float = 0.003
    random_state: int = 0
    flips: str = "none"
    balanced: bool = False

    def __post_init__(self) -> None:
        require_integer("classifier.side", self.side, 8)
        require_integer("classifier.epochs", self.epochs, 1)
        require_integer("classifier.most_images", self.most_images, 1)
        require_positive("classifier.learning_rate", self.learning_rate)
        require_known("classifier.flips", [self.flips], [*FLIPS, "auto"])
        require_extra(*EXTRAS["classifier", "cnn"])

    def memory(self, task: Task) -> Needs:
        values = max(task.n_train, task.n_test) * self.side**2 * task.shape[2]
        return {"the classifier": TORCH_BYTES + 12 * values}

    def _prepared(self, X: Any) -> np.ndarray:
        images = resize(as_images(X), (self.side, self.side)).astype(np.float32)
        images -= images.mean(axis=(1, 2, 3), keepdims=True)
        deviations = images.std(axis=(1, 2, 3), keepdims=True)
        return images / np.where(deviations > 0, deviations, 1)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        images, flips = self._prepared(X), self.flips
        seen = min(self.epochs * len(labels), self.most_images)
        if flips == "auto":
            trial = round(TRIAL_FRACTION * seen)
            flips, seen = self._best_flips(images, labels, groups, trial), seen - len(FLIPS) * trial
            self.choices_ = {"flips": flips}
        self.network_ = self._trained(images, labels, seen, flips)
        return self

    def _trained(self, images: np.ndarray, labels: np.ndarray, seen: int, flips: str) -> Any:
        from repro.estimators.torch_cnn import TrainedCNN

        weights = class_weights(labels) if self.balanced else None
        return TrainedCNN(
            images,
            labels,
            seen=seen,
            rate=self.learning_rate,
            seed=self.random_state,
            variants=FLIPS[flips],
            weights=weights,
        )

    def _best_flips(self, images: np.ndarray, labels: np.ndarray, groups: Any, seen: int) -> str:
        folds = stratified_folds(labels, self.random_state, groups)[:1]
        if not len(held := held_out_rows(labels, folds)):
            return "none"
        weights = class_weights(labels[held]) if self.balanced else None
        train = folds[0].train
        losses = {}
        for flips in FLIPS:
            scores = self._trained(images[train], labels[train], seen, flips).scores(images[held])
            log_p = log_softmax(scores, axis=1)[np.arange(len(scores)), labels[held]]
            losses[flips] = -np.average(log_p, weights=weights)
        return [flips for flips in FLIPS if losses[flips] <= PRUNING_RATIO * min(losses.values())][
            -1
        ]

    def scores(self, X: Any) -> np.ndarray:
        return self.network_.scores(self._prepared(X))
