"""AutoNet: from images to classes, with every choice made on the training images."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from math import isqrt, prod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from repro.auto.candidates import EFFORTS, Candidate, Source, candidates
from repro.auto.copies import held_out_together
from repro.auto.search import choose
from repro.auto.sources import HashSource, PatchSource
from repro.auto.summary import summarise
from repro.classify.base import Classifier
from repro.classify.regression import fit
from repro.classify.regression.blocks import Rows
from repro.classify.regression.heads import Readout, judgeable, probabilities
from repro.classify.regression.similarity import Cosines
from repro.errors import InputError, unknown
from repro.networks.checks import as_images, as_images_like, as_labels, seed_of
from repro.part import Arrays, Shape
from repro.resources import serial_blas, slices

HEADS = ("class-mean", "ridge")  # a tie goes to the first
UNCALIBRATED_SHARPNESS = 10.0
KERNEL_VALUES_AT_ONCE = 2**23
MOST_IMAGES_AT_ONCE = 2048

Sources = dict[Source, PatchSource | HashSource]


class AutoNet(Classifier, ClassifierMixin, BaseEstimator):
    """A classifier of images that chooses its own settings, without backpropagation.

    It tries PCANet and PatchNet at several sizes and poolings, with linear and RBF kernels, with
    and without mirroring. The kernels of least leave-one-out log loss are averaged, and ridge
    regression is fitted to their mean.

    Parameters
    ----------
    effort : {"quick", "normal", "thorough"}, default="normal"
        How many candidates and filters to use. No clock is read, so the machine's speed has no say.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the patches that filters learn from, and the images that a large set is searched on.

    Attributes
    ----------
    classes_ : ndarray
    choices_ : dict
        The ``kernels``, ``alpha`` and ``head``, and the held-out ``expected_accuracy`` in percent.
    summary_ : str
        The same in plain words.

    Examples
    --------
    >>> from repro import AutoNet
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = AutoNet(effort="quick").fit(digits.images[:200], digits.target[:200])
    >>> model.score(digits.images[200:400], digits.target[200:400]) > 0.8
    True
    """

    storable = True
    stored = ("classes", "sharpness", "summary")
    scores_are = "outputs of kernel ridge regression"

    def __init__(self, effort: str = "normal", random_state: Any = 0) -> None:
        self.effort = effort
        self.random_state = random_state

    def check(self, tokens: tuple[int, int] | None = None) -> None:
        if self.effort not in list(EFFORTS):
            raise unknown("effort", self.effort, EFFORTS)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the networks and fit them.

        Parameters
        ----------
        X : array-like of shape (n, height, width) or (n, height, width, channels)
        y : array-like of shape (n,)
        groups : array-like of shape (n,), default=None
            Images of one group, such as one patient's, are held out together. So are an image's
            exact copies and mirror images, whatever their groups.

        Returns
        -------
        self
        """
        self.check()
        images, seed = as_images(X), seed_of(self.random_state)
        n, shape = len(images), images.shape[1:]
        if shape[0] <= 3 < min(shape[1:]):
            raise InputError(f"images of shape {shape} seem to have channels first: move them last")
        classes, labels = np.unique(as_labels(y, n), return_inverse=True)
        numbers = held_out_together(images, groups)
        with serial_blas():
            members = self._search(images, labels, numbers, seed)
            sources = self._sources(members, seed)
            for source in _progress(sources.values(), "fitting the chosen networks"):
                source.fit(images)

            def kernel_of(rows: Rows, columns: Rows) -> np.ndarray:
                return _mean(
                    members, lambda one: sources[one.source].among(one.grid, rows, columns)
                )

            regression = fit.fit_regression(kernel_of, labels, numbers, fit.PENALTIES, HEADS)
        validation = regression.validation
        self.classes_, self.image_shape_, self.n_features_in_ = classes, shape, shape[0]
        self.members_, self.sources_, self.readout_ = members, sources, regression.readout
        self.sharpness_ = validation.sharpness if validation else UNCALIBRATED_SHARPNESS
        self.summary_ = summarise(members, regression, grouped=groups is not None)
        self.choices_ = {
            "kernels": [str(member) for member in members],
            "alpha": regression.penalty,
            "head": regression.head,
            "expected_accuracy": round(100 * validation.accuracy, 2) if validation else None,
        }
        return self

    def _search(
        self, images: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int
    ) -> list[Candidate]:
        effort = EFFORTS[self.effort]
        listed = candidates(effort, images.shape[1:], len(images))
        part = fit.balanced_part(labels, groups, effort.search_images, np.random.default_rng(seed))
        images, labels, groups = images[part], labels[part], groups[part]
        if not judgeable(labels, groups).any():
            return listed[:1]
        cosines: dict[tuple[Source, int], Cosines] = {}
        sources = self._sources(listed, seed)
        for source, grids in _progress(_grids(listed).items(), "trying networks"):
            fitted = sources.pop(source).fit(images)
            cosines |= {(source, n): fitted.among(n, slice(None), slice(None)) for n in grids}

        def kernel_of(one: Candidate) -> np.ndarray:
            return cosines[one.source, one.grid].kernel(one.kernel, one.mirror)

        return choose(listed, kernel_of, labels, groups, effort.most_members)

    def _sources(self, members: Sequence[Candidate], seed: int) -> Sources:
        n_filters = EFFORTS[self.effort].n_filters
        return {
            source: HashSource(source)
            if source.family == "pcanet"
            else PatchSource(source, grids, n_filters, seed)
            for source, grids in _grids(members).items()
        }

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        """For square images of `n_features` values, grey or in colour."""
        shapes = ((isqrt(n_features // c) + 1,) * 2 + (c,) for c in (1, 3))
        return max(self._peak_bytes(shape, n, n_classes) for shape in shapes)

    def _peak_bytes(self, shape: Shape, n: int, n_classes: int) -> float:
        """If the largest candidates are chosen."""
        effort, channels = EFFORTS[self.effort], shape[2]
        listed, searched = candidates(effort, shape, n), min(n, effort.search_images)
        alone = {(one.source, one.grid): self._sources([one], 0)[one.source] for one in listed}
        sources = self._sources(listed, 0).values()
        search = (8.0 * len(alone) + 24) * searched**2 + 8 * searched * prod(shape)
        search += max(
            one.held_bytes(channels, searched) + one.working_bytes(channels, searched, 1)
            for one in sources
        )
        held = sorted(one.held_bytes(channels, n) for one in alone.values())[-effort.most_members :]
        working = _working_bytes(sources, effort.most_members, channels, n, _batch_size(n))
        return max(search, sum(held) + max(working, fit.fit_bytes(n, n_classes)))

    def score_bytes(self, n_images: int) -> float:
        """Peak memory of `scores`, beyond the fitted arrays."""
        n, channels = len(self.readout_.dual), self.image_shape_[2]
        batch = min(n_images, _batch_size(n))
        return _working_bytes(self.sources_.values(), len(self.members_), channels, n, batch)

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        check_is_fitted(self, "readout_")
        images = as_images_like(X, self.image_shape_, "AutoNet")

        def score(part: slice) -> np.ndarray:
            cosines = {key: source.against(images[part]) for key, source in self.sources_.items()}
            return self.readout_(_mean(self.members_, lambda one: cosines[one.source][one.grid]))

        parts = slices(len(images), _batch_size(len(self.readout_.dual)))
        with serial_blas():
            return np.vstack([score(part) for part in _progress(parts, "predicting")])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return probabilities(scores, self.sharpness_)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each image. Images have the size and scale that `fit` saw."""
        return self.labels_of(self.scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) probabilities, calibrated on held-out training images."""
        return self.probabilities(self.scores(X))

    def arrays(self) -> dict[str, Any]:
        chosen = {"members": list(map(asdict, self.members_)), "choices": self.choices_}
        own = asdict(self.readout_) | {"chosen": np.array(json.dumps(chosen))}
        for number, source in enumerate(self.sources_.values()):
            own |= {f"source{number}/{name}": array for name, array in source.arrays().items()}
        return super().arrays() | {f"{self.folder}/{name}": array for name, array in own.items()}

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        super().restore(arrays, shape)
        own = _under(arrays, self.folder)
        chosen = json.loads(own["chosen"].item())
        self.members_ = [
            Candidate(**one | {"source": Source(**one["source"])}) for one in chosen["members"]
        ]
        self.sources_, self.choices_ = self._sources(self.members_, 0), chosen["choices"]
        for number, source in enumerate(self.sources_.values()):
            source.restore(_under(own, f"source{number}"), shape[2])
        self.readout_ = Readout(own["dual"], own["offset"])
        self.image_shape_, self.n_features_in_ = shape, shape[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _mean(members: Sequence[Candidate], cosines_of: Callable[[Candidate], Cosines]) -> Any:
    return sum(cosines_of(one).kernel(one.kernel, one.mirror) for one in members) / len(members)


def _grids(members: Sequence[Candidate]) -> dict[Source, tuple[int, ...]]:
    return {
        source: tuple(sorted({one.grid for one in members if one.source == source}))
        for source in dict.fromkeys(one.source for one in members)
    }


def _batch_size(n_train: int) -> int:
    return min(MOST_IMAGES_AT_ONCE, KERNEL_VALUES_AT_ONCE // n_train)


def _working_bytes(sources: Any, n_members: int, channels: int, n: int, batch: int) -> float:
    kernels = (8 * n_members + 16) * batch * n
    return kernels + max(source.working_bytes(channels, n, batch) for source in sources)


def _progress(items: Any, what: str) -> Any:
    return tqdm(items, f"AutoNet: {what}", leave=False, delay=1, disable=None)


def _under(arrays: Arrays, folder: str) -> dict[str, Any]:
    names = (name for name in arrays if name.startswith(f"{folder}/"))
    return {name.removeprefix(f"{folder}/"): arrays[name] for name in names}
