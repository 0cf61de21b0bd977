"""Choose kernels by held-out log loss: the best one, then others while averaging them in helps."""

from collections.abc import Sequence
from math import prod

import numpy as np

from repro.data.folds import stratified_folds
from repro.estimators.base import Needs
from repro.estimators.kernel_average import HEADS, inverse_temperature_of, progress
from repro.estimators.members import Member, Slot, sources_of
from repro.heads.calibration import HeldOut, judgeable
from repro.heads.ridge.blocks import Rows
from repro.heads.ridge.fit import PENALTIES, USUAL_PENALTY, Regression, fit_regression
from repro.heads.ridge.held_out import ExactRidge
from repro.heads.ridge.similarity import Cosines
from repro.heads.ridge.solution import one_hot
from repro.support.resources import in_threads
from repro.support.state import Shape

LEAST_GAIN = 0.01  # of the log loss; a further kernel costs time, and a smaller gain is noise
TEN_FOLD_SIZES = range(100, 601)  # below, a fold would lack classes; above, ten take too long


class Search:
    """The candidates' kernels among some training images. Labels and groups count from 0."""

    def __init__(
        self,
        listed: Sequence[Member],
        images: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        most_members: int,
        seed: int,
        balanced: bool,
    ) -> None:
        self.listed, self.labels, self.groups = listed, labels, groups
        self.most_members, self.seed, self.balanced = most_members, seed, balanced
        self.judged = judgeable(labels, groups)
        if self.judged.any():
            self.cosines, self.slots = _cosines(listed, images, seed)

    def best(self) -> list[Member]:
        """The kernels to average. A tie goes to the earlier."""
        return [self.listed[n] for n in self._choose(slice(None))]

    def nested_logits(self) -> np.ndarray:
        """(n, classes): each image's, by a whole search and fit that lacked its fold."""
        logits = np.zeros((len(self.labels), self.labels.max() + 1))
        count = 10 if len(logits) in TEN_FOLD_SIZES else 5
        folds = list(stratified_folds(self.labels, self.seed, self.groups, count))
        for train, held in progress(folds, "estimating the accuracy"):
            classes, labels = np.unique(self.labels[train], return_inverse=True)
            kernel = self._mean(self._choose(train), slice(None))[:, train]
            regression = self._fit(kernel[train], labels, self.groups[train])
            own = inverse_temperature_of(regression) * regression.solution(kernel[held])
            logits[held] = own.min() - 1  # of a class that the fold lacks
            logits[np.ix_(held, classes)] = own
        return logits

    def _fit(self, kernel: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Regression:
        choices = labels, groups, PENALTIES, HEADS
        return fit_regression(lambda a, b: kernel[a][:, b], *choices, balanced=self.balanced)

    def _mean(self, numbers: list[int], rows: Rows) -> np.ndarray:
        def kernel(number: int) -> np.ndarray:
            member, cosines = self.listed[number], self.cosines[self.slots[number]]
            return cosines.among(rows).kernel(member.kernel, member.invariant)

        return np.asarray(sum(map(kernel, numbers)) / len(numbers))

    def _choose(self, rows: Rows) -> list[int]:
        labels, groups = np.unique(self.labels[rows], return_inverse=True)[1], self.groups[rows]
        judged, targets = (
            np.flatnonzero(judgeable(labels, groups)),
            one_hot(labels, labels.max() + 1),
        )
        if not len(judged):
            return [0]

        def loss_of(numbers: list[int]) -> float:
            ridge = ExactRidge.by_cholesky(self._mean(numbers, rows), targets, USUAL_PENALTY)
            (scores,) = ridge.held_out_scores(groups, ("ridge",))
            return HeldOut.of(judged, scores, labels, self.balanced).calibration.log_loss

        def losses_of(sets: list[list[int]]) -> list[float]:
            return list(in_threads(loss_of, sets, 32 * len(labels) ** 2))

        alone = losses_of([[number] for number in range(len(self.listed))])
        # Of the kernels on the same features, only the best may join the average.
        best_of_features: dict[Slot, int] = {}
        for number in sorted(range(len(alone)), key=alone.__getitem__):
            best_of_features.setdefault(self.slots[number], number)
        first, *others = best_of_features.values()
        chosen, loss = [first], alone[first]
        while others and len(chosen) < self.most_members:
            losses = losses_of([[*chosen, number] for number in others])
            if min(losses) > (1 - LEAST_GAIN) * loss:
                break
            chosen.append(others.pop(int(np.argmin(losses))))
            loss = min(losses)
        return chosen


def _cosines(
    listed: Sequence[Member], images: np.ndarray, seed: int
) -> tuple[dict[Slot, Cosines], list[Slot]]:
    """Among the images, for each source and section; and where each candidate's are."""
    sources, slots = sources_of(listed, images.shape[3], seed)
    cosines: dict[Slot, Cosines] = {}
    every = slice(None)
    for number in progress(range(len(sources)), "trying networks"):
        source = sources.pop(0).fit(images)  # only one source's features exist at a time
        cosines |= {(number, n): source.among(n, every, every) for n in range(source.n_sections)}
    return cosines, slots


def search_needs(listed: Sequence[Member], shape: Shape, n: int) -> Needs:
    """Of a search on `n` images."""
    sources, slots = sources_of(listed, shape[2], 0)
    kernels = (8.0 * len(set(slots)) + 40) * n**2 + 8 * n * prod(shape)
    return {"the kernels": kernels + max(s.held_bytes(n) + s.working_bytes(n, 1) for s in sources)}
