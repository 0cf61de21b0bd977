"""CCA and DCA filters: one solver, two cross matrices."""

from itertools import accumulate, pairwise

import numpy as np
from scipy import linalg

from repro.features.cascade.bank import (
    RIDGE,
    Bank,
    canonical_pairs,
    gives_at_most,
    inverse_root,
    leading_eigenvectors,
    with_ridge,
    zero_sum_basis,
)
from repro.features.cascade.moments import Moments
from repro.features.cascade.patches import Patches

NEGLIGIBLE = 1e-10  # a strength this far below the largest is rounding, not a direction
_each_direction_twice = gives_at_most(lambda channels, k: 2 * (channels * (k * k - 1) + 1))


@_each_direction_twice
def cca(patches: Patches, n_filters: int, ridge: float = RIDGE) -> Bank:
    """Maximise the correlation of the views' responses (equations 1 and 2)."""
    moments = patches.layer.moments(between_views=True)
    return _bank(patches, moments, moments.scatter(), n_filters, n_filters, ridge)


@_each_direction_twice
def dca(patches: Patches, n_filters: int, ridge: float = RIDGE) -> Bank:
    """Maximise the within-class minus the between-class correlation (equations 10 and 11).

    The two are each other's negative, so the cross matrix is 2·X₁·D·X₂ᵀ, of rank below the number
    of classes. It relates the views through their class sums alone.
    """
    moments = patches.layer.moments(by_class=True)
    rank = len(moments.class_counts) - 1
    return _bank(patches, moments, 2 * moments.class_scatter(), n_filters, rank, ridge)


def _bank(
    patches: Patches, moments: Moments, joint: np.ndarray, n_filters: int, rank: int, ridge: float
) -> Bank:
    (channels, k, _), views = patches.shape, patches.layer.channels
    bases = [zero_sum_basis(len(view), k) for view in views]
    taps = [slice(view.start * k * k, view.stop * k * k) for view in views]
    scatters = [
        with_ridge(basis.T @ moments.of_channels(view).scatter() @ basis, ridge)
        for view, basis in zip(views, bases, strict=True)
    ]
    indices = range(len(views))
    cross = [[bases[a].T @ joint[taps[a], taps[b]] @ bases[b] for b in indices] for a in indices]
    solutions, strengths = _canonical_directions(scatters, cross)
    determined = min(rank, int(np.sum(strengths > NEGLIGIBLE * strengths[0])))
    basis, scatter = bases[patches.view], scatters[patches.view]
    columns = basis @ _complete(solutions[patches.view][:, :determined], scatter)
    columns = np.hstack([columns, np.ones((channels * k * k, 1))])
    # Beyond the span, the order of the stacked 2k² eigenproblem: two null directions, for which
    # the constant filter stands, then the same filters backwards.
    span = basis.shape[1]
    order = [*range(span), span, span, *reversed(range(span))][:n_filters]
    spectrum = np.append(strengths[:determined], np.zeros(span + 1 - determined))[order]
    return Bank.of(columns[:, order], patches.shape, spectrum)


def _canonical_directions(
    scatters: list[np.ndarray], cross: list[list[np.ndarray]]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Each view's directions, strongest first. With more than two views they maximise the sum
    over all pairs of views, as in multiset CCA."""
    if len(scatters) == 2:
        *solutions, strengths = canonical_pairs(scatters[0], scatters[1], cross[0][1])
        return solutions, strengths
    sizes, white = list(map(len, scatters)), linalg.block_diag(*map(inverse_root, scatters))
    pairs = np.block(cross) - linalg.block_diag(*(row[v] for v, row in enumerate(cross)))
    strengths, vectors = leading_eigenvectors(white @ pairs @ white, min(sizes))
    edges = pairwise(accumulate(sizes, initial=0))
    solutions = [white[start:stop] @ vectors for start, stop in edges]
    # A view that is flat has no part in any direction, and takes plain axes.
    return [s + np.eye(*s.shape) * ~s.any(axis=0) for s in solutions], strengths


def _complete(filters: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """Append the principal directions among those whose responses are uncorrelated with these."""
    rest = linalg.qr(scatter @ filters)[0][:, filters.shape[1] :]
    _, directions = leading_eigenvectors(rest.T @ scatter @ rest, rest.shape[1])
    return np.hstack([filters, rest @ directions])
