"""New images, brought in batches to the form that a model was trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from repro.data.images import are_blank
from repro.data.own.manifest import Manifest
from repro.data.own.options import Options
from repro.data.own.pixels import without_colour
from repro.data.own.reader import Reader, side_by_side
from repro.support.errors import InputError
from repro.support.pixel_scale import PixelScale
from repro.support.resources import slices
from repro.support.validation import shape_of

MAX_IMAGES, MAX_BYTES = 2048, 2**25  # in a batch
OTHER_SCALE = 30  # times as bright or as dark as the training images


@dataclass(frozen=True)
class ImageForm:
    """What a model's training images were like, as they were read."""

    shape: list[int]
    dtype: str
    peak: float  # the largest magnitude of a pixel
    views: Sequence[int] = ()  # the channels of each, if there are several

    @classmethod
    def of(cls, images: np.ndarray, views: Sequence[int] | None = None) -> "ImageForm":
        shape = images.shape[1:3] if images.shape[3:] == (1,) else images.shape[1:]
        return cls(list(shape), images.dtype.name, PixelScale.of(images).peak, list(views or ()))

    def blank(self) -> np.ndarray:
        return np.zeros(self.shape, self.dtype)


class NewImages:
    """They get the size, channels and type that the training images had."""

    def __init__(self, source: Path, options: Options, form: ImageForm) -> None:
        self.source, self.form, self.like = source, form, form.blank()
        self.reader = Reader(options, form.views)
        self._blank, self._peak = 0, 0.0

    def batches(self, manifest: Manifest) -> Iterator[tuple[Manifest, np.ndarray]]:
        """Unreadable files are named together, after the last batch."""
        each = max(self.like.nbytes, 0 if manifest.pixels is None else manifest.pixels[0].nbytes)
        size, read = min(MAX_IMAGES, MAX_BYTES // each), 0
        for rows in slices(len(manifest.frame), size):
            pixels = None if manifest.pixels is None else manifest.pixels[rows]
            lines = manifest.frame[rows].reset_index(drop=True)
            batch, images = self.read(replace(manifest, frame=lines, pixels=pixels))
            read += len(images)
            if len(images):
                yield batch, images
        self.reader.check()
        if not read:
            raise InputError(f"{self.source} has no image that can be read: check the files")

    def read(self, batch: Manifest) -> tuple[Manifest, np.ndarray]:
        like, shape = self.like, (self.like.shape[0], self.like.shape[1])
        is_one = len(self.reader.readers) == 1
        channels = [shape_of(like[None])[2]] if is_one else self.form.views
        if len(channels) != len(self.reader.readers):
            raise InputError(f"the model has {len(channels)} view(s): check dataset.views")
        if is_one and batch.pixels is not None:
            batch = replace(batch, pixels=_in_mode(batch.pixels, like))
        batch, arrays = self.reader.read(batch, channels, shape)
        images = without_colour(arrays[0]) if like.ndim == 2 else side_by_side(arrays)
        comparable = np.can_cast(images.dtype, like.dtype) and not (
            batch.files and like.dtype != "u1"
        )
        if images.shape[1:] != like.shape or not comparable:
            scale = ", or say what is black and white, as in dataset.pixel_range=[0,1]"
            raise InputError(
                f"{self.source} has {_kind(images)}, but the model was trained on "
                f"{_kind(like[None])}: give images of the same kind and scale"
                + (scale if images.dtype != np.uint8 else "")
            )
        if len(images) and like.dtype != np.uint8 and self.form.peak:
            PixelScale(self.form.peak, is_bytes=False).check(images, str(self.source))
        if len(images):
            self._blank += int(are_blank(images).sum())
            self._peak = max(self._peak, abs(float(images.min())), abs(float(images.max())))
        return batch, images.astype(like.dtype, copy=False)

    def notes(self) -> list[str]:
        return self.reader.notes() + self.warnings()

    def warnings(self) -> list[str]:
        """Reasons not to trust the labels."""
        notes = [f"{self._blank:,} image(s) are blank."] if self._blank else []
        usual = self.form.peak
        if usual and self._peak and not 1 / OTHER_SCALE < self._peak / usual < OTHER_SCALE:
            notes.append(
                f"These pixels reach {self._peak:.4g}, and the training images' {usual:.4g}: "
                "if the scales differ, the labels mean little."
            )
        return notes


def _in_mode(stack: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Colour for a grey model, or grey for a colour one, is converted as an image file would be."""
    if stack.dtype != np.uint8 or {stack.shape[3:], like.shape[2:]} != {(), (3,)}:
        return stack
    mode = "L" if like.ndim == 2 else "RGB"
    return np.array([Image.fromarray(image).convert(mode) for image in stack])


def _kind(images: np.ndarray) -> str:
    depth = "8-bit" if images.dtype == np.uint8 else "floating-point"
    return f"{shape_of(images)[2]}-channel {depth} images"
