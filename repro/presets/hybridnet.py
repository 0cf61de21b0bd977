"""HybridNet."""

from typing import Any

from repro.filters.pca import pca
from repro.filters.tensor import tensor
from repro.networks.one_view import OneView
from repro.networks.preset import estimator, fixed


@estimator
class HybridNet(OneView):
    """A `PCANet` branch and a `TFNet` branch, whose features are joined.

    From the second layer on, both banks learn from the maps of both branches, and each filters
    only its own:

        features = [PCA branch(image), tensor branch(image)].

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    {hybridnet}

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from repro import HybridNet
    >>> net = HybridNet(patch_size=3, n_filters=(8, 8), block_size=4)
    >>> net.fit_transform(load_digits().images[:100]).shape  # 2 × 8 maps × 9 blocks × 256 codes
    (100, 36864)
    """

    learner: Any = fixed((pca, tensor))


COMPONENT = HybridNet
