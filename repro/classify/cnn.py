"""A rival: a small convolutional network, trained from scratch by backpropagation."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from repro.classify.base import Classifier
from repro.data.images import resize
from repro.errors import require_extra, require_integer, require_positive
from repro.networks.checks import as_images

TORCH_BYTES = 0.6e9


@dataclass
class SmallCNN(Classifier):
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
        require_extra("the small CNN", "deep", "torch")

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return TORCH_BYTES + 36 * n * self.side**2

    def _prepared(self, X: Any) -> np.ndarray:
        images = resize(as_images(X), (self.side, self.side)).astype(np.float32)
        images -= images.mean(axis=(1, 2, 3), keepdims=True)
        deviations = images.std(axis=(1, 2, 3), keepdims=True)
        return images / np.where(deviations > 0, deviations, 1)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        from repro.auto.rivals import TrainedCNN

        self.classes_, labels = np.unique(y, return_inverse=True)
        seen = min(self.epochs * len(labels), self.most_images)
        settings = seen, self.learning_rate, self.random_state
        self.network_ = TrainedCNN(self._prepared(X), labels, *settings)
        return self

    def scores(self, X: Any) -> np.ndarray:
        return self.network_.scores(self._prepared(X))


COMPONENT = SmallCNN
