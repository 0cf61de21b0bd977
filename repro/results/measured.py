"""Scoring finished trials: from predictions to lines of the results frame."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from repro.data.dataset import Dataset
from repro.data.own.notes import untested_note
from repro.experiment.code import own_code
from repro.experiment.plan import Trial
from repro.experiment.store import Outcome
from repro.experiment.table import Place
from repro.support.metrics import class_counts, fold_scores, metrics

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


def score(trials: list[Trial], outcomes: list[Outcome], data: Dataset) -> Measured:
    """One cell."""
    cell = trials[0].cell
    place = {"row": cell.row, "column": cell.column}
    truths = [data.labels[trial.split.test] for trial in trials]
    predictions = [np.array(outcome.predictions, int) for outcome in outcomes]
    n_classes, is_kfold = len(data.classes), cell.settings["split"].get("kind") == "kfold"
    by_class = np.array(
        [class_counts(*p, n_classes) for p in zip(truths, predictions, strict=True)]
    )
    exact = pd.DataFrame([metrics(one, by_class.sum(axis=0)) for one in by_class])
    scores = fold_scores(by_class) if is_kfold and len(trials) > 1 else exact
    lines = [
        place
        | {"trial": trial.number, "split_id": trial.split_id}
        | {"n_train": len(trial.split.train), "n_test": len(trial.split.test)}
        | {name: round(value, 4) for name, value in values.items()}
        | {name: getattr(outcome, name) for name in ("n_features", *USAGE)}
        for trial, outcome, values in zip(trials, outcomes, exact.to_dict("records"), strict=True)
    ]
    # A folder's name may hold bytes that are no text.
    classes = np.array([c.encode(errors="backslashreplace").decode() for c in data.classes], object)
    shape = n_classes, n_classes
    pairs = np.ravel_multi_index((np.concatenate(truths), np.concatenate(predictions)), shape)
    pairs, counts = np.unique(pairs, return_counts=True)
    true, predicted = np.unravel_index(pairs, shape)
    confusion = place | {"true": classes[true], "predicted": classes[predicted], "count": counts}
    provenance = {
        "settings": cell.portable,
        "data_fingerprint": data.fingerprint,
        "classes": list(classes),
        "notes": [*data.notes, *untested_note(classes[~by_class[:, 1].any(axis=0)])],
        "caveat": data.caveat,
        "splits": trials[0].split.origin,
        **outcomes[-1].environment,
        "geometry": outcomes[-1].geometry,
        "scores": {name: [round(value, 10) for value in scores[name]] for name in scores},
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
