"""Measured means with their 95% intervals, beside the published ones."""

from typing import Any

import numpy as np
import pandas as pd

from repro.report.figures.canvas import (
    COLOURS,
    Plate,
    marker_style,
    metric_label,
    new_figure,
    styled,
)
from repro.results.summary import summarise
from repro.results.table import Results

DRAWN = ["mean", "margin", "published_mean"]
AXIS_CHARACTERS = 30  # that fit side by side under the axis
HOLLOW: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "none", "markersize": 7}


@styled
def accuracy_plate(results: Results) -> Plate:
    columns = [c for c in results.columns if any(c == column for _, column in results.cells)]
    rows = [r for r in results.rows if any(r == row for row, _ in results.cells)]
    figure = new_figure(6.2, max(3.4, 0.6 + 0.24 * len(rows)))
    axes = figure.subplots()
    if len(columns) == 1:
        _one_column(axes, results, rows, columns[0])
    else:
        _across_columns(axes, results, rows, columns)
        figure.legend(loc="outside right center", fontsize=8)
    axes.set_title(results.definition["title"], loc="left")
    caption = "Means, with their 95% intervals where there are several trials."
    if any(results.published(place)[0] is not None for place in results.cells):
        source = "second-hand" if results.definition.get("second_hand") else "published"
        caption += f" Hollow markers are {source} accuracies."
    return Plate(f"{results.name}-accuracy", f"{caption} {results.caveat}".strip(), figure)


def _one_column(axes: Any, results: Results, rows: list[str], column: str) -> None:
    cells = summarise(results).reindex([(row, column) for row in rows])
    means, margins, published = cells[DRAWN].to_numpy().T
    axes.errorbar(means, range(len(rows)), xerr=margins, fmt="o", markersize=4)
    axes.plot(published, range(len(rows)), marker="o", color=COLOURS[0], **HOLLOW)
    axes.set_yticks(range(len(rows)), [results.label(row) for row in rows])
    axes.set(xlabel=metric_label(results.metric), ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)


def _positions(columns: list[str]) -> np.ndarray | None:
    """Of columns that are numbers. The axis is logarithmic if they span a factor of 4 or more."""
    values = pd.to_numeric(columns, errors="coerce").astype(float)
    if not np.isfinite(values).all() or len(set(values)) < len(values):
        return None
    return np.log(values) if 0 < 4 * values.min() <= values.max() else values


def _across_columns(axes: Any, results: Results, rows: list[str], columns: list[str]) -> None:
    """Columns that are numbers make an axis, and rows make curves along it."""
    ticks, summary = _positions(columns), summarise(results)
    is_curve = ticks is not None
    ticks = np.arange(len(columns), dtype=float) if ticks is None else ticks
    step = (np.ptp(ticks) * 0.03 if is_curve else 0.6) / len(rows)
    for number, row in enumerate(rows):
        cells, label = summary.loc[row].reindex(columns)[DRAWN], results.label(row)
        if repeated := [column for alike in results.repeats(row) for column in alike[1:]]:
            cells.loc[repeated] = np.nan  # a flat curve would claim that the setting was tried
            label += " (setting does not apply)"
        means, margins, published = cells.to_numpy().T
        x = ticks + (number - (len(rows) - 1) / 2) * step
        style = marker_style(number)
        line = {"linestyle": "-" if is_curve else "none", "linewidth": 1}
        axes.errorbar(x, means, margins, label=label, **style | line)
        axes.plot(x, published, **style | HOLLOW)
    labels = [results.columns[column] for column in columns]
    crowded = max(map(len, labels)) > AXIS_CHARACTERS * np.diff(np.sort(ticks)).min() / np.ptp(
        ticks
    )
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(ticks, labels, **slant)
    axes.set(xlabel=results.definition["column_title"], ylabel=metric_label(results.metric))
    axes.grid(axis="y", alpha=0.3)
