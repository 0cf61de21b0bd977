"""Training images whose labels are likely wrong, by the held-out scores that a fit already has."""

import numpy as np
import pandas as pd

from repro.data.dataset import Dataset
from repro.model.model import Model

LEAST_ODDS = 4  # of the other class against the given one


def doubtful_labels(model: Model, data: Dataset, train: np.ndarray) -> pd.DataFrame | None:
    """A line an image, indexed by its row in `data`, the most doubtful first.

    None if the model scored no held-out image.
    """
    if (held_out := model.estimator.held_out_) is None:
        return None
    rows, chances = train[held_out.rows], model.shown(held_out.scores)
    if model.balanced:  # its probabilities take the classes for equally common, and they are not
        chances = chances * np.unique(data.labels[train], return_counts=True)[1]
        chances /= chances.sum(axis=1, keepdims=True)
    given = np.searchsorted(model.estimator.classes_, data.labels[rows])
    names, own = np.array(model.scored_classes), chances[np.arange(len(rows)), given]
    columns = {
        "path": list(map(data.name_of, rows)),
        "label": names[given],
        "probability": own,
        "suggested": names[chances.argmax(axis=1)],
        "suggested_probability": chances.max(axis=1),
    }
    lines = pd.DataFrame(columns, rows)[chances.max(axis=1) > LEAST_ODDS * own]
    return lines.sort_values("probability", kind="stable").round(4)
