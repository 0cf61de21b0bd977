"""Choose kernels by held-out log loss: the best one, then others while averaging them in helps."""

from collections.abc import Callable, Sequence

import numpy as np

from repro.auto.candidates import Candidate
from repro.classify.regression.fit import USUAL_PENALTY
from repro.classify.regression.heads import Validation, judgeable, one_hot
from repro.classify.regression.held_out import ExactRidge
from repro.resources import in_threads

LEAST_GAIN = 0.01  # of the log loss; a further kernel costs time, and a smaller gain is noise


def choose(
    listed: Sequence[Candidate],
    kernel_of: Callable[[Candidate], np.ndarray],
    labels: np.ndarray,
    groups: np.ndarray,
    most_members: int,
) -> list[Candidate]:
    """The kernels to average. A tie goes to the earlier."""
    judged, targets = judgeable(labels, groups), one_hot(labels, labels.max() + 1)

    def validate(members: list[Candidate]) -> Validation:
        kernel = sum(map(kernel_of, members)) / len(members)
        ridge = ExactRidge.by_cholesky(np.asarray(kernel), targets, USUAL_PENALTY)
        (scores,) = ridge.held_out_scores(groups, ("ridge",))
        return Validation.of(scores[judged], labels[judged])

    def validate_each(sets: list[list[Candidate]]) -> list[Validation]:
        return list(in_threads(validate, sets, 24 * len(labels) ** 2))

    alone = dict(zip(listed, validate_each([[one] for one in listed]), strict=True))
    # Of the kernels on the same features, only the best may join the average.
    best_of_features: dict[object, Candidate] = {}
    for candidate in sorted(listed, key=lambda one: alone[one].log_loss):
        best_of_features.setdefault((candidate.source, candidate.grid), candidate)
    first, *others = best_of_features.values()
    chosen, loss = [first], alone[first].log_loss
    while others and len(chosen) < most_members:
        losses = [result.log_loss for result in validate_each([[*chosen, one] for one in others])]
        if min(losses) > (1 - LEAST_GAIN) * loss:
            break
        chosen.append(others.pop(int(np.argmin(losses))))
        loss = min(losses)
    return chosen
