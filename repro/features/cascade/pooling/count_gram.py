"""Inner products of block histograms, summed map by map without ever holding the features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from repro.features.cascade.branch import Branch
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.gram import Gram
from repro.kernels.byte_gram import Levels, byte_gram
from repro.kernels.filtering import code_type
from repro.kernels.gram import map_gram, map_gram_bytes
from repro.support import resources

CODES_SHARE = 0.3  # of the memory limit
MOST_CODE_BYTES = 2**29  # more would save no time


def least_bytes(blocks: Blocks, bins: int, n_train: int, n_test: int, with_train: bool) -> float:
    """What `CountGram.exact` needs. It takes more for codes and threads if there is room."""
    n, rows = n_train + n_test, n_test + (n_train if with_train else 0)
    one_map = map_gram_bytes(n, rows, n_train, len(blocks), bins)
    return 8.0 * rows * n_train + 2 * one_map + 4 * n * blocks.h * blocks.w


@dataclass(frozen=True)
class CountGram:
    """A bin with the count c is worth `scale · values[c]`."""

    branches: Sequence[Branch]
    blocks: Blocks
    values: np.ndarray
    scale: float

    @property
    def bins(self) -> int:
        return int(2 ** self.branches[0].layers[-1].n_filters)

    def exact(self, train: np.ndarray, test: np.ndarray, with_train: bool) -> Gram:
        n_train, levels = len(train), self._levels()
        first_row = 0 if with_train else n_train
        if levels and levels.exact:
            products, squares, _ = self._sum(byte_gram, train, test, first_row, levels.most_blocks)
        else:
            products, squares = self._sum(_one_map_gram, train, test, first_row, len(self.blocks))
        products *= self.scale**2
        for row in range(n_train if with_train else 0):
            products[row, row:] = products[row:n_train, row]
        square = products[:n_train] if with_train else None
        return Gram(products[n_train - first_row :], squares[:n_train] * self.scale**2, square)

    def nearest_labels(self, train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The label of each test image's nearest training image, exactly, but mostly from bytes.

        Rounding to bytes moves an image by a known length, so only a few training images can be
        its nearest. Exact distances are computed where those few have different labels.
        """
        n_train, levels = len(train), self._levels()
        if not levels or levels.exact:
            return labels[self.exact(train, test, False).nearest()]
        products, squares, errors = self._sum(byte_gram, train, test, n_train, levels.most_blocks)
        moved, nearest = np.sqrt(errors), np.empty(len(test), int)
        in_doubt, rivals = np.zeros(len(test), bool), np.zeros(n_train, bool)
        for i, row in enumerate(products):
            distances = np.sqrt(squares[n_train + i] + squares[:n_train] - 2 * row)
            slack, nearest[i] = moved[n_train + i] + moved[:n_train], distances.argmin()
            possible = distances - slack <= (distances + slack).min()
            if (labels[possible] != labels[nearest[i]]).any():
                in_doubt[i] = True
                rivals |= possible
        del products, row
        if in_doubt.any():
            among_rivals = self.exact(train[rivals], test[in_doubt], False).nearest()
            nearest[in_doubt] = np.flatnonzero(rivals)[among_rivals]
        return labels[nearest]

    def _levels(self) -> Levels | None:
        levels = Levels.of(self.values, self.blocks.area, self.bins)
        return levels if levels and levels.most_blocks >= len(self.blocks) else None

    def _sum(
        self,
        multiply: Callable[..., tuple[np.ndarray, ...]],
        train: np.ndarray,
        test: np.ndarray,
        first_row: int,
        most_blocks: int,
    ) -> list[np.ndarray]:
        """What `multiply` gives for a few code maps at a time, added up in double precision."""
        images, n_train, blocks = np.concatenate([train, test]), len(train), self.blocks
        layout = n_train, first_row, blocks.corners, blocks.size, self.bins, self.values
        each = map_gram_bytes(len(images), len(images) - first_row, n_train, len(blocks), self.bins)
        sums: list[np.ndarray] = []
        for codes in self._codes(images):
            # Only integers are added within a call, so the number of threads changes no sum.
            at_once = min(most_blocks // len(blocks), -(-len(codes) // resources.current().threads))
            groups = [codes[maps] for maps in resources.slices(len(codes), at_once)]
            for terms in resources.in_threads(lambda group: multiply(group, *layout), groups, each):
                sums = sums or [np.zeros(term.shape) for term in terms]
                for total, term in zip(sums, terms, strict=True):
                    total += term
        return sums

    def _codes(self, images: np.ndarray) -> Iterator[np.ndarray]:
        """(maps, n, h, w), for as many maps at a time as fit. Each overwrites the one before."""
        dtype = code_type(self.branches[0].layers[-1].n_filters)
        shape = len(images), self.blocks.h, self.blocks.w
        one_map = prod(shape) * dtype.itemsize
        # Filtering computes four filters at once, so a part of only a few maps wastes work.
        wanted = max(MOST_CODE_BYTES, 32 * one_map)
        most_maps = int(min(wanted, CODES_SHARE * resources.current().memory) // one_map)
        parts = [part for branch in self.branches for part in branch.parts(most_maps)]
        room = np.empty((max(part.n_code_maps for part in parts), *shape), dtype)
        for part in parts:
            yield part.codes(images, room[: part.n_code_maps].swapaxes(0, 1)).swapaxes(0, 1)


def _one_map_gram(codes: np.ndarray, *layout: Any) -> tuple[np.ndarray, ...]:
    (one_map,) = codes
    return map_gram(one_map, *layout)
