"""One network on images of one size, as cosines between images' centred features."""

from collections.abc import Sequence
from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse

from repro.data.familiarity import embedding
from repro.data.images import resize
from repro.features.base import Network
from repro.features.gram import PANEL, Gram
from repro.features.kernel import CodeKernel, Rows
from repro.features.patchnet.network import PatchNet
from repro.heads.ridge.explicit import CentredKernel
from repro.heads.ridge.similarity import Cosines, GramNormaliser, Normaliser, products_of
from repro.support.resources import require_memory, slices
from repro.support.state import Arrays, Shape, Stateful, below, named

BATCH_SIZE = 1024


class Source(Stateful):
    """With `n_sections` above 1 the network is a PatchNet, and each grid has cosines of its own."""

    normalisers_: list[Normaliser]  # of each section, if it makes the features
    embedded: Sequence[np.ndarray] = ()  # likewise, of the training images

    def __init__(
        self, network: Network, shape: Shape, n_sections: int = 1, first_channel: int = 0
    ) -> None:
        self.network, self.shape, self.n_sections = network, shape, n_sections
        self.first_channel = first_channel

    def fit(self, images: np.ndarray) -> Self:
        raise NotImplementedError

    def among(self, section: int, rows: Rows, columns: Rows) -> Cosines:
        """Of training images with each other."""
        raise NotImplementedError

    def against(self, images: np.ndarray) -> list[Cosines]:
        """Of new images with the training images, for each section."""
        raise NotImplementedError

    def features(self, images: np.ndarray) -> list[np.ndarray]:
        """Of each section."""
        raise NotImplementedError

    def only(self, sections: list[int]) -> Self:
        """As if it had been fitted for these alone."""
        return self

    def forget_images(self) -> None:
        """Keep only pooled features of the training images."""

    def held_bytes(self, n: int) -> float:
        """Once it is fitted to `n` images."""
        raise NotImplementedError

    def working_bytes(self, n: int, n_test: int) -> float:
        """The peak beyond that."""
        raise NotImplementedError

    def _resized(self, images: np.ndarray) -> np.ndarray:
        view = images[..., self.first_channel : self.first_channel + self.shape[2]]
        return resize(np.ascontiguousarray(view), (self.shape[0], self.shape[1]))

    def without_samples(self, normalisers: list[Normaliser]) -> "FeatureSource":
        """One that only gives `features`."""
        bare = FeatureSource(self.network, self.shape, self.n_sections, self.first_channel)
        bare.normalisers_ = normalisers
        return bare

    def arrays(self) -> dict[str, Any]:
        return super().arrays() | named(network=self.network.arrays())

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        super().restore(arrays, self.shape)
        self.network.restore(below(arrays, "network"), self.shape)


class FeatureSource(Source):
    """Keeps the training images' features."""

    stored = ("train", "normalisers")
    train_: list[np.ndarray]

    def fit(self, images: np.ndarray) -> Self:
        images, variants = self._resized(images), self.network.n_variants() or 1
        if len(images) <= BATCH_SIZE:
            self.train_ = self._apart(self.network.fit_features(images))
        else:
            self.network.fit(images)
            self.train_ = self._sections(images)
        self.embedded = [embedding(features, variants) for features in self.train_]
        self.normalisers_ = [Normaliser.fit(features, variants) for features in self.train_]
        for normaliser, features in zip(self.normalisers_, self.train_, strict=True):
            normaliser(features, overwrite=True)
        return self

    def only(self, sections: list[int]) -> Self:
        if not isinstance(self.network, PatchNet) or len(sections) == self.n_sections:
            return self
        network = self.network.with_grids(sections)
        part = type(self)(network, self.shape, len(sections), self.first_channel)
        part.train_ = [self.train_[number] for number in sections]
        part.embedded = [self.embedded[number] for number in sections]
        part.normalisers_ = [self.normalisers_[number] for number in sections]
        return part

    def _apart(self, features: Any) -> list[np.ndarray]:
        """Each section's, with its variants side by side."""
        features = features.toarray() if sparse.issparse(features) else features
        n, ends = len(features), []
        if self.n_sections > 1 and isinstance(self.network, PatchNet):
            ends = np.cumsum([grid.scaler.width for grid in self.network.grids_])[:-1].tolist()
        sections = np.split(features.reshape(n, self.network.n_variants() or 1, -1), ends, axis=2)
        return [np.array(section, np.float32).reshape(n, -1) for section in sections]

    def _sections(self, images: np.ndarray) -> list[np.ndarray]:
        outs: list[np.ndarray] = []
        for part in slices(len(images), BATCH_SIZE):
            sections = self._apart(self.network.features(images[part]))
            outs = outs or [
                np.empty((len(images), section.shape[1]), np.float32) for section in sections
            ]
            for out, section in zip(outs, sections, strict=True):
                out[part] = section
        return outs

    def among(self, section: int, rows: Rows, columns: Rows) -> Cosines:
        train = self.train_[section]
        return self.normalisers_[section].cosines(train[rows], train[columns])

    def features(self, images: np.ndarray) -> list[np.ndarray]:
        return self._sections(self._resized(images))

    def against(self, images: np.ndarray) -> list[Cosines]:
        sections = zip(self.features(images), self.normalisers_, self.train_, strict=True)
        return [one.cosines(one(rows, overwrite=True), train) for rows, one, train in sections]

    def held_bytes(self, n: int) -> float:
        return 4 * n * self.network.n_features(self.shape)

    def working_bytes(self, n: int, n_test: int) -> float:
        n_images = max(n, n_test)
        features = self.network.feature_bytes(self.shape, min(n_images, BATCH_SIZE))
        tested = features + self.held_bytes(n_test)
        # At worst the resized images are floats.
        resized = prod(self.shape) * (4 * n_images + 8 * min(n_images, BATCH_SIZE))
        return resized + max(self.network.fit_bytes(self.shape, n), tested)


class GramSource(Source):
    """Keeps the training images, which are far smaller than a cascade's histograms, until it is
    told to forget them."""

    stored = ("train", "features", "centring")
    centring_: GramNormaliser

    def fit(self, images: np.ndarray) -> Self:
        self.train_ = train = self._resized(images)
        kernel = CodeKernel(self.network.fit(train), train)
        self.centring_ = GramNormaliser.fit(kernel)
        self._cosines = self.centring_.cosines(kernel.block(), kernel.diagonal()).even
        return self

    def among(self, section: int, rows: Rows, columns: Rows) -> Cosines:
        return Cosines(self._cosines[rows][:, columns])

    def centred_kernel(self, kind: str) -> CentredKernel:
        kernel = CodeKernel(self.network, self.train_)
        return CentredKernel(kind, kernel, self.centring_, self._cosines)

    def against(self, images: np.ndarray) -> list[Cosines]:
        images = self._resized(images)
        if hasattr(self, "train_"):
            products = self.network.gram(self.train_, images).test
        else:
            products = products_of(self.network.features(images), self.features_).astype(float)
        return [self.centring_.cosines(products, self.network.squares(images))]

    def forget_images(self) -> None:
        needed = self.network.feature_bytes(self.shape, len(self.train_))
        require_memory(needed, "keeping the training features", "use a lower classifier.effort")
        self.features_ = self.network.features(self.train_)
        del self.train_, self._cosines

    def held_bytes(self, n: int) -> float:
        return 4 * n * (n + prod(self.shape))

    def working_bytes(self, n: int, n_test: int) -> float:
        if hasattr(self, "features_"):  # both sides' features are copied, to be cut into panels
            panels = Gram.bytes_of_features(PANEL, n, n_test, False)
            return self.network.feature_bytes(self.shape, n + 2 * n_test) + panels
        return max(
            self.network.fit_bytes(self.shape, n),
            self.network.gram_bytes(self.shape, n, 1, True) + 8 * n * n,
            self.network.gram_bytes(self.shape, n, n_test, False) + 8 * n * n_test,
        )
