"""What a model gets wrong."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from repro.report.figures.canvas import new_figure, styled
from repro.report.figures.sheets import captioned_sheet, shortened

if TYPE_CHECKING:
    from repro.model.evaluation import Evaluation

MAX_NAMED_CLASSES, MAX_COUNTED_CLASSES = 110, 25
MAX_LABEL_ERRORS = 24


@styled
def confusion_figure(evaluation: "Evaluation") -> Figure:
    """Colour is relative to the true class, so that a small class counts as much as a large one."""
    counts = evaluation.confusion().to_numpy()
    percentages, size = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1), len(counts)
    side = min(14, 3.5 + 0.25 * size)
    figure = new_figure(side + 0.8, side)
    axes = figure.subplots()
    drawn = axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, interpolation="nearest")
    figure.colorbar(drawn, shrink=0.6, label="% of the true class")
    axes.set(xlabel="Predicted class", ylabel="True class")
    if size <= MAX_NAMED_CLASSES:
        names, small = list(map(shortened, evaluation.classes)), min(9, 700 / size)
        axes.set_xticks(range(size), names, rotation=90, fontsize=small)
        axes.set_yticks(range(size), names, fontsize=small)
    for y, x in np.argwhere(counts) if size <= MAX_COUNTED_CLASSES else []:
        colour = "white" if percentages[y, x] > 50 else "black"
        axes.text(x, y, counts[y, x], color=colour, ha="center", va="center", fontsize=8)
    return figure


def mistakes_sheet(evaluation: "Evaluation") -> Figure:
    worst = [mistake for mistake in evaluation.mistakes if mistake.line in evaluation.lines.index]
    count = int((~evaluation.is_right).sum())
    captions = [
        f"{shortened(m.name)}\nis {shortened(m.true, 22)}\ntaken for {shortened(m.predicted, 18)}"
        for m in worst
    ]
    shown = f"{len(worst)} of " if len(worst) < count else ""
    title = f"{shown}{count:,} mistake(s), the worst first" if worst else "No mistakes"
    return captioned_sheet(np.array([mistake.image for mistake in worst]), captions, title)


def label_errors_sheet(lines: pd.DataFrame, images: np.ndarray) -> Figure:
    """`lines` are `suspected_label_errors`."""
    worst = lines[:MAX_LABEL_ERRORS]
    captions = [
        f"{shortened(line.path, 24)}\nlabelled {shortened(line.label, 18)}\n"
        f"looks like {shortened(line.suggested, 16)}"
        for line in worst.itertuples()
    ]
    title = f"{len(worst)} of {len(lines):,} suspected label error(s), the likeliest first"
    return captioned_sheet(images[worst.index.to_numpy(int)], captions, title)
