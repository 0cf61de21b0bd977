"""PatchNet: one or two wide layers of whitened patch filters, with real-valued pooling."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY
from itertools import cycle
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from repro.data.pixel_range import usual_span
from repro.features.base import Network
from repro.features.declaration import estimator
from repro.features.patchnet.cell_scaler import CellScaler
from repro.features.patchnet.dictionary import kmeans, patch_count, sample_patches, zca
from repro.features.patchnet.layer import CellGrid, PatchLayer, maxima, transformed_cells
from repro.features.patchnet.layout import Layout
from repro.features.patchnet.memory import (
    BATCH_SIZE,
    clustering_bytes,
    scaling_bytes,
    tile_bytes,
)
from repro.features.patchnet.second_layer import SecondLayer, Sizes
from repro.features.symmetries import group_order, patch_symmetries
from repro.kernels.cell_pooling import Grid
from repro.support.errors import (
    InputError,
    plain,
    require_integer,
    require_integers,
    require_known,
    require_positive,
)
from repro.support.resources import in_threads, run_in_threads, serial_blas, slices
from repro.support.state import Shape
from repro.support.validation import check_channels_last, check_scale, seed_of

MIN_IMAGES, MAX_IMAGES = 512, 2048  # that the features' means and axes come from
POOLINGS = ("mean", "max")
GAUSSIAN_REACH = 2.5  # deviations


class FittedPatchNet(Network):
    """Apart from `PatchNet`, whose annotations are its settings."""

    layer_: PatchLayer
    grids_: list[CellGrid]
    mirror_: bool
    turns_: bool = False
    symmetric_: bool = False
    second_: list[SecondLayer] = ()  # type: ignore[assignment]  # one, or none


@estimator
class PatchNet(FittedPatchNet):
    """Many filters, learned from patches by k-means, in one layer or two.

    Every patch p is normalised to (p − mean) / sqrt(variance + `variance_floor`) and whitened. A
    filter's response z gives max(0, z − `threshold`) and max(0, −z − `threshold`). These are
    averaged under a Gaussian around each cell of a grid; the square roots are standardised, and
    each cell is shortened by PCA. `KernelRidge` is the classifier that suits the result.

    A second layer reads the first's responses, pooled every three pixels or so and shortened by
    PCA. Its filters span 2×2 such places, and its responses then take the first's place above.

    Parameters
    ----------
    patch_size : int, default=6
        The side of a filter; even or odd.
    n_filters : int or (int, int), default=256
        One count a layer. Time grows in proportion, and accuracy slowly.
    grid : int or sequence of int, default=4
        Cells a side: 4 suits objects, 1 or 2 textures. Several grids are joined.
    pooling : {"mean", "max"} or sequence of them, default="mean"
        One value, or one a grid. "max" takes the largest of a cell's local means, six pixels apart.
    mirror : bool, default=False
        Append the features of the mirror image, for ``KernelRidge(mirrored=True)``.
    symmetric : bool, default=False
        Learn filters in pairs of mirror images, so that `mirror` needs no second pass.
    turns : bool, default=False
        Give the features of all rotations and flips, for ``KernelRidge(turned=True)``. Filters
        then come in eights, and one pass serves.
    map_components : int, default=96
        The channels that a second layer reads.
    cell_components : int or None, default=256
        The most features a cell. None keeps twice the last layer's filters, without PCA.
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
    filters_ : list of ndarray of shape (n_filters, channels, k, k)
        One a layer, with the whitening folded in.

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

    signs, max_layers = 2, 2
    storable = True
    stored = ("layer", "grids", "mirror", "turns", "symmetric", "second")

    patch_size: int = 6
    n_filters: int | Sequence[int] = 256
    grid: int | Sequence[int] = 4
    _: KW_ONLY
    pooling: str | Sequence[str] = "mean"
    mirror: bool = False
    symmetric: bool = False
    turns: bool = False
    map_components: int = 96
    cell_components: int | None = 256
    threshold: float = 0.5
    variance_floor: float = 10.0
    whitening_floor: float = 0.1
    random_state: Any = 0

    @property
    def grids(self) -> tuple[int, ...]:
        return tuple(np.atleast_1d(self.grid).tolist())

    @property
    def poolings(self) -> list[str]:
        """One a grid."""
        given = np.atleast_1d(self.pooling).tolist()
        return given * len(self.grids) if len(given) == 1 else given

    @property
    def counts(self) -> tuple[int, ...]:
        """Each layer's filters."""
        if not isinstance(plain(self.n_filters), Sequence):
            return (require_integer("n_filters", self.n_filters, 1),)
        return require_integers("n_filters", self.n_filters, "give one count a layer")

    def layout(self, shape: Shape) -> Layout:
        return Layout(shape, int(self.patch_size), len(self.counts), self.grids, self.poolings)

    @property
    def cell_length(self) -> int:
        channels = self.signs * self.counts[-1]
        return min(int(self.cell_components or channels), channels)

    def depends_on_scale(self) -> bool:
        return True

    def n_variants(self) -> int:
        return group_order(self.mirror, self.turns)

    def n_features(self, shape: Shape) -> int:
        return self.n_variants() * sum(side**2 for side in self.grids) * self.cell_length

    def check(self, shape: Shape) -> None:
        check_channels_last(shape)
        h, w, _ = shape
        require_integer("patch_size", self.patch_size, 2, min(h, w))
        if len(self.counts) > self.max_layers:
            raise InputError(
                f"n_filters={self.n_filters} lists more than {self.max_layers} layer(s)"
            )
        if any(count % (order := group_order(self.symmetric, self.turns)) for count in self.counts):
            raise InputError(
                f"n_filters={self.n_filters} is no multiple of {order}, but symmetric filters "
                f"come in sets of {order}"
            )
        require_integer("map_components", self.map_components, 1)
        if not self.grids:
            raise InputError("grid is empty: give the cells a side, as in 4 or [1,2,4]")
        for side in self.grids:
            require_integer("grid", side, 1, self.layout(shape).finest_grid)
        require_known("pooling", self.poolings, POOLINGS)
        if len(self.poolings) != len(self.grids):
            raise InputError(
                f"pooling={self.pooling} is not allowed: give one value, or one a grid"
            )
        if self.cell_components is not None:
            require_integer("cell_components", self.cell_components, 1)
        require_positive("variance_floor", self.variance_floor)
        require_positive("whitening_floor", self.whitening_floor)
        if not isinstance(self.threshold, Real) or not 0 <= float(self.threshold) < np.inf:
            raise InputError(f"threshold={self.threshold} is not allowed: use 0 or more")

    def fit_bytes(self, shape: Shape, n: int) -> float:
        sampled = min(n, self._image_count())
        return max(clustering_bytes(self, shape, n), scaling_bytes(self, shape, sampled))

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return 4 * n * self.n_features(shape) + tile_bytes(self, shape)

    def fit_features(self, images: np.ndarray) -> np.ndarray:
        """The images that the scalers learn from are filtered only once."""
        self.check(images.shape[1:])
        check_scale(images)
        with serial_blas():
            known, cells = self._fit_on_sample(images)
            self._remember(images.shape[1:])
            others = np.setdiff1d(range(len(images)), known)
            out = self._encode(images[known], cells)
            return np.vstack([out, self._encode(images[others])])[np.argsort([*known, *others])]

    def _fit(self, images: np.ndarray, y: Any) -> None:
        self._fit_on_sample(images)

    def _fit_on_sample(self, images: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Returns the rows that the scalers learned from, and their cells."""
        rng = np.random.default_rng(seed_of(self.random_state))
        layout = self.layout(images.shape[1:])
        self.mirror_, self.turns_ = bool(self.mirror), bool(self.turns)
        self.symmetric_ = bool(self.symmetric or self.turns)
        self.layer_, self.second_ = self._first_layer(images, rng), []
        for count in self.counts[1:]:
            places = self._weights(layout.map_places, layout.patches[0])
            widths = Sizes(int(self.map_components), count)
            self.second_ = [SecondLayer.fit(self.layer_, images, places, widths, self._order, rng)]
        spans = layout.spans
        sides = [side * (span or 1) for side, span in zip(self.grids, spans, strict=True)]
        weights = [self._weights((side, side), layout.patches[-1]) for side in sides]
        rows = rng.permutation(len(images))[: self._image_count()]
        tiles = slices(len(rows), BATCH_SIZE if any(spans) else len(rows))  # places are many
        pooled = in_threads(lambda tile: self._cells(images[rows[tile]], weights, spans), tiles)
        cells = list(map(np.concatenate, zip(*pooled, strict=True)))
        grids = zip(weights, in_threads(self._scaler, cells), spans, strict=True)
        self.grids_ = [CellGrid(*grid, scaler, span) for grid, scaler, span in grids]
        return rows, cells

    def with_grids(self, numbers: list[int]) -> Self:
        """This fitted network, with only some of its grids."""
        part = copy(self)
        part.grid = [self.grids[number] for number in numbers]
        part.pooling = [self.poolings[number] for number in numbers]
        part.grids_ = [self.grids_[number] for number in numbers]
        return part

    @property
    def _order(self) -> int:
        """How many times each filter is in its bank, rotated or flipped."""
        return group_order(self.symmetric_, self.turns_)

    def _scaler(self, cells: np.ndarray) -> CellScaler:
        symmetries = range(group_order(False, self.turns_))
        every = np.concatenate(
            [
                transformed_cells(cells, symmetry, len(symmetries)) if symmetry else cells
                for symmetry in symmetries
            ]
        )
        return CellScaler.fit(every, self.cell_components)

    def _first_layer(self, images: np.ndarray, rng: Generator) -> PatchLayer:
        span, k = 255 if images.dtype == np.uint8 else usual_span(images), int(self.patch_size)
        floor = self.variance_floor * (span / 255 or 1) ** 2
        unmixed = np.tile(np.eye(images.shape[3]), (self._order, 1, 1))
        symmetries = patch_symmetries(k, unmixed) if self.symmetric_ else None
        patches = sample_patches(images, k, patch_count(self.counts[0]), floor, rng)
        whitening = zca(patches, self.whitening_floor, symmetries)
        whitened = patches @ whitening[:, :-1].T + whitening[:, -1]
        return self._learn(whitened, whitening, floor, symmetries, rng)

    def _image_count(self) -> int:
        return min(MAX_IMAGES, max(MIN_IMAGES, 4 * self.counts[-1]))

    def _learn(
        self,
        whitened: np.ndarray,
        whitening: np.ndarray,
        floor: float,
        symmetries: Any,
        rng: Generator,
    ) -> PatchLayer:
        folded = kmeans(whitened, self.counts[0], True, rng, symmetries) @ whitening
        filters = folded[:, :-1].reshape(len(folded), self.patch_size, self.patch_size, -1)
        return PatchLayer(filters, folded[:, -1], floor, float(self.threshold))

    def _weights(self, cells: tuple[int, int], patches: tuple[int, int]) -> Grid:
        return self._cell_weights(cells[0], patches[0]), self._cell_weights(cells[1], patches[1])

    def _cells(
        self, images: np.ndarray, weights: list[Grid], spans: list[int | None]
    ) -> list[np.ndarray]:
        """For each grid, (n, cells, channels)."""
        if self.second_:
            places = self.second_[0].pooled(self.layer_, images, weights)
        else:
            places = self.layer_.pooled(images, weights)
        return [
            self._compress(maxima(pooled, span) if span else pooled)
            for pooled, span in zip(places, spans, strict=True)
        ]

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
        return self._encode(images)

    def _encode(self, images: np.ndarray, known: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Ordered by variant, grid, cell and component. The images' cells may be `known`."""
        weights = [(grid.down, grid.across) for grid in self.grids_]
        spans = [grid.span for grid in self.grids_]
        variants = group_order(self.mirror_, self.turns_)
        width = variants * sum(grid.scaler.width for grid in self.grids_)
        out = self._allocate(len(images), width)

        def encode(tile: slice) -> None:
            cells = upright = [c[tile] for c in known] or self._cells(images[tile], weights, spans)
            if self.symmetric_:
                symmetries = range(1, variants)
                cells = upright + [
                    transformed_cells(c, symmetry, self._order)
                    for symmetry in symmetries
                    for c in upright
                ]
            elif self.mirror_:
                cells = upright + self._cells(images[tile, :, ::-1], weights, spans)
            scaled = [
                grid.scaler(grid_cells) for grid, grid_cells in zip(cycle(self.grids_), cells)
            ]
            out[tile, :width] = np.hstack(scaled)

        run_in_threads(encode, slices(len(images), BATCH_SIZE))
        return out

    @property
    def filters_(self) -> list[np.ndarray]:
        layers: list[PatchLayer | SecondLayer] = [self.layer_, *self.second_]
        return [np.moveaxis(layer.filters, 3, 1) for layer in layers]
