"""The inside of a fitted network."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from repro.networks.cascade import Cascade
from repro.networks.checks import as_images
from repro.presets.hybridnet import HybridNet
from repro.report.figures.canvas import new_figure, show_tiles, styled

MOST_CODE_MAPS = 16


def branch_names(network: Cascade) -> list[str]:
    if isinstance(network, HybridNet):
        return ["PCA branch", "Tensor branch"]
    if len(network.branches_) == 1:
        return [type(network).__name__]
    kind = "View" if network.branches_[0].view else "Branch"
    return [f"{kind} {number + 1}" for number in range(len(network.branches_))]


@styled
def anatomy(network: Cascade, image: np.ndarray) -> Figure:
    """A column a branch: each layer's filters, their spectra, and one image's code maps."""
    layers, names = len(network.n_filters), branch_names(network)
    heights = [0.3 + 0.6 * -(-count // 9) for count in network.n_filters] + [2.0, 2.4]
    figure = new_figure(5 * len(names), sum(heights))
    grid = figure.subplots(layers + 2, len(names), squeeze=False, height_ratios=heights)
    for name, branch, (*rows, spectra, maps) in zip(names, network.branches_, grid.T, strict=True):
        for layer, (bank, axes) in enumerate(zip(branch.banks, rows, strict=True), start=1):
            show_tiles(axes, bank.weights, f"{name}: filters of layer {layer}", min(9, len(bank)))
            shares = bank.spectrum / (bank.spectrum.max() or 1)
            spectra.plot(np.arange(1, len(bank) + 1), shares, "o-", label=f"layer {layer}")
        spectra.set(xlabel="Filter", ylabel="Share of the largest", ylim=(-0.05, 1.05))
        spectra.set_title(f"{name}: spectra", loc="left")
        spectra.xaxis.set_major_locator(MaxNLocator(integer=True))
        spectra.legend()
        codes = branch.codes(as_images(image))[0, :MOST_CODE_MAPS, None]
        show_tiles(maps, codes.astype(float), f"{name}: code maps", min(4, len(codes)))
    return figure
