"""Spatial pyramid pooling, and the PCA that shortens each of its cells."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from repro.features.cascade.branch import Branch
from repro.features.cascade.pooling.base import Branches, LastLayer, Pooling, check_hashable
from repro.features.cascade.pooling.blocks import Blocks
from repro.kernels.pooling import pool_pyramid
from repro.kernels.scaled_counts import ScaledCounts
from repro.support.errors import require_integer, require_integers
from repro.support.resources import current, in_threads, run_in_threads, slices
from repro.support.state import Arrays, flatten

BATCH_SIZE = 256
POWER_ITERATIONS = 2
MAX_COMPONENTS = 2**16


@dataclass(frozen=True)
class Pyramid(Pooling):
    """Dense features, ordered by branch and cell. Before PCA, each branch has unit length."""

    levels: tuple[int, ...]
    components: int | None
    samples: int | None
    axes: tuple[np.ndarray, ...] = ()  # for each branch, (cells, maps·bins, components)

    @classmethod
    def of(
        cls,
        last: LastLayer,
        blocks: Blocks,
        levels: Any,
        components: Any,
        samples: Any,
    ) -> "Pyramid":
        check_hashable(last)
        advice = "list levels, as in [4,2,1]"
        levels = require_integers("pyramid", levels, advice, min(blocks.h, blocks.w))
        if components is not None:
            components = require_integer("cell_components", components, 1, MAX_COMPONENTS)
        if samples is not None:
            samples = require_integer("cell_samples", samples, 2)
        return cls(last, blocks, levels, components, samples)

    @property
    def n_cells(self) -> int:
        return sum(level * level for level in self.levels)

    @property
    def cell_length(self) -> int:
        return self.last.n_maps * self.bins

    @property
    def token_length(self) -> int:
        return self.components or self.cell_length

    @property
    def width(self) -> int:
        return self.last.n_branches * self.n_cells * self.token_length

    @property
    def _count_type(self) -> np.dtype:
        return np.dtype(np.uint8 if self.blocks.area < 256 else np.uint16)

    def _counts(self, branch: Branch, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Largest counts (n, cells, maps·bins), and the (n, 1) norms that they are divided by."""
        n, corners, cells = len(images), self.blocks.corners, self.blocks.cells(self.levels)
        out = np.empty((n, self.n_cells, branch.n_code_maps, self.bins), self._count_type)
        norms = np.empty((n, 1), np.float32)

        def pool(tile: slice) -> None:
            codes = branch.codes(images[tile])
            norms[tile, 0] = pool_pyramid(codes, corners, self.blocks.size, cells, out[tile])

        run_in_threads(pool, slices(n, self.batch_size(branch.n_code_maps)))
        return out.reshape(n, self.n_cells, -1), norms

    def fit(self, branches: Branches, images: np.ndarray, y: Any, seed: int) -> Self:
        if not self.components:
            return self
        sample = images[np.random.default_rng(seed).permutation(len(images))[: self.samples]]
        (axes, reference), *others = (
            self._axes(b, sample, self.components, seed) for b in branches
        )
        # Attention adds the branches' cells, so their coordinates must correspond. Orthogonal
        # Procrustes turns each onto the first branch's, and changes no length or inner product.
        rotations = (np.linalg.svd(scores.mT @ reference) for _, scores in others)
        aligned = (other[0] @ (u @ v) for other, (u, _, v) in zip(others, rotations, strict=True))
        return replace(self, axes=(axes, *aligned))

    def _axes(
        self, branch: Branch, images: np.ndarray, count: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's principal axes, and the images' scores on them.

        Axes that the images are too few to give are zero.
        """
        (counts, norms), n = self._counts(branch, images), len(images)
        axes = np.zeros((self.n_cells, self.cell_length, count), np.float32)
        scores = np.zeros((self.n_cells, n, count), np.float32)
        rank = min(count, n - 1, self.cell_length)

        def fit(cell: int) -> None:
            features = counts[:, cell] / norms
            features -= features.mean(axis=0)
            found = randomized_svd(
                features, rank, n_iter=POWER_ITERATIONS, random_state=seed % 2**32
            )
            axes[cell, :, :rank], scores[cell, :, :rank] = found[2].T, found[0] * found[1]

        list(in_threads(fit, range(self.n_cells if rank else 0), 5 * n * self.cell_length))
        return axes, scores

    def features(self, branches: Branches, images: np.ndarray) -> np.ndarray:
        """The mean is projected with the rest, not removed: it is all the bias that the SVM has."""
        out = np.empty((len(images), self.last.n_branches, self.n_cells, self.token_length), "f4")

        def pool(tile: slice) -> None:
            for b, branch in enumerate(branches):
                counts, norms = self._counts(branch, images[tile])
                for cell, cell_counts in enumerate(counts.swapaxes(0, 1)):
                    reduced = (
                        cell_counts.astype(np.float32) @ self.axes[b][cell]
                        if self.axes
                        else cell_counts
                    )
                    out[tile, b, cell] = reduced / norms

        run_in_threads(pool, slices(len(images), BATCH_SIZE))
        return out.reshape(len(images), -1)

    def compact_features(self, branches: Branches, images: np.ndarray) -> np.ndarray | ScaledCounts:
        if self.components:
            return self.features(branches, images)
        shape = len(images), self.last.n_branches
        counts = np.empty((*shape, self.n_cells * self.cell_length), self._count_type)
        norms = np.empty((*shape, 1), np.float32)

        def pool(tile: slice) -> None:
            for b, branch in enumerate(branches):
                tile_counts, norms[tile, b] = self._counts(branch, images[tile])
                counts[tile, b] = tile_counts.reshape(len(tile_counts), -1)

        run_in_threads(pool, slices(len(images), BATCH_SIZE))
        return ScaledCounts(counts, norms)

    def block_totals(self, by_feature: np.ndarray) -> np.ndarray:
        """A cell's total is shared evenly among its blocks."""
        by_cell = by_feature.reshape(-1, self.n_cells, self.token_length).sum(axis=(0, 2))
        cells = self.blocks.cells(self.levels)
        return (by_cell[cells] / np.bincount(cells.ravel())[cells]).sum(axis=1)

    def _bytes(self, n_counted: int, n_as_floats: int) -> float:
        axes = 4 * self.last.n_branches * self.n_cells * (self.components or 0)
        cells = n_counted * self.n_cells * self._count_type.itemsize + 5 * n_as_floats + axes
        return self.cell_length * cells + self.filtering_bytes(self.n_code_maps, n_counted)

    def fit_bytes(self, n: int) -> float:
        n = min(n, self.samples or n)
        return (
            self._bytes(n, n + 4 * self.components) + 4 * n * self.width if self.components else 0
        )

    def feature_bytes(self, n: int) -> float:
        in_flight = min(n, BATCH_SIZE * current().threads)
        return 4.0 * n * self.width + self._bytes(self.last.n_branches * in_flight, in_flight)

    def compact_bytes(self, n: int) -> float:
        saved = 0 if self.components else (4 - self._count_type.itemsize) * n * self.width
        return self.feature_bytes(n) - saved

    def arrays(self) -> dict[str, Any]:
        return flatten("axes", self.axes)

    def restored(self, arrays: Arrays) -> Self:
        reduced = range(self.last.n_branches if self.components else 0)
        return replace(self, axes=tuple(arrays[f"axes/{b}"] for b in reduced))
