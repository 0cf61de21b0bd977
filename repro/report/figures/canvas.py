"""What all figures share: one style, grids of small images, and files that repeat byte for byte."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from repro.experiment.schema import METRICS
from repro.support.files import atomic

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
MARKERS = "osD^vPX"
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "text.parse_math": False,  # a class may be named "$5"
    "svg.fonttype": "none",
    "svg.hashsalt": "repro",
    "pdf.fonttype": 42,
}
UNDATED: dict[str, Any] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

styled = matplotlib.rc_context(STYLE)


@dataclass(frozen=True)
class Plate:
    """A figure of the report."""

    name: str  # of its file
    caption: str
    figure: Figure


def marker_style(number: int) -> dict[str, Any]:
    """Shapes and colours come round at different rates, so that 56 rows all look different."""
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linestyle": "none"}


def metric_label(metric: str) -> str:
    name = METRICS[metric]
    return f"{name[0].upper()}{name[1:]}, %"


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


@styled
def figure_bytes(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    out = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a class's name may be in any script
        figure.savefig(out, format=kind, dpi=dpi, metadata=UNDATED.get(kind))
    return out.getvalue()


def write_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as file:
        file.write(figure_bytes(figure, path.suffix[1:].lower()))


def write_side_by_side(figures: Sequence[Figure], path: Path) -> None:
    """One PNG on white, for places that show no PDF."""
    parts = [Image.open(io.BytesIO(figure_bytes(figure, "png", dpi=175))) for figure in figures]
    sheet = Image.new("RGB", (sum(p.width for p in parts), max(p.height for p in parts)), "white")
    for number, part in enumerate(parts):
        sheet.paste(part, (sum(p.width for p in parts[:number]), 0))
    with atomic(path) as file:
        sheet.save(file, "png", optimize=True)


def show_tiles(
    axes: Any, tiles: Sequence[np.ndarray] | np.ndarray, title: str, across: int
) -> None:
    """Tiles (channels, h, w), each stretched to full contrast. Three channels are a colour."""
    planes = [t if len(t) == 3 else np.hstack(list(t))[None].repeat(3, axis=0) for t in tiles]
    _, h, w = planes[0].shape
    gap = max(1, h // 12)
    sheet = np.ones((-(-len(planes) // across) * (h + gap) - gap, across * (w + gap) - gap, 3))
    for number, plane in enumerate(planes):
        y, x = number // across * (h + gap), number % across * (w + gap)
        spread = np.ptp(plane)
        stretched = (plane - plane.min()) / spread if spread > 1e-9 else 0 * plane + 0.5
        sheet[y : y + h, x : x + w] = stretched.transpose(1, 2, 0)
    axes.imshow(sheet, interpolation="none")
    axes.set_title(title, loc="left")
    axes.set_axis_off()
