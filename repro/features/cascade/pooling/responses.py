"""Pooling by an object of the user's, or of a preset's, that reads the last layer's responses."""

import inspect
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.features.cascade.branch import Branch
from repro.features.cascade.pooling.base import Branches, Pooling
from repro.support.errors import InputError
from repro.support.resources import in_threads, require_room, run_in_threads, serial_openmp, slices

WORKING_COPIES = 4  # of a tile's responses, that `pool` is taken to make
MAX_FITTED_VALUES = 2**26  # of the responses that `fit` gets


@dataclass(frozen=True)
class Responses(Pooling):
    """`pooler.pool` turns one branch's (n, maps, filters, h, w) into (n, features).

    If the pooler has a `fit`, each branch fits a copy of it.
    """

    pooler: Any
    fitted: tuple[Any, ...] = ()

    @property
    def _n_maps(self) -> int:
        return self.last.n_maps * self.last.n_filters

    @property
    def _shape(self) -> tuple[int, ...]:
        """Of one image's responses."""
        return self.last.n_maps, self.last.n_filters, self.blocks.h, self.blocks.w

    @property
    def _poolers(self) -> tuple[Any, ...]:
        return self.fitted or (self.pooler,) * self.last.n_branches

    @property
    def _learns(self) -> bool:
        return hasattr(self.pooler, "fit")

    @property
    def _guessed_width(self) -> int:
        return self.last.n_branches * self.blocks.h * self.blocks.w

    @cached_property
    def width(self) -> int:
        """Found by pooling noise. A pooler that has yet to learn cannot be asked."""
        if self._learns and not self.fitted:
            return self._guessed_width
        noise = np.random.default_rng(0).standard_normal((1, *self._shape), np.float32)
        return sum(self._pooled(pooler, noise.copy()).shape[1] for pooler in self._poolers)

    def _sample_size(self, n: int) -> int:
        return min(n, max(2, MAX_FITTED_VALUES // prod(self._shape)))

    def fit(self, branches: Branches, images: np.ndarray, y: Any, seed: int) -> Self:
        if not self._learns:
            return self
        order = np.random.default_rng(seed).permutation(len(images))
        rows = np.sort(order[: self._sample_size(len(images))])
        labels = None if y is None else np.asarray(y)[rows]
        return replace(self, fitted=tuple(self._fit(b, images[rows], labels) for b in branches))

    def _fit(self, branch: Branch, images: np.ndarray, labels: Any) -> Any:
        pooler, responses = deepcopy(self.pooler), np.empty((len(images), *self._shape), "f4")

        def respond(tile: slice) -> None:
            responses[tile] = branch.responses(images[tile])

        run_in_threads(respond, slices(len(images), self.batch_size(self._n_maps)))
        takes_labels = len(inspect.signature(pooler.fit).parameters) > 1
        with serial_openmp():
            pooler.fit(responses, *([labels] if takes_labels else []))
        return pooler

    @staticmethod
    def _pooled(pooler: Any, responses: np.ndarray) -> np.ndarray:
        made = pooler.pool(responses)
        features = np.asarray(made.toarray() if sparse.issparse(made) else made, np.float32)
        if features.shape[:1] != responses.shape[:1] or not np.isfinite(features).all():
            raise InputError(
                f"pool gave shape {features.shape} for {len(responses)} image(s), or values that "
                "are not finite: return one row of finite features an image"
            )
        return features.reshape(len(responses), -1)

    def features(self, branches: Branches, images: np.ndarray) -> np.ndarray:
        def pool(tile: slice) -> np.ndarray:
            pairs = zip(self._poolers, branches, strict=True)
            return np.hstack(
                [self._pooled(pooler, b.responses(images[tile])) for pooler, b in pairs]
            )

        if self.fitted:
            unforeseen = 4 * len(images) * (self.width - self._guessed_width)
            require_room(unforeseen, f"pooling to {self.width:,} features", "pool to fewer")
        out = np.empty((len(images), self.width), np.float32)
        tiles = slices(len(images), self.batch_size(self._n_maps))
        for tile, features in zip(tiles, in_threads(pool, tiles), strict=True):
            if features.shape[1] != self.width:
                raise InputError("pool gave rows of different lengths: return one length for all")
            out[tile] = features
        return out

    def fit_bytes(self, n: int) -> float:
        return 12.0 * self._sample_size(n) * prod(self._shape) if self._learns else 0

    def feature_bytes(self, n: int) -> float:
        return 4.0 * self.width * n + WORKING_COPIES * self.filtering_bytes(self._n_maps, n)
