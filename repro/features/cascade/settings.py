"""What a cascade accepts as its layers, blocks and views."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from repro.features.cascade.branch import Branch
from repro.features.cascade.pooling.blocks import Blocks
from repro.kernels.checks import MAX_SIDE
from repro.support.errors import InputError, plain, require_integer, require_integers

MAX_CODE_MAPS = 4096
MAX_PATCH = 31


def _repeated(
    setting: str, value: Any, count: int, each: str, minimum: int, maximum: int
) -> list[int]:
    """`count` whole numbers, of a setting that gives one for all or lists them."""
    values = plain(value)
    if not isinstance(values, Sequence) or isinstance(values, str | bytes):
        return [require_integer(setting, value, minimum, maximum)] * count
    if len(values) != count:
        raise InputError(f"{setting}={value} is not allowed: give one number, or {each}")
    return [require_integer(f"{setting}[{i}]", v, minimum, maximum) for i, v in enumerate(values)]


def checked_layers(n_filters: Any, patch_size: Any, stride: Any) -> list[tuple[int, int, int]]:
    """The three settings of each layer, as Python numbers."""
    advice = "give one count a layer, as in [8,8]"
    counts = require_integers("n_filters", n_filters, advice, MAX_CODE_MAPS)
    each = f"one for each of the {len(counts)} layers of n_filters"
    sizes = _repeated("patch_size", patch_size, len(counts), each, 2, MAX_PATCH)
    strides = _repeated("stride", stride, len(counts), each, 1, MAX_PATCH)
    return list(zip(counts, sizes, strides, strict=True))


def check_shapes(branch: Branch) -> None:
    for depth, (layer, shape) in enumerate(zip(branch.layers, branch.shapes, strict=False)):
        _, _, h, w = shape
        if layer.patch_size > min(h, w):
            what = "images" if shape[2:] == branch.image_shape[:2] else f"maps of layer {depth + 1}"
            raise InputError(
                f"patch_size={layer.patch_size} is larger than the {h}×{w} {what}: "
                f"use {min(h, w)} or less"
            )
    if branch.n_code_maps > MAX_CODE_MAPS:
        raise InputError(
            f"n_filters={[layer.n_filters for layer in branch.layers]} makes more than "
            f"{MAX_CODE_MAPS} code maps an image: use fewer filters or layers"
        )


def checked_blocks(branch: Branch, block_size: Any, count: Any, overlap: Any) -> Blocks:
    """On the last layer's maps. A `count` decides their size."""
    fraction, (_, _, h, w) = plain(overlap), branch.shapes[-1]
    if not isinstance(fraction, int | float) or not 0 <= fraction < 1:
        raise InputError(
            f"overlap={overlap} is not allowed: use a fraction from 0 up to, but not, 1"
        )
    if count is not None:
        return Blocks.counted(h, w, require_integer("blocks", count, 1), float(fraction))
    tall, wide = _repeated("block_size", block_size, 2, "a height and a width", 1, MAX_SIDE)
    if tall > h or wide > w:
        what = "images" if (h, w) == branch.image_shape[:2] else "maps of the last layer"
        maximum = min(h, w) if tall == wide else [h, w]
        raise InputError(
            f"block_size={block_size} is larger than the {h}×{w} {what}: use {maximum} or less"
        )
    return Blocks(h, w, (tall, wide), float(fraction))


def checked_views(views: Any, channels: int) -> list[range | None]:
    """The channels of each view, or [None] if all of them are one view."""
    if views is None:
        return [None]
    if type(count := plain(views)) is int:
        require_integer("views", count, 1, channels)
        sizes = (channels // count,) * count
    else:
        sizes = require_integers("views", views, "give a count, or each view's channels: [3,1]")
    if sum(sizes) != channels:
        raise InputError(
            f"views={views} does not divide the images' {channels} channel(s): "
            "stack the views on the last axis, and list each one's channels, as in [3,1]"
        )
    starts = np.cumsum([0, *sizes]).tolist()
    return [None] if len(sizes) == 1 else list(map(range, starts, starts[1:]))
