"""CCANet."""

from functools import partial
from typing import Any

from repro.errors import InputError, require_positive
from repro.filters.bank import RIDGE
from repro.filters.correlation import cca, dca
from repro.networks.cascade import Cascade
from repro.networks.learning import Learner
from repro.networks.preset import estimator, fixed, keyword


@estimator
class CCANet(Cascade):
    """A `Cascade` on two views, whose filters make the views' responses correlate.

    Images have the shape (n, height, width, 2). With each view's centred patches as the columns
    of X₁ and X₂, a layer's filters solve

        max tr(W₁ᵀ·X₁·X₂ᵀ·W₂)  subject to  W₁ᵀ·X₁·X₁ᵀ·W₁ = W₂ᵀ·X₂·X₂ᵀ·W₂ = I.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    References
    ----------
    {odmtcnet} Its equations 1 and 2 state this baseline.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from repro import CCANet
    >>> images = load_digits().images[:100]
    >>> views = np.stack([images, np.gradient(images, axis=2)], axis=-1)
    >>> CCANet(block_size=4).fit_transform(views).shape  # 2 × 8 maps × 9 blocks × 256 codes
    (100, 36864)
    """

    learner: Any = keyword("cca")
    pooling: Any = keyword("histogram")
    patch_size: int = 3
    block_size: int = 8
    ridge: float = keyword(RIDGE)
    views: int = fixed(2)
    between: None = fixed(None)
    pyramid: None = fixed(None)
    cell_components: None = fixed(None)
    cell_samples: None = fixed(None)

    def _views(self, channels: int) -> list[range | None]:
        if channels != 2:
            raise InputError(
                f"{type(self).__name__} needs two views, but the images have {channels} "
                "channel(s): stack the views on the last axis, or set views.name=lbp"
            )
        return super()._views(channels)

    def _learners(self) -> list[Learner]:
        ridge = require_positive("ridge", self.ridge, or_zero=True)
        with_ridge = {learn: partial(learn, ridge=ridge) for learn in (cca, dca)}
        return [with_ridge[f] if f in (cca, dca) else f for f in super()._learners()]


COMPONENT = CCANet
