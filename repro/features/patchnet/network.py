"""PatchNet: one wide layer of whitened patch filters, with real-valued pooling."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from math import prod
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from repro.data.pixel_range import usual_span
from repro.features.base import MapShape, Network
from repro.features.declaration import estimator
from repro.features.patchnet.cell_scaler import CellScaler
from repro.features.patchnet.dictionary import kmeans, sample_patches, zca
from repro.features.patchnet.layer import CellGrid, PatchLayer
from repro.support.errors import InputError, require_integer, require_positive
from repro.support.resources import run_in_threads, slices
from repro.support.state import Shape
from repro.support.validation import check_channels_last, seed_of

LEAST_PATCHES, PATCHES_A_FILTER = 20_000, 100  # that the filters learn from
LEAST_IMAGES, MOST_IMAGES = 512, 2048  # that the features' means and axes come from
IMAGES_AT_ONCE = 32
GAUSSIAN_REACH = 2.5  # deviations


class FittedPatchNet(Network):
    """Apart from `PatchNet`, whose annotations are its settings."""

    layer_: PatchLayer
    grids_: list[CellGrid]
    mirror_: bool


@estimator
class PatchNet(FittedPatchNet):
    """Many filters, learned from patches by k-means, in one layer.

    Every patch p is normalised to (p − mean) / sqrt(variance + `variance_floor`) and whitened. A
    filter's response z gives max(0, z − `threshold`) and max(0, −z − `threshold`). These are
    averaged under a Gaussian around each cell of a grid; the square roots are standardised, and
    each cell is shortened by PCA. `KernelRidge` is the classifier that suits the result.

    Parameters
    ----------
    patch_size : int, default=6
        The side of a filter; even or odd.
    n_filters : int, default=256
        Time grows in proportion, and accuracy slowly.
    grid : int or sequence of int, default=4
        Cells a side: 4 suits objects, 1 or 2 textures. Several grids are joined.
    mirror : bool, default=False
        Append the features of the mirror image, for ``KernelRidge(mirrored=True)``.
    cell_components : int or None, default=256
        The most features a cell. None keeps all 2·`n_filters`, without PCA.
    threshold : float, default=0.5
        Smaller responses count as none.
    variance_floor : float, default=10.0
        On the scale of bytes. Other types' range in the training images counts as 255.
    whitening_floor : float, default=0.1
        ZCA's ε, added to the patches' covariance.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the sampled patches and images.

    Attributes
    ----------
    filters_ : list of one array (n_filters, channels, patch_size, patch_size)
        With the whitening folded in.

    References
    ----------
    Coates, Lee and Ng, "An analysis of single-layer networks in unsupervised feature learning",
    AISTATS 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from repro import PatchNet
    >>> images = np.random.default_rng(0).random((20, 16, 16))
    >>> PatchNet(n_filters=8, grid=2).fit_transform(images).shape
    (20, 64)
    """

    signs = 2
    storable = True
    stored = ("layer", "grids", "mirror")

    patch_size: int = 6
    n_filters: int = 256
    grid: int | Sequence[int] = 4
    _: KW_ONLY
    mirror: bool = False
    cell_components: int | None = 256
    threshold: float = 0.5
    variance_floor: float = 10.0
    whitening_floor: float = 0.1
    random_state: Any = 0

    @property
    def grids(self) -> tuple[int, ...]:
        return tuple(np.atleast_1d(self.grid).tolist())

    @property
    def cell_length(self) -> int:
        channels = self.signs * int(self.n_filters)
        return min(int(self.cell_components or channels), channels)

    def depends_on_scale(self) -> bool:
        return True

    def n_variants(self) -> int:
        return 2 if self.mirror else 1

    def n_features(self, shape: Shape) -> int:
        return self.n_variants() * sum(side**2 for side in self.grids) * self.cell_length

    def check(self, shape: Shape) -> None:
        check_channels_last(shape)
        h, w, _ = shape
        require_integer("patch_size", self.patch_size, 2, min(h, w))
        require_integer("n_filters", self.n_filters, 1)
        if not self.grids:
            raise InputError("grid is empty: give the cells a side, as in 4 or [1,2,4]")
        for side in self.grids:
            require_integer("grid", side, 1, min(h, w) - self.patch_size + 1)
        if self.cell_components is not None:
            require_integer("cell_components", self.cell_components, 1)
        require_positive("variance_floor", self.variance_floor)
        require_positive("whitening_floor", self.whitening_floor)
        if not isinstance(self.threshold, Real) or not 0 <= float(self.threshold) < np.inf:
            raise InputError(f"threshold={self.threshold} is not allowed: use 0 or more")

    def fit_bytes(self, shape: Shape, n: int) -> float:
        taps, channels = int(self.patch_size) ** 2 * shape[2], self.signs * int(self.n_filters)
        clustering = 28 * self._patch_count() * taps + 32 * taps**2 + 2**15 * int(self.n_filters)
        sampled, pca = min(n, self._image_count()), 32 * channels**2 if self.cell_components else 0
        return max(clustering, sampled * (self._pooled_bytes() + 8 * prod(shape)) + pca)

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return 4 * n * self.n_features(shape) + 4 * IMAGES_AT_ONCE * self._pooled_bytes()

    def _pooled_bytes(self) -> int:
        return 8 * sum(side**2 for side in self.grids) * self.signs * int(self.n_filters)

    def _fit(self, images: np.ndarray, y: Any) -> None:
        rng, k = np.random.default_rng(seed_of(self.random_state)), int(self.patch_size)
        span = 255 if images.dtype == np.uint8 else usual_span(images)
        floor = self.variance_floor * (span / 255 or 1) ** 2
        patches = sample_patches(images, k, self._patch_count(), floor, rng)
        whitening = zca(patches, self.whitening_floor)
        whitened = patches @ whitening[:, :-1].T + whitening[:, -1]
        self.layer_, self.mirror_ = self._learn(whitened, whitening, floor, rng), bool(self.mirror)
        del patches, whitened
        _, _, h, w = self.layer_.output_shape(MapShape(1, images.shape[3], *images.shape[1:3]))
        weights = [(self._cell_weights(n, h), self._cell_weights(n, w)) for n in self.grids]
        sample = images[rng.permutation(len(images))[: self._image_count()]]
        self.grids_ = [
            CellGrid(*grid, CellScaler.fit(self._compress(sums), self.cell_components))
            for grid, sums in zip(weights, self.layer_.pooled(sample, weights), strict=True)
        ]

    def _patch_count(self) -> int:
        return max(LEAST_PATCHES, PATCHES_A_FILTER * int(self.n_filters))

    def _image_count(self) -> int:
        return min(MOST_IMAGES, max(LEAST_IMAGES, 4 * int(self.n_filters)))

    def _learn(
        self, whitened: np.ndarray, whitening: np.ndarray, floor: float, rng: Generator
    ) -> PatchLayer:
        folded = kmeans(whitened, self.n_filters, True, rng) @ whitening
        filters = folded[:, :-1].reshape(self.n_filters, self.patch_size, self.patch_size, -1)
        return PatchLayer(filters, folded[:, -1], floor, float(self.threshold))

    @staticmethod
    def _cell_weights(side: int, patches: int) -> np.ndarray:
        """(side, patches): Gaussians around the cells' centres, half a cell wide, that sum to 1."""
        # In whole numbers, so that the two ends of an image are cut off alike.
        gaps = (2 * np.arange(patches) + 1) * side - (2 * np.arange(side)[:, None] + 1) * patches
        weights = np.exp(-((gaps / patches) ** 2) / 2) * (np.abs(gaps) < GAUSSIAN_REACH * patches)
        return weights / weights.sum(axis=1, keepdims=True)

    def _compress(self, sums: np.ndarray) -> np.ndarray:
        return np.sqrt(sums, out=sums)

    def _allocate(self, n: int, width: int) -> np.ndarray:
        return np.empty((n, width), np.float32)

    def _features(self, images: np.ndarray) -> np.ndarray:
        """Ordered by variant, grid, cell and component."""
        weights = [(grid.down, grid.across) for grid in self.grids_]
        width = (2 if self.mirror_ else 1) * sum(grid.scaler.width for grid in self.grids_)
        out = self._allocate(len(images), width)

        def encode(tile: slice) -> None:
            variants = (images[tile], images[tile, :, ::-1]) if self.mirror_ else (images[tile],)
            out[tile, :width] = np.hstack(
                [
                    grid.scaler(self._compress(sums))
                    for variant in variants
                    for grid, sums in zip(
                        self.grids_, self.layer_.pooled(variant, weights), strict=True
                    )
                ]
            )

        run_in_threads(encode, slices(len(images), IMAGES_AT_ONCE))
        return out

    @property
    def filters_(self) -> list[np.ndarray]:
        return [np.moveaxis(self.layer_.filters, 3, 1)]
