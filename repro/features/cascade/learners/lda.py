"""LDANet's filters (Chan et al.). Unlike DCA's, they see the label in every pixel."""

import numpy as np
from scipy import linalg

from repro.features.cascade.bank import RIDGE, Bank, one_a_dimension, with_ridge, zero_sum_basis
from repro.features.cascade.patches import Patches
from repro.support.resources import require_room


@one_a_dimension
def lda(patches: Patches, n_filters: int, ridge: float = RIDGE) -> Bank:
    """Leading generalised eigenvectors of the between-class against the within-class scatter.

    Between: the patches of each class's mean map, less the mean over the classes. Within: the
    patches of each map less its class's mean, a class weighted by one over its size.
    """
    labels, (channels, k, _) = patches.layer.class_numbers, patches.shape
    sizes = np.bincount(labels).reshape(-1, 1, 1, 1, 1)
    first = patches.maps(slice(0, 1))
    require_room(16 * len(sizes) * first.size, "LDA's mean maps", "use fewer filters or pixels")
    means = np.zeros((len(sizes), *first.shape[1:]))
    for tile in patches.tiles():
        for label, maps in zip(labels[tile], patches.maps(tile), strict=True):
            means[label] += maps
    means /= sizes

    def deviations(tile: slice) -> np.ndarray:
        return (patches.maps(tile) - means[labels[tile]]) / np.sqrt(sizes[labels[tile]])

    basis, centred = zero_sum_basis(channels, k), means - means.mean(axis=0)
    within = basis.T @ patches.second_moment(deviations, patches.tiles()) @ basis
    between = (
        basis.T @ patches.second_moment(centred.__getitem__, patches.tiles(len(means))) @ basis
    )
    values, vectors = linalg.eigh(between, with_ridge(within, ridge))
    columns = np.hstack([basis @ vectors[:, ::-1], np.kron(np.eye(channels), np.ones((k * k, 1)))])
    spectrum = np.append(values[::-1], np.zeros(channels))
    return Bank.of(columns[:, :n_filters], patches.shape, spectrum[:n_filters])
