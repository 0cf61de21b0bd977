"""Choosing a method by cross-validation inside the training images."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from repro.data.folds import Fold, stratified_folds, validation_mask
from repro.data.images import Size, resize
from repro.estimators.base import Estimator, Needs, Task, largest
from repro.estimators.pipeline import Pipeline
from repro.estimators.shared_fit import SharedFit
from repro.features.base import Network
from repro.features.kernel import CodeKernel
from repro.heads.base import Head
from repro.heads.validation import cross_val_scores
from repro.support.errors import require_integer
from repro.support.metrics import class_weights
from repro.support.state import Shape
from repro.support.validation import group_numbers, shape_of

# The size that images are resized to, if any; what makes their views; and the network.
Features = tuple[Size | None, Callable[[np.ndarray], np.ndarray], Network]


@dataclass(eq=False, repr=False)
class Tuned(Estimator):
    """The best pair of `features` and `heads`.

    The first pair wins a tie, and is taken if no image can be held out. A network is fitted anew in
    every fold, unless the folds may share its fit.
    """

    features: dict[str, Features]
    heads: dict[str, Head]
    folds: int = 5
    random_state: int = 0
    balanced: bool = False

    def _views(self, name: str, images: np.ndarray) -> np.ndarray:
        size, views, _ = self.features[name]
        return views(resize(images, size) if size else images)

    def _shape(self, name: str, shape: Shape) -> Shape:
        blank = np.zeros((1, *shape) if shape[2] > 1 else (1, *shape[:2]), np.uint8)
        return shape_of(self._views(name, blank))

    def _candidate(self, name: str) -> SharedFit:
        network, heads = deepcopy((self.features[name][2], list(self.heads.values())))
        return SharedFit(network, heads, self.balanced)

    def check(self, shape: Shape) -> None:
        require_integer("search.folds", self.folds, 2)
        for name in self.features:
            self._candidate(name).check(self._shape(name, shape))

    def memory(self, task: Task) -> Needs:
        tasks = {name: replace(task, shape=self._shape(name, task.shape)) for name in self.features}
        needs = largest([self._candidate(name).memory(tasks[name]) for name in tasks])
        return needs | {"the Gram matrix": needs.get("the Gram matrix", 0) + 16.0 * task.n_train**2}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        labels, groups = np.unique(y, return_inverse=True)[1], group_numbers(groups, len(y))
        accuracies, validated = np.zeros((len(self.features), len(self.heads))), {}
        if validation_mask(labels, groups).any():
            folds = stratified_folds(labels, self.random_state, groups, self.folds)
            weights = class_weights(labels) if self.balanced else None
            for row, name in enumerate(self.features):
                predicted = self._cross_val_scores(name, X, labels, groups, folds).argmax(axis=1)
                accuracies[row] = np.average(predicted == labels[:, None], 0, weights)
            validated = {"validation_accuracy": round(100 * accuracies.max(), 2)}
        row, column = divmod(int(accuracies.argmax()), len(self.heads))
        best = self._candidate(name := list(self.features)[row])
        self.chosen_ = Pipeline(best.network, best.heads[column], self.balanced)
        self.classes_ = self.chosen_.fit(self._views(name, X), y, groups).classes_
        self.choices_ = {"features": name, "classifier": list(self.heads)[column]} | validated
        return self

    def _cross_val_scores(
        self, name: str, X: Any, labels: np.ndarray, groups: np.ndarray, folds: list[Fold]
    ) -> np.ndarray:
        """(samples, classes, heads)"""
        whole, views = self._candidate(name), self._views(name, X)
        network = whole.network
        heads = whole.heads
        direct = whole.network.has_direct_gram(shape_of(views))
        if (
            direct
            and network.is_fit_shareable()
            and all(h.uses_kernel(len(X), True) for h in heads)
        ):
            kernel = CodeKernel(network.fit(views), views)
            each = [h.cross_val_scores(kernel, labels, groups, folds, self.balanced) for h in heads]
            return np.stack(each, axis=2)

        def score_fold(fold: Fold) -> np.ndarray:
            held, y = views[fold.held], labels[fold.train]
            fitted = self._candidate(name).fit(views[fold.train], y, groups[fold.train], test=held)
            return np.stack([one[:, None] == np.unique(y) for one in fitted.predict(held)], axis=2)

        return cross_val_scores(score_fold, labels, folds, (len(heads),))

    def scores(self, X: Any) -> np.ndarray:
        return self.chosen_.scores(self._views(self.choices_["features"], X))

    def n_features(self) -> int | None:
        return self.chosen_.n_features()

    def geometry(self) -> dict[str, Any] | None:
        return self.chosen_.geometry()
