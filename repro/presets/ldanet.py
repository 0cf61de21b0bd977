"""LDANet (Chan et al.)."""

from typing import Any

from repro.filters.lda import lda
from repro.networks.one_view import OneView
from repro.networks.preset import estimator, fixed


@estimator
class LDANet(OneView):
    """PCANet with the filters of linear discriminant analysis, which need labels."""

    learner: Any = fixed(lda)


COMPONENT = LDANet
