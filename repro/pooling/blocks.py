"""Where a code map's blocks lie."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Blocks:
    """Square blocks on an h×w map, in row-major order. Leftover rows and columns are dropped."""

    h: int
    w: int
    side: int
    overlap: float

    @property
    def stride(self) -> int:
        return max(1, int((1 - self.overlap) * self.side + 0.5))

    @property
    def grid(self) -> tuple[int, int]:
        """How many blocks there are down and across."""
        return len(self._starts(self.h)), len(self._starts(self.w))

    def _starts(self, size: int) -> np.ndarray:
        return np.arange(0, size - self.side + 1, self.stride)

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
