"""What the rows with `diagnostics` recorded in their first trial."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps

from repro.report.figures.canvas import Plate, marker_style, new_figure, styled
from repro.results.spectra import spectra_of
from repro.results.table import Results


def diagnostic_plates(results: Results) -> Iterator[Plate]:
    """Of the last column that has any."""
    embedded = {place: c["embedding"] for place, c in results.cells.items() if "embedding" in c}
    if embedded:
        column = list(embedded)[-1][1]
        yield _embeddings(results, column, {r: e for (r, c), e in embedded.items() if c == column})
    claims = list(results.definition.get("spectra", {}).values())
    rows = [claim[side] for claim in claims for side in ("higher", "lower")]
    whole = [c for c in results.columns if rows and all(spectra_of(results, r, c) for r in rows)]
    if whole:
        yield _spectra(results, whole[-1], claims)


@styled
def _embeddings(results: Results, column: str, embeddings: dict[str, Any]) -> Plate:
    figure = new_figure(1 + 3.3 * len(embeddings), 3.4)
    panels = figure.subplots(1, len(embeddings), squeeze=False)[0]
    for axes, (row, embedding) in zip(panels, embeddings.items(), strict=True):
        points, labels = np.array(embedding["points"]), np.array(embedding["labels"])
        for label in np.unique(labels):
            colour = colormaps["tab10"](label % 10)
            name = results.cells[row, column]["classes"][label]
            axes.scatter(*points[labels == label].T, s=6, color=colour, label=name)
        axes.set_title(results.label(row), loc="left")
        axes.set(xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", markerscale=2)
    caption = f"t-SNE of the features of {len(labels):,} test images, in the first trial."
    return Plate(f"{results.name}-embedding", caption, figure)


@styled
def _spectra(results: Results, column: str, claims: list[dict[str, Any]]) -> Plate:
    figure = new_figure(4 * len(claims), 2.8)
    for axes, claim in zip(figure.subplots(1, len(claims), squeeze=False)[0], claims, strict=True):
        for number, row in enumerate((claim["higher"], claim["lower"])):
            branches = spectra_of(results, row, column)[0]
            if claim["measure"] == "eigenvalue":
                values, names = branches[0][-1], ("Filter of the last layer", "Eigenvalue")
            else:
                values, names = np.sqrt(list(map(sum, branches[-1]))), ("Layer", "Core norm")
            ticks, style = np.arange(len(values)) + 1, marker_style(number) | {"linestyle": "-"}
            axes.plot(ticks, values, label=results.label(row), **style)
        axes.set(xlabel=names[0], ylabel=f"{names[1]} for one patch", xticks=ticks)
        axes.set_ylim(bottom=0)
        axes.legend()
    caption = "The filters' spectra in the first trial, after Attn-HybridNet's Figure 3."
    return Plate(f"{results.name}-spectra", caption, figure)
