"""What a filter learner is given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import count
from math import ceil, prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from repro.features.cascade.layer_input import LayerInput
from repro.features.cascade.moments import Moments
from repro.kernels.moments import PatchSums
from repro.support.errors import InputError, require_integer
from repro.support.resources import in_threads, require_room, slices

MAX_BATCH_SIZE = 32
MAX_BATCH_PIXELS = 2**22


@dataclass(frozen=True)
class Patches:
    """The k×k patches of one view of one layer's input. Nothing is computed until it is asked for.

    A patch is flattened as (channel, row, column). Each channel has its own mean removed, so that
    a filter learned from such patches sums to zero and can be applied to the maps as they are.
    There is a patch at every place, whatever the layer's stride.

    Attributes
    ----------
    shape : tuple of int
        (channels, k, k).
    covariance : ndarray of shape (channels·k·k, channels·k·k)
        Over every patch, exactly.
    mean : ndarray of shape (channels·k·k,)
    class_means : ndarray of shape (classes, channels·k·k)
        In the order of the sorted labels.
    class_counts : ndarray of shape (classes,)
        How many patches each class has.
    raw : Patches
        The same patches with their means left in.
    rng : numpy.random.Generator
        Seeded by the network's `random_state`.
    depth : int
        The layer's number, from 0.
    view : int
        This view's position in `views`.
    views : list of Patches
        Every view of this layer.
    """

    layer: LayerInput
    view: int
    rng: np.random.Generator
    keeps_means: bool = False
    _calls: Iterator[int] = field(default_factory=count)  # of `sample`

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.layer.channels[self.view]), self.layer.k, self.layer.k

    @property
    def depth(self) -> int:
        return len(self.layer.branches[0].layers)

    @cached_property
    def views(self) -> list["Patches"]:
        every = range(len(self.layer.channels))
        return [self if v == self.view else replace(self, view=v, _calls=count()) for v in every]

    @cached_property
    def raw(self) -> "Patches":
        return replace(self, keeps_means=True, _calls=count())

    def sample(self, n: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Draw patches at random, evenly from all images and without repeats.

        Each call draws anew. The views' first calls give patches at the same places, as do their
        second calls, and so on.

        Parameters
        ----------
        n : int
            How many. If there are fewer, all are given.

        Returns
        -------
        X : ndarray of shape (n, channels·k·k)
        y : ndarray of shape (n,), or None
            The label of each patch's image; None if `fit` had no labels.
        """
        n, labels = require_integer("the n of patches.sample", n, 1), self.layer.y
        if labels is not None and np.shape(labels)[:1] != (len(self.layer.images),):
            raise InputError(
                f"there are {len(self.layer.images)} images but labels of shape "
                f"{np.shape(labels)}: give one label each"
            )
        n_maps, _, h, w = self.layer.shape
        pixels = len(self.layer.images) * n_maps * h * w
        require_room(24 * min(n, pixels) * prod(self.shape), f"a sample of {n:,}", "draw fewer")
        seed = self.layer.seed + 2**128 * next(self._calls)
        drawn = in_threads(lambda tile: self.draw(self.maps(tile), tile, n, seed), self.tiles())
        patches, owners = map(np.concatenate, zip(*drawn, strict=True))
        kept = np.random.default_rng(seed).permutation(len(patches))[:n]
        X = self._less_own_mean(patches[kept])
        return X, None if labels is None else np.asarray(labels)[owners[kept]]

    @property
    def covariance(self) -> np.ndarray:
        moments = self.moments()
        return self._less_own_mean(self._less_own_mean(moments.scatter()).T) / moments.count

    @property
    def mean(self) -> np.ndarray:
        return self._less_own_mean(self.moments().mean[None])[0]

    @property
    def class_means(self) -> np.ndarray:
        moments = self.moments(by_class=True)
        return self._less_own_mean(moments.class_sums / moments.class_counts[:, None])

    @property
    def class_counts(self) -> np.ndarray:
        return self.moments(by_class=True).class_counts.copy()

    def _less_own_mean(self, rows: np.ndarray) -> np.ndarray:
        if self.keeps_means:
            return rows
        by_channel = rows.reshape(len(rows), self.shape[0], -1)
        return (by_channel - by_channel.mean(axis=2, keepdims=True)).reshape(rows.shape)

    # What follows serves the package's own learners. It speaks of raw patches, with their means.

    def moments(self, by_class: bool = False) -> Moments:
        return self.layer.moments(by_class).of_channels(self.layer.channels[self.view])

    def tiles(self, n: int | None = None) -> list[slice]:
        """The images, or n other things of their size, in pieces whose maps are small."""
        n_images = len(self.layer.images)
        pixels = len(self.layer.chains) * self.layer.branches[0].max_pixels()
        return slices(n or n_images, min(MAX_BATCH_SIZE, MAX_BATCH_PIXELS // pixels))

    def maps(self, tile: slice) -> np.ndarray:
        """What the patches of these images are cut from: (n, maps, channels, h, w)."""
        images = self.layer.images[tile]
        maps = [chain[self.view].maps(images) for chain in self.layer.chains]
        return np.concatenate([m.reshape(len(images), -1, *m.shape[1:]) for m in maps], axis=1)

    def draw(
        self, maps: np.ndarray, tile: slice, n: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """A tile's part of n patches, and the image that each comes from."""
        k = self.layer.k
        margins = [(0, 0)] * 3 + [((k - 1) // 2, k // 2)] * 2
        padded = np.pad(maps, margins) if self.layer.padded else maps
        windows = np.moveaxis(sliding_window_view(padded, (k, k), axis=(3, 4)), 2, 4)
        total = prod(windows.shape[:4])
        drawn = min(total, ceil(n * len(maps) / len(self.layer.images)))
        rng = np.random.default_rng([seed, tile.start])
        chosen = np.unravel_index(rng.choice(total, drawn, replace=False), windows.shape[:4])
        return windows[chosen].reshape(drawn, -1).astype(float), tile.start + chosen[0]

    def second_moment(
        self, maps_of: Callable[[slice], np.ndarray], tiles: Iterable[slice]
    ) -> np.ndarray:
        """Σ x xᵀ over the patches of other maps, which are shaped as `maps` gives them."""
        _, _, h, w = self.layer.shape
        sums = PatchSums(h, w, self.layer.k, self.layer.padded)

        def measure(tile: slice) -> np.ndarray:
            return sums.measure(maps_of(tile).reshape(-1, self.shape[0], h, w), 1)[0]

        return sums.second_moments(reduce(np.add, in_threads(measure, tiles)))
