"""The nearest neighbour among block histograms, mostly from bytes.

Stochastic rounding to bytes hardly changes a distance, so only a few training images can be the
nearest. Exact distances are computed where those few have different labels.

With Δ the difference of two images' levels and η that of their rounding errors, the squared
distance errs by 2·Σ Δη + Σ (η² − E η²). By Hoeffding's inequality, the first term exceeds
2·`SPREAD`·‖Δ‖, or the second `NOISE`·√features, with a probability below 10⁻¹¹.
"""

from functools import partial

import numpy as np

from repro.features.cascade.pooling.count_gram import CountGram
from repro.kernels.byte_gram import byte_gram

SPREAD, NOISE = 5.3, 15.0


def nearest_labels(
    gram: CountGram, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """The label of each test image's nearest training image."""
    n, levels = len(train), gram.levels()
    if not levels or levels.exact:
        return labels[gram.exact(train, test, False).nearest()]
    multiply = partial(byte_gram, rng=np.random.default_rng(0))
    codes = gram.codes(np.concatenate([train, test]))
    products, squares, biases = gram.sum(multiply, codes, n, n, levels.max_blocks)
    width = sum(branch.n_code_maps for branch in gram.branches) * len(gram.blocks) * gram.bins
    spread, noise = levels.is_random * np.array([SPREAD, NOISE * np.sqrt(width)])
    nearest, biases = np.empty(len(test), int), np.sqrt(biases)
    ambiguous, involved = np.zeros(len(test), bool), np.zeros(n, bool)
    for i, row in enumerate(products):
        squared = squares[n + i] + squares[:n] - 2 * row + spread**2
        slack, nearest[i] = spread + biases[n + i] + biases[:n], squared.argmin()
        lowest, highest = (np.sqrt((squared + s * noise).clip(min=0)) + s * slack for s in (-1, 1))
        possible = lowest <= highest.min()
        ambiguous[i] = (labels[possible] != labels[nearest[i]]).any()
        involved |= possible & ambiguous[i]
    del products
    if ambiguous.any():
        closest = gram.exact(train[involved], test[ambiguous], False).nearest()
        nearest[ambiguous] = np.flatnonzero(involved)[closest]
    return labels[nearest]
