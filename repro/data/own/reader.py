"""A manifest's samples as one array, with their views' channels side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import isqrt, prod
from typing import Any

import numpy as np

from repro.data.decoding import Size, opened
from repro.data.images import describe_bad
from repro.data.own.manifest import Manifest
from repro.data.own.options import KEPT_IN_MODEL, USUAL_SIDE, Options
from repro.data.own.pixels import PixelReader, default_shape, without_colour
from repro.data.own.words import abbreviate_list
from repro.support.errors import InputError
from repro.support.validation import shape_of


class Reader:
    """Each view has a `PixelReader`, and so a scale, of its own. `views` counts their channels."""

    def __init__(self, options: Options, views: Sequence[int] = ()) -> None:
        counts = [count for count in options.views or [] if isinstance(count, int)]
        self.options, self.views, n = options, tuple(counts or views), len(options.views or [0])
        ranges = options.pixel_range
        ranges = ranges if isinstance(ranges, list) else [ranges] * n
        if len(ranges) != n:
            raise InputError(f"dataset.pixel_range has {len(ranges)} ranges for {n} view(s)")
        if counts and options.channels and len(options.channels) != sum(counts):
            raise InputError(f"dataset.views={counts} does not add up to dataset.channels")
        self.readers = [PixelReader(options, pixel_range) for pixel_range in ranges]
        for reader, (start, stop) in zip(self.readers, _spans(counts), strict=False):
            channels = list(options.channels or range(stop))[start:stop]
            reader.options = options.model_copy(update={"channels": channels})

    def whole_set(self, manifest: Manifest, shape: Size | None) -> tuple[Manifest, np.ndarray]:
        """The readable samples. Their size, scales and channels are found from them."""
        self._check_counts(manifest)
        views = zip(self.readers, self._apart(manifest), strict=True)
        channels = [
            reader.survey(view, needs_bytes=len(self.readers) > 1) for reader, view in views
        ]
        if not all(reader.stored_shapes for reader in self.readers):
            raise self._refusal()
        read, arrays = self.read(
            manifest, channels, shape or self.default_shape(len(manifest.frame))
        )
        self.check()
        if not (self.views or manifest.channels):
            arrays = [without_colour(array, manifest.pixels) for array in arrays]
        self.views = tuple(shape_of(a)[2] for a in arrays) if arrays[1:] else manifest.channels
        return read, side_by_side(arrays)

    def read(
        self, manifest: Manifest, channels: Sequence[int], shape: Size
    ) -> tuple[Manifest, list[np.ndarray]]:
        """Each view's images, without the samples that `check` will name."""
        arrays = [
            reader.of_files(view, count, shape) if view.files else reader.of_array(view, shape)
            for reader, view, count in zip(
                self.readers, self._apart(manifest), channels, strict=True
            )
        ]
        is_read = ~manifest.frame["name"].isin(self._bad).to_numpy()
        return manifest.only(is_read), [a if is_read.all() else a[is_read] for a in arrays]

    def _apart(self, manifest: Manifest) -> Iterator[Manifest]:
        frame, stack, is_one = manifest.frame, manifest.pixels, len(self.readers) == 1
        if stack is None:
            for number in range(len(self.readers)):
                files = zip(frame["image"], frame["views"], strict=True)
                images = [views[number] if views else image for image, views in files]
                yield replace(manifest, frame=frame.assign(image=images))
            return
        if chosen := self.options.channels:
            if max(chosen) >= shape_of(stack)[2]:
                raise InputError(f"dataset.channels={chosen} names one that the arrays lack")
            stack = stack.reshape(*stack.shape[:3], -1)[..., chosen]
        counts = (shape_of(stack)[2],) if is_one else manifest.channels or self.views
        if (len(counts), sum(counts)) != (len(self.readers), shape_of(stack)[2]):
            raise self._misfit(shape_of(stack)[2])
        for start, stop in _spans(counts):
            view = stack if stack.ndim == 3 else stack[..., start:stop]
            yield replace(manifest, pixels=view[..., 0] if view.shape[3:] == (1,) else view)

    def _check_counts(self, manifest: Manifest) -> None:
        """Counts that leave out some channels of a file must say which."""
        if self.views and manifest.files and not (self.options.view_names or self.options.channels):
            with opened(manifest.files[0], self.options.page or 0) as picture:
                if picture.channels != sum(self.views):
                    raise self._misfit(picture.channels)

    def _misfit(self, channels: int) -> InputError:
        return InputError(
            f"dataset.views={self.options.views} does not divide these {channels} channel(s): "
            "name an array for each view, or list counts that add up, as in [3,1]"
        )

    def default_shape(self, n: int, longest: int | None = None) -> Size:
        """That of the largest view."""
        longest = longest or self.options.longest_side
        if maximum := self.options.most_pixels:
            longest = min(longest, max(USUAL_SIDE, isqrt(maximum // n)))
        return max((default_shape(one.stored_shapes, longest) for one in self.readers), key=prod)

    @property
    def _bad(self) -> dict[str, Any]:
        return {name: error for reader in self.readers for name, error in reader.bad.items()}

    def check(self) -> None:
        if self._bad and not self.options.skip_unreadable:
            raise self._refusal()

    def _refusal(self) -> InputError:
        remedy = "replace them" + self.options.or_set("skip_unreadable=true")
        return InputError(f"{describe_bad(list(self._bad.values()))}: {remedy}")

    def reading(self) -> dict[str, Any]:
        """The settings under which new images become what these became."""
        values = {name: getattr(self.options, name) for name in KEPT_IN_MODEL}
        ranges = [reader.pixel_range and list(reader.pixel_range) for reader in self.readers]
        values["pixel_range"] = ranges if len(ranges) > 1 else ranges[0]
        return {name: value for name, value in values.items() if value is not None}

    def notes(self) -> list[str]:
        names = self.options.view_names or [str(n + 1) for n in range(len(self.readers))]
        notes = [
            f"View {name}: {note}" if len(names) > 1 else note
            for name, reader in zip(names, self.readers, strict=True)
            for note in reader.notes()
        ]
        if bad := self._bad:
            notes.append(f"Skipped {len(bad):,} unreadable file(s): {abbreviate_list(bad, 20)}.")
        return notes


def side_by_side(arrays: list[np.ndarray]) -> np.ndarray:
    if len(arrays) == 1:
        return arrays[0]
    return np.concatenate(
        [array.reshape(*array.shape[:3], shape_of(array)[2]) for array in arrays], axis=3
    )


def _spans(counts: Sequence[int]) -> Iterator[tuple[int, int]]:
    return pairwise(accumulate(counts, initial=0))
