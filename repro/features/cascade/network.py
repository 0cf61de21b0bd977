"""The one cascade: a learner, layers and a pooling, over any number of views."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import KW_ONLY, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from repro.features.base import Network
from repro.features.cascade.bank import Bank
from repro.features.cascade.branch import Branch
from repro.features.cascade.layer import Layer
from repro.features.cascade.layer_input import learning_bytes
from repro.features.cascade.learning import Learner, check_counts, learn_branches, learner_of
from repro.features.cascade.pooling.base import Branches, LastLayer, Pooling
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.counts import Counts
from repro.features.cascade.pooling.pyramid import Pyramid
from repro.features.cascade.pooling.responses import Responses
from repro.features.cascade.pooling.whole_blocks import WholeBlocks, is_elementwise
from repro.features.cascade.settings import (
    check_shapes,
    checked_blocks,
    checked_layers,
    checked_views,
)
from repro.features.declaration import estimator
from repro.features.gram import Gram
from repro.support import resources
from repro.support.errors import InputError, plain
from repro.support.names import STORED, is_stored
from repro.support.state import Arrays, Shape, below, named, rebuild
from repro.support.validation import check_channels_last, seed_of

RELATE_VIEWS = ("cca", "dca")
NEED_LABELS = ("dca", "lda")
UNSUPERVISED = ("pca", "tensor", "random", "cca")


@estimator
class Cascade(Network):
    """A convolutional network whose filters are learned layer by layer, without backpropagation.

    Each layer filters every map of the layer before with each of its filters w₁ … w_L. The signs
    of the last layer's responses to a map M give one code a pixel,

        code = Σₗ 2^(l − 1) · [wₗ ⋆ M > 0],

    and a feature is f(p), where p is the fraction of a block's pixels that have one code. Features
    are ordered by branch, code map, block and code.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    {pcanet}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_digits
    >>> from repro import Cascade
    >>> def kmeans(patches, n_filters):
    ...     X, y = patches.sample(2000)
    ...     return KMeans(n_filters, random_state=0).fit(X).cluster_centers_
    >>> net = Cascade(kmeans, np.sqrt, patch_size=3, n_filters=(4, 6), block_size=4)
    >>> net.fit_transform(load_digits().images[:100]).shape  # 4 maps × 9 blocks × 64 codes
    (100, 2304)
    >>> [filters.shape for filters in net.filters_]
    [(4, 1, 3, 3), (6, 1, 3, 3)]
    """

    learner: Any = "pca"
    pooling: Any = "histogram"
    patch_size: int | Sequence[int] = 7
    n_filters: Sequence[int] = (8, 8)
    block_size: int | Sequence[int] = 7
    overlap: float = 0.5
    _: KW_ONLY
    stride: int | Sequence[int] = 1
    blocks: int | None = None
    views: int | Sequence[int] | None = None
    between: Callable[[np.ndarray], np.ndarray] | None = None
    joint_maps: bool = False
    pyramid: Sequence[int] | None = None
    cell_components: int | None = None
    cell_samples: int | None = 10_000
    random_state: Any = 0

    storable = True
    layer_type = Layer

    def _named_learners(self) -> list[Any]:
        learner = plain(self.learner)
        return list(learner) if isinstance(learner, list | tuple) and learner else [learner]

    def _has_learner(self, names: Sequence[str]) -> bool:
        return any(isinstance(name, str) and name in names for name in self._named_learners())

    def _learners(self) -> list[Learner]:
        """Without those of a model file, which holds their filters alone."""
        return [learner_of(name) for name in self._named_learners() if not is_stored(name)]

    def _views(self, channels: int) -> list[range | None]:
        relates = self._has_learner(RELATE_VIEWS)
        views = checked_views(channels if relates and self.views is None else self.views, channels)
        if relates and len(views) < 2:
            raise InputError(
                f"learner={self.learner} needs two views or more: "
                "stack the views on the last axis, or set views.name=lbp"
            )
        return views

    def _layers(self) -> tuple[Layer, ...]:
        if self.between is not None and not callable(self.between):
            raise InputError(f"between={self.between} is not allowed: give a function of maps")
        if not isinstance(joint := plain(self.joint_maps), bool):
            raise InputError(f"joint_maps={self.joint_maps} is not allowed: use true or false")
        sizes = checked_layers(self.n_filters, self.patch_size, self.stride)
        *first, last = (self.layer_type(*size, self.between, joint) for size in sizes)
        if self.between is not None and not first:
            raise InputError("between has no effect with one layer: remove it, or add a layer")
        return (*first, replace(last, activation=None))

    def _pooling(self, branches: Branches, blocks: Blocks) -> Pooling:
        last = LastLayer.of(branches)
        if plain(self.pyramid) not in (None, (), []):
            if not (isinstance(self.pooling, str) and self.pooling == "histogram"):
                raise InputError("a pyramid takes the largest of raw counts: use pooling=histogram")
            return Pyramid.of(last, blocks, self.pyramid, self.cell_components, self.cell_samples)
        if self.cell_components is not None:
            raise InputError("cell_components needs cells: set pyramid, as in [4,2,1]")
        if isinstance(self.pooling, type):
            raise InputError(
                f"pooling is the class {self.pooling.__name__}: give an instance of it"
            )
        if hasattr(self.pooling, "pool"):
            return Responses(last, blocks, deepcopy(self.pooling))
        if callable(self.pooling) and not is_elementwise(self.pooling):
            return WholeBlocks.of(last, blocks, self.pooling)
        return Counts.of(last, blocks, self.pooling)

    def _plan(self, shape: Shape) -> tuple[Branches, Pooling]:
        """The whole network before learning. Only this reads the settings, and it checks them."""
        check_channels_last(shape)
        views, layers = self._views(shape[2]), self._layers()
        of_views = tuple(Branch(shape, view, layers) for view in views)
        check_shapes(of_views[0])
        for learner, branch in product(self._learners(), of_views):
            check_counts(learner, branch)
        sizes = (1, None) if hasattr(self.pooling, "pool") else (self.block_size, self.blocks)
        branches = of_views * len(self._named_learners())
        return branches, self._pooling(branches, checked_blocks(branches[0], *sizes, self.overlap))

    def _sized(self, shape: Shape) -> tuple[Branches, Pooling]:
        """The plan; but once fitted the network itself, as a learner may give fewer filters."""
        if getattr(self, "image_shape_", None) == shape:
            return self.branches_, self.pooling_
        return self._plan(shape)

    def _sized_pooling(self, shape: Shape) -> Pooling:
        return self._sized(shape)[1]

    def check(self, shape: Shape) -> None:
        (branch, *_), _ = self._plan(shape)
        for layer, maps in zip(branch.layers[:-1], branch.shapes, strict=False):
            if layer.activation is not None:
                layer.check_activation(maps)

    def _fit(self, images: np.ndarray, y: Any) -> None:
        if stored := list(filter(is_stored, [*self._named_learners(), self.pooling])):
            raise InputError(
                f"a model holds the output of {stored[0].removeprefix(STORED)}, but not its code: "
                "train a new one with repro fit"
            )
        (planned, pooling), seed = self._plan(images.shape[1:]), seed_of(self.random_state)
        branches = learn_branches(planned, self._learners(), images, y, seed)
        pooling = self._pooling(branches, pooling.blocks).fit(branches, images, y, seed)
        self.branches_, self.pooling_ = branches, pooling

    def _features(self, images: np.ndarray) -> Any:
        return self.pooling_.features(self.branches_, images)

    def _published(self, features: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix(features)

    def compact_features(self, X: Any) -> Any:
        images = self._like_fitted(X)
        with resources.serial_blas():
            return self.pooling_.compact_features(self.branches_, images)

    def gram(self, train: Any, test: Any, with_train: bool = False) -> Gram:
        """Inner products of what `transform` would give, in far less time and memory."""
        train, test = self._like_fitted(train), self._like_fitted(test)
        return self.pooling_.gram(self.branches_, train, test, with_train)

    def nearest_labels(self, train: Any, labels: np.ndarray, test: Any) -> np.ndarray:
        train, test = self._like_fitted(train), self._like_fitted(test)
        return self.pooling_.nearest_labels(self.branches_, train, labels, test)

    @property
    def filters_(self) -> list[np.ndarray]:
        check_is_fitted(self)
        layers = zip(*(branch.banks for branch in self.branches_), strict=True)
        return [np.concatenate([bank.weights for bank in banks], axis=1) for banks in layers]

    def n_features(self, shape: Shape) -> int:
        return self._sized_pooling(shape).width

    def is_pooled(self, shape: Shape) -> bool:
        return hasattr(self.pooling, "pool") or self._sized_pooling(shape).blocks.area > 4

    def is_fit_shareable(self) -> bool:
        unsupervised = all(name in UNSUPERVISED for name in self._named_learners())
        return unsupervised and isinstance(self.pooling, str)

    def depends_on_scale(self) -> bool:
        return self._has_learner(["tensor"])  # its filters have a bias

    def tokens(self, shape: Shape) -> tuple[int, int] | None:
        branches, pooling = self._sized(shape)
        return (len(branches), pooling.token_length) if pooling.token_length else None

    def geometry(self, shape: Shape) -> dict[str, Any] | None:
        if hasattr(self.pooling, "pool"):
            return None
        return self._sized_pooling(shape).blocks.geometry()

    def spread(self, by_feature: np.ndarray) -> np.ndarray | None:
        totals = self.pooling_.block_totals(by_feature)
        if totals is None:
            return None
        on_maps, (h, w, _) = self.pooling_.blocks.spread(totals), self.image_shape_
        return _fractions(on_maps.shape[0], h).T @ on_maps @ _fractions(on_maps.shape[1], w)

    def has_direct_gram(self, shape: Shape) -> bool:
        return self._sized_pooling(shape).has_direct_gram

    def fit_bytes(self, shape: Shape, n: int) -> float:
        branches, pooling = self._plan(shape)
        of_views, needs = branches[: len(self._views(shape[2]))], [pooling.fit_bytes(n)]
        for depth, layer in enumerate(branches[0].layers):
            channels, k = sum(b.shapes[depth].channels for b in of_views), layer.patch_size
            maps = branches[0].shapes[depth]._replace(channels=channels)
            each = learning_bytes(maps, k, branches[0].max_pixels(depth), n)
            needs.append(resources.current().threads * each + 48 * (channels * k * k) ** 2)
        return max(needs)

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return self._sized_pooling(shape).feature_bytes(n)

    def compact_bytes(self, shape: Shape, n: int) -> float:
        return self._sized_pooling(shape).compact_bytes(n)

    def gram_bytes(self, shape: Shape, n_train: int, n_test: int, with_train: bool) -> float:
        return self._sized_pooling(shape).gram_bytes(n_train, n_test, with_train)

    def arrays(self) -> dict[str, Any]:
        banks = [branch.banks for branch in self.branches_]
        return named(banks=banks, pooling=self.pooling_.arrays())

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        planned, pooling = self._plan(shape)
        banks = rebuild(list[list[Bank]], arrays, "banks")
        self.branches_ = tuple(
            b.with_banks(learned) for b, learned in zip(planned, banks, strict=True)
        )
        pooling = self._pooling(self.branches_, pooling.blocks)
        self.pooling_ = pooling.restored(below(arrays, "pooling"))
        self._remember(shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._has_learner(NEED_LABELS)
        return tags


def _fractions(places: int, pixels: int) -> np.ndarray:
    """(places, pixels): how much of each place along a map lies in each pixel of the image."""
    edges = np.arange(pixels + 1) * places / pixels
    return np.diff((edges - np.arange(places)[:, None]).clip(0, 1), axis=1)
