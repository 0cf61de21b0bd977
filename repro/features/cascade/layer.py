"""One layer of a cascade, as data: what it does to maps, and to their shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from repro.features.base import MapShape
from repro.features.cascade.bank import Bank
from repro.kernels.filtering import respond
from repro.support.errors import InputError


@dataclass(frozen=True)
class Layer:
    """Zero-padded filtering, and then `activation`. Each response becomes a map of its own.

    Its sizes are known before its filters are learned.
    """

    n_filters: int
    patch_size: int
    activation: Callable[[np.ndarray], np.ndarray] | None = None
    learned: Bank | None = None

    @property
    def bank(self) -> Bank:
        assert self.learned is not None
        return self.learned

    def with_bank(self, bank: Bank) -> Self:
        return replace(self, n_filters=len(bank), learned=bank)

    def output_shape(self, shape: MapShape) -> MapShape:
        return MapShape(shape.maps * self.n_filters, 1, shape.h, shape.w)

    def responses(self, maps: np.ndarray) -> np.ndarray:
        """(n, filters, h, w), of maps (n, channels, h, w)."""
        return respond(maps, self.bank.weights, self.bank.bias)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        return self._activated(self.responses(maps).reshape(-1, *maps.shape[2:]))[:, None]

    def check_activation(self, h: int, w: int) -> None:
        """Maps pass in batches of any size, so none may affect another."""
        maps = np.random.default_rng(0).normal(
            [[[0]], [[3]], [[-2]]], [[[1]], [[5]], [[9]]], (3, h, w)
        )
        maps = maps.astype(np.float32)
        alone = np.vstack([self._activated(one[None].copy()) for one in maps])
        if not np.allclose(self._activated(maps), alone, rtol=1e-3, atol=1e-4):
            raise InputError(
                "between gives a map other values beside other maps, so features would depend on "
                "the batch: treat each map on its own, as with axis=(1, 2)"
            )

    def _activated(self, responses: np.ndarray) -> np.ndarray:
        if self.activation is None:
            return responses
        changed = np.asarray(self.activation(responses), np.float32)
        if changed.shape != responses.shape or not np.isfinite(changed).all():
            raise InputError(
                f"between gave shape {changed.shape} for maps of {responses.shape}, or values "
                "that are not finite: return finite maps of the same shape"
            )
        return changed
