"""TFNet."""

from typing import Any

from repro.filters.tensor import tensor
from repro.networks.one_view import OneView
from repro.networks.preset import estimator, fixed


@estimator
class TFNet(OneView):
    """A `Cascade` whose filters are outer products of the patch tensor's Tucker factors.

    With the centred patches as a tensor X of rows, columns, colours and samples, the orthonormal
    factors solve

        max ‖X ×₁ U₁ᵀ ×₂ U₂ᵀ ×₃ U₃ᵀ‖²,

    which leaves the sample mode out (LoMOI). A filter is u₁ ⊗ u₂ ⊗ u₃, one column of each.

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
    >>> from repro import TFNet
    >>> net = TFNet(patch_size=3, n_filters=(8, 8), block_size=4)
    >>> net.fit_transform(load_digits().images[:100]).shape  # 8 maps × 9 blocks × 256 codes
    (100, 18432)
    """

    learner: Any = fixed(tensor)


COMPONENT = TFNet
