"""One chain of filter banks, and the maps and codes that it makes of images.

Images are (n, h, w, channels), of any numeric type. They are filtered a tile at a time, so no
layer's maps ever exist for the whole set.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import ClassVar

import numpy as np

from repro.errors import InputError
from repro.filters.bank import Bank
from repro.kernels.filtering import code_type, hash_codes, respond
from repro.resources import run_in_threads, slices

TILE_PIXELS = 2**19


@dataclass(frozen=True)
class Step:
    """From what one layer reads to what the next reads: each response becomes a map of its own."""

    between: Callable[[np.ndarray], np.ndarray] | None = None
    joins_maps: ClassVar[bool] = False  # whether the responses stay together, as channels

    def __call__(self, maps: np.ndarray, bank: Bank) -> np.ndarray:
        responses = respond(maps, bank.weights, bank.bias).reshape(-1, *maps.shape[2:])
        if self.between is None:
            return responses[:, None]
        changed = np.asarray(self.between(responses), np.float32)
        if changed.shape != responses.shape or not np.isfinite(changed).all():
            raise InputError(
                f"between gave shape {changed.shape} for maps of {responses.shape}, or values "
                "that are not finite: return finite maps of the same shape"
            )
        return changed[:, None]


@dataclass(frozen=True)
class Branch:
    """It reads the channels of one view, or every channel if `view` is None."""

    view: range | None = None
    banks: tuple[Bank, ...] = ()
    step: Step = Step()

    def with_blank_banks(self, channels: int, n_filters: Sequence[int], k: int) -> "Branch":
        """Filters of zeros that take no memory, so that sizes are known before any are learned."""
        banks, channels = [], len(self.view) if self.view else channels
        for count in n_filters:
            zeros = np.zeros(count)
            banks.append(Bank(np.broadcast_to(0.0, (count, channels, k, k)), zeros, zeros))
            channels = count if self.step.joins_maps else 1
        return replace(self, banks=tuple(banks))

    def maps(self, images: np.ndarray, layers: int | None = None) -> np.ndarray:
        """The output of the first `layers` layers, or of all: (n·maps, channels, h, w)."""
        channels = images[..., self.view.start : self.view.stop] if self.view else images
        maps = np.ascontiguousarray(channels.transpose(0, 3, 1, 2), np.float32)
        for bank in self.banks[:layers]:
            maps = self.step(maps, bank)
        return maps

    def n_maps(self, layers: int | None = None) -> int:
        """How many `maps` there are for an image."""
        return 1 if self.step.joins_maps else prod(len(bank) for bank in self.banks[:layers])

    @property
    def n_code_maps(self) -> int:
        return self.n_maps(-1)

    def responses(self, images: np.ndarray) -> np.ndarray:
        """The last layer before hashing: (n, code maps, filters, h, w)."""
        out = respond(self.maps(images, -1), self.banks[-1].weights, self.banks[-1].bias)
        return out.reshape(len(images), -1, *out.shape[1:])

    def codes(self, images: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(n, code maps, h, w), in `out` if that is given."""
        (n, h, w, _), last = images.shape, self.banks[-1]
        if out is None:
            out = np.empty((n, self.n_code_maps, h, w), code_type(len(last)))

        def encode(tile: slice) -> None:
            maps = self.maps(images[tile], -1)
            out[tile] = hash_codes(maps, last.weights, last.bias).reshape(-1, *out.shape[1:])

        run_in_threads(encode, slices(n, TILE_PIXELS // (self.n_code_maps * h * w)))
        return out

    def parts(self, most_maps: int, layer: int = 0) -> list["Branch"]:
        """Branches of at most `most_maps` code maps that together, in order, give this one's."""
        if self.n_code_maps <= max(1, most_maps):
            return [self]
        bank, parts = self.banks[layer], []
        for filters in slices(len(bank), most_maps // (self.n_code_maps // len(bank))):
            banks = (*self.banks[:layer], bank[filters], *self.banks[layer + 1 :])
            parts += replace(self, banks=banks).parts(most_maps, layer + 1)
        return parts
