"""Training a model and predicting with it, by the same `Method` as a table's trial."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from repro import resources
from repro.classify.base import Classifier
from repro.data.dataset import Dataset, image_digests
from repro.errors import InputError
from repro.experiment.components import Settings, find
from repro.experiment.memory import THREAD_BYTES, working_limits
from repro.experiment.method import Method
from repro.experiment.seeds import trial_state
from repro.networks.base import Network

STORABLE = ("views", "network", "classifier")  # the settings that a model file holds
ONLY = ""  # the key of a model's one classifier
BYTES_A_VALUE = 24  # of an image that is scored: as read, as its views, and on the way there


def model_settings(settings: Settings) -> Settings:
    """Of a command's settings, those that a model keeps. As in a table, a transformer stands in
    for the network."""
    parts = {kind: settings[kind] for kind in STORABLE}
    return parts | {"network": settings.get("transformer") or settings["network"]}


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
    reading: Settings = field(default_factory=dict)  # the pixels' scale and the like
    seen: np.ndarray | None = None  # the training images' digests; the first release kept none
    numbered: bool = False  # whether the labels were whole numbers rather than text
    seed: int = 0

    @classmethod
    def fit(cls, settings: Settings, data: Dataset, rows: np.ndarray, seed: int) -> "Model":
        example, labels = data.images[rows[0]], data.labels[rows]
        method = method_of(settings, example, trial_state(seed, 0))
        sizes = len(rows), 1, len(data.classes), data.images.nbytes
        limits = working_limits([method], *sizes, resources.current())
        train = method.viewed(data.images[rows])
        with resources.limited(limits):
            method.fit(train, labels, None if data.groups is None else data.groups[rows])
        seen = np.unique([image_digests(data.images[row, None]) for row in rows])
        return cls(settings, data.classes, example, method, data.reading, seen, data.numbered, seed)

    @property
    def network(self) -> Network:
        return self.method.network

    @property
    def classifier(self) -> Classifier:
        return self.method.classifiers[ONLY]

    def views(self, images: np.ndarray) -> np.ndarray:
        return self.method.viewed(images)

    @property
    def scored_classes(self) -> list[str]:
        """The classes of the columns of `scores`: those that had a training image."""
        return [self.classes[label] for label in self.classifier.classes_]

    def scores(self, images: np.ndarray) -> np.ndarray:
        """(n, scored classes), in batches as large as the memory limit allows."""
        size, room = len(images), resources.current().memory - resources.INTERPRETER_BYTES
        while size > 1 and self.scoring_bytes(size) > room / 2:
            size = (size + 1) // 2
        with resources.limited(self.working_limits(size)):
            batches = (self.views(images[rows]) for rows in resources.slices(len(images), size))
            return np.concatenate([self.method.scores(batch)[ONLY] for batch in batches])

    def predict(self, images: np.ndarray) -> list[str]:
        return [self.classes[label] for label in self.classifier.labels_of(self.scores(images))]

    @property
    def has_probabilities(self) -> bool:
        return self.classifier.probabilities(np.zeros((1, len(self.scored_classes)))) is not None

    def shown(self, scores: np.ndarray) -> np.ndarray:
        """Probabilities if the scores stand for any, else the scores."""
        probabilities = self.classifier.probabilities(scores)
        return scores if probabilities is None else probabilities

    def scores_in_words(self) -> str:
        if self.has_probabilities:
            return "The scores are probabilities: over all classes, an image's add up to 1."
        return (
            f"The scores are not probabilities, but {self.classifier.scores_are}: larger is better."
        )

    def has_seen(self, images: np.ndarray) -> np.ndarray | None:
        """Which images equal a training image, at the working size; None if it cannot tell."""
        if self.seen is not None:
            return np.isin(image_digests(images), self.seen)
        if self.method.train is None:
            return None
        return np.isin(image_digests(self.views(images)), image_digests(self.method.train))

    @cached_property
    def _own_bytes(self) -> int:
        return sum(np.asarray(array).nbytes for array in self.method.arrays().values())

    def scoring_bytes(self, n: int) -> float:
        """Peak memory of scoring `n` images at once, with the model itself."""
        method, network, shape = self.method, self.network, self.method.shape
        n_train = 0 if method.train is None else len(method.train)
        work = network.gram_bytes(shape, n_train, n, False) + 16.0 * n * n_train if n_train else 0
        if not (n_train and method.direct):
            work += network.feature_bytes(shape, n_train + 2 * n)
        if own_estimate := getattr(self.classifier, "score_bytes", None):
            work += own_estimate(n)
        images = n * (BYTES_A_VALUE * self.example.size + 16 * len(self.classes))
        return self._own_bytes + images + work

    def working_limits(self, n: int, extra: float = 0) -> resources.Limits:
        """Refuses to score `n` images that do not fit; else, what is left for threads' buffers."""
        limits = resources.current()
        needed = self.scoring_bytes(n) + extra + THREAD_BYTES * limits.threads
        resources.require_memory(needed, "applying this model", "fit one with a lower dataset.size")
        left = int(limits.memory - resources.INTERPRETER_BYTES - needed)
        return resources.Limits(limits.threads, left, estimated=True)
