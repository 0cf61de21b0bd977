"""Inner products of block histograms, summed map by map without ever holding the features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.features.cascade.branch import Branch
from repro.features.cascade.pooling.blocks import Blocks
from repro.features.gram import Gram
from repro.kernels.byte_gram import Levels, byte_gram
from repro.kernels.filtering import code_type
from repro.kernels.gram import map_gram, map_gram_bytes
from repro.support import resources

CODES_FRACTION = 0.3  # of the memory limit
MAX_CODE_BYTES = 2**25  # more would save no time


def min_bytes(blocks: Blocks, n_train: int, n_test: int, with_train: bool) -> float:
    """What `CountGram.exact` needs. It takes more for codes and threads if there is room."""
    n, rows = n_train + n_test, n_test + (n_train if with_train else 0)
    one_map = map_gram_bytes(n, rows, n_train)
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
        codes, n_train = self.codes(np.concatenate([train, test])), len(train)
        levels, first_row = self.levels(), 0 if with_train else n_train
        if levels and levels.exact:
            products, squares, _ = self.sum(byte_gram, codes, n_train, first_row, levels.max_blocks)
        else:
            products, squares = self.sum(_one_map_gram, codes, n_train, first_row, len(self.blocks))
        products *= self.scale**2
        for row in range(n_train if with_train else 0):
            products[row, row:] = products[row:n_train, row]
        square = products[:n_train] if with_train else None
        return Gram(products[n_train - first_row :], squares[:n_train] * self.scale**2, square)

    def levels(self) -> Levels | None:
        levels = Levels.of(self.values, self.blocks.area, self.bins)
        return levels if levels and levels.max_blocks >= len(self.blocks) else None

    def sum(
        self,
        multiply: Callable[..., tuple[np.ndarray, ...]],
        parts: Iterable[np.ndarray],
        n_train: int,
        first_row: int,
        max_blocks: int,
    ) -> list[np.ndarray]:
        """What `multiply` gives for a few code maps at a time, added up in double precision."""
        blocks, sums = self.blocks, list[np.ndarray]()
        layout = n_train, first_row, blocks.corners, blocks.size, self.bins, self.values
        for codes in parts:
            n = codes.shape[1]
            each = map_gram_bytes(n, n - first_row, n_train)
            # Only integers are added within a call, so the number of threads changes no sum.
            batch_size = min(
                max_blocks // len(blocks), -(-len(codes) // resources.current().threads)
            )
            groups = [codes[maps] for maps in resources.slices(len(codes), batch_size)]
            for terms in resources.in_threads(lambda group: multiply(group, *layout), groups, each):
                sums = sums or [np.zeros(term.shape) for term in terms]
                for total, term in zip(sums, terms, strict=True):
                    total += term
        return sums

    def _max_maps(self, n: int) -> int:
        """Whose codes of n images may be held at once."""
        one_map = n * self.blocks.h * self.blocks.w * self._code_type.itemsize
        # Filtering computes four filters at once, so a part of only a few maps wastes work.
        wanted = max(MAX_CODE_BYTES, 8 * one_map)
        return int(min(wanted, CODES_FRACTION * resources.current().memory) // one_map)

    @property
    def _code_type(self) -> np.dtype:
        return code_type(self.branches[0].layers[-1].n_filters)

    def codes(self, images: np.ndarray) -> Iterator[np.ndarray]:
        """(maps, n, h, w), for as many maps at a time as fit. Each overwrites the one before."""
        max_maps, shape = self._max_maps(len(images)), (len(images), self.blocks.h, self.blocks.w)
        parts = [part for branch in self.branches for part in branch.parts(max_maps)]
        room = np.empty((max(part.n_code_maps for part in parts), *shape), self._code_type)
        for part in parts:
            yield part.codes(images, room[: part.n_code_maps].swapaxes(0, 1)).swapaxes(0, 1)


def _one_map_gram(codes: np.ndarray, *layout: Any) -> tuple[np.ndarray, ...]:
    (one_map,) = codes
    return map_gram(one_map, *layout)
