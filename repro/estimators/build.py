"""From the settings of a cell or a model to its estimator."""

from repro.estimators.base import Estimator
from repro.estimators.pipeline import Pipeline
from repro.estimators.tuned import Tuned
from repro.support.components import Settings, build, is_estimator
from repro.support.errors import InputError
from repro.support.names import NO_NETWORK
from repro.support.state import Shape


def build_estimator(
    settings: Settings, shape: Shape, random_state: int = 0, balanced: bool = False
) -> Estimator:
    """`settings` hold a `search`, or a `network` and a `classifier`. The views are of `shape`.

    The groups that the estimator will get already keep copies together.
    """
    estimator: Estimator
    if "search" in settings:
        estimator = Tuned(settings["search"], random_state, balanced)
    elif not is_estimator(settings["classifier"]):
        estimator = Pipeline(settings["network"], settings["classifier"], random_state, balanced)
    elif (network := settings["network"]) == NO_NETWORK:
        context = {"random_state": random_state, "balanced": balanced, "join_copies": False}
        estimator = build("classifier", settings["classifier"], **context)
    else:
        raise InputError(
            f"classifier.name={settings['classifier']['name']} reads the images themselves, so it "
            f"cannot follow {network.get('name', network.get('_target_'))}: give it no network"
        )
    estimator.check(shape)
    return estimator
