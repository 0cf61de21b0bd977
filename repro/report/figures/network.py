"""The inside of a fitted network, and what it makes of an image."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from repro.estimators.base import Estimator
from repro.estimators.pipeline import Pipeline
from repro.features.cascade.network import Cascade
from repro.features.cascade.one_view import HybridNet
from repro.features.patchnet.network import PatchNet
from repro.report.figures.canvas import new_figure, show_tiles, styled
from repro.report.figures.sheets import displayable, shortened
from repro.support.validation import as_images

if TYPE_CHECKING:
    from repro.model.explanation import Explanation

MAX_CODE_MAPS, MAX_FILTERS = 8, 48
ROW_HEIGHT = 2.4  # inches


def branch_names(network: Cascade) -> list[str]:
    if isinstance(network, HybridNet):
        return ["PCA branch", "Tensor branch"]
    if len(network.branches_) == 1:
        return [type(network).__name__]
    kind = "View" if network.branches_[0].view else "Branch"
    return [f"{kind} {number + 1}" for number in range(len(network.branches_))]


@styled
def inspection(estimator: Estimator, explanations: Sequence["Explanation"]) -> Figure:
    """A row an image and, below them, the filters of each network that has any."""
    only_network = estimator.network if isinstance(estimator, Pipeline) else None
    networks = [n for n in estimator.fitted_networks() if isinstance(n, Cascade | PatchNet)]
    heights = [sum(_anatomy_heights(n)) if isinstance(n, Cascade) else ROW_HEIGHT for n in networks]
    heights = [ROW_HEIGHT * len(explanations), *heights] if explanations else heights
    widths = (max(10, 5 * len(n.branches_)) if isinstance(n, Cascade) else 6 for n in networks)
    figure = new_figure(max(widths, default=6), sum(heights) or 1)
    if not heights:
        figure.suptitle("This model has no filters. Give images= to see what decides their class.")
        return figure
    panels = list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights).ravel())
    if explanations:
        ratios = [1, 1.25, 2.2] if isinstance(only_network, Cascade) else [1, 1.25]
        rows = panels.pop(0).subplots(
            len(explanations), len(ratios), squeeze=False, width_ratios=ratios
        )
        for explanation, (plain, heated, *maps) in zip(explanations, rows, strict=True):
            _image_and_heat(plain, heated, explanation)
            if isinstance(only_network, Cascade):
                _code_maps(maps[0], only_network, explanation.views)
    for panel, network in zip(panels, networks, strict=True):
        if isinstance(network, Cascade):
            _anatomy(panel, network)
        else:
            (filters, *_), (h, w, _) = network.filters_, network.image_shape_
            shown = min(MAX_FILTERS, len(filters))
            title = f"PatchNet at {h}×{w} pixels: {shown} of {len(filters)} filters"
            show_tiles(panel.subplots(), filters[:MAX_FILTERS], title, min(12, len(filters)))
    return figure


def _image_and_heat(plain: Any, heated: Any, explanation: "Explanation") -> None:
    (image,) = displayable(explanation.image[None], explanation.view_channels)
    heat = explanation.heat
    plain.imshow(image, interpolation="nearest")
    plain.set_title(shortened(explanation.name), loc="left", fontsize=8)
    score, probability = explanation.score, explanation.probability
    value = f"score {score:.3g}" if probability is None else f"probability {probability:.3f}"
    heated.set_title(f"{shortened(explanation.label)}: {value}", loc="left")
    maximum = np.abs(heat).max() or 1
    drawn = heated.imshow(heat, cmap="RdBu_r", vmin=-maximum, vmax=maximum, interpolation="nearest")
    grey = image[:, : heat.shape[1]].mean(axis=2)
    heated.imshow(grey, cmap="gray", alpha=0.2, interpolation="nearest")
    is_exact = explanation.rest is not None
    meaning = "each pixel's part in the score" if is_exact else "lead lost under occlusion"
    heated.figure.colorbar(drawn, ax=heated, shrink=0.8, label=meaning)
    plain.set_axis_off()
    heated.set_axis_off()


def _code_maps(axes: Any, network: Cascade, views: np.ndarray) -> None:
    """The first of each branch, a branch after the other."""
    each, images = max(1, MAX_CODE_MAPS // len(network.branches_)), as_images(views[None])
    codes = [code for branch in network.branches_ for code in branch.codes(images)[0, :each]]
    title = f"{' and '.join(branch_names(network))}: code maps"
    show_tiles(axes, np.array(codes, float)[:, None], title, min(4, len(codes)))


def _anatomy_heights(network: Cascade) -> list[float]:
    return [0.3 + 0.6 * -(-len(bank) // 9) for bank in network.branches_[0].banks] + [2.0]


def _anatomy(figure: Any, network: Cascade) -> None:
    """A column a branch: each layer's filters, and their spectra."""
    heights, names = _anatomy_heights(network), branch_names(network)
    grid = figure.subplots(len(heights), len(names), squeeze=False, height_ratios=heights)
    for name, branch, (*rows, spectra) in zip(names, network.branches_, grid.T, strict=True):
        for layer, (bank, axes) in enumerate(zip(branch.banks, rows, strict=True), start=1):
            show_tiles(axes, bank.weights, f"{name}: filters of layer {layer}", min(9, len(bank)))
            relative = bank.spectrum / (bank.spectrum.max() or 1)
            spectra.plot(np.arange(1, len(bank) + 1), relative, "o-", label=f"layer {layer}")
        spectra.set(xlabel="Filter", ylabel="Relative to the largest", ylim=(-0.05, 1.05))
        spectra.set_title(f"{name}: spectra", loc="left")
        spectra.xaxis.set_major_locator(MaxNLocator(integer=True))
        spectra.legend()
