"""The accuracy to expect of AutoNet, from images that had no part in its choice."""

from dataclasses import dataclass

import numpy as np

from repro.estimators.autonet.search import Search
from repro.heads.calibration import Calibration, HeldOut
from repro.support.metrics import Accuracy

MIN_UNSEARCHED = 200
FOLD_OVERLAP = 2  # two images that predict each other are right or wrong together


@dataclass(frozen=True)
class Estimate:
    accuracy: Accuracy
    count: int  # of the images that it rests on
    is_nested: bool
    confidence: float = 1.0  # the fraction of the fit's own logits that those images bear out


def estimate(
    search: Search,
    searched: np.ndarray,
    held_out: HeldOut | None,
    labels: np.ndarray,
    groups: np.ndarray,
) -> Estimate | None:
    """From the final fit's held-out scores, if enough of every class lay outside the search.

    Otherwise the whole search is repeated in folds. None if nothing can be held out.
    """
    if held_out is None or not search.validated.any():
        return None
    is_fresh = ~np.isin(held_out.rows, searched)
    rows, sizes = held_out.rows[is_fresh], np.bincount(labels[held_out.rows])

    def accuracy_of(scores: np.ndarray, rows: np.ndarray) -> Accuracy:
        is_right, n_classes = scores.argmax(axis=1) == labels[rows], scores.shape[1]
        return Accuracy.of(
            is_right, labels[rows], groups[rows], search.balanced, FOLD_OVERLAP, n_classes
        )

    if (
        len(rows) >= MIN_UNSEARCHED
        and (3 * np.bincount(labels[rows], None, len(sizes)) >= sizes).all()
    ):
        return Estimate(accuracy_of(held_out.scores[is_fresh], rows), len(rows), is_nested=False)
    rows, logits = searched[search.validated], search.nested_logits()[search.validated]
    no_offsets = np.zeros(logits.shape[1]) if search.balanced else None
    confidence = Calibration.of(logits, labels[rows], no_offsets).inverse_temperature
    return Estimate(
        accuracy_of(logits, rows), len(rows), is_nested=True, confidence=min(1.0, confidence)
    )
