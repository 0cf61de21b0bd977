"""Scoring finished trials: from predictions to lines of the results frame."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score, recall_score

from repro.data.dataset import Dataset
from repro.experiment.code import own_code
from repro.experiment.plan import Trial
from repro.experiment.store import Outcome
from repro.experiment.table import Place

PLACE = ["row", "column"]
USAGE = ["seconds", "fit_seconds", "test_seconds", "cpu_seconds", "peak_gb"]
TRIAL_TYPES = {
    **dict.fromkeys([*PLACE, "split_id"], "str"),
    **dict.fromkeys(["trial", "n_train", "n_test", "n_features"], "Int64"),
    **dict.fromkeys(["accuracy", "balanced_accuracy", "macro_f1", *USAGE], "float64"),
}
CONFUSION_TYPES = dict.fromkeys([*PLACE, "true", "predicted"], "str") | {"count": "Int64"}


@dataclass(frozen=True)
class Measured:
    """Some cells of a table."""

    trials: pd.DataFrame  # a line a trial; an unknown `split_id` is empty
    confusion: pd.DataFrame  # summed over each cell's trials, without zeros
    cells: dict[Place, dict[str, Any]]  # the provenance of each

    def only(self, places: Iterable[Place]) -> "Measured":
        """Those of the places that are measured, in the order given."""
        cells = {place: self.cells[place] for place in places if place in self.cells}
        order = pd.DataFrame(list(cells), columns=PLACE).astype("str")
        trials, confusion = (
            order.reset_index(names="rank")
            .merge(frame.reset_index(names="line"), on=PLACE)
            .sort_values(["rank", "line"], ignore_index=True)[frame.columns]
            for frame in (self.trials, self.confusion)
        )
        return Measured(trials, confusion, cells)


def typed(lines: Any, types: dict[str, str]) -> pd.DataFrame:
    """A frame with exactly these columns. Those that `lines` lacks are missing values."""
    frame = pd.DataFrame(lines).reindex(columns=list(types))
    text = [name for name, kind in types.items() if kind == "str"]
    frame[text] = frame[text].astype(object).where(frame[text].notna(), "")
    return frame.astype(types)


def joined(parts: Sequence[Measured]) -> Measured:
    parts = [part for part in parts if part.cells]
    if not parts:
        return Measured(typed([], TRIAL_TYPES), typed([], CONFUSION_TYPES), {})
    return Measured(
        pd.concat([part.trials for part in parts], ignore_index=True),
        pd.concat([part.confusion for part in parts], ignore_index=True),
        {place: cell for part in parts for place, cell in part.cells.items()},
    )


def pack(flags: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(np.packbits(flags).tobytes())).decode()


def unpack(text: str) -> np.ndarray:
    """The flags, with up to seven False appended."""
    packed = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    return np.unpackbits(packed).astype(bool)


def metrics(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """In percent. Balanced accuracy is the mean recall of the classes that were tested."""
    shares = {
        "accuracy": accuracy_score(truth, predicted),
        "balanced_accuracy": recall_score(
            truth, predicted, labels=np.unique(truth), average="macro"
        ),
        "macro_f1": f1_score(truth, predicted, average="macro"),
    }
    return {name: round(100 * float(share), 4) for name, share in shares.items()}


def score(trials: list[Trial], outcomes: list[Outcome], data: Dataset) -> Measured:
    """One cell."""
    cell = trials[0].cell
    place = {"row": cell.row, "column": cell.column}
    truths = [data.labels[trial.split.test] for trial in trials]
    predictions = [np.array(outcome.predictions, int) for outcome in outcomes]
    lines = [
        place
        | {"trial": trial.number, "split_id": trial.split_id}
        | {"n_train": len(trial.split.train), "n_test": len(truth)}
        | metrics(truth, predicted)
        | {name: getattr(outcome, name) for name in ("n_features", *USAGE)}
        for trial, outcome, truth, predicted in zip(
            trials, outcomes, truths, predictions, strict=True
        )
    ]
    # A folder's name may hold bytes that are no text.
    classes = np.array([c.encode(errors="backslashreplace").decode() for c in data.classes], object)
    (true, predicted), counts = np.unique(
        [np.concatenate(truths), np.concatenate(predictions)], axis=1, return_counts=True
    )
    confusion = place | {"true": classes[true], "predicted": classes[predicted], "count": counts}
    provenance = {
        "settings": cell.portable,
        "data_fingerprint": data.fingerprint,
        "classes": list(classes),
        "notes": list(data.notes),
        "caveat": data.caveat,
        "splits": trials[0].split.origin,
        **outcomes[-1].environment,
        "geometry": outcomes[-1].geometry,
        "choices": [outcome.choices for outcome in outcomes if outcome.choices],
        # McNemar's test needs to know which images a single split got wrong.
        "errors": pack(truths[0] != predictions[0]) if len(trials) == 1 else None,
    }
    if data.needs_balancing(np.arange(len(data.labels))):
        provenance["unequal_classes"] = True
    recorded = [outcome.diagnostics or {} for outcome in outcomes]
    if "spectra" in recorded[0]:
        provenance["spectra"] = [diagnostics["spectra"] for diagnostics in recorded]
    if embedding := recorded[0].get("embedding"):
        labels = truths[0][embedding["rows"]].tolist()
        provenance["embedding"] = {"points": embedding["points"], "labels": labels}
    if code := own_code(cell.settings):
        provenance["own_code"] = code
    return Measured(
        typed(lines, TRIAL_TYPES),
        typed(confusion, CONFUSION_TYPES),
        {(cell.row, cell.column): provenance},
    )
