"""From the settings of a cell or a model to its estimator."""

from repro.estimators.base import Estimator
from repro.estimators.pipeline import Pipeline
from repro.estimators.tuned import Tuned
from repro.support.components import Settings, build, is_estimator
from repro.support.errors import InputError
from repro.support.names import NO_NETWORK
from repro.support.state import Shape


def build_estimator(settings: Settings, shape: Shape, random_state: int = 0) -> Estimator:
    """`settings` hold a `search`, or a `network` and a `classifier`. The views are of `shape`."""
    estimator: Estimator
    if "search" in settings:
        estimator = Tuned(settings["search"], random_state)
    elif not is_estimator(settings["classifier"]):
        estimator = Pipeline(settings["network"], settings["classifier"], random_state)
    elif (network := settings["network"]) == NO_NETWORK:
        estimator = build("classifier", settings["classifier"], random_state=random_state)
    else:
        raise InputError(
            f"classifier.name={settings['classifier']['name']} reads the images themselves, so it "
            f"cannot follow {network.get('name', network.get('_target_'))}: give it no network"
        )
    estimator.check(shape)
    return estimator
