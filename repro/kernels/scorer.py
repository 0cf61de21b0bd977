"""Attention's scorer e = wᵀ·tanh(Wᵀh + b) over sparse tokens h, and its gradient.

W is (V, d), b (branches, d) and w (d,). Both passes take one strip of W's columns through many
tokens, so that it stays near the level-1 cache. The hidden units are kept in that order too.
"""

from typing import Any

import numpy as np

from repro.kernels import checks
from repro.kernels.compiler import inline, keep_small, kernel
from repro.kernels.dense_tokens import add_product, expand, token_room
from repro.kernels.rows import STRIP
from repro.kernels.simd import (
    LANES,
    fma,
    item,
    load,
    load_lanes,
    maximum,
    minimum,
    prefetch,
    splat,
    splat_rows,
    store,
    total,
    zeros,
)
from repro.kernels.tokens import Batch, require_padded

TOKENS_AT_ONCE = 256  # in the gradient: one strip of them stays near the level-1 cache
DENSE_TOKENS = 96  # expanded at once
AHEAD = 512  # hidden units to prefetch


def score_tokens(
    batch: Batch, W: np.ndarray, b: np.ndarray, w: np.ndarray, hidden: np.ndarray
) -> np.ndarray:
    """The scores (samples, tokens). The flat `hidden` keeps tanh(…) for `add_scorer_gradient`."""
    W, b, w = _checked(checks.array, batch, W, b, w, hidden)
    sums, scores = zeros(np.float32, *batch.shape, LANES), np.empty(batch.shape, np.float32)

    def score_dense(entries: Any, start: int, stop: int) -> None:
        room = token_room(DENSE_TOKENS, batch.length)
        _score_dense(entries, (W, b, w), hidden, sums, room, scores, start, stop)

    if batch.is_dense:
        batch.share_out(score_dense, len(scores), len(w))
    else:
        batch.share_out(_score, len(scores), len(w), W, b, w, hidden, sums, scores)
    return scores


def add_scorer_gradient(
    batch: Batch,
    upstream: np.ndarray,
    w: np.ndarray,
    hidden: np.ndarray,
    gradients: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Add the gradients of Σ upstream·e to (dW, db, dw)."""
    dW, db, dw = _checked(checks.output, batch, *gradients, hidden)
    upstream = checks.array("upstream", upstream, np.float32, *batch.shape)
    w = checks.array("w", w, np.float32, len(dw))
    strips = len(w) // STRIP + len(w) % STRIP // LANES
    (n, tokens), length = batch.shape, batch.length

    def add(entries: Any, first_strip: int, last_strip: int) -> None:
        inner, room = zeros(np.float32, TOKENS_AT_ONCE, STRIP), TOKENS_AT_ONCE * length
        columns = (
            np.empty(room, np.float32),
            np.empty(room, np.int32),
            np.empty(length + 2, np.int64),
        )
        for first in range(0, n * tokens, TOKENS_AT_ONCE):
            chunk = first, min(first + TOKENS_AT_ONCE, n * tokens)
            _transpose(entries, *chunk, columns)
            _add_gradient(
                columns, upstream, w, hidden, inner, (dW, db, dw), chunk, (first_strip, last_strip)
            )

    def add_dense(entries: Any, *own_strips: int) -> None:
        rooms = token_room(DENSE_TOKENS, length), zeros(np.float32, DENSE_TOKENS, STRIP)
        _add_dense_gradient(entries, upstream, w, hidden, rooms, (dW, db, dw), own_strips)

    batch.share_out(add_dense if batch.is_dense else add, strips, len(w))


def _checked(check: Any, batch: Batch, W: Any, b: Any, w: Any, hidden: Any) -> tuple[Any, Any, Any]:
    w, (n, tokens) = check("w", w, np.float32, None), batch.shape
    require_padded("w", len(w))
    W, b = check("W", W, np.float32, batch.length, len(w)), check("b", b, np.float32, None, len(w))
    checks.require(len(b) and tokens % len(b) == 0, f"{tokens} tokens make no {len(b)} branches")
    room = len(checks.output("hidden", hidden, np.float32, None))
    checks.require(room >= n * tokens * len(w), "there is no room for the hidden units")
    return W, b, w


@inline
def _all(value: float) -> Any:
    return splat(np.float32(value))


@inline
def _activate(x: Any, w: Any, column: int, hidden: Any, at: int, score: Any) -> Any:
    """Keep tanh(x), and add its share to the score.

    This is Lambert's continued fraction, cut after seven terms: within 1e-4 everywhere.
    """
    x = minimum(maximum(x, _all(-4.97)), _all(4.97))
    s = x * x
    above = fma(fma(s + _all(378.0), s, _all(17325.0)), s, _all(135135.0))
    below = fma(fma(fma(_all(28.0), s, _all(3150.0)), s, _all(62370.0)), s, _all(135135.0))
    unit = x * above / below
    store(hidden, at, unit)
    return fma(unit, load(w, column), score)


@inline
def _strip(number: int, d: int) -> tuple[int, int]:
    """Its first column and its width. Columns left over make strips of one vector."""
    wide = d // STRIP
    return (
        (number * STRIP, STRIP)
        if number < wide
        else (wide * STRIP + (number - wide) * LANES, LANES)
    )


@kernel
def _score(
    entries: Any, W: Any, b: Any, w: Any, hidden: Any, sums: Any, out: Any, start: int, stop: int
) -> None:
    keep_small()
    (data, indices, starts), (length, d), (n, tokens) = entries, W.shape, out.shape
    places = tokens // len(b)
    for i in range(start, stop):
        for number in range(d // STRIP + d % STRIP // LANES):
            x, width = _strip(number, d)
            for token in range(tokens):
                own, first = i * tokens + token, x - token * length * d
                begin, end = item(starts, own + i), item(starts, own + i + 1)
                at, bias = x * n * tokens + own * width, token // places * d + x
                score = load(sums, own * LANES)
                if width == STRIP:
                    p, q = load(b, bias), load(b, bias + LANES)
                    r, s = load(b, bias + 2 * LANES), load(b, bias + 3 * LANES)
                    for entry in range(begin, end):
                        value, slot = splat(item(data, entry)), item(indices, entry) * d + first
                        p = fma(value, load(W, slot), p)
                        q = fma(value, load(W, slot + LANES), q)
                        r = fma(value, load(W, slot + 2 * LANES), r)
                        s = fma(value, load(W, slot + 3 * LANES), s)
                    score = _activate(p, w, x, hidden, at, score)
                    score = _activate(q, w, x + LANES, hidden, at + LANES, score)
                    score = _activate(r, w, x + 2 * LANES, hidden, at + 2 * LANES, score)
                    score = _activate(s, w, x + 3 * LANES, hidden, at + 3 * LANES, score)
                else:
                    p = _all(0.0)
                    for entry in range(begin, end):
                        slot = item(indices, entry) * d + first
                        p = fma(splat(item(data, entry)), load(W, slot), p)
                    score = _activate(load(b, bias) + p, w, x, hidden, at, score)
                store(sums, own * LANES, score)
        for token in range(tokens):
            out[i, token] = total(load(sums, (i * tokens + token) * LANES))


@kernel
def _score_dense(
    entries: Any, scorer: Any, hidden: Any, sums: Any, room: Any, out: Any, start: int, stop: int
) -> None:
    keep_small()
    (W, b, w), (n, tokens) = scorer, out.shape
    (length, d), places = W.shape, tokens // len(b)
    for first in range(start * tokens, stop * tokens, len(room)):
        last = min(first + len(room), stop * tokens)
        for own in range(first, last):
            expand(entries, own // tokens, own % tokens, length, room, own - first)
        for number in range(d // STRIP + d % STRIP // LANES):
            x, width = _strip(number, d)
            # As in `_score`, a wide strip's sum begins with the bias; a narrow one's ends so.
            before, after = _all(width == STRIP), _all(width != STRIP)
            for own in range(first, last):
                at, bias = x * n * tokens + own * width, own % tokens // places * d + x
                for lane in range(0, width, LANES):
                    store(hidden, at + lane, before * load(b, bias + lane))
            rows, units = (room, room.shape[1], np.int64(1)), x * n * tokens + first * width
            add_product(rows, (W, x, d), (hidden, units, width), last - first, length, width)
            for own in range(first, last):
                at, bias = x * n * tokens + own * width, own % tokens // places * d + x
                score = load(sums, own * LANES)
                for lane in range(0, width, LANES):
                    inner = fma(after, load(b, bias + lane), load(hidden, at + lane))
                    score = _activate(inner, w, x + lane, hidden, at + lane, score)
                store(sums, own * LANES, score)
        for own in range(first, last):
            out[own // tokens, own % tokens] = total(load(sums, own * LANES))


@kernel
def _transpose(entries: Any, first: int, last: int, columns: Any) -> None:
    """CSC arrays of some tokens, counted through the batch.

    The gradient can then add up each row of dW in registers: a store costs several loads.
    """
    keep_small()
    (data, indices, starts), (values, owners, ends) = entries, columns
    tokens, length = starts.shape[1] - 1, len(ends) - 2
    for column in range(len(ends)):
        ends[column] = 0
    for own in range(first, last):
        at, shift = own + own // tokens, own % tokens * length
        for entry in range(item(starts, at), item(starts, at + 1)):
            ends[np.uint64(item(indices, entry) - shift + 2)] += 1
    for column in range(length):
        ends[column + 2] += ends[column + 1]
    for own in range(first, last):
        at, shift = own + own // tokens, own % tokens * length
        for entry in range(item(starts, at), item(starts, at + 1)):
            end = np.uint64(item(indices, entry) - shift + 1)
            place = np.uint64(ends[end])
            values[place], owners[place] = item(data, entry), (own - first) * STRIP
            ends[end] += 1


@inline
def _through_tanh(
    upstream: Any, w: Any, hidden: Any, inner: Any, gradients: Any, chunk: Any, strip: Any
) -> None:
    """Add to db and dw, and keep the gradient before the tanh in `inner`: one strip of a chunk."""
    keep_small()
    (_, db, dw), (first, last), (x, width), (n, tokens) = gradients, chunk, strip, upstream.shape
    d, places = len(w), tokens // len(db)
    for own in range(first, last):
        slope, bias = splat(item(upstream, own)), own % tokens // places * d + x
        for lane in range(0, width, LANES):
            at = x * n * tokens + own * width + lane
            prefetch(hidden, at + AHEAD)
            unit = load(hidden, at)
            store(dw, x + lane, fma(slope, unit, load(dw, x + lane)))
            through = slope * load(w, x + lane) * (_all(1.0) - unit * unit)
            store(db, bias + lane, load(db, bias + lane) + through)
            store(inner, (own - first) * STRIP + lane, through)


@kernel
def _add_dense_gradient(
    entries: Any, upstream: Any, w: Any, hidden: Any, rooms: Any, gradients: Any, strips: Any
) -> None:
    keep_small()
    (room, inner), dW, (n, tokens) = rooms, gradients[0], upstream.shape
    (length, d), columns = dW.shape, (room, np.int64(1), room.shape[1])
    for first in range(0, n * tokens, len(room)):
        last = min(first + len(room), n * tokens)
        for own in range(first, last):
            expand(entries, own // tokens, own % tokens, length, room, own - first)
        for number in range(*strips):
            x, width = _strip(number, d)
            _through_tanh(upstream, w, hidden, inner, gradients, (first, last), (x, width))
            slopes = inner, np.int64(0), inner.shape[1]
            add_product(columns, slopes, (dW, x, d), length, last - first, width)


@kernel
def _add_gradient(
    columns: Any,
    upstream: Any,
    w: Any,
    hidden: Any,
    inner: Any,
    gradients: Any,
    chunk: tuple[int, int],
    strips: tuple[int, int],
) -> None:
    keep_small()
    (values, owners, ends), dW = columns, gradients[0]
    length, d = dW.shape
    for number in range(*strips):
        x, width = _strip(number, d)
        _through_tanh(upstream, w, hidden, inner, gradients, chunk, (x, width))
        for column in range(length):
            begin, end, at = item(ends, column), item(ends, column + 1), column * d + x
            if width == STRIP:
                sums = load_lanes(dW, at, STRIP)
                for entry in range(begin, end):
                    row = load_lanes(inner, item(owners, entry), STRIP)
                    sums = fma(splat_rows(item(values, entry), 4), row, sums)
                store(dW, at, sums)
            else:
                few = load(dW, at)
                for entry in range(begin, end):
                    few = fma(splat(item(values, entry)), load(inner, item(owners, entry)), few)
                store(dW, at, few)
