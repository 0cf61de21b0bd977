"""PCANet+'s pooling: every layer is hashed, in groups of eight filters."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from repro.features.cascade.bank import Bank
from repro.features.cascade.pooling.base import Branches, Pooling, stack_rows
from repro.kernels.filtering import hash_codes
from repro.kernels.pooling import pool_sparse
from repro.support.resources import in_threads, slices

GROUP = 8
WORKING_COPIES = 3  # its layers work in double precision


def _groups(bank: Bank) -> list[Bank]:
    return [bank[filters] for filters in slices(len(bank), GROUP)]


@dataclass(frozen=True)
class EveryLayer(Pooling):
    """For one branch whose layers join their maps. A block gives the roots of its histogram."""

    n_filters: tuple[int, ...]  # of each layer

    @property
    def _bins(self) -> list[int]:
        return [2 ** (g.stop - g.start) for count in self.n_filters for g in slices(count, GROUP)]

    @property
    def width(self) -> int:
        return len(self.blocks) * sum(self._bins)

    def features(self, branches: Branches, images: np.ndarray) -> sparse.csr_matrix:
        (branch,), size, corners = branches, self.blocks.size, self.blocks.corners
        roots = np.sqrt(np.arange(self.blocks.area + 1), dtype=np.float32)
        values = roots / roots[-1]

        def pool(tile: slice) -> tuple[np.ndarray, ...]:
            parts, maps = [], branch.maps(images[tile], 0)
            for depth, bank in enumerate(branch.banks):
                maps = branch.layers[depth - 1](maps) if depth else maps
                for group in _groups(bank):
                    codes, bins = hash_codes(maps, group.weights, group.bias), 2 ** len(group)
                    arrays = pool_sparse(codes[:, None], corners, size, bins, values)
                    parts.append(sparse.csr_matrix(arrays, (len(codes), len(corners) * bins)))
            joined = sparse.hstack(parts, format="csr")
            return joined.data, joined.indices, joined.indptr

        tiles = slices(len(images), self.batch_size(1))
        return stack_rows(in_threads(pool, tiles), len(images), self.width)

    def block_totals(self, by_feature: np.ndarray) -> np.ndarray:
        groups = np.split(by_feature, len(self.blocks) * np.cumsum(self._bins)[:-1])
        return np.sum([group.reshape(len(self.blocks), -1).sum(axis=1) for group in groups], axis=0)

    def feature_bytes(self, n: int) -> float:
        entries = len(self.blocks) * sum(min(bins, self.blocks.area) for bins in self._bins)
        return 9.0 * entries * n + WORKING_COPIES * self.filtering_bytes(1, n)
