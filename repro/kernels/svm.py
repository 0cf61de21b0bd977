"""Dual coordinate descent for sixteen one-against-rest SVMs at once.

The objective and the shrinking rule are liblinear's (Hsieh et al., 2008), for the squared hinge
without a bias. Solving sixteen together reads each sample once instead of sixteen times.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from repro.kernels import checks
from repro.kernels.scaled_counts import ScaledCounts
from repro.kernels.simd import (
    LANES,
    fma,
    inline,
    item,
    kernel,
    load,
    prefetch,
    splat,
    store,
    total,
    zeros,
)
from repro.support.resources import in_threads, slices

SPARSE, DENSE, GRAM = range(3)
AHEAD = 48  # entries of a sparse row whose weights are fetched in advance

Samples = tuple[int, np.ndarray, np.ndarray, np.ndarray]  # layout, data, indices, indptr
Batches = Callable[[np.ndarray], Iterable[tuple[Samples, np.ndarray]]]  # of an epoch's order


def solve(
    X: Any,
    squares: np.ndarray,
    signs: np.ndarray,
    C: float,
    tolerance: float,
    max_epochs: int,
    seed: int,
    is_gram: bool = False,
) -> tuple[np.ndarray, bool]:
    """Weights (features, classes) for targets `signs` (n, classes), and whether all converged.

    X holds the samples (dense, sparse or `ScaledCounts`), or their Gram matrix; the weights are
    then the signed dual variables. `squares` are the samples' squared norms.
    """
    batches, (n, length) = _batches(X, is_gram), X.shape
    signs = checks.array("signs", signs, float, n, None)
    squares = checks.array("squares", squares, float, n)

    def solve_some(classes: slice) -> tuple[np.ndarray, bool]:
        weights, group_signs = zeros(np.float32, LANES * length), signs[:, classes].copy()
        rng = np.random.default_rng(seed)
        alpha, active = np.zeros(group_signs.shape), np.ones(group_signs.shape, bool)
        shrink_above = np.full(group_signs.shape[1], np.inf)
        for _ in range(max_epochs):
            order = rng.permutation(np.flatnonzero(active.any(axis=1)))
            if len(order) == 0:
                break
            checks_all = active.all(axis=0) & np.isinf(shrink_above)
            solving = active.any(axis=0)
            state = shrink_above, active, alpha, weights
            ranges = np.array(
                [_epoch(*b, group_signs, squares, 0.5 / C, *state) for b in batches(order)]
            )
            lowest, highest = ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0)
            settled = solving & (highest - lowest <= tolerance)
            # A class is done once it has settled with no sample left out.
            active[:, settled] = ~(checks_all | active.all(axis=0))[settled]
            shrink_above = np.where(settled | (highest <= 0), np.inf, highest)
        table = weights.reshape(-1, LANES) if sparse.issparse(X) else weights.reshape(LANES, -1).T
        return table[:, : group_signs.shape[1]], not active.any()

    tables, converged = zip(*in_threads(solve_some, slices(signs.shape[1], LANES)), strict=True)
    return np.hstack(tables), all(converged)


def solver_bytes(length: int, n_classes: int) -> int:
    """The weights while they are solved, and once more when they are joined."""
    return 4 * length * (-(-n_classes // LANES) * LANES + n_classes)


def _batches(X: Any, is_gram: bool) -> Batches:
    if isinstance(X, ScaledCounts):
        return partial(_expanded, X)
    samples = _samples(X, is_gram)
    return lambda order: [(samples, order)]


def _expanded(X: ScaledCounts, order: np.ndarray) -> Iterator[tuple[Samples, np.ndarray]]:
    """A few rows at a time as floats. Only their own starts are valid, and only those are read."""
    (n, length), no_indices = X.shape, np.empty(0, np.int32)
    starts = np.zeros(n, np.int64)
    for batch in X.batches(len(order)):
        rows = order[batch]
        starts[rows] = np.arange(len(rows)) * length
        data = checks.array("the samples", X[rows], np.float32, len(rows), length).ravel()
        yield (DENSE, data, no_indices, starts), rows


def _samples(X: Any, is_gram: bool) -> Samples:
    checks.require(len(X.shape) == 2, f"the samples have shape {X.shape}, not (n, features)")
    n, length = X.shape
    if not sparse.issparse(X):
        data = checks.array("the samples", X, np.float32, n, n if is_gram else length).ravel()
        return GRAM if is_gram else DENSE, data, np.empty(0, np.int32), np.arange(n + 1) * length
    checks.require(not is_gram and length < 2**31, "these samples cannot be sparse")
    X = X.tocsr()
    data = checks.array("the samples", X.data, np.float32, None)
    indices = checks.indices("the samples' columns", X.indices, length, np.int32, len(data))
    starts = checks.indices("the samples' rows", X.indptr, len(data) + 1, np.int64, n + 1)
    checks.require((np.diff(starts) >= 0).all(), "the samples' rows are out of order")
    return SPARSE, data, indices, starts


@inline
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int, length: int) -> Any:
    even = odd = splat(np.float32(0))
    whole = length - length % (2 * LANES)
    for x in range(0, whole, 2 * LANES):
        even = fma(load(a, i + x), load(b, j + x), even)
        odd = fma(load(a, i + x + LANES), load(b, j + x + LANES), odd)
    dot = total(even + odd)
    for x in range(whole, length):
        dot += item(a, i + x) * item(b, j + x)
    return dot


@inline
def _sparse_scores(data: Any, indices: Any, start: int, stop: int, weights: Any) -> Any:
    scores = splat(np.float32(0))
    for entry in range(start, stop):
        if entry + AHEAD < stop:
            prefetch(weights, item(indices, entry + AHEAD) * LANES)
        scores = fma(splat(item(data, entry)), load(weights, item(indices, entry) * LANES), scores)
    return scores


@kernel
def _epoch(
    samples: Samples,
    order: np.ndarray,
    signs: np.ndarray,
    squares: np.ndarray,
    damping: float,
    shrink_above: np.ndarray,
    active: np.ndarray,
    alpha: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Update `active`, `alpha` (n, classes) and the flat `weights` in place.

    Weights are (features, 16) for SPARSE, and (16, features) for DENSE and for GRAM, where they
    are the signed dual variables. Returns each class's lowest and highest projected gradient.
    """
    layout, data, indices, indptr = samples
    n_classes, length = signs.shape[1], len(weights) // LANES
    lowest, highest = np.full(n_classes, np.inf), np.full(n_classes, -np.inf)
    scores, steps = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)
    for i in order:
        scores[:], steps[:], moved = 0, 0, False
        if layout == SPARSE:
            store(scores, 0, _sparse_scores(data, indices, indptr[i], indptr[i + 1], weights))
        for c in range(n_classes):
            if not active[i, c]:
                continue
            if layout != SPARSE:
                scores[c] = _dot(data, indptr[i], weights, c * length, length)
            gradient = signs[i, c] * scores[c] - 1 + damping * alpha[i, c]
            if alpha[i, c] == 0 and gradient > shrink_above[c]:
                active[i, c] = False
                continue
            projected = gradient if alpha[i, c] > 0 else min(gradient, 0.0)
            lowest[c], highest[c] = min(lowest[c], projected), max(highest[c], projected)
            if projected == 0:
                continue
            updated = max(alpha[i, c] - gradient / (squares[i] + damping), 0.0)
            steps[c], alpha[i, c], moved = (updated - alpha[i, c]) * signs[i, c], updated, True
            if layout == GRAM:
                weights[c * length + i] = updated * signs[i, c]
            elif layout == DENSE:
                target, source, step = weights[c * length :], data[indptr[i] :], steps[c]
                for x in range(length):
                    target[x] += step * source[x]
        if moved and layout == SPARSE:
            every_step = load(steps, 0)
            for entry in range(indptr[i], indptr[i + 1]):
                at = item(indices, entry) * LANES
                store(weights, at, fma(splat(item(data, entry)), every_step, load(weights, at)))
    return lowest, highest
