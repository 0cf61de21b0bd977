"""What the named networks for grey or colour images have in common."""

from typing import Any

from repro.networks.cascade import Cascade
from repro.networks.preset import estimator, fixed, keyword


@estimator
class OneView(Cascade):
    """A cascade on one view, with nothing between its layers. A preset fixes its learner."""

    learner: Any = fixed("pca")
    pooling: Any = keyword("histogram")
    views: None = fixed(None)
    between: None = fixed(None)


@estimator
class WithoutHistograms(OneView):
    """For a preset that brings its own `_pooling`, and so takes no setting of the usual ones."""

    pooling: None = fixed(None)
    pyramid: None = fixed(None)
    cell_components: None = fixed(None)
    cell_samples: None = fixed(None)
