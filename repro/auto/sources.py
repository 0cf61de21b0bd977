"""A fitted network as AutoNet sees it: cosines with the training images, for each of its grids."""

from math import prod
from typing import Any, Self

import numpy as np

from repro.auto.candidates import Source
from repro.classify.regression.blocks import Rows
from repro.classify.regression.similarity import Cosines, UnitFeatures
from repro.data.images import resize
from repro.part import Arrays
from repro.presets.patchnet import PatchNet
from repro.presets.pcanet import PCANet
from repro.resources import slices

VARIANCE_FLOOR = 0.1  # PatchNet's usual 10 erases what is in shadow, as on Yale B
IMAGES_AT_ONCE = 1024


class PatchSource:
    """Keeps the training images' features."""

    def __init__(self, source: Source, grids: tuple[int, ...], n_filters: int, seed: int) -> None:
        self.shape = source.height, source.width
        self.network = PatchNet(
            n_filters=n_filters,
            grid=grids,
            mirror=True,
            cell_components=n_filters,
            variance_floor=VARIANCE_FLOOR,
            random_state=seed,
        )

    def fit(self, images: np.ndarray) -> Self:
        images = resize(images, self.shape)
        self.network.fit(images)
        self.train = self._features(images)
        self.units: dict[int, UnitFeatures] = {}
        for grid, features in self.train.items():
            self.units[grid] = UnitFeatures.fit(features, mirrored=True)
            self.units[grid](features, overwrite=True)
        return self

    def held_bytes(self, channels: int, n: int) -> float:
        return 4 * n * self.network.n_features((*self.shape, channels))

    def working_bytes(self, channels: int, n: int, n_test: int) -> float:
        shape = (*self.shape, channels)
        features = self.network.feature_bytes(shape, min(max(n, n_test), IMAGES_AT_ONCE))
        tested = features + self.held_bytes(channels, n_test)
        return 12 * prod(shape) * max(n, n_test) + max(self.network.fit_bytes(shape, n), tested)

    def _features(self, images: np.ndarray) -> dict[int, np.ndarray]:
        grids, n = self.network.grids, len(images)
        widths = [grid**2 * self.network.cell_length for grid in grids]
        outs = [np.empty((n, 2, width), np.float32) for width in widths]
        for part in slices(n, IMAGES_AT_ONCE):
            features = self.network.transform(images[part]).reshape(-1, 2, sum(widths))
            for out, own in zip(outs, np.split(features, np.cumsum(widths)[:-1], 2), strict=True):
                out[part] = own
        return {grid: out.reshape(n, -1) for grid, out in zip(grids, outs, strict=True)}

    def among(self, grid: int, rows: Rows, columns: Rows) -> Cosines:
        return self.units[grid].cosines(self.train[grid][rows], self.train[grid][columns])

    def against(self, images: np.ndarray) -> dict[int, Cosines]:
        return {
            grid: self.units[grid].cosines(self.units[grid](features, True), self.train[grid])
            for grid, features in self._features(resize(images, self.shape)).items()
        }

    def arrays(self) -> dict[str, Any]:
        own = {f"features{grid}": features for grid, features in self.train.items()}
        own |= {f"mean{grid}": units.mean for grid, units in self.units.items()}
        return self.network.arrays() | own

    def restore(self, arrays: Arrays, channels: int) -> Self:
        self.network.restore(arrays, (*self.shape, channels))
        self.train = {grid: arrays[f"features{grid}"] for grid in self.network.grids}
        self.units = {grid: UnitFeatures(arrays[f"mean{grid}"], True) for grid in self.train}
        return self


class HashSource:
    """Keeps the training images themselves, which are far smaller than their histograms."""

    def __init__(self, source: Source) -> None:
        self.shape = source.height, source.width
        self.network = PCANet(5, (8, 8), source.block_size, source.overlap, pooling="entropy")

    def fit(self, images: np.ndarray) -> Self:
        self.train = resize(images, self.shape)
        gram = self.network.fit(self.train).gram(self.train, self.train[:1], with_train=True)
        assert gram.train is not None
        self.means, self.squares = gram.train.mean(axis=0), gram.squares
        self.cosines = self._centred_cosines(gram.train, gram.squares)
        return self

    def held_bytes(self, channels: int, n: int) -> float:
        return 4 * n * (n + prod(self.shape) * channels)

    def working_bytes(self, channels: int, n: int, n_test: int) -> float:
        shape = (*self.shape, channels)
        return max(
            self.network.fit_bytes(shape, n),
            self.network.gram_bytes(shape, n, 1, True),
            self.network.gram_bytes(shape, n, n_test, False),
        )

    def _centred_cosines(self, products: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Of the features less the training images' mean, from the products of the plain ones."""
        means, overall = products.mean(axis=1), self.means.mean()

        def lengths(squares: np.ndarray, means: np.ndarray) -> np.ndarray:
            # The floor is above the products' rounding, which matters if all images are alike.
            return np.sqrt(np.maximum(squares - 2 * means + overall, 1e-3 * overall or 1))

        products -= means[:, None]
        products -= self.means - overall
        products /= lengths(squares, means)[:, None]
        products /= lengths(self.squares, self.means)
        return products.astype(np.float32)

    def among(self, grid: int, rows: Rows, columns: Rows) -> Cosines:
        return Cosines(self.cosines[rows][:, columns])

    def against(self, images: np.ndarray) -> dict[int, Cosines]:
        images = resize(images, self.shape)
        products = self.network.gram(self.train, images).test
        squares = self.network.gram(images, images[:1]).squares
        return {0: Cosines(self._centred_cosines(products, squares))}

    def arrays(self) -> dict[str, Any]:
        own = {"images": self.train, "means": self.means, "squares": self.squares}
        return self.network.arrays() | own

    def restore(self, arrays: Arrays, channels: int) -> Self:
        self.network.restore(arrays, (*self.shape, channels))
        self.train, self.means, self.squares = arrays["images"], arrays["means"], arrays["squares"]
        return self
