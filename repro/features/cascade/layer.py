"""One layer of a cascade, as data: what it does to maps, and to their shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from repro.features.base import MapShape
from repro.features.cascade.bank import Bank
from repro.kernels.filtering import hash_codes, respond
from repro.support.errors import InputError


@dataclass(frozen=True)
class Layer:
    """Zero-padded filtering, subsampling by `stride`, and then `activation`.

    Each response becomes a map of its own or, if `joint`, a channel of one map. The sizes are
    known before the filters are learned.
    """

    n_filters: int
    patch_size: int
    stride: int = 1
    activation: Callable[[np.ndarray], np.ndarray] | None = None
    joint: bool = False
    learned: Bank | None = None

    @property
    def bank(self) -> Bank:
        assert self.learned is not None
        return self.learned

    def with_bank(self, bank: Bank) -> Self:
        return replace(self, n_filters=len(bank), learned=bank)

    def _subsampled_size(self, shape: MapShape) -> tuple[int, int]:
        return -(-shape.h // self.stride), -(-shape.w // self.stride)

    def output_shape(self, shape: MapShape) -> MapShape:
        h, w = self._subsampled_size(shape)
        if self.activation is not None:
            _, h, w = self._activated(_probe(h, w)).shape
        if self.joint:
            return MapShape(shape.maps, self.n_filters, h, w)
        return MapShape(shape.maps * self.n_filters, 1, h, w)

    def responses(self, maps: np.ndarray) -> np.ndarray:
        """(n, filters, h, w), of maps (n, channels, h, w)."""
        return self._subsampled(respond(maps, self.bank.weights, self.bank.bias))

    def codes(self, maps: np.ndarray) -> np.ndarray:
        """(n, h, w): the signs of the responses, as the bits of one number."""
        return self._subsampled(hash_codes(maps, self.bank.weights, self.bank.bias))

    def _subsampled(self, maps: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(maps[..., :: self.stride, :: self.stride])

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        responses = self.responses(maps)
        out = self._activated(responses.reshape(-1, *responses.shape[2:]))
        return out.reshape(-1, self.n_filters if self.joint else 1, *out.shape[1:])

    def check_activation(self, shape: MapShape) -> None:
        """Maps pass in batches of any size, so none may affect another."""
        maps = _probe(*self._subsampled_size(shape))
        alone = np.vstack([self._activated(one[None].copy()) for one in maps])
        together = self._activated(maps)
        if alone.shape != together.shape or not np.allclose(together, alone, 1e-3, 1e-4):
            raise InputError(
                "between gives a map other values beside other maps, so features would depend on "
                "the batch: treat each map on its own, as with axis=(1, 2)"
            )

    def _activated(self, responses: np.ndarray) -> np.ndarray:
        if self.activation is None:
            return responses
        changed = np.asarray(self.activation(responses), np.float32)
        if changed.ndim != 3 or len(changed) != len(responses) or not changed.size:
            raise InputError(
                f"between gave shape {changed.shape} for maps of {responses.shape}: return as "
                "many maps, of any size; mixing them would make features depend on the batch"
            )
        if not np.isfinite(changed).all():
            raise InputError("between gave NaN or infinity: its maps have values of both signs")
        return changed


def _probe(h: int, w: int) -> np.ndarray:
    """Three maps of unlike means and spreads."""
    noise = np.random.default_rng(0).standard_normal((3, h, w), np.float32)
    return np.stack([noise[0], 5 * noise[1] + 3, 9 * noise[2] - 2])
