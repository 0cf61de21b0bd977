"""Inner products of block histograms, summed map by map without ever holding the features."""

from collections.abc import Sequence

import numpy as np

from repro import resources
from repro.kernels.gram import map_gram, map_gram_bytes
from repro.networks.branch import Branch
from repro.networks.gram import Gram
from repro.pooling.blocks import Blocks

CODES_SHARE = 0.3  # of the memory limit
MOST_CODE_BYTES = 2**29  # more would save no time


def cascade_gram_bytes(
    branches: Sequence[Branch], blocks: Blocks, n_train: int, n_test: int, with_train: bool
) -> float:
    """The least that `cascade_gram` needs. It takes more for codes and threads if there is room."""
    n, rows = n_train + n_test, n_test + n_train * with_train
    one_map = map_gram_bytes(n, rows, n_train, len(blocks), 2 ** len(branches[0].banks[-1]))
    return 8.0 * rows * n_train + 2 * one_map + 4 * n * blocks.h * blocks.w


def cascade_gram(
    branches: Sequence[Branch],
    blocks: Blocks,
    values: np.ndarray,
    scale: float,
    train: np.ndarray,
    test: np.ndarray,
    with_train: bool,
) -> Gram:
    """A bin with the count c is worth `scale · values[c]`."""
    images, n_train = np.concatenate([train, test]), len(train)
    first_row = 0 if with_train else n_train
    bins = 2 ** len(branches[0].banks[-1])
    corners = blocks.corners
    products, squares = np.zeros((len(images) - first_row, n_train)), np.zeros(n_train)

    def one_map(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes = np.ascontiguousarray(codes)
        return map_gram(codes, n_train, first_row, corners, blocks.side, bins, values)

    code_bytes = len(images) * blocks.h * blocks.w * (1 if bins <= 256 else 2)
    # Filtering computes four filters at once, so a part of only a few maps wastes work.
    wanted = max(MOST_CODE_BYTES, 32 * code_bytes)
    most_maps = int(min(wanted, CODES_SHARE * resources.current().memory) // code_bytes)
    each = map_gram_bytes(len(images), len(products), n_train, len(blocks), bins)
    for part in (part for branch in branches for part in branch.parts(most_maps)):
        by_map = part.codes(images).swapaxes(0, 1)
        for map_products, map_squares in resources.in_threads(one_map, by_map, each):
            products += map_products
            squares += map_squares
        del by_map  # before the next part's codes are made
    products *= scale**2
    for row in range(n_train if with_train else 0):
        products[row, row:] = products[row:n_train, row]
    square = products[:n_train] if with_train else None
    return Gram(products[n_train - first_row :], squares * scale**2, square)
