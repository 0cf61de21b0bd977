"""MPCANet's first layer (Wu et al.), which the Attn-HybridNet paper shows in its Figure 1."""

from functools import reduce

import numpy as np

from repro.features.cascade.bank import Bank
from repro.features.cascade.learners.tensor import lomoi
from repro.features.cascade.moments import Moments


def mpca_bank(moments: Moments, n_filters: int) -> Bank:
    """MPCA multiplies each centred patch by a factor on every mode, and keeps the entries of the
    result that vary most. An entry is the response to one outer product of the factors' columns."""
    covariance = moments.scatter() / moments.count
    columns = reduce(np.kron, lomoi(covariance, moments.shape, moments.shape))
    variances = np.sum(columns * (covariance @ columns), axis=0)
    kept = np.argsort(-variances, kind="stable")[:n_filters]
    weights = columns[:, kept].T
    return Bank(weights.reshape(-1, *moments.shape), -weights @ moments.mean, variances[kept])
