"""A model's predictions beside the true labels, and what follows from them."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from repro.data.own.manifest import Manifest
from repro.data.own.words import abbreviate_list, normalise_label
from repro.model.model import Model
from repro.support.errors import InputError
from repro.support.escaping import to_csv

MOST_MISTAKES = 24


def accuracy_in_words(is_right: np.ndarray | pd.Series) -> str:
    """With Wilson's interval, which takes the images for independent draws."""
    low, high = binomtest(int(is_right.sum()), len(is_right)).proportion_ci(method="wilson")
    return f"{100 * is_right.mean():.2f}% (95% interval {100 * low:.2f} to {100 * high:.2f})"


@dataclass(frozen=True)
class Mistake:
    name: str
    image: np.ndarray
    true: str
    predicted: str
    margin: float  # by which the predicted class outscored the true one


@dataclass(frozen=True)
class Evaluation:
    lines: pd.DataFrame  # path, true, predicted, score or probability, seen
    classes: list[str]  # the model's, and then any that it does not know
    mistakes: list[Mistake]  # the worst first
    warnings: list[str]

    @property
    def is_right(self) -> pd.Series:
        return self.lines["true"] == self.lines["predicted"]

    def headline(self, which: str) -> list[str]:
        truth, unseen = self.lines["true"], self.is_right[self.lines["seen"].eq(False)]
        lines = [f"Accuracy on the {len(truth):,} {which}: {accuracy_in_words(self.is_right)}"]
        if len(unseen) < len(truth) and len(unseen):
            lines.append(
                f"Accuracy on the {len(unseen):,} that it was not trained on: "
                + accuracy_in_words(unseen)
            )
        balanced, shares = self.is_right.groupby(truth).mean().mean(), truth.value_counts(True)
        lines.append(
            f"Balanced accuracy: {100 * balanced:.2f}%. Always guessing the largest class, "
            f"'{shares.index[0]}', would score {100 * shares.iloc[0]:.2f}%."
        )
        return lines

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
            "predictions": self.lines,
        }
        return {
            f"{name}.csv": to_csv(
                list(frame), frame.astype(object).where(frame.notna(), None).to_dict("records")
            )
            for name, frame in frames.items()
        }


def evaluate(
    model: Model, batches: Iterable[tuple[Manifest, np.ndarray]], skip_seen: bool
) -> Evaluation:
    """Of the images, only the worst mistakes are kept."""
    classes, frames, worst = model.scored_classes, [], list[Mistake]()
    spelling = {normalise_label(name): name for name in classes} | {name: name for name in classes}
    word = "probability" if model.has_probabilities else "score"
    for batch, images in batches:
        seen = model.has_seen(images)
        if skip_seen and seen is None:
            raise InputError("this model does not record its training images: remove skip_seen")
        if skip_seen and seen is not None:
            batch, images, seen = batch.only(~seen), images[~seen], seen[~seen]
        if not len(images):
            continue
        scores, names = model.scores(images), batch.frame["name"]
        true = [
            spelling.get(t) or spelling.get(normalise_label(t), t)
            for t in batch.frame["label"].map(str)
        ]
        predicted = [classes[column] for column in scores.argmax(axis=1)]
        shown = [float(f"{best:.6g}") + 0 for best in model.shown(scores).max(axis=1)]
        columns = {"path": batch.prefix + names, "true": true, "predicted": predicted, word: shown}
        frames.append(pd.DataFrame(columns | {"seen": seen}))
        mistakes = (
            Mistake(name, image.copy(), own, given, _margin(row, classes, own))
            for name, image, own, given, row in zip(
                names, images, true, predicted, scores, strict=True
            )
            if own != given
        )
        worst = heapq.nlargest(MOST_MISTAKES, [*worst, *mistakes], key=attrgetter("margin"))
    if not frames:
        raise InputError(
            "the model was trained on all of these images: give others, or fit with hold_out=0.25"
        )
    lines = pd.concat(frames, ignore_index=True)
    strange = sorted(set(lines["true"]) - set(classes))
    if lines["true"].isin(strange).all():
        raise InputError(
            f"the model knows none of the classes {abbreviate_list(strange)}: "
            f"its own are {abbreviate_list(classes)}"
        )
    return Evaluation(lines, [*classes, *strange], worst, _warnings(lines, strange))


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
        remedy = (
            "skip_seen=true leaves them out" if len(seen) < len(lines) else "fit with hold_out=0.25"
        )
        warnings.append(
            f"{len(seen):,} of the {len(lines):,} images were in the training set, which flatters "
            f"the figures ({remedy}): {abbreviate_list(seen, 3)}."
        )
    if strange:
        count = lines["true"].isin(strange).sum()
        warnings.append(
            f"the model does not know {abbreviate_list(strange)}, "
            f"so {count:,} image(s) count as mistakes."
        )
    return warnings
