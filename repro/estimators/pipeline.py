"""A network under one head."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from repro.estimators.base import Estimator, Needs, Task
from repro.estimators.shared_features import SharedFeatures
from repro.features.backbone import MOBILENET, SIDE
from repro.features.base import Network
from repro.features.gram import Gram
from repro.heads.base import Head
from repro.support.components import Settings
from repro.support.state import Arrays, Shape, below, named
from repro.support.validation import shape_of

ONLY = ""  # the key of the one head


@dataclass
class Pipeline(Estimator):
    """`check` builds the parts, and so comes first."""

    network_settings: Settings
    head_settings: Settings
    random_state: int = 0

    def check(self, shape: Shape) -> None:
        heads = {ONLY: self.head_settings}
        self.parts = SharedFeatures(self.network_settings, heads, shape, self.random_state)

    @property
    def network(self) -> Network:
        return self.parts.network

    @property
    def head(self) -> Head:
        return self.parts.heads[ONLY]

    def memory(self, task: Task) -> Needs:
        return self.parts.memory(task)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.check(shape_of(X))
        self.parts.fit(X, y, groups)
        return self._fitted()

    def _fitted(self) -> Self:
        self.classes_, self.choices_ = self.head.classes_, getattr(self.head, "choices_", {})
        self.scores_are = self.head.scores_are
        return self

    def scores(self, X: Any) -> np.ndarray:
        return self.parts.scores(X)[ONLY]

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        return self.head.probabilities(scores)

    def scoring_bytes(self, n: int) -> float:
        network, shape, train = self.network, self.parts.shape, self.parts.train
        n_train = 0 if train is None else len(train)
        work = network.gram_bytes(shape, n_train, n, False) + 16.0 * n * n_train if n_train else 0
        if not (n_train and self.parts.direct):
            work += network.feature_bytes(shape, n_train + 2 * n)
        return work + self.head.scoring_bytes(n)

    def n_features(self) -> int | None:
        return self.parts.n_features

    def geometry(self) -> dict[str, Any] | None:
        return self.network.geometry(self.parts.shape)

    def training_images(self) -> np.ndarray | None:
        return self.parts.train

    def arrays(self) -> dict[str, Any]:
        network, head = self.network.arrays(), self.head.arrays()
        return named(train=self.parts.train, network=network, head=head)

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        """Arrays that do not fit together fail here, by a trial prediction, and not later."""
        self.check(shape)
        self.network.restore(below(arrays, "network"), shape)
        self.head.restore(below(arrays, "head"), shape)
        features = self.network.features(np.zeros((1, *shape), np.uint8))
        if (train := arrays.get("train")) is None:
            scores = self.head.scores(features)
        else:
            self.parts.score_by_gram(train, [ONLY])
            zeros = np.zeros((1, len(train)))
            scores = self.head.scores_gram(Gram(zeros, zeros[0], test_squares=np.zeros(1)))
        if scores.shape != (1, len(self.head.classes_)):
            raise ValueError("the head does not fit its classes")
        self._fitted()


class LinearProbe(Pipeline):
    """A rival with outside data: linear ridge regression on a network trained on ImageNet.

    The penalty is chosen by leave-one-out. The arguments are those of `Backbone`.
    """

    def __init__(
        self, backbone: str = MOBILENET, weights: str | None = None, side: int = SIDE
    ) -> None:
        network = {"name": "backbone", "backbone": backbone, "weights": weights, "side": side}
        super().__init__(network, {"name": "kernel-ridge", "kernel": "linear", "alpha": None})
