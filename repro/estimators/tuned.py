"""Choosing a method by cross-validation inside the training images."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from repro.data.folds import stratified_folds
from repro.data.images import resize
from repro.estimators.base import Estimator, Needs, Task, largest
from repro.estimators.shared_features import SharedFeatures
from repro.features.gram import Gram
from repro.heads.base import Head
from repro.support.accuracy import class_weights
from repro.support.components import Settings
from repro.support.errors import InputError, require_integer
from repro.support.state import Shape
from repro.support.validation import shape_of
from repro.views.apply import apply_views


@dataclass
class Tuned(Estimator):
    """The best pair of `search["features"]` and `search["classifiers"]`. The first wins a tie.

    An entry of the features (a size, views and a network) gives one Gram matrix, which all the
    classifiers and folds share. Its filters are learned once, from all the training images.
    """

    search: Settings
    random_state: int = 0
    balanced: bool = False

    def _views(self, name: str, images: np.ndarray) -> np.ndarray:
        entry = self.search["features"][name]
        return apply_views(entry["views"], resize(images, (entry["size"],) * 2))

    def _candidate(self, name: str, shape: Shape, heads: Settings) -> SharedFeatures:
        blank = np.zeros((1, *shape) if shape[2] > 1 else (1, *shape[:2]), np.uint8)
        network = self.search["features"][name]["network"]
        return SharedFeatures(
            network, heads, shape_of(self._views(name, blank)), self.random_state, self.balanced
        )

    def check(self, shape: Shape) -> None:
        for name in self.search["features"]:
            candidate = self._candidate(name, shape, self.search["classifiers"])
            for kind, head in candidate.heads.items():
                if not head.uses_gram(1, candidate.direct):
                    raise InputError(
                        f"search.classifiers.{kind} is not allowed: use ridge, svm, or nearest "
                        "with a metric other than chi2"
                    )

    def memory(self, task: Task) -> Needs:
        """Of the heads that it takes, ridge regression needs the most."""
        ridge, needs = {"": {"name": "ridge"}}, []
        for name in self.search["features"]:
            candidate = self._candidate(name, task.shape, ridge)
            needs.append(candidate.memory(replace(task, shape=candidate.shape)))
            if not candidate.direct:
                features = candidate.network.feature_bytes(candidate.shape, task.n_train)
                needs[-1]["the features"] = needs[-1].get("the features", 0) + features
        most = largest(needs)
        best_and_fold = 16.0 * task.n_train**2
        return most | {"the Gram matrix": most.get("the Gram matrix", 0) + best_and_fold}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        count = require_integer("search.folds", self.search["folds"], 2, len(y))
        folds = list(stratified_folds(y, self.random_state, groups, count))
        best: tuple[Any, ...] = (-1.0,)
        for name in self.search["features"]:
            candidate = self._candidate(name, shape_of(X), self.search["classifiers"])
            views = self._views(name, X)
            gram = candidate.whole_gram(views, y)
            for kind, head in candidate.heads.items():
                if (accuracy := self._cross_validate(copy(head), gram, y, folds)) > best[0]:
                    best = accuracy, name, kind, candidate, gram, views
        accuracy, name, kind, self.chosen_, gram, views = best
        self.chosen_.fit_one(kind, gram, views, y, groups)
        self.classes_ = self.chosen_.heads[kind].classes_
        percent = round(100 * accuracy, 2)
        self.choices_ = {"features": name, "classifier": kind, "validation_accuracy": percent}
        return self

    def scores(self, X: Any) -> np.ndarray:
        views = self._views(self.choices_["features"], X)
        return self.chosen_.scores(views)[self.choices_["classifier"]]

    def n_features(self) -> int | None:
        return self.chosen_.n_features

    def geometry(self) -> dict[str, Any] | None:
        return self.chosen_.network.geometry(self.chosen_.shape)

    def _cross_validate(
        self, head: Head, gram: Gram, labels: np.ndarray, folds: list[Any]
    ) -> float:
        is_right = np.zeros(len(labels), bool)
        for rest, held in folds:
            fold = gram.fold(rest, held)
            is_right[held] = head.fit_gram(fold, labels[rest]).predict_gram(fold) == labels[held]
        return float(np.average(is_right, weights=class_weights(labels) if self.balanced else None))
