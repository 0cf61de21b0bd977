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
        responses = self.responses(maps).reshape(-1, *maps.shape[2:])
        if self.activation is None:
            return responses[:, None]
        changed = np.asarray(self.activation(responses), np.float32)
        if changed.shape != responses.shape or not np.isfinite(changed).all():
            raise InputError(
                f"between gave shape {changed.shape} for maps of {responses.shape}, or values "
                "that are not finite: return finite maps of the same shape"
            )
        return changed[:, None]
