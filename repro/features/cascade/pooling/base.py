"""All that a cascade asks of its pooling."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from repro.features.cascade.branch import TILE_PIXELS, Branch
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.gram import Gram
from repro.support import resources
from repro.support.errors import InputError
from repro.support.state import Arrays

MAX_HASHED_FILTERS = 16


Branches = tuple[Branch, ...]


class LastLayer(NamedTuple):
    """The sizes of what is pooled."""

    n_branches: int
    n_maps: int  # that each branch's last layer reads, and so its number of code maps
    n_filters: int
    pixels: int  # of one image's maps at their largest, for each code map

    @classmethod
    def of(cls, branches: Branches) -> "LastLayer":
        first, n_maps = branches[0], branches[0].n_code_maps
        pixels = -(-first.max_pixels(-1) // n_maps)
        return cls(len(branches), n_maps, first.layers[-1].n_filters, pixels)


@dataclass(frozen=True)
class Pooling:
    """What is made of the branches' maps. It knows its sizes before any filter is learned."""

    last: LastLayer
    blocks: Blocks

    has_direct_gram: ClassVar[bool] = False

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def token_length(self) -> int | None:
        """How many consecutive features describe one place in the image."""
        return None

    def fit(self, branches: Branches, images: np.ndarray, y: Any, seed: int) -> Self:
        return self

    def features(self, branches: Branches, images: np.ndarray) -> Any:
        raise NotImplementedError

    def compact_features(self, branches: Branches, images: np.ndarray) -> Any:
        return self.features(branches, images)

    def gram(
        self, branches: Branches, train: np.ndarray, test: np.ndarray, with_train: bool
    ) -> Gram:
        first, second = (self.features(branches, images) for images in (train, test))
        return Gram.of_features(first, second, with_train)

    def block_totals(self, by_feature: np.ndarray) -> np.ndarray | None:
        """One number a feature, summed for each block."""
        return None

    def nearest_labels(
        self, branches: Branches, train: np.ndarray, labels: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        return labels[self.gram(branches, train, test, False).nearest()]

    def fit_bytes(self, n: int) -> float:
        return 0

    def feature_bytes(self, n: int) -> float:
        raise NotImplementedError

    def compact_bytes(self, n: int) -> float:
        return self.feature_bytes(n)

    def gram_bytes(self, n_train: int, n_test: int, with_train: bool) -> float:
        return Gram.bytes_of_features(self.width, n_train, n_test, with_train)

    def arrays(self) -> dict[str, Any]:
        return {}

    def restored(self, arrays: Arrays) -> Self:
        return self

    @property
    def n_code_maps(self) -> int:
        return self.last.n_branches * self.last.n_maps

    @property
    def bins(self) -> int:
        return int(2**self.last.n_filters)

    def batch_size(self, maps_an_image: int) -> int:
        return max(1, TILE_PIXELS // (maps_an_image * self.last.pixels))

    def filtering_bytes(self, maps_an_image: int, n: int) -> float:
        """The threads' tiles of float32 maps, each with the layer before it and its codes."""
        images = min(n, self.batch_size(maps_an_image) * resources.current().threads)
        return 8.0 * images * maps_an_image * self.last.pixels


def check_hashable(last: LastLayer) -> None:
    if (count := last.n_filters) > MAX_HASHED_FILTERS:
        raise InputError(
            f"n_filters ends in {count}: the last layer is hashed, "
            f"and may have {MAX_HASHED_FILTERS} filters at most"
        )


def stack_rows(parts: Iterable[tuple[np.ndarray, ...]], n: int, width: int) -> sparse.csr_matrix:
    """Join CSR arrays of `n` rows in all, in place: `sparse.vstack` would hold everything twice."""
    if width >= 2**31:
        raise InputError(
            f"these settings give {width:,} features, too many for a sparse matrix: "
            "use fewer filters, larger blocks or less overlap"
        )
    data, indices, ends = np.empty(0, np.float32), np.empty(0, np.int32), [0]
    for part_data, part_indices, indptr in parts:
        start, stop = ends[-1], ends[-1] + len(part_data)
        if len(ends) == 1:  # growing is slow, so the first rows' density forecasts the size
            room = stop * n // (len(indptr) - 1) * 9 // 8
            data, indices = np.empty(room, np.float32), np.empty(room, np.int32)
        for array, part in (data, part_data), (indices, part_indices):
            if stop > len(array):
                array.resize(stop + stop // 8, refcheck=False)
            array[start:stop] = part
        ends.extend((start + indptr[1:].astype(np.int64)).tolist())
    return sparse.csr_matrix((data[: ends[-1]], indices[: ends[-1]], ends), (n, width))
