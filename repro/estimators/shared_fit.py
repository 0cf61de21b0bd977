"""Fitting and applying a network under one head or several, which share its features or kernel."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from repro.estimators.base import Needs, Task, largest
from repro.features.base import Network
from repro.features.kernel import CodeKernel, FeatureKernel, Kernel
from repro.heads.base import Head
from repro.support.resources import slices
from repro.support.state import Shape
from repro.support.validation import shape_of

# Batches depend on the data's shape alone, so a memory limit changes no result.
MAX_PRODUCTS = 2**25  # of test images with training images, at once
MAX_FEATURE_ROWS = 2048
# Charges some heads for a stretch of work, of which the given fraction is fitting.
Timer = Callable[[Sequence[Head], float], AbstractContextManager[Any]]
FITTING, TESTING = 1.0, 0.0


@dataclass
class SharedFit:
    network: Network
    heads: list[Head]
    balanced: bool = False
    timed: Timer = lambda heads, fraction: nullcontext()
    _prepared: tuple[Any, Any] = None, None  # the `test` images of `fit`, and their first batch

    def check(self, shape: Shape) -> None:
        self.network.check(shape)
        for head in self.heads:
            head.check(self.network, shape)

    def memory(self, task: Task) -> Needs:
        network, shape, n_train, n_test = self.network, task.shape, task.n_train, task.n_test
        direct = network.has_direct_gram(shape)
        dual, primal = self._routes(n_train, direct)
        rows = min(n_test, _batch_size(n_train, direct))
        gram = network.gram_bytes(shape, n_train, rows, self._needs_matrix(dual)) if dual else 0
        rows = min(n_test, MAX_FEATURE_ROWS)
        held = n_train + rows if dual and not direct else max(n_train, 2 * rows)
        features = network.feature_bytes(shape, held) if primal or not direct else 0
        if self._is_compact(dual):
            tested = network.feature_bytes(shape, 2 * rows)
            features = max(network.compact_bytes(shape, n_train), tested)
        # Heads train in turn. One that has finished keeps only its weights.
        width = network.n_features(shape)
        needs = (head.fit_bytes(n_train, width, task.n_classes, not direct) for head in self.heads)
        *others, max_need = sorted(needs)
        heads = max_need + sum(min(size, 4 * width * (task.n_classes + 16)) for size in others)
        parts = {"the Gram matrix": gram, "the features": features}
        if self.balanced:  # a fold's copy, and a second fit
            parts, heads = {name: 2 * size for name, size in parts.items()}, heads + max_need
        if direct:  # the features are gone before the Gram matrix is made
            parts.pop(min(parts, key=parts.__getitem__))
        parts["the classifier"] = heads + 16.0 * n_test * task.n_classes * len(self.heads)
        return largest([parts, {"learning the filters": network.fit_bytes(shape, n_train)}])

    def fit(self, X: Any, y: Any, groups: Any = None, test: Any = None) -> Self:
        """If the `test` images are known, one pass over the code maps serves them and the fit."""
        with self.timed(self.heads, FITTING):
            self.network.fit(X, y)
        self.check(shape := shape_of(X))  # a learner may have given fewer filters
        direct, features = self.network.has_direct_gram(shape), None
        dual, primal = self._routes(len(X), direct)
        self.n_features_ = self.network.n_features(shape)
        if primal or not direct:
            with self.timed(primal if direct else self.heads, FITTING):
                make = (
                    self.network.compact_features
                    if self._is_compact(dual)
                    else self.network.features
                )
                features = make(X)
            self.n_features_ = int(np.prod(features.shape[1:]))
        self._fit_heads(primal, features, y, groups)
        if dual:
            kernel = CodeKernel(self.network, X) if direct else FeatureKernel(features)
            del features
            first = test[: _batch_size(len(X), direct)] if direct and test is not None else None
            if self._needs_matrix(dual):
                self._prepared, n_test = (test, first), 0 if first is None else len(first)
                with self.timed(dual, len(X) / (len(X) + n_test)):
                    kernel.prepare(first, with_train=True)
            self._fit_heads(dual, kernel, y, groups)
            kernel.release(keep_prepared=True)
        return self

    def _fit_heads(self, heads: list[Head], samples: Any, y: Any, groups: Any) -> None:
        for head in heads:
            with self.timed([head], FITTING):
                head.fit(samples, y, groups)
                if self.balanced:
                    head.balance(samples, y, groups)

    def scores(self, X: Any) -> list[np.ndarray]:
        return self._apply(X, "scores")

    def predict(self, X: Any) -> list[np.ndarray]:
        return self._apply(X, "predict")

    def _apply(self, X: Any, method: str) -> list[np.ndarray]:
        outputs: dict[Head, list[np.ndarray]] = {head: [] for head in self.heads}
        for direct in True, False:
            heads = [head for head in self.heads if isinstance(head.kernel_, CodeKernel) == direct]
            dual = [head for head in heads if head.kernel_ is not None]
            kernel: Kernel | None = dual[0].kernel_ if dual else None
            size = _batch_size(len(kernel), direct) if kernel else MAX_FEATURE_ROWS
            # Alone, 1-NN finds its labels sooner than all the products.
            is_search = (
                method == "predict"
                and direct
                and not self._needs_matrix(dual)
                and all(head.predicts_nearest_label for head in dual)
            )
            for rows in slices(len(X) if heads else 0, size):
                with self.timed(heads, TESTING):
                    samples = X[rows] if direct else self.network.features(X[rows])
                if direct and X is self._prepared[0] and not rows.start:
                    samples = self._prepared[1]
                if kernel and not is_search:
                    with self.timed(dual, TESTING):
                        kernel.prepare(samples)
                for head in heads:
                    with self.timed([head], TESTING):
                        outputs[head].append(getattr(head, method)(samples))
            if kernel:
                kernel.release()
        return [np.concatenate(parts) for parts in outputs.values()]

    def _routes(self, n_train: int, direct: bool) -> tuple[list[Head], list[Head]]:
        """The heads that take a kernel, and those that take features."""
        dual = [head for head in self.heads if head.uses_kernel(n_train, direct)]
        return dual, [head for head in self.heads if head not in dual]

    def _is_compact(self, dual: list[Head]) -> bool:
        return not (dual or self.balanced) and all(h.fits_compact_features for h in self.heads)

    def _needs_matrix(self, dual: list[Head]) -> bool:
        return self.balanced or any(head.needs_train_matrix for head in dual)


def _batch_size(n_train: int, direct: bool) -> int:
    rows = max(1, MAX_PRODUCTS // n_train)
    return rows if direct else min(rows, MAX_FEATURE_ROWS)
