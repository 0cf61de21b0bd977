"""One split under one network, and every classifier that shares its features."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from repro import resources
from repro.experiment.components import Settings
from repro.experiment.diagnostics import diagnose
from repro.experiment.environment import environment
from repro.experiment.method import AS_GIVEN, Method
from repro.experiment.search import candidates, resized, search
from repro.experiment.store import Outcome
from repro.experiment.usage import Usage, measuring


@dataclass(frozen=True)
class Job:
    """Trials that are computed together."""

    network: Settings
    classifiers: dict[str, Settings]  # by the key of the trial
    labels: np.ndarray  # of the training images; a job is never told the test labels
    train: np.ndarray
    test: np.ndarray
    random_state: int
    search: Settings | None = None
    groups: np.ndarray | None = None  # of the training images
    diagnostics: Settings | None = None
    views: Usage = field(default_factory=Usage)  # what making the views of all images took

    def methods(self, images: np.ndarray) -> Iterator[Method]:
        """Its one method, or each candidate of its search. The images are views already."""
        if self.search:
            yield from (method for _, method in candidates(self.search, images, self.random_state))
        else:
            yield Method(AS_GIVEN, self.network, self.classifiers, images[:1], self.random_state)


def run_job(job: Job, images: np.ndarray, limits: resources.Limits) -> dict[str, Outcome]:
    """In `seconds`, the job's time is divided equally among its trials."""
    start = time.perf_counter()
    with resources.limited(limits), measuring() as usage:
        results = (_search if job.search else _predict)(job, images[job.train], images[job.test])
    seconds = round((time.perf_counter() - start) / len(results), 3)
    shared: dict[str, Any] = {
        "seconds": seconds,
        "peak_gb": round(max(usage.peak_gb, job.views.peak_gb), 3),
        "environment": environment(limits.threads),
    }
    for fields in results.values():
        own = fields.get("cpu_seconds", usage.cpu_seconds)
        fields["cpu_seconds"] = round(own + job.views.cpu_seconds, 3)
    return {key: Outcome(**fields, **shared) for key, fields in results.items()}


def _predict(job: Job, train: np.ndarray, test: np.ndarray) -> dict[str, dict[str, Any]]:
    (method,) = job.methods(train)
    predicted = method.fit_predict(train, job.labels, job.groups, test)
    return {
        key: _fields(method, key, predicted[key])
        | {"cpu_seconds": method.cpu_seconds[key]}
        | {"diagnostics": job.diagnostics and diagnose(job.diagnostics, method, key, test)}
        for key in job.classifiers
    }


def _search(job: Job, train: np.ndarray, test: np.ndarray) -> dict[str, dict[str, Any]]:
    assert job.search
    (key,), start = job.classifiers, time.perf_counter()
    method, choices = search(job.search, train, job.labels, job.random_state)
    searched = {"choices": choices, "fit_seconds": round(time.perf_counter() - start, 3)}
    scores = method.scores(
        method.viewed(resized(test, job.search["features"][choices["features"]]))
    )
    chosen = choices["classifier"]
    predicted = method.classifiers[chosen].labels_of(scores[chosen])
    return {key: _fields(method, chosen, predicted) | searched}


def _fields(method: Method, key: str, predicted: np.ndarray) -> dict[str, Any]:
    return {
        "predictions": predicted.tolist(),
        "choices": getattr(method.classifiers[key], "choices_", {}),
        "fit_seconds": round(method.seconds[key, "fit"], 3),
        "test_seconds": round(method.seconds[key, "test"], 3),
        "n_features": method.n_features,
        "geometry": method.network.geometry(method.shape),
    }
