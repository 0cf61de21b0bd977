"""One stack of layers, and the maps and codes that it makes of images.

Images are (n, h, w, channels), of any numeric type. They are filtered a tile at a time, so no
layer's maps ever exist for the whole set.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from repro.features.base import MapShape
from repro.features.cascade.bank import Bank
from repro.features.cascade.layer import Layer
from repro.kernels.filtering import code_type
from repro.support.resources import run_in_threads, slices
from repro.support.state import Shape

TILE_PIXELS = 2**19


@dataclass(frozen=True)
class Branch:
    """It reads the channels of one view, or every channel if `view` is None."""

    image_shape: Shape
    view: range | None = None
    layers: tuple[Layer, ...] = ()

    @cached_property
    def shapes(self) -> list[MapShape]:
        """What each layer reads, and then what the last one gives."""
        h, w, channels = self.image_shape
        first = MapShape(1, len(self.view) if self.view else channels, h, w)
        return list(accumulate(self.layers, lambda s, layer: layer.output_shape(s), initial=first))

    @property
    def n_code_maps(self) -> int:
        """The last layer's responses to one map are hashed into one."""
        return self.shapes[-2].maps

    def max_pixels(self, depth: int | None = None) -> int:
        """The most responses of one image in the first `depth` layers, before any are dropped."""
        stages = zip(self.layers[:depth], self.shapes, strict=False)
        made = (layer.n_filters * shape.maps * shape.h * shape.w for layer, shape in stages)
        maps, _, h, w = self.shapes[len(self.layers[:depth])]
        return max([*made, maps * h * w])

    @property
    def banks(self) -> list[Bank]:
        return [layer.bank for layer in self.layers]

    def with_banks(self, banks: list[Bank]) -> "Branch":
        """With stored filters, which must be of the planned sizes, though there may be fewer."""
        layers = (layer.with_bank(bank) for layer, bank in zip(self.layers, banks, strict=True))
        branch = replace(self, layers=tuple(layers))
        for layer, shape, bank in zip(self.layers, branch.shapes[:-1], banks, strict=True):
            wanted = len(bank), shape.channels, layer.patch_size, layer.patch_size
            fits = (bank.weights.shape, bank.bias.shape) == (wanted, wanted[:1])
            if not (fits and 0 < len(bank) <= layer.n_filters):
                raise ValueError("the filters do not fit the settings")
        return branch

    def maps(self, images: np.ndarray, depth: int | None = None) -> np.ndarray:
        """The output of the first `depth` layers, or of all: (n·maps, channels, h, w)."""
        channels = images[..., self.view.start : self.view.stop] if self.view else images
        maps = np.ascontiguousarray(channels.transpose(0, 3, 1, 2), np.float32)
        for layer in self.layers[:depth]:
            maps = layer(maps)
        return maps

    def responses(self, images: np.ndarray) -> np.ndarray:
        """The last layer before hashing: (n, code maps, filters, h, w)."""
        out = self.layers[-1].responses(self.maps(images, -1))
        return out.reshape(len(images), -1, *out.shape[1:])

    def codes(self, images: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(n, code maps, h, w), in `out` if that is given."""
        n, (_, _, h, w), last = len(images), self.shapes[-1], self.layers[-1]
        if out is None:
            out = np.empty((n, self.n_code_maps, h, w), code_type(last.n_filters))

        def encode(tile: slice) -> None:
            out[tile] = last.codes(self.maps(images[tile], -1)).reshape(-1, *out.shape[1:])

        run_in_threads(encode, slices(n, TILE_PIXELS // self.max_pixels(-1)))
        return out

    def parts(self, max_maps: int, depth: int = 0) -> list["Branch"]:
        """Branches of at most `max_maps` code maps that together, in order, give this one's."""
        if self.n_code_maps <= max(1, max_maps):
            return [self]
        layer, parts = self.layers[depth], []
        for filters in slices(layer.n_filters, max_maps // (self.n_code_maps // layer.n_filters)):
            fewer = layer.with_bank(layer.bank[filters])
            layers = (*self.layers[:depth], fewer, *self.layers[depth + 1 :])
            parts += replace(self, layers=layers).parts(max_maps, depth + 1)
        return parts
