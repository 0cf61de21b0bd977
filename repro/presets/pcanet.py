"""PCANet."""

from typing import Any

from repro.filters.pca import pca
from repro.networks.one_view import OneView
from repro.networks.preset import estimator, fixed


@estimator
class PCANet(OneView):
    """A `Cascade` whose filters are the principal components of the patches.

    With the patches, each less its own mean, as the columns of X, a layer's filters solve

        max tr(Wᵀ·X·Xᵀ·W)  subject to  Wᵀ·W = I.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    {pcanet}

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from repro import PCANet
    >>> net = PCANet(patch_size=3, n_filters=(8, 8), block_size=4)
    >>> net.fit_transform(load_digits().images[:100]).shape  # 8 maps × 9 blocks × 256 codes
    (100, 18432)
    """

    learner: Any = fixed(pca)


COMPONENT = PCANet
