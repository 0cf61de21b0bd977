"""Where a code map's blocks lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.support.errors import InputError

LARGEST_SIDE = 255  # so that a count fits in two bytes


@dataclass(frozen=True)
class Blocks:
    """Square blocks on an h×w map, in row-major order. Leftover rows and columns are dropped.

    There are `count` along each side of the map or, without one, as many as fit.
    """

    h: int
    w: int
    side: int
    overlap: float
    count: int | None = None

    @classmethod
    def counted(cls, h: int, w: int, count: int, overlap: float) -> "Blocks":
        """The largest blocks of which `count` fit along the map's longer side."""
        side = int(max(h, w) / (1 + (count - 1) * (1 - overlap)) + 1e-9)
        blocks = cls(h, w, side, overlap, count)
        if side > min(h, w, LARGEST_SIDE):
            raise InputError(
                f"blocks={count} gives blocks of {side} pixels on the {h}×{w} images, and the most "
                f"is {min(h, w, LARGEST_SIDE)}: use more blocks, or set block_size"
            )
        if count > 1 and min(blocks.strides) < 1:
            raise InputError(
                f"blocks={count} is too many for the {h}×{w} images at overlap={overlap:g}: "
                "use fewer, or set block_size"
            )
        return blocks

    @property
    def strides(self) -> tuple[float, float]:
        """Down and across."""
        return self._stride(self.h), self._stride(self.w)

    def _stride(self, size: int) -> float:
        stride = (1 - self.overlap) * self.side
        if self.count is None:
            return max(1, int(stride + 0.5))
        # Not rounded, or the last block might not fit. Along a shorter side they overlap more.
        return min(stride, (size - self.side) / max(1, self.count - 1))

    @property
    def grid(self) -> tuple[int, int]:
        """How many blocks there are down and across."""
        return len(self._starts(self.h)), len(self._starts(self.w))

    def geometry(self) -> dict[str, Any]:
        """As results record it. There are two strides only where they differ."""
        strides = [int(s) if s % 1 == 0 else round(s, 2) for s in dict.fromkeys(self.strides)]
        stride = strides if len(strides) > 1 else strides[0]
        return {"side": self.side, "stride": stride, "blocks": list(self.grid)}

    def _starts(self, size: int) -> np.ndarray:
        stride = self._stride(size)
        count = self.count or (size - self.side) // stride + 1
        return (np.arange(count) * stride + 0.5).astype(int)

    @property
    def corners(self) -> np.ndarray:
        """The flat offset of each block's first pixel."""
        return np.add.outer(self._starts(self.h) * self.w, self._starts(self.w)).ravel()

    @property
    def pixels(self) -> np.ndarray:
        """(blocks, side²): the flat offset of every pixel of each block."""
        inside = np.add.outer(np.arange(self.side) * self.w, np.arange(self.side)).ravel()
        return np.add.outer(self.corners, inside)

    def spread(self, totals: np.ndarray) -> np.ndarray:
        """(h, w): each block's total, shared evenly among its pixels."""
        shares = np.repeat(totals / self.side**2, self.side**2)
        return np.bincount(self.pixels.ravel(), shares, self.h * self.w).reshape(self.h, self.w)

    def __len__(self) -> int:
        return self.grid[0] * self.grid[1]

    def cells(self, levels: tuple[int, ...]) -> np.ndarray:
        """(blocks, levels): the pyramid cell that holds each block's centre, level after level."""
        columns, first = [], 0
        for level in levels:
            y, x = ((2 * self._starts(n) + self.side) * level // (2 * n) for n in (self.h, self.w))
            columns.append(first + np.add.outer(y * level, x).ravel())
            first += level * level
        return np.stack(columns, axis=1)
