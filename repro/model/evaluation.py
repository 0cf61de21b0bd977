"""A model's predictions beside the true labels, and what follows from them."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from repro.data.duplicates import near_duplicates
from repro.data.familiarity import unfamiliar_note
from repro.data.own.manifest import Manifest
from repro.data.own.options import Options
from repro.data.own.samples import samples_of
from repro.data.own.words import abbreviate_list, as_classes
from repro.model.model import Model
from repro.model.seen import TrainingIndex
from repro.support.errors import InputError
from repro.support.escaping import to_csv
from repro.support.metrics import Accuracy, are_unequal

MAX_MISTAKES = 24


def headline(
    is_right: Any, truth: Any, samples: np.ndarray, balanced: bool, which: str, n_classes: int = 0
) -> list[str]:
    """The leading accuracy with its interval, then the other kind and what guessing would score."""
    first, second = (
        Accuracy.of(is_right, truth, samples, kind, n_classes=n_classes)
        for kind in (balanced, not balanced)
    )
    fractions = pd.Series(truth).value_counts(normalize=True)
    chance = f", or {100 / max(len(fractions), n_classes):.2f}% balanced" if balanced else ""
    return [
        f"{first.name} on the {len(truth):,} {which}: {first}",
        f"{second.name}: {second.percent:.2f}%. Always guessing the largest class, "
        f"'{fractions.index[0]}', would score {100 * fractions.iloc[0]:.2f}%{chance}.",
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
    predictions: pd.DataFrame  # path, true, predicted, score or probability, seen, unfamiliar
    samples: np.ndarray  # a number an image, shared by its duplicates and its group
    classes: list[str]  # the model's, and then any that it does not know
    mistakes: list[Mistake]  # the worst first
    warnings: list[str]
    balanced: bool  # whether the leading score is the mean over classes

    @cached_property
    def lines(self) -> pd.DataFrame:
        """Those that the scores are of: the images that it was not trained on, if any."""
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
        lines = headline(self.is_right, self.lines["true"], samples, self.balanced, which)
        count = int(np.sum(self.lines.get("unfamiliar", 0)))
        return lines + ([unfamiliar_note(count, len(samples))] if count else [])

    def by_class(self) -> pd.DataFrame:
        """In percent. A class that was never predicted has no precision."""
        *fractions, sizes = precision_recall_fscore_support(
            self.lines["true"], self.lines["predicted"], labels=self.classes, zero_division=np.nan
        )
        percentages = dict(
            zip(("precision", "recall", "f1"), 100 * np.array(fractions), strict=True)
        )
        return pd.DataFrame({"class": self.classes, "images": sizes.astype(int), **percentages})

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
    model: Model,
    batches: Iterable[tuple[Manifest, np.ndarray]],
    skip_seen: bool,
    options: Options,
    index: TrainingIndex | None,
) -> Evaluation:
    """Of the images, only thumbnails and the worst mistakes are kept."""
    classes, frames, worst = model.scored_classes, [], list[Mistake]()
    small: list[TrainingIndex] = []
    word = "probability" if model.has_probabilities else "score"
    for batch, images in batches:
        seen = model.has_seen(images, options.join_copies)
        if skip_seen and seen is None and index is None:
            raise InputError("this model does not record its training images: remove skip_seen")
        (scores, is_unfamiliar), names = model.assess(images), batch.frame["name"]
        true = as_classes(batch.frame["label"].map(str), classes)
        predicted = [classes[column] for column in scores.argmax(axis=1)]
        shown = [float(f"{best:.6g}") + 0 for best in model.shown(scores).max(axis=1)]
        columns = {"path": batch.prefix + names, "true": true, "predicted": predicted, word: shown}
        columns |= {"seen": seen} | ({"unfamiliar": is_unfamiliar} if model.familiarity else {})
        frames.append(pd.DataFrame(columns | {"group": batch.frame["group"]}))
        small.append(TrainingIndex.of(images, true))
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
            MAX_MISTAKES, [*worst, *mistakes], key=lambda one: (not one.is_seen, one.margin)
        )
    lines = pd.concat(frames, ignore_index=True)
    labels, duplicates = lines["true"].to_numpy(str), np.arange(len(lines))
    is_seen = lines["seen"].eq(True).to_numpy()
    if options.join_copies:
        duplicates, is_seen = _duplicates(small, is_seen, index)
        if index or lines["seen"].notna().all():
            lines["seen"] = is_seen
    groups = lines.pop("group").to_numpy(str)
    samples = samples_of(groups if options.groups else None, duplicates)
    if skip_seen:
        lines = lines[~lines["seen"]]
    if lines.empty:
        raise InputError(
            "the model was trained on all of these images: give others, or fit with hold_out=0.25"
        )
    unknown = sorted(set(lines["true"]) - set(classes))
    if lines["true"].isin(unknown).all():
        raise InputError(
            f"the model knows none of the classes {abbreviate_list(unknown)}: "
            f"its own are {abbreviate_list(classes)}"
        )
    balanced = options.balanced and (model.balanced or are_unequal(labels))
    warnings = _warnings(lines, unknown)
    if index is None and options.join_copies and lines["seen"].notna().all():
        warnings.append(
            "only exact duplicates of training images were checked for. "
            "To find near-duplicates too, give the training images as train=PATH."
        )
    scored = set(lines["true"][~lines["seen"].eq(True)]) or set(lines["true"])
    if absent := [name for name in classes if name not in scored]:
        warnings.append(
            f"no new image is of {abbreviate_list(absent)}, so the scores leave it out."
        )
    if not is_seen.all():
        worst = [mistake for mistake in worst if mistake.is_seen or not is_seen[mistake.line]]
    return Evaluation(lines, samples, [*classes, *unknown], worst, warnings, balanced)


def _duplicates(
    tested: list[TrainingIndex], is_seen: np.ndarray, index: TrainingIndex | None
) -> tuple[np.ndarray, np.ndarray]:
    """The test images' sets of duplicates, and which lie in one with a training image."""
    n, every = len(is_seen), TrainingIndex.joined(tested)
    if index:  # a training image that is among the tested ones need not be found again
        every = TrainingIndex.joined([every, index.without(every.thumbnails[is_seen])])
    small, labels = every.thumbnails, np.unique(every.labels, return_inverse=True)[1]
    sets = near_duplicates(small, every.tints, labels)
    # A thumbnail has no colour, so all blank images have the same one.
    sets = np.where(small.any(axis=(1, 2)), sets, len(sets) + np.arange(len(sets)))
    return sets[:n], np.isin(sets[:n], [*sets[:n][is_seen], *sets[n:]])


def _margin(scores: np.ndarray, classes: list[str], true: str) -> float:
    """A class that the model does not know is no telling mistake, and comes last."""
    return float(scores.max() - scores[classes.index(true)]) if true in classes else -1.0


def _warnings(lines: pd.DataFrame, unknown: list[str]) -> list[str]:
    warnings = []
    if lines["seen"].isna().all():
        warnings.append(
            "this model does not record its training images, so some may be among these."
        )
    elif len(seen := lines["path"][lines["seen"]]):
        effect = "and are left out of the scores"
        if len(seen) == len(lines):
            effect = "which flatters the scores (fit with hold_out=0.25)"
        warnings.append(
            f"{len(seen):,} of the {len(lines):,} images were in the training set or are "
            f"duplicates, {effect}: {abbreviate_list(seen, 3)}."
        )
    if unknown:
        count = lines["true"].isin(unknown).sum()
        warnings.append(
            f"the model does not know {abbreviate_list(unknown)}, "
            f"so {count:,} image(s) count as mistakes."
        )
    return warnings
