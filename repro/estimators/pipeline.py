"""A network under one head."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.data.familiarity import embedding
from repro.estimators.base import Estimator, Needs, Task, require_pooled
from repro.estimators.shared_fit import MAX_FEATURE_ROWS, SharedFit
from repro.features.base import Network
from repro.features.gram import Gram
from repro.features.kernel import CodeKernel, FeatureKernel
from repro.heads.base import Head
from repro.support.resources import require_memory, slices
from repro.support.state import Arrays, Shape, below, named, rebuild
from repro.support.validation import shape_of


@dataclass(eq=False, repr=False)
class Pipeline(Estimator):
    """Like scikit-learn's, it fits the very parts that it is given.

    With `balanced`, the scores are shifted so that they favour no large class.
    """

    network: Network
    head: Head
    balanced: bool = False

    def _shared(self) -> SharedFit:
        return SharedFit(self.network, [self.head], self.balanced)

    def check(self, shape: Shape) -> None:
        self._shared().check(shape)

    def memory(self, task: Task) -> Needs:
        return self._shared().memory(task)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.check(shape_of(X))
        self.width_ = self._shared().fit(X, y, groups).n_features_
        return self._fitted(shape_of(X))

    def _fitted(self, shape: Shape) -> Self:
        self.classes_, self.choices_ = self.head.classes_, getattr(self.head, "choices_", {})
        self.shape_, self.scores_are = shape, self.head.scores_are
        return self

    def scores(self, X: Any) -> np.ndarray:
        return self._shared().scores(X)[0]

    def assess(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        if isinstance(self.head.kernel_, CodeKernel):
            return self.scores(X), None
        scores, embedded = [], []
        for rows in slices(len(X), MAX_FEATURE_ROWS):
            scores.append(self.head.scores(features := self.network.features(X[rows])))
            embedded.append(embedding(features, self.network.n_variants() or 1))
        return np.concatenate(scores), np.concatenate(embedded)

    def predict(self, X: Any) -> np.ndarray:
        return self._shared().predict(X)[0]

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        return self.head.probabilities(scores)

    def check_private(self, shape: Shape) -> None:
        require_pooled(self.network, shape)

    @property
    def keeps_samples(self) -> bool:
        return self.head.keeps_samples

    def forget_images(self) -> None:
        if self.head.kernel_ is None:
            return
        weight_bytes = 4 * self.network.n_features(self.shape_) * len(self.classes_)
        require_memory(4 * weight_bytes, "keeping the weights", "use a lower dataset.size")
        self.head.forget_samples()
        if isinstance(kernel := self.head.kernel_, CodeKernel):
            needed = self.network.feature_bytes(self.shape_, len(kernel))
            require_memory(needed, "keeping the training features", "use classifier.name=svm")
            self.head.kernel_ = FeatureKernel(self.network.features(kernel.train))

    def fitted_networks(self) -> list[Network]:
        return [self.network]

    def scoring_bytes(self, n: int) -> float:
        network, shape, n_kept = self.network, self.shape_, len(self.head.kernel_ or ())
        work = self.head.scoring_bytes(n) + 16.0 * n * n_kept
        if isinstance(self.head.kernel_, CodeKernel):
            return work + network.gram_bytes(shape, n_kept, n, False)
        if n_kept:
            work += Gram.bytes_of_features(network.n_features(shape), n_kept, n, False)
        return work + network.feature_bytes(shape, n_kept + 2 * n)

    def n_features(self) -> int | None:
        return self.width_

    def geometry(self) -> dict[str, Any] | None:
        return self.network.geometry(self.shape_)

    def training_images(self) -> np.ndarray | None:
        return self.head.kernel_.train if isinstance(self.head.kernel_, CodeKernel) else None

    def arrays(self) -> dict[str, Any]:
        features = self.head.kernel_.train if isinstance(self.head.kernel_, FeatureKernel) else None
        features = features.tocsr() if sparse.issparse(features) else features  # type: ignore[union-attr]
        parts = named(network=self.network.arrays(), head=self.head.arrays())
        return parts | named(train=self.training_images(), features=features)

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        """Arrays that do not fit together fail here, by a trial prediction, and not later."""
        self.network.restore(below(arrays, "network"), shape)
        self.head.check(self.network, shape)
        self.head.restore(below(arrays, "head"), shape)
        train, features = arrays.get("train"), rebuild(None, arrays, "features")
        if train is not None and self.network.has_direct_gram(shape):  # in format 1
            kernel: Any = CodeKernel(self.network, train)
        else:
            features = features if train is None else self.network.features(train)
            kernel = None if features is None else FeatureKernel(features)
        blank = self.network.features(np.zeros((1, *shape), np.uint8))
        # Zeros stand in for the training features, which would take as long as a prediction.
        self.head.kernel_ = kernel and FeatureKernel(np.zeros((len(kernel), 1)))
        scores = self.head.scores(np.zeros((1, 1)) if kernel else blank)
        if scores.shape != (1, len(self.head.classes_)):
            raise ValueError("the head does not fit its classes")
        self.head.kernel_ = kernel
        self._fitted(shape)
