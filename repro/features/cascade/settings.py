"""What a cascade accepts as its geometry, filter counts and views."""

from math import prod
from typing import Any

import numpy as np

from repro.features.cascade.pooling.blocks import LARGEST_SIDE
from repro.support.errors import InputError, plain, require_integer, require_integers
from repro.support.state import Shape
from repro.support.validation import check_channels_last

MOST_CODE_MAPS = 4096
LARGEST_PATCH = 31


def checked_geometry(
    shape: Shape, patch_size: Any, block_size: Any, overlap: Any
) -> tuple[int, int, float]:
    """The three settings as Python numbers."""
    check_channels_last(shape)
    h, w, _ = shape
    k = require_integer("patch_size", patch_size, 3, LARGEST_PATCH)
    if k % 2 == 0:
        raise InputError(f"patch_size={k} is even: use an odd size, such as {k + 1}")
    block = require_integer("block_size", block_size, 1, LARGEST_SIDE)
    for setting, side in ("patch_size", k), ("block_size", block):
        if side > min(h, w):
            raise InputError(
                f"{setting}={side} is larger than the {h}×{w} images: use {min(h, w)} or less"
            )
    share = plain(overlap)
    if not isinstance(share, int | float) or not 0 <= share < 1:
        raise InputError(f"overlap={overlap} is not allowed: use a share from 0 up to, but not, 1")
    return k, block, float(share)


def checked_filter_counts(n_filters: Any) -> tuple[int, ...]:
    advice = "give one count a layer, as in [8,8]"
    counts = require_integers("n_filters", n_filters, advice, MOST_CODE_MAPS)
    if prod(counts[:-1]) > MOST_CODE_MAPS:
        raise InputError(
            f"n_filters={list(counts)} makes more than {MOST_CODE_MAPS} code maps an image: "
            "use fewer filters or layers"
        )
    return counts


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
            f"views={views} does not share out the images' {channels} channel(s): "
            "stack the views on the last axis, and list each one's channels, as in [3,1]"
        )
    starts = np.cumsum([0, *sizes]).tolist()
    return [None] if len(sizes) == 1 else list(map(range, starts, starts[1:]))
