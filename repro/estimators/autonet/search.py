"""Choose kernels by held-out log loss: the best one, then others while averaging them in helps."""

from collections.abc import Sequence
from math import prod

import numpy as np

from repro.estimators.base import Needs
from repro.estimators.kernel_average import progress
from repro.estimators.members import Member, Slot, sources_of
from repro.heads.ridge.fit import USUAL_PENALTY
from repro.heads.ridge.held_out import ExactRidge
from repro.heads.ridge.similarity import Cosines
from repro.heads.ridge.solution import Validation, judgeable, one_hot
from repro.support.resources import in_threads
from repro.support.state import Shape

LEAST_GAIN = 0.01  # of the log loss; a further kernel costs time, and a smaller gain is noise


def choose(
    listed: Sequence[Member],
    images: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    most_members: int,
    seed: int,
) -> list[Member]:
    """The kernels to average. A tie goes to the earlier."""
    judged, targets = judgeable(labels, groups), one_hot(labels, labels.max() + 1)
    if not judged.any():
        return [listed[0]]
    cosines, slots = _cosines(listed, images, seed)

    def loss_of(numbers: list[int]) -> float:
        kernels = (cosines[slots[n]].kernel(listed[n].kernel, listed[n].invariant) for n in numbers)
        kernel = np.asarray(sum(kernels) / len(numbers))
        ridge = ExactRidge.by_cholesky(kernel, targets, USUAL_PENALTY)
        (scores,) = ridge.held_out_scores(groups, ("ridge",))
        return Validation.of(scores[judged], labels[judged]).log_loss

    def losses_of(sets: list[list[int]]) -> list[float]:
        return list(in_threads(loss_of, sets, 24 * len(labels) ** 2))

    alone = losses_of([[number] for number in range(len(listed))])
    # Of the kernels on the same features, only the best may join the average.
    best_of_features: dict[Slot, int] = {}
    for number in sorted(range(len(listed)), key=alone.__getitem__):
        best_of_features.setdefault(slots[number], number)
    first, *others = best_of_features.values()
    chosen, loss = [first], alone[first]
    while others and len(chosen) < most_members:
        losses = losses_of([[*chosen, number] for number in others])
        if min(losses) > (1 - LEAST_GAIN) * loss:
            break
        chosen.append(others.pop(int(np.argmin(losses))))
        loss = min(losses)
    return [listed[number] for number in chosen]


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
    """Of `choose` on `n` images."""
    sources, slots = sources_of(listed, shape[2], 0)
    kernels = (8.0 * len(set(slots)) + 24) * n**2 + 8 * n * prod(shape)
    return {"the kernels": kernels + max(s.held_bytes(n) + s.working_bytes(n, 1) for s in sources)}
