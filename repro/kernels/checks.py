"""What every entry point does to its arguments, because the kernels behind it check no bounds.

Each function returns its argument in the one form that the kernels are compiled for, or raises a
ValueError.
"""

from numbers import Integral
from typing import Any

import numpy as np

MAX_SIDE = 255  # of a block, so that a count fits in two bytes
MAX_BINS = 2**16

Size = tuple[int, int]  # of a block: its height and width


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def integer(name: str, value: Any, minimum: int, maximum: int = 2**62) -> int:
    """A Python integer: arithmetic on NumPy's small ones overflows."""
    if not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise ValueError(f"{name} is {value!r}, not a whole number from {minimum} to {maximum}")
    return int(value)


def array(name: str, value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    """C-contiguous, copied only if need be. None in the shape stands for any length."""
    found = np.asarray(value)
    if found.dtype != dtype and found.dtype.kind not in (
        "biuf" if np.dtype(dtype).kind == "f" else "biu"
    ):
        raise ValueError(f"{name} holds {found.dtype}, which cannot be read as {np.dtype(dtype)}")
    if found.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, found.shape, strict=True)
    ):
        raise ValueError(f"{name} has shape {found.shape}, not {shape}".replace("None", "any"))
    # Numba would compile a kernel once more for a read-only array.
    return found if found.dtype == dtype and found.flags.carray else found.astype(dtype, "C")


def indices(name: str, value: Any, limit: int, dtype: Any, *shape: int | None) -> np.ndarray:
    """An `array` of integers from 0 to `limit` − 1, which `dtype` must be able to hold."""
    found = np.asarray(value)
    require(found.dtype.kind in "iu", f"{name} holds {found.dtype}, not integers")
    possible = np.iinfo(found.dtype)
    if found.size and (
        (possible.min < 0 and found.min() < 0) or (possible.max >= limit and found.max() >= limit)
    ):
        raise ValueError(f"{name} must lie from 0 to {limit - 1}")
    return array(name, found, dtype, *shape)


def output(name: str, value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    """An `array` that a kernel writes to, so that a copy will not do."""
    if array(name, value, dtype, *shape) is not value:
        raise ValueError(f"{name} must be a writable, C-contiguous array of {np.dtype(dtype)}")
    return value


def blocks(
    codes: Any, corners: Any, size: Any, bins: Any
) -> tuple[np.ndarray, np.ndarray, Size, int]:
    """Codes (any, any, h, w) below `bins`, and one or more blocks that lie inside a map."""
    bins = integer("the number of bins", bins, 1, MAX_BINS)
    codes = indices("codes", codes, bins, np.uint8 if bins <= 256 else np.uint16, *[None] * 4)
    h, w = codes.shape[2:]
    require(np.shape(size) == (2,), f"a block's size is {size!r}, not a height and a width")
    tall = integer("a block's height", size[0], 1, min(h, MAX_SIDE))
    wide = integer("a block's width", size[1], 1, min(w, MAX_SIDE))
    corners = indices("the blocks' corners", corners, (h - tall + 1) * w, np.int64, None)
    require(len(corners), "there are no blocks")
    require((corners % w).max() + wide <= w, "a block reaches past the right edge of the map")
    return codes, corners, (tall, wide), bins


def count_values(values: Any, area: int) -> np.ndarray:
    """What each count in a block is worth. An empty bin is never stored, so it is worth 0."""
    values = array("the table of counts' values", values, np.float32, area + 1)
    require(values[0] == 0, f"an empty bin must be worth 0, not {values[0]}")
    return values
