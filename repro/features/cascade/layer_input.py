"""The input of the layer that is being learned, in all views, and its patches' exact moments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from repro.features.base import MapShape
from repro.features.cascade.branch import TILE_PIXELS, Branch
from repro.features.cascade.moments import Moments
from repro.kernels.moments import PatchSums
from repro.support.resources import in_threads, slices
from repro.support.validation import as_labels

BATCH_MAPS = 32  # the moment kernel works on this many maps side by side


@dataclass
class LayerInput:
    """`branches` holds the layers learned so far: every view of one learner, then of the next.

    With several views, patches are zero-padded, as in CCANet. With one, they lie inside the map,
    as in PCANet. All learners see the maps of all learners' branches, as in HybridNet.
    """

    images: np.ndarray
    branches: Sequence[Branch]
    k: int
    y: Any = None
    seed: int = 0
    _moments: dict[tuple[bool, bool], Moments] = field(default_factory=dict)

    @cached_property
    def chains(self) -> list[Sequence[Branch]]:
        """The views' branches, learner by learner. Before the first layer they are all alike."""
        n_views = len({branch.view for branch in self.branches})
        chains = [self.branches[views] for views in slices(len(self.branches), n_views)]
        return chains if self.branches[0].layers else chains[:1]

    @cached_property
    def channels(self) -> list[range]:
        """Where each view's channels lie when the views' maps are put side by side."""
        widths = [branch.shapes[-1].channels for branch in self.chains[0]]
        starts = np.cumsum([0, *widths]).tolist()
        return list(map(range, starts, starts[1:]))

    @property
    def shape(self) -> MapShape:
        """Of one branch's maps. Only their channels differ between views."""
        return self.branches[0].shapes[-1]

    @property
    def padded(self) -> bool:
        return len(self.channels) > 1

    @cached_property
    def class_numbers(self) -> np.ndarray:
        """The labels, counted from 0. They are checked only if a learner asks for them."""
        return np.unique(as_labels(self.y, len(self.images)), return_inverse=True)[1]

    def moments(self, by_class: bool = False, between_views: bool = False) -> Moments:
        """Of the views' patches side by side. Products between views are zero unless asked for."""
        across_channels = between_views or any(len(view) > 1 for view in self.channels)
        if (key := (by_class, across_channels)) not in self._moments:
            labels = self.class_numbers if by_class else np.zeros(len(self.images), int)
            self._moments[key] = self._measure(labels, across_channels)
        return self._moments[key]

    def _measure(self, labels: np.ndarray, across_channels: bool) -> Moments:
        n, (n_maps, _, h, w), k = len(self.images), self.shape, self.k
        patches = PatchSums(h, w, k, self.padded, across_channels)

        def measure(tile: slice) -> tuple[np.ndarray, np.ndarray]:
            measured = []
            for chain in self.chains:
                views = [branch.maps(self.images[tile]) for branch in chain]
                maps = np.concatenate(views, axis=1) if self.padded else views[0]
                measured.append(patches.measure(maps, tile.stop - tile.start))
            lags, sums = zip(*measured, strict=True)
            return np.sum(lags, axis=0), np.sum(sums, axis=0)

        tiles = slices(n, batch_size(self.branches[0].max_pixels(), n_maps))
        counts = np.bincount(labels) * float(patches.patches_per_map * n_maps * len(self.chains))
        lags, class_sums = np.zeros(()), np.zeros((len(counts), self.channels[-1].stop * k * k))
        for tile, (tile_lags, sums) in zip(tiles, in_threads(measure, tiles), strict=True):
            lags = lags + tile_lags
            np.add.at(class_sums, labels[tile], sums)
        return Moments((len(lags), k, k), patches.second_moments(lags), class_sums, counts)


def batch_size(pixels_an_image: int, maps_an_image: int) -> int:
    batches = max(1, 2 * TILE_PIXELS * maps_an_image // (BATCH_MAPS * pixels_an_image))
    return max(1, batches * BATCH_MAPS // maps_an_image)


def learning_bytes(shape: MapShape, k: int, pixels_an_image: int, n: int) -> float:
    """What one thread holds for a layer's moments: a tile's maps, the kernel's copy of some of
    them in double precision, and the sums over each of the about (2k + h/8)·2k border segments."""
    maps_an_image, channels, h, w = shape
    images = min(n, batch_size(pixels_an_image, maps_an_image))
    maps, dropped = images * maps_an_image, pixels_an_image - maps_an_image * h * w
    sums = (2 * k + h / 8) * 2 * k * channels * (3 * channels * k * (2 * k + 6) + 2 * maps)
    copy = BATCH_MAPS * (h + k) * (w + 2 * k + 6)
    return 8 * (channels * (maps * h * w + copy) + sums + images * dropped)
