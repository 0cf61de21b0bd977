"""The control: filters that know nothing of the data."""

import numpy as np

from repro.features.cascade.bank import Bank, zero_sum_basis
from repro.features.cascade.patches import Patches


def random(patches: Patches, n_filters: int) -> Bank:
    """Independent Gaussian directions among the zero-sum filters."""
    basis = zero_sum_basis(*patches.shape[:2])
    columns = basis @ patches.rng.standard_normal((basis.shape[1], n_filters))
    return Bank.of(columns, patches.shape, np.zeros(n_filters))
