"""Counting each pixel once: at half overlap, a block is the sum of four cells."""

from typing import NamedTuple

import numpy as np

from repro.kernels.checks import Size


class Cells(NamedTuple):
    corners: np.ndarray
    size: Size
    of_blocks: np.ndarray  # (blocks, 4 or 1): the cells that make each block


def cells_of(corners: np.ndarray, size: Size, w: int) -> Cells:
    """The blocks' quarters if they share some, and otherwise the blocks themselves."""
    tall, wide = size[0] // 2, size[1] // 2
    quarters = np.add.outer(corners, [0, wide, tall * w, tall * w + wide])
    distinct, places = np.unique(quarters, return_inverse=True)
    if (2 * tall, 2 * wide) == size and len(distinct) <= 3 * len(corners):
        return Cells(distinct, (tall, wide), places.reshape(-1, 4))
    return Cells(corners, size, np.arange(len(corners)).reshape(-1, 1))
