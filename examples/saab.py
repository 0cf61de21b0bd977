"""Two hops of the Saab transform, with max pooling, as in the feedforward-designed LeNet.

Kuo, Zhang, Li, Duan and Chen, "Interpretable Convolutional Neural Networks via Feedforward Design",
Journal of Visual Communication and Image Representation, 2019.

Left out: the fully connected layers, which the paper fits by least squares to clusters within each
class. Maps are padded with zeros and so keep their size, and a hop keeps fewer kernels than it
may where those hold 99% of the energy. The features are standardised for our classifier.
"""

import numpy as np
from skimage.measure import block_reduce

from repro import Cascade

ENERGY = 0.99


def saab_kernels(patches, n_filters):
    """The constant kernel and the principal ones, with a bias that keeps responses above 0."""
    raw, size = patches.raw, np.prod(patches.shape)
    without_constant = np.eye(size) - 1 / size
    energies, axes = np.linalg.eigh(without_constant @ raw.covariance @ without_constant)
    needed = 1 + np.searchsorted(np.cumsum(energies[::-1]), ENERGY * energies.sum())
    kernels = np.vstack([np.full(size, size**-0.5), axes.T[::-1][:needed]])[:n_filters]
    return kernels, np.linalg.norm(raw.sample(20_000)[0], axis=1).max()


def max_pool(maps):
    return block_reduce(maps, (1, 2, 2), np.max, cval=-np.inf)


class Standardised:
    """The largest response in each cell, on a common scale for all kernels."""

    def __init__(self, cell):
        self.cell = cell

    def _largest(self, responses):
        return block_reduce(responses, (1, 1, 1, self.cell, self.cell), np.max, cval=-np.inf)

    def fit(self, responses):
        largest = self._largest(responses)
        self.mean_ = largest.mean(axis=0)
        self.scale_ = (largest - self.mean_).std(axis=(0, 3, 4))[..., None, None] + 1e-6

    def pool(self, responses):
        return (self._largest(responses) - self.mean_) / self.scale_


def saab(n_filters=(12, 48), cell=2, random_state=0):
    more = {"between": max_pool, "joint_maps": True, "random_state": random_state}
    return Cascade(saab_kernels, Standardised(cell), 5, n_filters, **more)
