"""RandNet (Chan et al.)."""

from typing import Any

from repro.filters.random import random
from repro.networks.one_view import OneView
from repro.networks.preset import estimator, fixed


@estimator
class RandNet(OneView):
    """PCANet with random filters: the control for what learning them adds."""

    learner: Any = fixed(random)


COMPONENT = RandNet
