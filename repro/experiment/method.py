"""Views, a network and classifiers, wired once for trials, the search and saved models."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from repro.classify.base import Classifier, ForeignClassifier
from repro.experiment.components import Settings, build
from repro.experiment.views import apply_views
from repro.networks.base import Network
from repro.networks.foreign import ForeignNetwork
from repro.networks.gram import Gram, by_columns
from repro.part import Arrays, Shape
from repro.resources import slices

# Batches depend on the data's shape alone, so a memory limit changes no result.
MOST_PRODUCTS = 2**25  # of test images with training images, at once
MOST_FEATURE_ROWS = 2048
AS_GIVEN = {"name": "plain"}


class Method:
    """Several classifiers, each under a key, share the network's features or its Gram matrix.

    `example` holds one image as it is read. Every other method takes images that are `viewed`.
    With `gram_only`, every classifier gets the whole Gram matrix, and `gram` keeps it.
    """

    def __init__(
        self,
        views: Settings,
        network: Settings,
        classifiers: dict[str, Settings],
        example: np.ndarray,
        random_state: int = 0,
        gram_only: bool = False,
    ) -> None:
        self.views, self.gram_only = views, gram_only
        self.example = self.viewed(example)
        self.shape: Shape = (*self.example.shape[1:], 1)[: max(3, self.example.ndim - 1)]
        built = build("network", network, random_state=random_state)
        self.network = built if isinstance(built, Network) else ForeignNetwork(built)
        self.network.check(self.shape)
        tokens = self.network.tokens(self.shape)
        context = {"random_state": random_state} | ({"token_length": tokens[1]} if tokens else {})
        self.classifiers: dict[str, Classifier] = {}
        for key, settings in classifiers.items():
            built = build("classifier", settings, **context)
            self.classifiers[key] = (
                built if isinstance(built, Classifier) else ForeignClassifier(built)
            )
            self.classifiers[key].check(tokens)
        self.direct = self.network.has_direct_gram(self.shape)
        self.train: np.ndarray | None = None  # kept if a classifier works on inner products
        self.gram: Gram | None = None
        self.n_features: int | None = None
        self.seconds: dict[tuple[str, str], float] = defaultdict(float)  # by key and phase
        self.cpu_seconds: dict[str, float] = defaultdict(float)  # by key
        self._by_gram: list[str] = []
        self._train_features: Any = None

    def viewed(self, images: np.ndarray) -> np.ndarray:
        return apply_views(self.views, images)

    def needs(self, n_train: int, n_test: int, n_classes: int) -> dict[str, float]:
        """Peak bytes beyond the images, by what takes them."""
        network, shape = self.network, self.shape
        by_gram, explicit = self._routes(n_train)
        sizes = n_train, network.n_features(shape), n_classes, not self.direct
        rows = min(n_test, self._batch(n_train, by_gram, self.direct))
        gram = network.gram_bytes(shape, n_train, rows, self._with_train(by_gram)) if by_gram else 0
        rows = min(n_test, MOST_FEATURE_ROWS)
        held = n_train + rows if by_gram and not self.direct else max(n_train, 2 * rows)
        features = network.feature_bytes(shape, held) if explicit or not self.direct else 0
        if self._is_compact(n_train):
            tested = network.feature_bytes(shape, 2 * rows)
            features = max(network.compact_bytes(shape, n_train), tested)
        # Classifiers train in turn. One that has finished keeps only its weights.
        *others, largest = sorted(model.fit_bytes(*sizes) for model in self.classifiers.values())
        classifiers = largest + sum(min(own, 4 * sizes[1] * (n_classes + 16)) for own in others)
        scores = 16.0 * n_test * n_classes * len(self.classifiers)
        parts = {"the Gram matrix": gram, "the features": features}
        if self.direct:  # the features are gone before the Gram matrix is made
            parts.pop(min(parts, key=parts.__getitem__))
        parts["the classifier"] = classifiers + scores
        learning = {"learning the filters": network.fit_bytes(shape, n_train)}
        return max(parts, learning, key=lambda needs: sum(needs.values()))

    def fit(self, train: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self._fit(train, labels, groups, train[:0])
        return self

    def fit_predict(
        self, train: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, test: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Only the test images' classes. The training images' codes are made once for both."""
        if self.direct and all(c.predicts_nearest_label for c in self.classifiers.values()):
            return dict.fromkeys(self.classifiers, self._nearest_labels(train, labels, test))
        by_gram, _ = self._routes(len(train))
        first = test[: self._batch(len(train), by_gram, direct=True) if self.direct else 0]
        scores = self._scores(test, self._fit(train, labels, groups, first))
        return {key: self.classifiers[key].labels_of(scores[key]) for key in scores}

    def _nearest_labels(
        self, train: np.ndarray, labels: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        with self._timed(self.classifiers, "fit"):
            self.network.fit(train, labels)
        self.n_features, keys = self.network.n_features(self.shape), list(self.classifiers)
        batches = slices(len(test), self._batch(len(train), keys, direct=True))
        with self._timed_together(keys, len(train), len(test)):
            found = [self.network.nearest_labels(train, labels, test[batch]) for batch in batches]
        return np.concatenate(found)

    def scores(self, test: np.ndarray) -> dict[str, np.ndarray]:
        return self._scores(test, {})

    def _routes(self, n_train: int) -> tuple[list[str], list[str]]:
        """The classifiers that work on inner products, and those that work on features."""
        keys = [k for k, c in self.classifiers.items() if self.gram_only or c.uses_gram(n_train)]
        return keys, [key for key in self.classifiers if key not in keys]

    def _is_compact(self, n_train: int) -> bool:
        by_gram, _ = self._routes(n_train)
        return not by_gram and all(c.fits_compact_features for c in self.classifiers.values())

    def _with_train(self, by_gram: list[str]) -> bool:
        return self.gram_only or any(self.classifiers[key].needs_train_gram for key in by_gram)

    @staticmethod
    def _batch(n_train: int, by_gram: list[str], direct: bool) -> int:
        rows = max(1, MOST_PRODUCTS // n_train) if by_gram else MOST_FEATURE_ROWS
        return rows if direct else min(rows, MOST_FEATURE_ROWS)

    def _fit(
        self, train: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, first: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Returns the scores of the `first` test images, by the classifiers that got them free."""
        with self._timed(self.classifiers, "fit"):
            self.network.fit(train, labels)
        (by_gram, explicit), network, features = self._routes(len(train)), self.network, None
        self.n_features = self.network.n_features(self.shape)
        if explicit or not self.direct:
            with self._timed(explicit if self.direct else self.classifiers, "fit"):
                compact = self._is_compact(len(train))
                features = (network.compact_features if compact else network.features)(train)
            self.n_features = int(np.prod(features.shape[1:]))
        for key in explicit:
            with self._timed([key], "fit"):
                _call(self.classifiers[key].fit, features, labels, groups)
        if not by_gram:
            return {}
        features = None if self.direct else by_columns(features)
        self.train, self._by_gram, self._train_features = train, by_gram, features
        gram = self._first_gram(train, first, self._with_train(by_gram))
        self.gram, scores = gram if self.gram_only else None, {}
        for key in by_gram:
            with self._timed([key], "fit"):
                _call(self.classifiers[key].fit_gram, gram, labels, groups)
            with self._timed([key], "test"):
                if len(first):
                    scores[key] = self.classifiers[key].scores_gram(gram.test)
        return scores

    def _first_gram(self, train: np.ndarray, first: np.ndarray, with_train: bool) -> Gram:
        with self._timed_together(self._by_gram, len(train), len(first)):
            if self.direct:
                return self.network.gram(train, first if len(first) else train[:1], with_train)
            return Gram.of_features(self._train_features, self._train_features[:1], with_train)

    def _scores(self, test: np.ndarray, first: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        parts = {key: [first[key]] if key in first else [] for key in self.classifiers}
        by_gram, n_train = self._by_gram, 1 if self.train is None else len(self.train)

        def score(keys: Iterable[str], features: Any, products: Any) -> None:
            for key in keys:
                with self._timed([key], "test"):
                    model = self.classifiers[key]
                    parts[key].append(
                        model.scores_gram(products) if key in by_gram else model.scores(features)
                    )

        if self.direct and by_gram:
            rest = test[max(map(len, first.values()), default=0) :]
            for batch in slices(len(rest), self._batch(n_train, by_gram, direct=True)):
                with self._timed(by_gram, "test"):
                    products = self.network.gram(self.train, rest[batch]).test
                score(by_gram, None, products)
                del products
        keys = [key for key in self.classifiers if not (self.direct and key in by_gram)]
        size = self._batch(n_train, [] if self.direct else by_gram, direct=False)
        for batch in slices(len(test) if keys else 0, size):
            with self._timed(keys, "test"):
                features = self.network.features(test[batch])
            score(keys, features, None if self.direct or not by_gram else self._products(features))
        return {key: np.concatenate(scores) for key, scores in parts.items()}

    def _products(self, features: Any) -> np.ndarray:
        with self._timed(self._by_gram, "test"):
            if self._train_features is None:  # in a model that was loaded
                self._train_features = by_columns(self.network.features(self.train))
            return Gram.of_features(self._train_features, features, with_train=False).test

    @contextmanager
    def _timed(self, keys: Iterable[str], phase: str) -> Iterator[None]:
        """Shared work counts in full for each classifier, as if it had run alone."""
        start, cpu_start = time.perf_counter(), time.process_time()
        yield
        for key in keys:
            self.seconds[key, phase] += time.perf_counter() - start
            self.cpu_seconds[key] += time.process_time() - cpu_start

    @contextmanager
    def _timed_together(self, keys: Iterable[str], n_train: int, n_test: int) -> Iterator[None]:
        """One pass serves both sides, so its time is shared by their numbers of images."""
        start, cpu_start = time.perf_counter(), time.process_time()
        yield
        each = (time.perf_counter() - start) / (n_train + n_test)
        for key in keys:
            self.seconds[key, "fit"] += each * n_train
            self.seconds[key, "test"] += each * n_test
            self.cpu_seconds[key] += time.process_time() - cpu_start

    def arrays(self) -> dict[str, Any]:
        """All that a model file holds of a method with one classifier."""
        (classifier,) = self.classifiers.values()
        train = {} if self.train is None else {"train": self.train}
        return train | self.network.arrays() | classifier.arrays()

    def restore(self, arrays: Arrays) -> Self:
        """Arrays that do not fit together fail here, by a trial prediction, and not later."""
        ((key, classifier),) = self.classifiers.items()
        self.network.restore(arrays, self.shape)
        classifier.restore(arrays, self.shape)
        self.train, features = arrays.get("train"), self.network.features(self.example)
        if self.train is None:
            scores = classifier.scores(features)
        else:
            self._by_gram, scores = [key], classifier.scores_gram(np.zeros((1, len(self.train))))
        if scores.shape != (1, len(classifier.classes_)):
            raise ValueError("the classifier does not fit its classes")
        return self


def _call(fit: Callable[..., Any], X: Any, labels: np.ndarray, groups: np.ndarray | None) -> None:
    fit(X, labels, **({"groups": groups} if "groups" in inspect.signature(fit).parameters else {}))
