"""Where a code map's blocks lie."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from repro.kernels.checks import MAX_SIDE, Size
from repro.support.errors import InputError


@dataclass(frozen=True)
class Blocks:
    """Blocks on an h×w map, in row-major order. Leftover rows and columns are dropped.

    There are `count` along each side of the map or, without one, as many as fit.
    """

    h: int
    w: int
    size: Size
    overlap: float
    count: int | None = None

    @classmethod
    def counted(cls, h: int, w: int, count: int, overlap: float) -> "Blocks":
        """The largest square blocks of which `count` fit along the map's longer side."""
        side = int(max(h, w) / (1 + (count - 1) * (1 - overlap)) + 1e-9)
        blocks = cls(h, w, (side, side), overlap, count)
        if side > min(h, w, MAX_SIDE):
            raise InputError(
                f"blocks={count} gives blocks of {side} pixels on the {h}×{w} maps, and the most "
                f"is {min(h, w, MAX_SIDE)}: use more blocks, or set block_size"
            )
        if count > 1 and min(blocks.strides) < 1:
            raise InputError(
                f"blocks={count} is too many for the {h}×{w} maps at overlap={overlap:g}: "
                "use fewer, or set block_size"
            )
        return blocks

    @property
    def area(self) -> int:
        return prod(self.size)

    @property
    def _axes(self) -> list[tuple[int, int]]:
        """The map's length and a block's, down and across."""
        return list(zip((self.h, self.w), self.size, strict=True))

    @property
    def strides(self) -> list[float]:
        """Down and across."""
        return [self._stride(*axis) for axis in self._axes]

    def _stride(self, length: int, side: int) -> float:
        stride = (1 - self.overlap) * side
        if self.count is None:
            return max(1, int(stride + 0.5))
        # Not rounded, or the last block might not fit. Along a shorter side they overlap more.
        return min(stride, (length - side) / max(1, self.count - 1))

    def _starts(self, length: int, side: int) -> np.ndarray:
        stride = self._stride(length, side)
        count = self.count or (length - side) // stride + 1
        return (np.arange(count) * stride + 0.5).astype(int)

    @property
    def grid(self) -> list[int]:
        """How many blocks there are down and across."""
        return [len(self._starts(*axis)) for axis in self._axes]

    def geometry(self) -> dict[str, Any]:
        """As results record it. There are two sides, or two strides, only where they differ."""
        strides = [int(s) if s % 1 == 0 else round(s, 2) for s in self.strides]
        side, stride = (a if a == b else [a, b] for a, b in (self.size, strides))
        return {"side": side, "stride": stride, "blocks": self.grid}

    @property
    def corners(self) -> np.ndarray:
        """The flat offset of each block's first pixel."""
        tops, lefts = (self._starts(*axis) for axis in self._axes)
        return np.add.outer(tops * self.w, lefts).ravel()

    @property
    def pixels(self) -> np.ndarray:
        """(blocks, area): the flat offset of every pixel of each block."""
        rows, columns = map(np.arange, self.size)
        return np.add.outer(self.corners, np.add.outer(rows * self.w, columns).ravel())

    def spread(self, totals: np.ndarray) -> np.ndarray:
        """(h, w): each block's total, shared evenly among its pixels."""
        fractions = np.repeat(totals / self.area, self.area)
        return np.bincount(self.pixels.ravel(), fractions, self.h * self.w).reshape(self.h, self.w)

    def __len__(self) -> int:
        return prod(self.grid)

    def cells(self, levels: tuple[int, ...]) -> np.ndarray:
        """(blocks, levels): the pyramid cell that holds each block's centre, level after level."""
        columns, first = [], 0
        for level in levels:
            y, x = ((2 * self._starts(n, side) + side) * level // (2 * n) for n, side in self._axes)
            columns.append(first + np.add.outer(y * level, x).ravel())
            first += level * level
        return np.stack(columns, axis=1)
