"""Training a model and predicting with it, by the same `Method` as a table's trial."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from repro import resources
from repro.classify.base import Classifier
from repro.data.dataset import Dataset
from repro.errors import InputError
from repro.experiment.components import Settings, find
from repro.experiment.memory import working_limits
from repro.experiment.method import Method
from repro.experiment.seeds import trial_state
from repro.networks.base import Network

STORABLE = ("views", "network", "classifier")  # the settings that a model file holds
ONLY = ""  # the key of a model's one classifier


def check_storable(settings: Settings) -> None:
    """A model file names only the package's own components, so loading one runs no other code."""
    for kind in STORABLE:
        _refuse_targets(kind, settings[kind])
        component, name = find(kind, settings[kind]), settings[kind]["name"]
        if not getattr(component, "storable", name != "deep"):
            raise InputError(f"a model file cannot hold {kind}.name={name}: choose another")


def _refuse_targets(place: str, value: Any) -> None:
    if isinstance(value, dict) and "_target_" in value:
        raise InputError(f"a model file cannot hold {place}._target_: use a name of the package's")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _refuse_targets(f"{place}.{key}", item)


def method_of(settings: Settings, example: np.ndarray, random_state: int = 0) -> Method:
    check_storable(settings)
    classifiers = {ONLY: settings["classifier"]}
    return Method(settings["views"], settings["network"], classifiers, example[None], random_state)


@dataclass(frozen=True)
class Model:
    settings: Settings  # views, network and classifier
    classes: tuple[str, ...]
    example: np.ndarray  # a training image as it was read: new images are made like it
    method: Method

    @classmethod
    def fit(cls, settings: Settings, data: Dataset, rows: np.ndarray, seed: int) -> "Model":
        example, labels = data.images[rows[0]], data.labels[rows]
        method = method_of(settings, example, trial_state(seed, 0))
        sizes = len(rows), 1, len(data.classes), data.images.nbytes
        limits = working_limits([method], *sizes, resources.current())
        train = method.viewed(data.images[rows])
        with resources.limited(limits):
            method.fit(train, labels, None if data.groups is None else data.groups[rows])
        return cls(settings, data.classes, example, method)

    @property
    def network(self) -> Network:
        return self.method.network

    @property
    def classifier(self) -> Classifier:
        return self.method.classifiers[ONLY]

    def views(self, images: np.ndarray) -> np.ndarray:
        return self.method.viewed(images)

    def scores(self, images: np.ndarray) -> np.ndarray:
        """A column for each of `classifier.classes_`, which are positions in `classes`."""
        return self.method.scores(self.views(images))[ONLY]

    def predict(self, images: np.ndarray) -> list[str]:
        return [self.classes[label] for label in self.classifier.labels_of(self.scores(images))]
