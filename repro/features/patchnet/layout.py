"""Where PatchNet's patches, places and cells lie on images of one shape."""

from dataclasses import dataclass
from math import prod, sqrt

from repro.features.patchnet.second_layer import K
from repro.support.state import Shape

MAP_STRIDE = 2.75  # pixels between the places of a second layer's maps
PEAK_STRIDE = 6  # pixels between the places that a maximum is taken over


@dataclass(frozen=True)
class Layout:
    shape: Shape
    patch_size: int
    n_layers: int
    grids: tuple[int, ...]
    poolings: list[str]

    @property
    def patches(self) -> list[tuple[int, int]]:
        """How many there are down and across, in each layer."""
        h, w = (side - self.patch_size + 1 for side in self.shape[:2])
        second = max(1, round(h / MAP_STRIDE) - K + 1), max(1, round(w / MAP_STRIDE) - K + 1)
        return [(h, w), second][: self.n_layers]

    @property
    def map_places(self) -> tuple[int, int]:
        """Down and across, in the maps that the second layer reads."""
        down, across = self.patches[1]
        return down + K - 1, across + K - 1

    @property
    def finest_grid(self) -> int:
        """The most cells a side."""
        return min(self.patches[-1])

    @property
    def spans(self) -> list[int | None]:
        """For each grid that takes maxima, the places along a cell's side."""
        places, maximum = sqrt(prod(self.patches[0])) / PEAK_STRIDE, self.finest_grid
        return [
            min(max(2, round(places / side)), maximum // side) if pooling == "max" else None
            for side, pooling in zip(self.grids, self.poolings, strict=True)
        ]
