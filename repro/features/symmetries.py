"""The eight turns and flips of a square, each as the 2×2 matrix that moves a place (y, x).

The identity comes first and the mirror second, so the first 1, 2 or 8 of them form a group.
"""

from itertools import product

import numpy as np

MOVES = np.array(
    [
        np.diag([down, across]) @ swap
        for swap, down, across in product([np.eye(2), np.eye(2)[::-1]], (1, -1), (1, -1))
    ]
)
N_MOVES = len(MOVES)


def move_count(mirror: bool, turns: bool) -> int:
    """How many of the first moves are in use."""
    return N_MOVES if turns else 2 if mirror else 1


def moved(array: np.ndarray, move: int) -> np.ndarray:
    """A view of (n, h, w, …), turned or flipped."""
    (down, across), swaps = MOVES[move].sum(axis=1).astype(int), not MOVES[move, 0, 0]
    return (array.swapaxes(1, 2) if swaps else array)[:, ::down, ::across]


def undone(move: int, count: int) -> np.ndarray:
    """For each of the first `count` moves, the one that `move` must follow to give it.

    So where a bank is `count` moved copies of some filters, a moved image gives each copy the
    responses that this copy has to the image itself.
    """
    return (MOVES[:count, None] == MOVES[move] @ MOVES[:count]).all(axis=(2, 3)).argmax(axis=1)


def patch_moves(k: int, channel_moves: np.ndarray) -> np.ndarray:
    """The matrices that move a flat (k, k, channels) patch, from those that move its channels."""
    places = np.arange(k * k).reshape(1, k, k)
    spatial = (np.eye(k * k)[moved(places, move).ravel()] for move in range(len(channel_moves)))
    return np.array(list(map(np.kron, spatial, channel_moves)))


def characters() -> np.ndarray:
    """(moves, 8): the group's four representations by a sign, then `MOVES` column by column."""
    handedness, keeps_axes = np.linalg.det(MOVES), 2 * np.abs(MOVES[:, 0, 0]) - 1
    signs = [np.ones(N_MOVES), handedness, keeps_axes, handedness * keeps_axes]
    return np.column_stack([*signs, MOVES.swapaxes(1, 2).reshape(N_MOVES, 4)]).astype(np.float32)
