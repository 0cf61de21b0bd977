"""One view's images as one array, at one size and on one scale."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod
from pathlib import Path

import numpy as np
from PIL import Image

from repro.data.decoding import BadImageError, Picture, Size, opened
from repro.data.images import THREADED_PIXELS, empty_stack, resize, with_progress
from repro.data.own.manifest import Manifest
from repro.data.own.options import USUAL_SIDE, Options
from repro.data.own.words import TEST, abbreviate_list
from repro.data.pixel_range import (
    GAPS,
    PixelRange,
    extent,
    fitted_range,
    nominal_range,
    stray_range,
    to_bytes,
)
from repro.support import resources
from repro.support.errors import InputError
from repro.support.validation import shape_of

MODES = {1: "L", 3: "RGB"}
SHORTEST_SIDE = 16
BRIGHTEST_OF_12_BITS = 4095
CHUNK_VALUES = 2**20
# The networks square and sum pixels in float32. Beyond these, that overflows or rounds them away.
SAFE_SPREAD, SAFE_OFFSET = (1e-4, 1e7), 1e3
REMARKS = {
    "pages": "have several pages, of which only the first is read (see dataset.page)",
    "channels": "have further channels, which are not read (see dataset.channels)",
    "gaps": GAPS,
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
    """Reads one view's images, at once or in batches, and remembers what to say about them."""

    options: Options
    pixel_range: PixelRange | None = None
    stored_shapes: list[Size] = field(default_factory=list)
    bad: dict[str, BadImageError] = field(default_factory=dict)
    _remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _scaled: bool = False

    def survey(self, manifest: Manifest, needs_bytes: bool = False) -> int:
        """Finds the shapes, and a scale from all but the test part. Returns the channels."""
        sets_scale = (manifest.frame["split"] != TEST).to_numpy()
        if (stack := manifest.pixels) is None:
            return self._survey_files(manifest, sets_scale)
        self.stored_shapes = [stack.shape[1:3]]
        if not self.pixel_range and stack.dtype != np.uint8:
            if _breaks_arithmetic(stack) or (needs_bytes and not _are_bytes(stack)):
                extents = np.array([extent(stack[row]) for row in np.flatnonzero(sets_scale)])
                self.pixel_range = fitted_range(extents, stack.dtype.kind == "f")
            else:
                self.pixel_range = stray_range(stack if sets_scale.all() else stack[sets_scale])
        return shape_of(stack)[2]

    def _survey_files(self, manifest: Manifest, sets_scale: np.ndarray) -> int:
        extents, are_floats, channels = defaultdict(list), True, 1
        lines = list(zip(manifest.frame.itertuples(), sets_scale, strict=True))
        for line, counts in with_progress(lines, "looking at images"):
            try:
                with opened(line.image, self.options.page or 0, self.options.channels) as picture:
                    self.stored_shapes.append(picture.shape)
                    channels = max(channels, picture.channels)
                    if not self.pixel_range and (pixels := picture.deep_pixels) is not None:
                        extents[bool(counts)].append(extent(pixels))
                        are_floats &= pixels.dtype.kind == "f"
            except BadImageError as error:
                self.bad[line.name] = error
        if extents:
            self.pixel_range = fitted_range(np.array(extents[True] or extents[False]), are_floats)
        return channels

    def of_files(self, manifest: Manifest, channels: int, shape: Size) -> np.ndarray:
        """A file that cannot be read is added to `bad`, and its image is left undefined."""
        images = empty_stack((len(manifest.frame), *shape, *([channels] if channels > 1 else [])))
        names, paths = manifest.frame["name"].tolist(), manifest.frame["image"].tolist()

        def read(row: int) -> list[str] | BadImageError:
            try:
                with opened(paths[row], self.options.page or 0, self.options.channels) as picture:
                    images[row] = self._pixels(picture, paths[row], channels, shape)
                    return self._remarks_on(picture, channels)
            except BadImageError as error:
                return error

        def in_thread(row: int) -> list[str] | BadImageError | None:
            with suppress(InputError):  # a file too large for a thread's memory is read alone
                return read(row)
            return None

        rows, is_threaded = range(len(names)), prod(shape) >= THREADED_PIXELS and len(names) > 1
        # The filters are the process's, so `opened` alone would restore them in the wrong order.
        with warnings.catch_warnings(action="ignore"):
            found = resources.in_threads(in_thread, rows) if is_threaded else map(read, rows)
            for row, remarks in zip(with_progress(rows, "reading images"), found, strict=True):
                name, remarks = names[row], read(row) if remarks is None else remarks
                if isinstance(remarks, BadImageError):
                    self.bad[name] = remarks
                    continue
                for remark in remarks:
                    self._remarks[remark].append(name)
        return images

    def _pixels(self, picture: Picture, path: Path, channels: int, shape: Size) -> np.ndarray:
        if channels in MODES:
            image = picture.flattened(MODES[channels], self.pixel_range)
            return np.asarray(image.resize(shape[::-1], Image.Resampling.BICUBIC))
        if picture.channels != channels:
            raise BadImageError(
                path, f"of {picture.channels} channel(s), not {channels}; see dataset.channels"
            )
        return resize(to_bytes(np.asarray(picture.content), self.pixel_range)[None], shape)[0]

    def _remarks_on(self, picture: Picture, channels: int) -> list[str]:
        true_of_it = {
            "pages": picture.pages > 1 and self.options.page is None,
            "channels": picture.channels > channels and picture.channels != 3,
            "gaps": picture.has_gaps,
            "alpha": picture.is_transparent,
        }
        if (pixels := picture.deep_pixels) is not None:
            true_of_it |= self._scale_remarks(pixels)
        return [remark for remark, is_true in true_of_it.items() if is_true]

    def _scale_remarks(self, pixels: np.ndarray) -> dict[str, bool]:
        self._scaled = True
        black, white = self.pixel_range or nominal_range(pixels.dtype)
        minimum, maximum = pixels.min().item(), pixels.max().item()
        is_dark = not self.pixel_range and white > 1 and 0 < maximum <= BRIGHTEST_OF_12_BITS
        return {"clipped": minimum < black or maximum > white, "dark": is_dark}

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

    def notes(self) -> list[str]:
        notes = []
        if self._scaled and self.pixel_range:
            scale = (
                "Pixels of more than 8 bits are on one scale, with {:.8g} black and {:.8g} white."
            )
            notes.append(scale.format(*self.pixel_range))
        for remark, names in self._remarks.items():
            notes.append(f"{len(names):,} image(s) {REMARKS[remark]}: {abbreviate_list(names, 3)}.")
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
    minimum, maximum = float(stack.min()), float(stack.max())
    is_safe = SAFE_SPREAD[0] <= maximum - minimum <= SAFE_SPREAD[1]
    return maximum > minimum and not (is_safe and abs(minimum) <= SAFE_OFFSET * (maximum - minimum))
