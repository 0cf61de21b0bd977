"""AutoNet: from images to classes, with every choice made on the training images."""

import json
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from repro.estimators.autonet.candidates import EFFORTS, Effort, candidates
from repro.estimators.autonet.search import choose, search_needs
from repro.estimators.autonet.summary import describe, summarise
from repro.estimators.base import Estimator, Needs, Task, largest
from repro.estimators.copies import held_out_together
from repro.estimators.kernel_average import KernelAverage, fitting_needs
from repro.estimators.members import sources_of
from repro.heads.folds import stratified_subsample
from repro.support.errors import unknown
from repro.support.resources import serial_blas
from repro.support.state import Arrays, Shape, below, named
from repro.support.validation import (
    as_images,
    as_images_like,
    as_labels,
    check_channels_last,
    seed_of,
)


class AutoNet(Estimator, ClassifierMixin, BaseEstimator):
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
        ``classifier`` holds the settings of a table's row that fits this choice without a search.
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
    scores_are = KernelAverage.scores_are

    def __init__(self, effort: str = "normal", random_state: Any = 0) -> None:
        self.effort = effort
        self.random_state = random_state

    def _effort(self) -> Effort:
        if self.effort not in list(EFFORTS):
            raise unknown("effort", self.effort, EFFORTS)
        return EFFORTS[self.effort]

    def check(self, shape: Shape) -> None:
        self._effort()
        check_channels_last(shape)

    def memory(self, task: Task) -> Needs:
        """If the largest candidates are chosen."""
        effort, channels, n = self._effort(), task.shape[2], task.n_train
        listed = candidates(effort, task.shape, n)
        sources, slots = sources_of(listed, channels, 0)
        one_a_section = dict(zip(slots, listed, strict=True)).values()
        held = sorted(sources_of([one], channels, 0)[0][0].held_bytes(n) for one in one_a_section)
        fitting = fitting_needs(
            sum(held[-effort.most_members :]), sources, effort.most_members, task
        )
        return largest([search_needs(listed, task.shape, min(n, effort.search_images)), fitting])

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
        effort, images, seed = self._effort(), as_images(X), seed_of(self.random_state)
        self.check(shape := images.shape[1:])
        y = as_labels(y, len(images))
        labels, together = np.unique(y, return_inverse=True)[1], held_out_together(images, groups)
        rng, listed = np.random.default_rng(seed), candidates(effort, shape, len(images))
        part = stratified_subsample(labels, together, effort.search_images, rng)
        with serial_blas():
            searched = images[part], labels[part], together[part]
            members = choose(listed, *searched, effort.most_members, seed)
        settings = [member.settings() for member in members]
        average = KernelAverage(settings, seed).fit(images, y, groups)
        self._hold(average, shape)
        self.summary_ = summarise(members, average.regression_, grouped=groups is not None)
        self.choices_ = {"kernels": list(map(describe, members)), **average.choices_}
        self.choices_["classifier"] = {"name": "kernel-average", "members": settings}
        return self

    def _hold(self, average: KernelAverage, shape: Shape) -> None:
        self.average_, self.classes_ = average, average.classes_
        self.image_shape_, self.n_features_in_ = shape, shape[0]

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        check_is_fitted(self, "average_")
        return self.average_.scores(as_images_like(X, self.image_shape_, "AutoNet"))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.average_.probabilities(scores)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each image. Images have the size and scale that `fit` saw."""
        return self.labels_of(self.scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) probabilities, calibrated on held-out training images."""
        return self.probabilities(self.scores(X))

    def scoring_bytes(self, n: int) -> float:
        return self.average_.scoring_bytes(n)

    def n_features(self) -> int:
        return self.average_.n_features()

    def arrays(self) -> dict[str, Any]:
        members = json.dumps([member.settings() for member in self.average_.members])
        return named(members=members, summary=self.summary_, average=self.average_.arrays())

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        average = KernelAverage(json.loads(str(arrays["members"])))
        average.restore(below(arrays, "average"), shape)
        self._hold(average, shape)
        self.summary_ = str(arrays["summary"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
