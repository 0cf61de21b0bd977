"""A rival: a small convolutional network, trained from scratch by backpropagation."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from repro.data.images import resize
from repro.estimators.base import Estimator, Needs, Task
from repro.features.backbone import TORCH_BYTES
from repro.support.errors import require_extra, require_integer, require_positive
from repro.support.names import EXTRAS
from repro.support.validation import as_images


@dataclass
class SmallCNN(Estimator):
    """Reads the images themselves, resized to `side` and each standardised.

    It trains for `epochs`, but on at most `most_images` in all. The defaults give it roughly the
    time that AutoNet takes on the leaderboard, without making the result depend on a clock.
    """

    side: int = 32
    epochs: int = 25
    most_images: int = 50_000
    learning_rate: float = 0.003
    random_state: int = 0

    def __post_init__(self) -> None:
        require_integer("classifier.side", self.side, 8)
        require_integer("classifier.epochs", self.epochs, 1)
        require_integer("classifier.most_images", self.most_images, 1)
        require_positive("classifier.learning_rate", self.learning_rate)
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
        from repro.estimators.torch_cnn import TrainedCNN

        self.classes_, labels = np.unique(y, return_inverse=True)
        seen = min(self.epochs * len(labels), self.most_images)
        settings = seen, self.learning_rate, self.random_state
        self.network_ = TrainedCNN(self._prepared(X), labels, *settings)
        return self

    def scores(self, X: Any) -> np.ndarray:
        return self.network_.scores(self._prepared(X))
