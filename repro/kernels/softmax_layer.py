"""Attention's softmax layer U (T, V, classes) over sparse tokens less their mean, and its gradient.

A sample has T tokens from each branch. Places are the outer loop, so that U passes through the
cache once a batch.
"""

from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.dense_tokens import add_product, expand, token_room
from repro.kernels.rows import STRIP, row_times_table
from repro.kernels.simd import LANES, fma, item, load, prefetch, splat, store, zeros
from repro.kernels.tokens import Batch, require_padded

ZERO = np.float32(0)


def token_logits(batch: Batch, mean: np.ndarray, U: np.ndarray) -> np.ndarray:
    """out[i, branch·T + t] = U[t]ᵀ·(h − mean[branch, t])."""
    mean, U = _checked(checks.array, batch, mean, U)
    (places, _, width), every = U.shape, np.arange(batch.length, dtype=np.int32)
    centres, out = zeros(np.float32, batch.shape[1], width), zeros(np.float32, *batch.shape, width)

    def multiply(entries: Any, start: int, stop: int) -> None:
        room = token_room(len(out), batch.length) if batch.is_dense else None
        _logits(entries, mean, U, every, centres, room, out, start, stop)

    batch.share_out(multiply, places, width)
    return out


def add_layer_gradient(
    batch: Batch, mean: np.ndarray, shares: np.ndarray, upstream: np.ndarray, U: np.ndarray
) -> None:
    """Add to U the gradient of Σ upstream·logits, where logits = Σ shares·token_logits."""
    mean, U = _checked(checks.output, batch, mean, U)
    places, _, width = U.shape
    shares = checks.array("shares", shares, np.float32, *batch.shape)
    upstream = checks.array("upstream", upstream, np.float32, len(shares), width)

    def add_dense(entries: Any, start: int, stop: int) -> None:
        rows = len(shares) + 1
        rooms = token_room(rows, batch.length), zeros(np.float32, rows, width)
        _add_dense_gradient(entries, mean, shares, upstream, U, rooms, start, stop)

    if batch.is_dense:
        batch.share_out(add_dense, places, width)
    else:
        batch.share_out(_add_gradient, places, width, mean, shares, upstream, U)


def _checked(check: Any, batch: Batch, mean: Any, U: Any) -> tuple[Any, Any]:
    mean = checks.array("the tokens' mean", mean, np.float32, None, None, batch.length)
    (branches, places, length), tokens = mean.shape, batch.shape[1]
    checks.require(
        branches * places == tokens, f"there are {tokens} tokens, not {branches} × {places}"
    )
    U = check("U", U, np.float32, places, length, None)
    require_padded("U", U.shape[2])
    return mean, U


@inline
def _fetch_next(data: Any, indices: Any, end: int) -> None:
    """A sample's next token: a batch reads from more places at once than the hardware follows."""
    prefetch(data, end + LANES)
    prefetch(data, end + 2 * LANES)
    prefetch(indices, end + LANES)
    prefetch(indices, end + 2 * LANES)


@kernel
def _logits(
    entries: Any,
    mean: Any,
    U: Any,
    every: Any,
    centres: Any,
    room: Any,
    out: Any,
    start: int,
    stop: int,
) -> None:
    """With `room` for a place's tokens, by dense products."""
    keep_small()
    data, indices, starts = entries
    (branches, places, length), (n, tokens, width) = mean.shape, out.shape
    # These columns' sums begin with the mean's part. As in `row_times_table`, the others end so.
    started = width if room is None else width - width % STRIP
    for t in range(start, stop):
        table = U[t]
        for branch in range(branches):
            token = branch * places + t
            dense = mean[branch, t], every, np.int64(0), length, np.int64(0)
            row_times_table(dense, table, width, centres, token * width)
            for i in range(n):
                at = (i * tokens + token) * width
                prefetch(out, at + width)
                for x in range(0, started, LANES):
                    store(out, at + x, splat(ZERO) - load(centres, token * width + x))
                row = data, indices, starts[i, token], starts[i, token + 1], token * length
                _fetch_next(data, indices, row[3])
                if room is None:
                    row_times_table(row, table, width, out, at)
                else:
                    expand(entries, i, token, length, room, i)
            if room is not None:
                rows = room, room.shape[1], np.int64(1)
                sums = out, token * width, tokens * width
                add_product(rows, (U, t * length * width, width), sums, n, length, width)
                for at in range(token * width, n * tokens * width, tokens * width):
                    for x in range(started, width, LANES):
                        store(out, at + x, load(out, at + x) - load(centres, token * width + x))


@kernel
def _add_gradient(
    entries: Any, mean: Any, shares: Any, upstream: Any, U: Any, start: int, stop: int
) -> None:
    keep_small()
    (data, indices, starts), (branches, places, length), width = entries, mean.shape, U.shape[2]
    for t in range(start, stop):
        for branch in range(branches):
            token = branch * places + t
            for x in range(0, width, LANES):
                opposite, first = splat(ZERO), (t - token) * length * width + x
                for i in range(len(shares)):
                    part = splat(shares[i, token]) * load(upstream, i * width + x)
                    opposite = opposite - part
                    _fetch_next(data, indices, starts[i, token + 1])
                    for entry in range(starts[i, token], starts[i, token + 1]):
                        at = item(indices, entry) * width + first
                        store(U, at, fma(splat(item(data, entry)), part, load(U, at)))
                for feature in range(length):
                    at, centre = (t * length + feature) * width + x, token * length + feature
                    prefetch(U, at + length * width)
                    store(U, at, fma(splat(item(mean, centre)), opposite, load(U, at)))


@kernel
def _add_dense_gradient(
    entries: Any, mean: Any, shares: Any, upstream: Any, U: Any, rooms: Any, start: int, stop: int
) -> None:
    """The mean is one more sample, whose weight is minus the sum of the others'."""
    keep_small()
    (room, weights), (branches, places, length) = rooms, mean.shape
    n, width = upstream.shape
    for t in range(start, stop):
        for branch in range(branches):
            token = branch * places + t
            for i in range(n):
                expand(entries, i, token, length, room, i)
            for feature in range(length):
                room[n, feature] = mean[branch, t, feature]
            for x in range(0, width, LANES):
                opposite = splat(ZERO)
                for i in range(n):
                    part = splat(shares[i, token]) * load(upstream, i * width + x)
                    opposite = opposite - part
                    store(weights, i * width + x, part)
                store(weights, n * width + x, opposite)
            columns, sums = (room, np.int64(1), room.shape[1]), (U, t * length * width, width)
            add_product(columns, (weights, np.int64(0), width), sums, length, n + 1, width)
