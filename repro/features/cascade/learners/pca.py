"""PCANet's filters."""

import numpy as np

from repro.features.cascade.bank import Bank, leading_eigenvectors, one_a_dimension, zero_sum_basis
from repro.features.cascade.patches import Patches


@one_a_dimension
def pca(patches: Patches, n_filters: int) -> Bank:
    """Leading eigenvectors of Σ x xᵀ over patches without their own mean.

    The last eigenvectors, of eigenvalue zero, are the constant filter of each channel.
    """
    moments, (channels, k, _) = patches.moments(), patches.shape
    basis = zero_sum_basis(channels, k)
    values, vectors = leading_eigenvectors(basis.T @ moments.second @ basis, n_filters)
    columns = np.hstack([basis @ vectors, np.kron(np.eye(channels), np.ones((k * k, 1)))])
    spectrum = np.append(values / moments.count, np.zeros(channels))
    return Bank.of(columns[:, :n_filters], moments.shape, spectrum[:n_filters])
