"""One split under one estimator, or under one network and every head that shares it."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from repro.estimators.base import Estimator, Task
from repro.estimators.build import build_estimator
from repro.estimators.memory import working_limits
from repro.estimators.shared_features import SharedFeatures
from repro.experiment.diagnostics import diagnose
from repro.experiment.environment import environment
from repro.experiment.store import Outcome
from repro.experiment.usage import Usage, measuring
from repro.support import resources
from repro.support.components import Settings, has_head
from repro.support.errors import InputError
from repro.support.state import Shape
from repro.support.validation import shape_of

Fields = dict[str, Any]  # of an `Outcome`


@dataclass(frozen=True)
class Job:
    """Trials that are computed together. They differ in their heads alone."""

    trials: dict[str, Settings]  # the cell's settings, by the key of the trial
    labels: np.ndarray  # of the training images; a job is never told the test labels
    train: np.ndarray
    test: np.ndarray
    random_state: int
    groups: np.ndarray | None = None  # of the training images
    balanced: bool = False  # whether the classes are weighed so that each counts alike
    views: Usage = field(default_factory=Usage)  # what making the views of all images took

    def build(self, shape: Shape) -> SharedFeatures | Estimator:
        first = next(iter(self.trials.values()))
        if has_head(first):
            heads = {key: settings["classifier"] for key, settings in self.trials.items()}
            return SharedFeatures(first["network"], heads, shape, self.random_state, self.balanced)
        if "diagnostics" in first:
            raise InputError("diagnostics need a network under a head: remove them from this row")
        return build_estimator(first, shape, self.random_state, self.balanced)

    def limits(self, images: np.ndarray, held: int, limits: resources.Limits) -> resources.Limits:
        """What it may use beside `held` bytes of images. It is refused if it cannot fit."""
        task = Task(shape_of(images), len(self.train), len(self.test), int(self.labels.max()) + 1)
        return working_limits(self.build(task.shape).memory, task, held, limits)


def run_job(job: Job, images: np.ndarray, limits: resources.Limits) -> dict[str, Outcome]:
    """In `seconds`, the job's time is divided equally among its trials."""
    start = time.perf_counter()
    with resources.limited(limits), measuring() as usage:
        built, train, test = job.build(shape_of(images)), images[job.train], images[job.test]
        if isinstance(built, SharedFeatures):
            results = _together(job, built, train, test)
        else:
            results = dict.fromkeys(job.trials, _alone(job, built, train, test))
    seconds = round((time.perf_counter() - start) / len(results), 3)
    shared: Fields = {
        "seconds": seconds,
        "peak_gb": round(max(usage.peak_gb, job.views.peak_gb), 3),
        "environment": environment(limits.threads),
    }
    for fields in results.values():
        own = fields.get("cpu_seconds", usage.cpu_seconds)
        fields["cpu_seconds"] = round(own + job.views.cpu_seconds, 3)
    return {key: Outcome(**fields, **shared) for key, fields in results.items()}


def _together(
    job: Job, shared: SharedFeatures, train: np.ndarray, test: np.ndarray
) -> dict[str, Fields]:
    predicted = shared.fit_predict(train, job.labels, job.groups, test)
    return {
        key: {
            "predictions": predicted[key].tolist(),
            "choices": getattr(shared.heads[key], "choices_", {}),
            "fit_seconds": round(shared.seconds[key, "fit"], 3),
            "test_seconds": round(shared.seconds[key, "test"], 3),
            "cpu_seconds": shared.cpu_seconds[key],
            "n_features": shared.n_features,
            "geometry": shared.network.geometry(shared.shape),
            "diagnostics": diagnose(settings.get("diagnostics"), shared, key, test),
        }
        for key, settings in job.trials.items()
    }


def _alone(job: Job, estimator: Estimator, train: np.ndarray, test: np.ndarray) -> Fields:
    start = time.perf_counter()
    estimator.fit_trial(train, job.labels, job.groups)
    fitted = time.perf_counter()
    return {
        "predictions": estimator.predict(test).tolist(),
        "choices": getattr(estimator, "choices_", {}),
        "fit_seconds": round(fitted - start, 3),
        "test_seconds": round(time.perf_counter() - fitted, 3),
        "n_features": estimator.n_features(),
        "geometry": estimator.geometry(),
    }
