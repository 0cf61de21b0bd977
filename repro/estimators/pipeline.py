"""A network under one head."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.estimators.base import Estimator, Needs, Task, require_pooled
from repro.estimators.shared_features import SharedFeatures
from repro.features.backbone import MOBILENET, SIDE
from repro.features.base import Network
from repro.features.gram import Gram
from repro.heads.base import DualHead, Head
from repro.support.components import Settings
from repro.support.resources import require_memory, slices
from repro.support.state import Arrays, Shape, below, named, rebuild
from repro.support.validation import shape_of

ONLY = ""  # the key of the one head
IMAGES_AT_ONCE = 64


@dataclass
class Pipeline(Estimator):
    """`check` builds the parts, and so comes first."""

    network_settings: Settings
    head_settings: Settings
    random_state: int = 0
    balanced: bool = False

    def check(self, shape: Shape) -> None:
        heads = {ONLY: self.head_settings}
        self.parts = SharedFeatures(
            self.network_settings, heads, shape, self.random_state, self.balanced
        )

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

    def check_private(self) -> None:
        require_pooled(self.network, self.parts.shape, self.network_settings["name"])

    def forget_images(self) -> None:
        """A linear head keeps its weights, unless pooled features are smaller."""
        parts, network, head = self.parts, self.network, self.head
        if (train := parts.train) is None:
            return
        first = network.features(train[:IMAGES_AT_ONCE])
        values = 2 * first.nnz if sparse.issparse(first) else first.size
        kept_bytes = 4 * values / first.shape[0] * len(train)
        weight_bytes = 4 * first.shape[1] * len(self.classes_)
        if kept_bytes < weight_bytes or not isinstance(head, DualHead):
            require_memory(
                3 * kept_bytes, "keeping the training features", "use classifier.name=svm"
            )
            parts.score_by_features(network.features(train), [ONLY])
        else:
            require_memory(4 * weight_bytes, "keeping the weights", "use a lower dataset.size")
            head.coef_ = self.combined(head.dual_coef_).astype(np.float32)
            del head.dual_coef_
            parts.score_by_features(None, [])

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ coefficient · features over the training images, for each column of coefficients."""
        if (train := self.parts.train) is None:
            return np.asarray(self.parts.train_features.T @ coefficients)
        parts = slices(len(train), IMAGES_AT_ONCE)
        return np.asarray(sum(self.network.features(train[p]).T @ coefficients[p] for p in parts))

    def networks(self) -> list[Network]:
        return [self.network]

    def scoring_bytes(self, n: int) -> float:
        network, shape, n_kept = self.network, self.parts.shape, self.parts.n_kept
        work = self.head.scoring_bytes(n) + 16.0 * n * n_kept
        if n_kept and self.parts.direct:
            return work + network.gram_bytes(shape, n_kept, n, False)
        if n_kept:
            work += Gram.bytes_of_features(network.n_features(shape), n_kept, n, False)
        return work + network.feature_bytes(shape, n_kept + 2 * n)

    def n_features(self) -> int | None:
        return self.parts.n_features

    def geometry(self) -> dict[str, Any] | None:
        return self.network.geometry(self.parts.shape)

    def training_images(self) -> np.ndarray | None:
        return self.parts.train

    def arrays(self) -> dict[str, Any]:
        network, head = self.network.arrays(), self.head.arrays()
        features: Any = self.parts.train_features if self.parts.train is None else None
        features = features.tocsr() if sparse.issparse(features) else features
        return named(train=self.parts.train, features=features, network=network, head=head)

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        """Arrays that do not fit together fail here, by a trial prediction, and not later."""
        self.check(shape)
        self.network.restore(below(arrays, "network"), shape)
        self.parts.follow_network()
        self.head.restore(below(arrays, "head"), shape)
        features = self.network.features(np.zeros((1, *shape), np.uint8))
        if "train" in arrays:  # in format 1
            self.parts.score_by_gram(arrays["train"], [ONLY])
        elif (kept := rebuild(None, arrays, "features")) is not None:
            self.parts.score_by_features(kept, [ONLY])
        if self.parts.n_kept:
            zeros = np.zeros((1, self.parts.n_kept))
            scores = self.head.scores_gram(Gram(zeros, zeros[0], test_squares=np.zeros(1)))
        else:
            scores = self.head.scores(features)
        if scores.shape != (1, len(self.head.classes_)):
            raise ValueError("the head does not fit its classes")
        self._fitted()


class LinearProbe(Pipeline):
    """A rival with outside data: linear ridge regression on a network trained on ImageNet.

    The penalty is chosen by leave-one-out. The first arguments are those of `Backbone`.
    """

    def __init__(
        self,
        backbone: str = MOBILENET,
        weights: str | None = None,
        side: int = SIDE,
        balanced: bool = False,
    ) -> None:
        network = {"name": "backbone", "backbone": backbone, "weights": weights, "side": side}
        head = {"name": "kernel-ridge", "kernel": "linear", "alpha": None}
        super().__init__(network, head, balanced=balanced)
