"""The named networks for grey or colour images: presets of the cascade."""

from typing import Any

from repro.features.cascade.learners.lda import lda
from repro.features.cascade.learners.pca import pca
from repro.features.cascade.learners.random import random
from repro.features.cascade.learners.tensor import tensor
from repro.features.cascade.network import Cascade
from repro.features.declaration import estimator, fixed, keyword


@estimator
class OneView(Cascade):
    """A cascade on one view, with nothing between its layers. A preset fixes its learner."""

    learner: Any = fixed("pca")
    pooling: Any = keyword("histogram")
    views: None = fixed(None)
    between: None = fixed(None)
    joint_maps: bool = fixed(False)


@estimator
class WithoutHistograms(OneView):
    """For a preset that brings its own `_pooling`, and so takes no setting of the usual ones."""

    pooling: None = fixed(None)
    pyramid: None = fixed(None)
    cell_components: None = fixed(None)
    cell_samples: None = fixed(None)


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


@estimator
class RandNet(OneView):
    """PCANet with random filters: the control for what learning them adds."""

    learner: Any = fixed(random)


@estimator
class LDANet(OneView):
    """PCANet with the filters of linear discriminant analysis, which need labels."""

    learner: Any = fixed(lda)
