"""A model's predictions beside the true labels, and what follows from them."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from repro.data.copies import SIDE
from repro.data.dataset import Dataset
from repro.data.images import resize
from repro.data.own.manifest import Manifest
from repro.data.own.options import Options
from repro.data.own.samples import with_samples
from repro.data.own.words import abbreviate_list, normalise_label
from repro.model.model import Model
from repro.support.accuracy import Accuracy, are_unequal
from repro.support.errors import InputError
from repro.support.escaping import to_csv

MOST_MISTAKES = 24


def headline(
    is_right: Any, truth: Any, samples: np.ndarray, balanced: bool, which: str
) -> list[str]:
    """The leading accuracy with its interval, then the other kind and what guessing would score."""
    first, second = (
        Accuracy.of(is_right, truth, samples, kind) for kind in (balanced, not balanced)
    )
    shares = pd.Series(truth).value_counts(normalize=True)
    chance = f", or {100 / len(shares):.2f}% balanced" if balanced else ""
    return [
        f"{first.name} on the {len(truth):,} {which}: {first}",
        f"{second.name}: {second.percent:.2f}%. Always guessing the largest class, "
        f"'{shares.index[0]}', would score {100 * shares.iloc[0]:.2f}%{chance}.",
    ]


@dataclass(frozen=True)
class Mistake:
    name: str
    image: np.ndarray
    true: str
    predicted: str
    margin: float  # by which the predicted class outscored the true one
    line: int  # of the predictions
    is_seen: bool


@dataclass(frozen=True)
class Evaluation:
    predictions: pd.DataFrame  # path, true, predicted, score or probability, seen
    samples: np.ndarray  # a number an image, shared by its copies and its group
    classes: list[str]  # the model's, and then any that it does not know
    mistakes: list[Mistake]  # the worst first
    warnings: list[str]
    balanced: bool  # whether the leading figure is the mean over classes

    @cached_property
    def lines(self) -> pd.DataFrame:
        """Those that the figures are of: the images that it was not trained on, if any."""
        unseen = self.predictions[~self.predictions["seen"].eq(True)]
        return unseen if len(unseen) else self.predictions

    @property
    def is_right(self) -> pd.Series:
        return self.lines["true"] == self.lines["predicted"]

    def headline(self, which: str) -> list[str]:
        if self.lines["seen"].eq(True).all():
            which = f"{which} that it was trained on"
        elif len(self.lines) < len(self.predictions):
            which = f"{which} that it was not trained on"
        samples = self.samples[self.lines.index]
        return headline(self.is_right, self.lines["true"], samples, self.balanced, which)

    def by_class(self) -> pd.DataFrame:
        """In percent. A class that was never predicted has no precision."""
        *shares, sizes = precision_recall_fscore_support(
            self.lines["true"], self.lines["predicted"], labels=self.classes, zero_division=np.nan
        )
        figures = dict(zip(("precision", "recall", "f1"), 100 * np.array(shares), strict=True))
        return pd.DataFrame({"class": self.classes, "images": sizes.astype(int), **figures})

    def confusion(self) -> pd.DataFrame:
        counts = pd.crosstab(self.lines["true"], self.lines["predicted"])
        counts = counts.reindex(index=self.classes, columns=self.classes, fill_value=0)
        return counts.rename_axis(index=None, columns=None)

    def tables(self) -> dict[str, str]:
        """CSV texts by file name."""
        pairs = self.lines.groupby(["true", "predicted"]).size().reset_index(name="count")
        frames = {
            "classes": self.by_class().round(4),
            "confusion": pairs,
            "predictions": self.predictions,
        }
        return {
            f"{name}.csv": to_csv(
                list(frame), frame.astype(object).where(frame.notna(), None).to_dict("records")
            )
            for name, frame in frames.items()
        }


def evaluate(
    model: Model, batches: Iterable[tuple[Manifest, np.ndarray]], skip_seen: bool, options: Options
) -> Evaluation:
    """Of the images, only thumbnails and the worst mistakes are kept."""
    classes, frames, worst = model.scored_classes, [], list[Mistake]()
    small: list[np.ndarray] = []
    spelling = {normalise_label(name): name for name in classes} | {name: name for name in classes}
    word = "probability" if model.has_probabilities else "score"
    for batch, images in batches:
        seen = model.has_seen(images, options.join_copies)
        if skip_seen and seen is None:
            raise InputError("this model does not record its training images: remove skip_seen")
        scores, names = model.scores(images), batch.frame["name"]
        true = [
            spelling.get(t) or spelling.get(normalise_label(t), t)
            for t in batch.frame["label"].map(str)
        ]
        predicted = [classes[column] for column in scores.argmax(axis=1)]
        shown = [float(f"{best:.6g}") + 0 for best in model.shown(scores).max(axis=1)]
        columns = {"path": batch.prefix + names, "true": true, "predicted": predicted, word: shown}
        frames.append(pd.DataFrame(columns | {"seen": seen, "group": batch.frame["group"]}))
        small.append(resize(images, (min(SIDE, images.shape[1]), min(SIDE, images.shape[2]))))
        first = sum(map(len, frames[:-1]))
        mistakes = (
            Mistake(
                names[n],
                images[n].copy(),
                true[n],
                predicted[n],
                _margin(scores[n], classes, true[n]),
                first + n,
                seen is not None and bool(seen[n]),
            )
            for n in range(len(true))
            if true[n] != predicted[n]
        )
        worst = heapq.nlargest(
            MOST_MISTAKES, [*worst, *mistakes], key=lambda one: (not one.is_seen, one.margin)
        )
    lines = pd.concat(frames, ignore_index=True)
    data = Dataset.named(np.concatenate(small), lines["true"].to_numpy(str))
    data = with_samples(data, lines.pop("group").to_numpy(str), options.join_copies)
    assert data.samples is not None
    if lines["seen"].notna().all():  # a hash misses some copies that lie beside one that it knows
        lines["seen"] = lines["seen"].groupby(data.copies).transform("any")
    if skip_seen:
        lines = lines[~lines["seen"]]
    if lines.empty:
        raise InputError(
            "the model was trained on all of these images: give others, or fit with hold_out=0.25"
        )
    strange = sorted(set(lines["true"]) - set(classes))
    if lines["true"].isin(strange).all():
        raise InputError(
            f"the model knows none of the classes {abbreviate_list(strange)}: "
            f"its own are {abbreviate_list(classes)}"
        )
    balanced = options.balanced and (model.balanced or are_unequal(data.labels))
    warnings = _warnings(lines, strange)
    return Evaluation(lines, data.samples, [*classes, *strange], worst, warnings, balanced)


def _margin(scores: np.ndarray, classes: list[str], true: str) -> float:
    """A class that the model does not know is no telling mistake, and comes last."""
    return float(scores.max() - scores[classes.index(true)]) if true in classes else -1.0


def _warnings(lines: pd.DataFrame, strange: list[str]) -> list[str]:
    warnings = []
    if lines["seen"].isna().all():
        warnings.append(
            "this model does not record its training images, so some may be among these."
        )
    elif len(seen := lines["path"][lines["seen"]]):
        effect = "and are left out of the figures"
        if len(seen) == len(lines):
            effect = "which flatters the figures (fit with hold_out=0.25)"
        warnings.append(
            f"{len(seen):,} of the {len(lines):,} images were in the training set or are "
            f"copies, {effect}: {abbreviate_list(seen, 3)}."
        )
    if strange:
        count = lines["true"].isin(strange).sum()
        warnings.append(
            f"the model does not know {abbreviate_list(strange)}, "
            f"so {count:,} image(s) count as mistakes."
        )
    return warnings
