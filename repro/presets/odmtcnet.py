"""ODMTCNet."""

from typing import Any

from repro.networks.preset import estimator, keyword
from repro.presets.ccanet import CCANet


@estimator
class ODMTCNet(CCANet):
    """A `Cascade` on two views, with filters of discriminant correlation analysis (DCA).

    Images have the shape (n, height, width, 2), and `fit` needs their labels. With each view's
    centred patches as the columns of X₁ and X₂, and D[i, j] = 1 where patches i and j are of one
    class, a layer's filters solve

        max tr(W₁ᵀ·X₁·D·X₂ᵀ·W₂)  subject to  W₁ᵀ·X₁·X₁ᵀ·W₁ = W₂ᵀ·X₂·X₂ᵀ·W₂ = I.

    With c classes this determines c − 1 filters at most; the rest are principal directions. A code
    with the share p of a block is worth −p·log₂p, the paper's "information quality".

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    {odmtcnet}

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from repro import ODMTCNet
    >>> digits = load_digits()
    >>> views = np.stack([digits.images, np.gradient(digits.images, axis=2)], axis=-1)
    >>> net = ODMTCNet(block_size=4).fit(views[:100], digits.target[:100])
    >>> net.transform(views[100:110]).shape  # 2 × 8 maps × 9 blocks × 256 codes
    (10, 36864)
    >>> net.filters_[0].shape  # filters, views, k, k
    (8, 2, 3, 3)
    """

    learner: Any = keyword("dca")
    pooling: Any = keyword("entropy")


COMPONENT = ODMTCNet
