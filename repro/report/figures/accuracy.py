"""Measured means with their 95% intervals, beside the published ones."""

from typing import Any

import numpy as np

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
        figure.legend(loc="outside right upper", fontsize=8)
    axes.set_title(results.definition["title"], loc="left")
    caption = "Means, with their 95% intervals where there are several trials."
    if any(results.published(place)[0] is not None for place in results.cells):
        source = "second-hand" if results.definition.get("second_hand") else "published"
        caption += f" Hollow markers are {source} figures."
    return Plate(f"{results.name}-accuracy", f"{caption} {results.caveat}".strip(), figure)


def _one_column(axes: Any, results: Results, rows: list[str], column: str) -> None:
    cells = summarise(results).reindex([(row, column) for row in rows])
    means, margins, published = cells[DRAWN].to_numpy().T
    axes.errorbar(means, range(len(rows)), xerr=margins, fmt="o", markersize=4)
    axes.plot(published, range(len(rows)), marker="o", color=COLOURS[0], **HOLLOW)
    axes.set_yticks(range(len(rows)), [results.label(row) for row in rows])
    axes.set(xlabel=metric_label(results.metric), ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)


def _across_columns(axes: Any, results: Results, rows: list[str], columns: list[str]) -> None:
    """Columns that are counts make a logarithmic axis, and rows make curves along it."""
    counts = all(column.isdecimal() and int(column) for column in columns)
    ticks = np.log(np.array(columns, float)) if counts else np.arange(len(columns), dtype=float)
    step = (np.ptp(ticks) * 0.03 if counts else 0.6) / len(rows)
    summary = summarise(results)
    for number, row in enumerate(rows):
        means, margins, published = summary.loc[row].reindex(columns)[DRAWN].to_numpy().T
        x = ticks + (number - (len(rows) - 1) / 2) * step
        style = marker_style(number)
        line = {"linestyle": "-" if counts else "none", "linewidth": 1}
        axes.errorbar(x, means, margins, label=results.label(row), **style | line)
        axes.plot(x, published, **style | HOLLOW)
    labels = [results.columns[column] for column in columns]
    crowded = max(map(len, labels)) > AXIS_CHARACTERS * np.diff(np.sort(ticks)).min() / np.ptp(
        ticks
    )
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(ticks, labels, **slant)
    axes.set(xlabel=results.definition["column_title"], ylabel=metric_label(results.metric))
    axes.grid(axis="y", alpha=0.3)
