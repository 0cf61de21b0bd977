"""A manifest's images as one array, at one size and on one scale."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isqrt
from typing import Any

import numpy as np
from PIL import Image

from repro.data.decoding import BadImageError, Picture, Size, opened
from repro.data.images import describe_bad, empty_stack, resize, with_progress
from repro.data.own.manifest import Manifest
from repro.data.own.options import KEPT_IN_MODEL, USUAL_SIDE, Options
from repro.data.own.words import TEST, abbreviate_list
from repro.data.pixel_range import (
    PixelRange,
    extent,
    fitted_range,
    nominal_range,
    stray_range,
    to_bytes,
)
from repro.support import resources
from repro.support.errors import InputError

SHORTEST_SIDE = 16
BRIGHTEST_OF_12_BITS = 4095
CHUNK_VALUES = 2**20
# The networks square and sum pixels in float32. Beyond these, that overflows or rounds them away.
SAFE_SPREAD, SAFE_OFFSET = (1e-4, 1e7), 1e3
REMARKS = {
    "pages": "have several pages, of which only the first is read (see dataset.page)",
    "channels": "have further channels, which are not read (see dataset.channels)",
    "alpha": "have transparency, which shows white (if that channel is data, see dataset.channels)",
    "clipped": "have pixels beyond the scale, which were clipped (see dataset.pixel_range)",
    "dark": "have 16 bits but use 12 or fewer, and are nearly black (see dataset.pixel_range)",
}


def default_shape(shapes: Sequence[Sequence[int]], longest: int = USUAL_SIDE) -> Size:
    """The median shape, scaled if need be to bring its sides between 16 and `longest` pixels."""
    sides = np.median(shapes, axis=0)
    scale = min(max(1, SHORTEST_SIDE / sides.min()), longest / sides.max())
    h, w = np.rint(sides * scale).clip(min=SHORTEST_SIDE)
    return int(h), int(w)


@dataclass
class PixelReader:
    """Reads images, at once or in batches, and remembers what there is to say about them."""

    options: Options
    pixel_range: PixelRange | None = None
    stored_shapes: list[Size] = field(default_factory=list)
    _bad: dict[str, BadImageError] = field(default_factory=dict)
    _remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _scaled: bool = False

    def __post_init__(self) -> None:
        self.pixel_range = self.options.pixel_range

    def whole_set(self, manifest: Manifest, shape: Size | None) -> tuple[Manifest, np.ndarray]:
        """The readable images, on a scale found from all but the test part."""
        sets_scale = (manifest.frame["split"] != TEST).to_numpy()
        if (stack := manifest.pixels) is not None:
            self.stored_shapes = [stack.shape[1:3]]
            if not self.pixel_range and _breaks_arithmetic(stack):
                extents = np.array([extent(stack[row]) for row in np.flatnonzero(sets_scale)])
                self.pixel_range = fitted_range(extents, stack.dtype.kind == "f")
            elif not self.pixel_range and stack.dtype != np.uint8:
                self.pixel_range = stray_range(stack if sets_scale.all() else stack[sets_scale])
            images = self.of_array(manifest, shape or self._default_shape(len(manifest.frame)))
        else:
            mode = self._survey(manifest, sets_scale)
            if not self.stored_shapes:
                raise self._refusal()
            manifest, images = self.of_files(
                manifest,
                mode,
                shape or self._default_shape(len(manifest.frame)),
            )
        self.check()
        return manifest, without_colour(images, stack)

    def _default_shape(self, n: int) -> Size:
        longest = self.options.longest_side
        if most := self.options.most_pixels:
            longest = min(longest, max(USUAL_SIDE, isqrt(most // n)))
        return default_shape(self.stored_shapes, longest)

    def _survey(self, manifest: Manifest, sets_scale: np.ndarray) -> str:
        """Finds the shapes and the scale, and returns the mode that loses nothing."""
        extents, are_floats, mode = defaultdict(list), True, "L"
        lines = list(zip(manifest.frame.itertuples(), sets_scale, strict=True))
        for line, counts in with_progress(lines, "looking at images"):
            try:
                with opened(line.image, self.options.page or 0, self.options.channels) as picture:
                    self.stored_shapes.append(picture.shape)
                    mode = mode if picture.is_grey else "RGB"
                    if not self.pixel_range and (pixels := picture.deep_pixels) is not None:
                        extents[bool(counts)].append(extent(pixels))
                        are_floats &= pixels.dtype.kind == "f"
            except BadImageError as error:
                self._bad[line.name] = error
        if extents:
            self.pixel_range = fitted_range(np.array(extents[True] or extents[False]), are_floats)
        return mode

    def of_files(self, manifest: Manifest, mode: str, shape: Size) -> tuple[Manifest, np.ndarray]:
        """Without the files that cannot be read, which `check` then names."""
        lines, count = list(manifest.frame.itertuples()), 0
        images = empty_stack((len(lines), *shape, *([3] if mode == "RGB" else [])))
        for line in with_progress(lines, "reading images"):
            try:
                with opened(line.image, self.options.page or 0, self.options.channels) as picture:
                    image = picture.flattened(mode, self.pixel_range)
                    self._remark_on(picture, line)
            except BadImageError as error:
                self._bad[line.name] = error
                continue
            images[count] = np.asarray(image.resize(shape[::-1], Image.Resampling.BICUBIC))
            count += 1
        return manifest.only(~manifest.frame["name"].isin(self._bad)), images[:count]

    def _remark_on(self, picture: Picture, line: Any) -> None:
        true_of_it = {
            "pages": picture.pages > 1 and self.options.page is None,
            "channels": picture.spare_channels > 0,
            "alpha": picture.is_transparent,
        }
        if (pixels := picture.deep_pixels) is not None:
            true_of_it |= self._scale_remarks(pixels)
        for remark in filter(true_of_it.get, true_of_it):
            self._remarks[remark].append(line.name)

    def _scale_remarks(self, pixels: np.ndarray) -> dict[str, bool]:
        self._scaled = True
        black, white = self.pixel_range or nominal_range(pixels.dtype)
        least, most = pixels.min().item(), pixels.max().item()
        is_dark = not self.pixel_range and white > 1 and 0 < most <= BRIGHTEST_OF_12_BITS
        return {"clipped": least < black or most > white, "dark": is_dark}

    def of_array(self, manifest: Manifest, shape: Size) -> np.ndarray:
        """Bytes if there is a scale, or if the values are whole and from 0 to 255; else float32."""
        stack = manifest.pixels
        assert stack is not None
        if stack.dtype == np.uint8:
            return resize(stack, shape)
        chunks = _chunks(stack)
        as_bytes = self.pixel_range or all(_are_bytes(stack[rows]) for rows in chunks)
        held = stack.nbytes + 8 * CHUNK_VALUES * 2
        layout = (len(stack), *shape, *stack.shape[3:])
        images = empty_stack(layout, np.uint8 if as_bytes else np.float32, held)
        for rows in chunks:
            chunk = to_bytes(stack[rows], self.pixel_range) if self.pixel_range else stack[rows]
            images[rows] = resize(chunk.astype(images.dtype), shape)
        for name, image in zip(manifest.frame["name"], stack, strict=True):
            if self.pixel_range and self._scale_remarks(image)["clipped"]:
                self._remarks["clipped"].append(name)
        return images

    def check(self) -> None:
        if self._bad and not self.options.skip_unreadable:
            raise self._refusal()

    def _refusal(self) -> InputError:
        return InputError(
            f"{describe_bad(list(self._bad.values()))}: replace them, "
            "or set dataset.skip_unreadable=true"
        )

    def reading(self) -> dict[str, Any]:
        """The settings under which new images become what these became."""
        values = {name: getattr(self.options, name) for name in KEPT_IN_MODEL}
        values["pixel_range"] = list(self.pixel_range) if self.pixel_range else None
        return {name: value for name, value in values.items() if value is not None}

    def notes(self) -> list[str]:
        notes = []
        if self._scaled and self.pixel_range:
            scale = (
                "Pixels of more than 8 bits are on one scale, with {:.8g} black and {:.8g} white."
            )
            notes.append(scale.format(*self.pixel_range))
        for remark, names in self._remarks.items():
            notes.append(f"{len(names):,} image(s) {REMARKS[remark]}: {abbreviate_list(names, 3)}.")
        if self._bad:
            notes.append(
                f"Skipped {len(self._bad):,} unreadable file(s): {abbreviate_list(self._bad, 20)}."
            )
        return notes


def without_colour(images: np.ndarray, source: np.ndarray | None = None) -> np.ndarray:
    """Contiguous, and grey if grey images were saved as RGB. `source` is in memory as well."""
    held = images.nbytes + (0 if source is None or source is images else source.nbytes)
    chunks = (images[rows] for rows in _chunks(images))
    if images.shape[3:] == (3,) and all((chunk == chunk[..., :1]).all() for chunk in chunks):
        images = images[..., 0]
    if images.flags.c_contiguous:
        return images
    copy = empty_stack(images.shape, images.dtype.type, held)
    copy[:] = images
    return copy


def _chunks(stack: np.ndarray) -> list[slice]:
    return resources.slices(len(stack), CHUNK_VALUES // max(1, stack[:1].size))


def _are_bytes(values: np.ndarray) -> bool:
    return bool(0 <= values.min() <= values.max() <= 255) and np.array_equal(
        values, values.astype(np.uint8)
    )


def _breaks_arithmetic(stack: np.ndarray) -> bool:
    least, most = float(stack.min()), float(stack.max())
    is_safe = SAFE_SPREAD[0] <= most - least <= SAFE_SPREAD[1]
    return most > least and not (is_safe and abs(least) <= SAFE_OFFSET * (most - least))
