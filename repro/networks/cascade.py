"""The one cascade: a learner, a pooling and a step between layers, over any number of views."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import KW_ONLY, fields, replace
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from repro import resources
from repro.errors import InputError, plain, require_integer
from repro.filters.bank import Bank
from repro.networks.base import Network
from repro.networks.branch import Branch, Step
from repro.networks.checks import checked_filter_counts, checked_geometry, checked_views, seed_of
from repro.networks.gram import Gram
from repro.networks.layer import learning_bytes
from repro.networks.learning import Learner, check_counts, learn_branches, learner_of
from repro.networks.preset import estimator
from repro.part import Arrays, Shape
from repro.pooling.base import Pooling
from repro.pooling.blocks import Blocks
from repro.pooling.counts import Counts
from repro.pooling.pyramid import Pyramid
from repro.pooling.responses import Responses

RELATE_VIEWS = ("cca", "dca")
NEED_LABELS = ("dca", "lda")


@estimator
class Cascade(Network):
    """A convolutional network whose filters are learned layer by layer, without backpropagation.

    Each layer filters every map of the layer before with each of its filters w₁ … w_L. The signs
    of the last layer's responses to a map M give one code a pixel,

        code = Σₗ 2^(l − 1) · [wₗ ⋆ M > 0],

    and a feature is f(p), where p is the share of a block's pixels that have one code. Features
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
    patch_size: int = 7
    n_filters: Sequence[int] = (8, 8)
    block_size: int = 7
    overlap: float = 0.5
    _: KW_ONLY
    blocks: int | None = None
    views: int | Sequence[int] | None = None
    between: Callable[[np.ndarray], np.ndarray] | None = None
    pyramid: Sequence[int] | None = None
    cell_components: int | None = None
    cell_samples: int | None = 10_000
    random_state: Any = 0

    storable = True

    def _named_learners(self) -> list[Any]:
        learner = plain(self.learner)
        return list(learner) if isinstance(learner, list | tuple) and learner else [learner]

    def _has_learner(self, names: Sequence[str]) -> bool:
        return any(isinstance(name, str) and name in names for name in self._named_learners())

    def _learners(self) -> list[Learner]:
        return list(map(learner_of, self._named_learners()))

    def _views(self, channels: int) -> list[range | None]:
        relates = self._has_learner(RELATE_VIEWS)
        views = checked_views(channels if relates and self.views is None else self.views, channels)
        if relates and len(views) < 2:
            raise InputError(
                f"learner={self.learner} needs two views or more: "
                "stack the views on the last axis, or set views.name=lbp"
            )
        return views

    def _step(self) -> Step:
        if self.between is not None and not callable(self.between):
            raise InputError(f"between={self.between} is not allowed: give a function of maps")
        return Step(self.between)

    def _pooling(self, branches: tuple[Branch, ...], blocks: Blocks) -> Pooling:
        if plain(self.pyramid) not in (None, (), []):
            if not (isinstance(self.pooling, str) and self.pooling == "histogram"):
                raise InputError("a pyramid takes the largest of raw counts: use pooling=histogram")
            settings = self.pyramid, self.cell_components, self.cell_samples
            return Pyramid.of(branches, blocks, *settings)
        if self.cell_components is not None:
            raise InputError("cell_components needs cells: set pyramid, as in [4,2,1]")
        if isinstance(self.pooling, type):
            raise InputError(
                f"pooling is the class {self.pooling.__name__}: give an instance of it"
            )
        if hasattr(self.pooling, "pool"):
            return Responses(branches, blocks, deepcopy(self.pooling))
        return Counts.of(branches, blocks, self.pooling)

    def _blank(self, shape: Shape) -> Pooling:
        """The whole network before learning. Only this reads the settings, and it checks them."""
        views = self._views(shape[2])
        is_sized = self.blocks is None and not hasattr(self.pooling, "pool")
        side = self.block_size if is_sized else 1
        k, side, overlap = checked_geometry(shape, self.patch_size, side, self.overlap)
        counts, step = checked_filter_counts(self.n_filters), self._step()
        if step.between is not None and len(counts) == 1:
            raise InputError("between has no effect with one layer: remove it, or add a layer")
        chain = [Branch(view, (), step).with_blank_banks(shape[2], counts, k) for view in views]
        for learner, branch in product(self._learners(), chain):
            check_counts(learner, branch)
        blocks = Blocks(shape[0], shape[1], side, overlap)
        if self.blocks is not None and not hasattr(self.pooling, "pool"):
            count = require_integer("blocks", self.blocks, 1)
            blocks = Blocks.counted(shape[0], shape[1], count, overlap)
        return self._pooling(tuple(chain * len(self._learners())), blocks)

    def check(self, shape: Shape) -> None:
        self._blank(shape)

    def _fit(self, images: np.ndarray, y: Any) -> None:
        blank, seed = self._blank(images.shape[1:]), seed_of(self.random_state)
        branches = learn_branches(blank.branches, self._learners(), images, y, seed)
        self.pooling_ = replace(blank, branches=branches).fit(images, seed)

    def _features(self, images: np.ndarray) -> Any:
        return self.pooling_.features(images)

    def _published(self, features: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix(features)

    def compact_features(self, X: Any) -> Any:
        with resources.serial_blas():
            return self.pooling_.compact_features(self._like_fitted(X))

    def gram(self, train: Any, test: Any, with_train: bool = False) -> Gram:
        """Inner products of what `transform` would give, in far less time and memory."""
        train, test = self._like_fitted(train), self._like_fitted(test)
        return self.pooling_.gram(train, test, with_train)

    def nearest_labels(self, train: Any, labels: np.ndarray, test: Any) -> np.ndarray:
        train, test = self._like_fitted(train), self._like_fitted(test)
        return self.pooling_.nearest_labels(train, labels, test)

    @property
    def branches_(self) -> tuple[Branch, ...]:
        check_is_fitted(self)
        return self.pooling_.branches

    @property
    def filters_(self) -> list[np.ndarray]:
        layers = zip(*(branch.banks for branch in self.branches_), strict=True)
        return [np.concatenate([bank.weights for bank in banks], axis=1) for banks in layers]

    def n_features(self, shape: Shape) -> int:
        return self._blank(shape).width

    def tokens(self, shape: Shape) -> tuple[int, int] | None:
        blank = self._blank(shape)
        return (len(blank.branches), blank.token_length) if blank.token_length else None

    def geometry(self, shape: Shape) -> dict[str, Any] | None:
        if hasattr(self.pooling, "pool"):
            return None
        blocks = self._blank(shape).blocks
        strides = [int(s) if s % 1 == 0 else round(s, 2) for s in dict.fromkeys(blocks.strides)]
        stride = strides if len(strides) > 1 else strides[0]
        return {"side": blocks.side, "stride": stride, "blocks": list(blocks.grid)}

    def spread(self, by_feature: np.ndarray) -> np.ndarray | None:
        totals = self.pooling_.block_totals(by_feature)
        return None if totals is None else self.pooling_.blocks.spread(totals)

    def has_direct_gram(self, shape: Shape) -> bool:
        return self._blank(shape).has_direct_gram

    def fit_bytes(self, shape: Shape, n: int) -> float:
        blank, largest = self._blank(shape), 0.0
        first, n_views = blank.branches[0], len(self._views(shape[2]))
        for depth, bank in enumerate(first.banks):
            channels = sum(b.banks[depth].weights.shape[1] for b in blank.branches[:n_views])
            k, n_maps = bank.weights.shape[-1], first.n_maps(depth)
            each = learning_bytes(shape[0], shape[1], channels, k, n_maps, n)
            largest = max(
                largest, resources.current().threads * each + 48 * (channels * k * k) ** 2
            )
        return max(largest, blank.fit_bytes(n))

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return self._blank(shape).feature_bytes(n)

    def compact_bytes(self, shape: Shape, n: int) -> float:
        return self._blank(shape).compact_bytes(n)

    def gram_bytes(self, shape: Shape, n_train: int, n_test: int, with_train: bool) -> float:
        return self._blank(shape).gram_bytes(n_train, n_test, with_train)

    def arrays(self) -> dict[str, Any]:
        return self.pooling_.arrays() | {
            f"branch{b}/layer{depth}/{name}": array
            for b, branch in enumerate(self.branches_)
            for depth, bank in enumerate(branch.banks)
            for name, array in vars(bank).items()
        }

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        def stored(place: str, blank: Bank) -> Bank:
            bank = Bank(*(arrays[f"{place}/{field.name}"] for field in fields(Bank)))
            if (bank.weights.shape, bank.bias.shape) != (blank.weights.shape, blank.bias.shape):
                raise ValueError("the filters do not fit the settings")
            return bank

        blank, branches = self._blank(shape), []
        for b, branch in enumerate(blank.branches):
            banks = (stored(f"branch{b}/layer{d}", bank) for d, bank in enumerate(branch.banks))
            branches.append(replace(branch, banks=tuple(banks)))
        self.pooling_ = replace(blank, branches=tuple(branches)).restored(arrays)
        self._remember(shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._has_learner(NEED_LABELS)
        return tags
