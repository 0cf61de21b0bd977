"""Choosing a method by cross-validation inside the training images.

Each entry of `features` (a size, views and a network) gives one Gram matrix, which all the
`classifiers` and folds share. Filters are learned once, from all the training images.
"""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from repro.classify.base import Classifier
from repro.classify.folds import stratified_folds
from repro.data.images import resize
from repro.errors import InputError, require_integer
from repro.experiment.components import Settings
from repro.experiment.method import Method
from repro.networks.gram import Gram


def resized(images: np.ndarray, candidate: Settings) -> np.ndarray:
    return resize(images, (candidate["size"],) * 2)


def candidates(grid: Settings, images: np.ndarray, seed: int) -> Iterator[tuple[str, Method]]:
    for name, entry in grid["features"].items():
        settings = entry["views"], entry["network"], grid["classifiers"]
        method = Method(*settings, resized(images[:1], entry), seed, gram_only=True)
        for kind, classifier in method.classifiers.items():
            if not classifier.uses_gram(1):
                raise InputError(
                    f"search.classifiers.{kind} is not allowed: use nearest, ridge or svm"
                )
        yield name, method


def search(
    grid: Settings, train: np.ndarray, labels: np.ndarray, random_state: int
) -> tuple[Method, Settings]:
    """The best candidate, fitted, and which it is. The first wins a tie."""
    require_integer("search.folds", grid["folds"], 2, len(labels))
    folds = list(stratified_folds(labels, random_state, count=grid["folds"]))
    best: tuple[Any, ...] = (-1.0,)
    for name, method in candidates(grid, train, random_state):
        method.fit(method.viewed(resized(train, grid["features"][name])), labels)
        gram, method.gram = method.gram, None
        assert gram is not None
        for kind, classifier in method.classifiers.items():
            if (score := _cross_validate(copy(classifier), gram.train, labels, folds)) > best[0]:
                best = score, name, kind, method
    score, name, kind, method = best
    accuracy = round(100 * score, 2)
    return method, {"features": name, "classifier": kind, "validation_accuracy": accuracy}


def _cross_validate(model: Classifier, square: Any, labels: np.ndarray, folds: list[Any]) -> float:
    correct = 0
    for rest, held in folds:
        inner = square[np.ix_(rest, rest)]
        gram = Gram(square[np.ix_(held, rest)], inner.diagonal(), inner)
        predictions = model.fit_gram(gram, labels[rest]).predict_gram(gram.test)
        correct += np.sum(predictions == labels[held])
    return float(correct / len(labels))
