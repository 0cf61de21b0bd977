"""Sheets of images as the networks see them: at the working size, with no contrast added."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from repro.data.dataset import Dataset
from repro.data.images import read_images, resize
from repro.report.figures.canvas import new_figure, styled

MAX_CLASSES, MAX_DUPLICATE_SETS, ACROSS = 40, 20, 12
MAX_SIDE = 96
MAX_NAME_LENGTH = 28
BACKGROUND = 0.75, 0.85, 0.95  # tinted, so that a white or black image stands out


def shortened(name: str, maximum: int = MAX_NAME_LENGTH) -> str:
    name = " ".join(name.split())
    return name if len(name) <= maximum else f"…{name[-maximum + 1 :]}"


def displayable(images: np.ndarray, views: Sequence[int] | None = None) -> np.ndarray:
    """(n, h, w, 3) from 0 to 1. Views, and channels that are no colours, lie side by side."""
    if views:
        apart = np.split(images, np.cumsum(views)[:-1], axis=3)
        return np.concatenate(list(map(displayable, apart)), axis=2)
    if images.dtype == np.uint8:
        scaled = images / np.float32(255)
    else:
        scaled = (images - images.min()) / (np.ptp(images) or 1)
    if scaled.ndim == 4 and scaled.shape[3] != 3:
        scaled = np.concatenate(list(np.moveaxis(scaled, 3, 0)), axis=2)
    return scaled if scaled.ndim == 4 else scaled[..., None].repeat(3, axis=3)


def _spread(count: int, maximum: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, maximum)).round().astype(int)


def _thumbnails(images: np.ndarray) -> np.ndarray:
    if images.dtype.kind == "U":
        return read_images(list(map(Path, images)), "RGB", (MAX_SIDE, MAX_SIDE))
    h, w = images.shape[1:3]
    scale = min(1, MAX_SIDE / max(h, w))
    return resize(images, (max(1, round(h * scale)), max(1, round(w * scale))))


@styled
def contact_sheet(data: Dataset) -> Figure:
    """A row a class, with images taken evenly from its first to its last."""
    labels, sizes = _spread(len(data.classes), MAX_CLASSES), np.bincount(data.labels)
    across = max(2, ACROSS // len(data.views or [1]))
    chosen = [np.flatnonzero(data.labels == c)[_spread(int(sizes[c]), across)] for c in labels]
    names = [f"{shortened(data.classes[c])} ({sizes[c]:,})" for c in labels]
    shown = f"{len(labels)} of " if len(labels) < len(sizes) else ""
    return _rows(data, chosen, names, f"{len(data.labels):,} images; {shown}{len(sizes)} classes")


@styled
def duplicates_sheet(data: Dataset, duplicates: np.ndarray) -> Figure:
    """A row a set of duplicates."""
    sets = np.flatnonzero(np.bincount(duplicates) > 1)
    chosen = [
        np.flatnonzero(duplicates == n)[:ACROSS]
        for n in sets[_spread(len(sets), MAX_DUPLICATE_SETS)]
    ]
    names = [shortened(data.name_of(rows[0]), 22) for rows in chosen]
    return _rows(data, chosen, names, f"{len(chosen)} of {len(sets):,} sets of duplicates")


def _rows(data: Dataset, chosen: list[np.ndarray], names: list[str], title: str) -> Figure:
    images = np.concatenate([_thumbnails(data.images[rows]) for rows in chosen])
    tiles = displayable(images, data.views)
    _, h, w, _ = tiles.shape
    gap, across = max(1, h // 12), max(map(len, chosen))
    sheet = np.full((len(chosen) * (h + gap) + gap, across * (w + gap) + gap, 3), BACKGROUND, "f4")
    places = ((row, column) for row, rows in enumerate(chosen) for column in range(len(rows)))
    for (row, column), tile in zip(places, tiles, strict=True):
        y, x = gap + row * (h + gap), gap + column * (w + gap)
        sheet[y : y + h, x : x + w] = tile
    inches = 0.6 / max(h, w / len(data.views or [1]))
    figure = new_figure(
        2.4 + inches * sheet.shape[1], 0.6 + max(0.2 * len(chosen), inches * len(sheet))
    )
    axes = figure.subplots()
    axes.imshow(sheet, interpolation="nearest")
    axes.set_yticks(gap + np.arange(len(chosen)) * (h + gap) + h / 2, names)
    _bare(axes)
    axes.set_title(title, loc="left")
    return figure


@styled
def captioned_sheet(images: np.ndarray, captions: Sequence[str], title: str) -> Figure:
    across = min(6, max(3, len(images)))
    down = max(1, -(-len(images) // across))
    figure = new_figure(1.7 * across, 0.4 + 2.0 * down)
    figure.suptitle(title)
    grid = figure.subplots(down, across, squeeze=False).ravel()
    for axes in grid:
        axes.set_axis_off()
    tiles = displayable(_thumbnails(images)) if len(images) else images
    for axes, tile, caption in zip(grid, tiles, captions, strict=False):
        axes.imshow(tile, interpolation="nearest")
        axes.set_title(caption, fontsize=7, loc="left")
    return figure


def _bare(axes: Any) -> None:
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
