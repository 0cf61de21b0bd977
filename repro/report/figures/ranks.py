"""Demšar's critical-difference diagram."""

from collections.abc import Iterator
from typing import Any

from repro.report.figures.canvas import COLOURS, Plate, new_figure, styled
from repro.results.ranks import Ranking, ranking
from repro.results.table import Results

LINE_HEIGHT = 0.22  # inches
CAPTION = (
    "Mean ranks over {} data sets; the best is on the left. A bar joins methods that lie within "
    "Nemenyi's critical difference (CD) at 5%, and so are not shown to differ."
)


def rank_plates(results: Results) -> Iterator[Plate]:
    if ranks := ranking(results):
        yield _diagram(results, ranks)


@styled
def _diagram(results: Results, ranks: Ranking) -> Plate:
    (n, k), cliques, critical = ranks.scores.shape, ranks.cliques(), ranks.critical_difference
    half, below_bars = -(-k // 2), 1 + 0.5 * len(cliques)
    bottom = below_bars + half + 0.3
    figure = new_figure(7.0, 0.5 + LINE_HEIGHT * bottom)
    axes: Any = figure.subplots()
    right = max(k, 1 + critical)
    for place, (row, rank) in enumerate(ranks.mean_ranks.items()):
        is_left = place < half
        y, end = (below_bars + place, 1) if is_left else (below_bars + k - 1 - place, right)
        axes.plot([rank, rank, end], [0, y, y], color="black", linewidth=0.7, clip_on=False)
        side = {"xytext": (-4, 0), "ha": "right"} if is_left else {"xytext": (4, 0), "ha": "left"}
        label = f"{results.label(row)} ({rank:.2f})"
        axes.annotate(label, (end, y), textcoords="offset points", va="center", **side)
    for number, span in enumerate(cliques):
        bar = {"linewidth": 3, "solid_capstyle": "round", "clip_on": False}
        axes.plot(span, [0.5 + 0.5 * number] * 2, color=COLOURS[1], **bar)
    axes.plot([1, 1 + critical], [bottom] * 2, "|-", color="black", linewidth=1, clip_on=False)
    axes.text(1 + critical / 2, bottom - 0.2, f"CD = {critical:.2f}", ha="center")
    axes.set(xlim=(1, right), ylim=(bottom + 0.3, 0), xticks=range(1, k + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, k))
    return Plate(f"{results.name}-ranks", f"{CAPTION.format(n)} {results.caveat}".strip(), figure)
