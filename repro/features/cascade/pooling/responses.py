"""Pooling by an object of the user's, or of a preset's, that reads the last layer's responses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from repro.features.cascade.pooling.base import Branches, Pooling
from repro.support.errors import InputError
from repro.support.resources import in_threads, slices

WORKING_COPIES = 4  # of a tile's responses, that `pool` is taken to make


@dataclass(frozen=True)
class Responses(Pooling):
    """`pooler.pool` turns one branch's (n, maps, filters, h, w) into (n, features)."""

    pooler: Any

    @property
    def _n_maps(self) -> int:
        return self.last.n_maps * self.last.n_filters

    @cached_property
    def width(self) -> int:
        """Found by pooling noise."""
        shape = (1, self.last.n_maps, self.last.n_filters)
        noise = np.random.default_rng(0).standard_normal((*shape, self.blocks.h, self.blocks.w))
        return self.last.n_branches * self._pooled(noise.astype(np.float32)).shape[1]

    def _pooled(self, responses: np.ndarray) -> np.ndarray:
        made = self.pooler.pool(responses)
        features = np.asarray(made.toarray() if sparse.issparse(made) else made, np.float32)
        if features.shape[:1] != responses.shape[:1] or not np.isfinite(features).all():
            raise InputError(
                f"pool gave shape {features.shape} for {len(responses)} image(s), or values that "
                "are not finite: return one row of finite features an image"
            )
        return features.reshape(len(responses), -1)

    def features(self, branches: Branches, images: np.ndarray) -> np.ndarray:
        def pool(tile: slice) -> np.ndarray:
            return np.hstack([self._pooled(b.responses(images[tile])) for b in branches])

        out = np.empty((len(images), self.width), np.float32)
        tiles = slices(len(images), self.images_at_once(self._n_maps))
        for tile, features in zip(tiles, in_threads(pool, tiles), strict=True):
            if features.shape[1] != self.width:
                raise InputError("pool gave rows of different lengths: return one length for all")
            out[tile] = features
        return out

    def feature_bytes(self, n: int) -> float:
        return 4.0 * self.width * n + WORKING_COPIES * self.filtering_bytes(self._n_maps, n)
