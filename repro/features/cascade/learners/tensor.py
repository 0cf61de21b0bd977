"""TFNet's filters: a Tucker decomposition of the patch tensor that leaves out the sample mode."""

from functools import reduce
from math import ceil, prod, sqrt

import numpy as np

from repro.features.cascade.bank import Bank, fix_signs, leading_eigenvectors, one_a_dimension
from repro.features.cascade.patches import Patches

TOLERANCE = 1e-6
SWEEPS = 10
AUTHORS_EIGHT = np.array([0, 1, 2, 3, 4, 5, 6, 8])  # the 3×3 products without the last but one


def lomoi(
    covariance: np.ndarray, shape: tuple[int, ...], ranks: tuple[int, ...]
) -> list[np.ndarray]:
    """HOOI from the covariance of the flattened patches, started from HOSVD.

    Returns one (size, rank) factor a mode. The modes are swept in the order given.
    """
    factors = [np.eye(size) for size in shape]
    factors = [_best_factor(covariance, factors, mode, rank) for mode, rank in enumerate(ranks)]
    energy, fit = np.trace(covariance), 0.0
    for _ in range(SWEEPS if energy > 0 else 0):
        for mode, rank in enumerate(ranks):
            factors[mode] = _best_factor(covariance, factors, mode, rank)
        kept = _products(factors)
        residual = max(0.0, 1 - np.trace(kept.T @ covariance @ kept) / energy)
        previous, fit = fit, 1 - sqrt(residual)
        if abs(fit - previous) <= TOLERANCE:
            break
    return factors


def _products(factors: list[np.ndarray]) -> np.ndarray:
    """Every outer product of one column a factor, as the columns of a matrix."""
    return reduce(np.kron, factors)


def _best_factor(
    covariance: np.ndarray, factors: list[np.ndarray], mode: int, rank: int
) -> np.ndarray:
    """Leading eigenvectors of this mode's covariance once the other modes are projected."""
    others = [np.eye(len(f)) if m == mode else f for m, f in enumerate(factors)]
    projection = _products(others)
    sizes = [factor.shape[1] for factor in others]
    unfolded = (prod(sizes[:mode]), sizes[mode], prod(sizes[mode + 1 :]))
    projected = (projection.T @ covariance @ projection).reshape(unfolded * 2)
    return fix_signs(leading_eigenvectors(np.einsum("iajibj->ab", projected), rank)[1])


def tucker_ranks(n_filters: int, channels: int) -> tuple[int, int, int]:
    """Row, column and colour ranks: 8 or 9 filters are 3×3×1, and 27 colour filters 3×3×3."""
    colour = min(channels, ceil(n_filters / 9))
    side = ceil(sqrt(n_filters / colour))
    return side, side, colour


@one_a_dimension
def tensor(patches: Patches, n_filters: int) -> Bank:
    """Outer products of the factors' columns (equations 10 and 12), applied to patch − mean.

    The spectrum is each filter's part of the core's squared norm, per patch. Where the ranks give
    more products than are wanted, those with the largest parts stay.
    """
    moments, (channels, k, _) = patches.moments(), patches.shape
    colour_last = np.arange(channels * k * k).reshape(moments.shape).transpose(1, 2, 0).ravel()
    covariance = moments.scatter()[np.ix_(colour_last, colour_last)] / moments.count
    factors = lomoi(covariance, (k, k, channels), tucker_ranks(n_filters, channels))
    columns = _products(factors)
    spectrum = np.sum(columns * (covariance @ columns), axis=0)
    strongest = np.sort(np.argsort(-spectrum, kind="stable")[:n_filters])
    kept = AUTHORS_EIGHT if n_filters == 8 else strongest
    weights = columns[:, kept].T.reshape(-1, k, k, channels).transpose(0, 3, 1, 2)
    return Bank(weights, -weights.reshape(len(kept), -1) @ moments.mean, spectrum[kept])
