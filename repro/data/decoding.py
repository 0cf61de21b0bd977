"""One image file's pixels, however they were saved.

Pillow reads photographs. It loses what scientific files hold beyond three bytes a pixel, so those
become arrays here: TIFF through tifffile, and 16-bit colour PNG through imagecodecs.
"""

import bz2
import io
import logging
import struct
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from repro.data.pixel_range import PixelRange, filled, to_bytes
from repro.support import resources
from repro.support.errors import InputError
from repro.support.pictures import GREY_MODES, flattened

Size = tuple[int, int]
PNG_DEPTH_OFFSET = 24
# Pillow recognises these, but cannot decode them, or only by running another program.
NO_IMAGES = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, ArithmeticError),
    *(RuntimeError, struct.error, zlib.error),
)
HEIF = (".heic", ".heif", ".hif")
NO_HEIF = "HEIC, which needs the 'heic' extra: pip install '.[heic]' in the checkout"
# Those that every build of Pillow reads: none, CCITT, LZW, JPEG, Deflate and PackBits.
PILLOW_COMPRESSIONS = (1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946)
MAX_UNPACKED = 2**27  # bytes of a .bz2
WORKING_BYTES = 16  # a pixel, while an image is turned, laid on white and converted
# EXIF's orientations 2 to 8, as quarter turns anticlockwise after an optional mirroring.
TURNS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


class BadImageError(InputError):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"{self.path} is {self.fault}: replace or remove it"


@cache
def _formats() -> tuple[str, ...]:
    if find_spec("pillow_heif"):
        from pillow_heif import register_heif_opener

        register_heif_opener()
    Image.init()
    return tuple(name for name in Image.ID if name not in NO_IMAGES)


@cache
def _suffixes() -> tuple[str, ...]:
    formats = _formats()
    return (*HEIF, *(s for s, name in Image.registered_extensions().items() if name in formats))


def has_image_suffix(name: str) -> bool:
    return name.lower().removesuffix(".bz2").endswith(_suffixes())


@dataclass(frozen=True)
class Picture:
    content: Image.Image | np.ndarray  # not yet decoded; or upright, (h, w, channels)
    pages: int = 1
    alpha: np.ndarray | None = None  # of an array, as bytes
    has_gaps: bool = False  # pixels without data, which were filled

    @property
    def shape(self) -> Size:
        if isinstance(image := self.content, np.ndarray):
            return image.shape[0], image.shape[1]
        has_exif = image.format != "TIFF"  # Pillow turns TIFFs itself
        turned = has_exif and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.width, image.height) if turned else (image.height, image.width)

    @property
    def deep_pixels(self) -> np.ndarray | None:
        """The pixels, if they are not bytes and so need a scale."""
        is_deep = isinstance(self.content, np.ndarray) and self.content.dtype != np.uint8
        return np.asarray(self.content) if is_deep else None

    @property
    def channels(self) -> int:
        if isinstance(self.content, np.ndarray):
            return int(self.content.shape[2])
        return 1 if self.content.mode in GREY_MODES else 3

    @property
    def is_transparent(self) -> bool:
        if isinstance(self.content, np.ndarray):
            return self.alpha is not None and bool(self.alpha.min() < 255)
        if not self.content.has_transparency_data:
            return False
        return bool(np.asarray(self.content.convert("RGBA").getchannel("A")).min() < 255)

    def flattened(self, mode: str, pixel_range: PixelRange | None = None) -> Image.Image:
        """Upright, in mode "L" or "RGB". Transparency shows white, or black under pure white."""
        if isinstance(self.content, np.ndarray):
            pixels = to_bytes(self.content[..., :3], pixel_range)
            if self.channels == 2 and mode == "RGB":  # as red and green
                pixels = np.pad(pixels, [(0, 0), (0, 0), (0, 1)])
            image = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0])
            if self.alpha is not None:
                image.putalpha(Image.fromarray(self.alpha))
            return flattened(image, mode)
        return flattened(self.content, mode)


@contextmanager
def opened(path: Path, page: int = 0, channels: Sequence[int] | None = None) -> Iterator[Picture]:
    """Faults that show only as the picture is decoded, in the `with` block, are named too."""
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as packed:
            file = _unpacked(packed, path) if path.suffix == ".bz2" else packed
            is_tiff = file.read(4) in TIFF_MARKS
            file.seek(0)
            picture = _scientific_tiff(file, path, page, channels) if is_tiff else None
            yield picture or _by_pillow(file, path, page, channels)
    except Image.DecompressionBombError:
        maximum = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise BadImageError(path, f"larger than {maximum} megapixels") from None
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise BadImageError(path, f"not readable ({error.strerror})") from error
    except DAMAGE as error:
        lacks_extra = path.suffix.lower() in HEIF and not find_spec("pillow_heif")
        raise BadImageError(
            path, NO_HEIF if lacks_extra else "truncated, damaged or no image"
        ) from error


def _unpacked(packed: IO[bytes], path: Path) -> IO[bytes]:
    if len(content := bz2.BZ2File(packed).read(MAX_UNPACKED + 1)) > MAX_UNPACKED:
        raise BadImageError(path, f"over {MAX_UNPACKED >> 20} MB once unpacked")
    return io.BytesIO(content)


def _require_room(path: Path, pixels: int, bytes_each: int = WORKING_BYTES) -> None:
    if pixels > 2 * (Image.MAX_IMAGE_PIXELS or pixels):
        raise Image.DecompressionBombError
    if pixels * bytes_each > 2**24:  # asking is too slow for every small image
        resources.require_memory(pixels * bytes_each, f"decoding {path}", "shrink the image")


def _at_page(file: IO[bytes], path: Path, page: int) -> tuple[Image.Image, int]:
    image = Image.open(file, formats=_formats())
    # A camera's MPO is a JPEG with its preview, and a PSD's frames are its layers.
    pages = 1 if image.format in ("MPO", "PSD") else getattr(image, "n_frames", 1)
    _require_page(path, page, pages)
    if page:
        image.seek(page)
    return image, pages


def _require_page(path: Path, page: int, pages: int) -> None:
    if page >= pages > 0:
        raise BadImageError(path, f"short of the page {page} that dataset.page names (from 0)")


def _by_pillow(file: IO[bytes], path: Path, page: int, channels: Sequence[int] | None) -> Picture:
    image, pages = _at_page(file, path, page)
    _require_room(path, image.width * image.height)
    if (image.format, image.mode) == ("PPM", "RGB") and (
        wide := _wide_ppm(image, file)
    ) is not None:
        return _of_array(wide, path, pages, False, channels)
    is_wide = image.format == "PNG" and image.mode in ("RGB", "RGBA") and _png_depth(file) == 16
    if not (is_wide or image.mode[0] in "IF" or channels):
        return Picture(image, pages)
    _require_room(path, image.width * image.height, WORKING_BYTES * len(image.getbands()))
    if is_wide:
        from imagecodecs import apng_decode, png_decode

        orientation = image.getexif().get(ExifTags.Base.Orientation)
        file.seek(0)
        pixels = apng_decode(file.read(), index=page) if pages > 1 else png_decode(file.read())
        pixels = _upright(pixels, orientation)
    else:
        image = ImageOps.exif_transpose(image)
        pixels = np.atleast_3d(
            np.asarray(image.convert("RGB") if image.mode in ("P", "1") else image)
        )
    return _of_array(pixels, path, pages, pixels.shape[2] in (2, 4), channels)


def _wide_ppm(image: Any, file: IO[bytes]) -> np.ndarray | None:
    """On the scale that Pillow gives a grey PGM of 16 bits. It would reduce colour to bytes."""
    codec, _, offset, arguments = image.tile[0]
    if codec != "ppm" or (white := arguments[-1]) <= 255:
        return None
    file.seek(offset)
    pixels = np.frombuffer(file.read(), ">u2", 3 * image.width * image.height)
    return np.rint(pixels * (65535 / white)).astype(np.uint16).reshape(image.height, -1, 3)


def _png_depth(file: IO[bytes]) -> int:
    """Bits a sample. Pillow would keep only the high byte of colour, and does not say so."""
    file.seek(PNG_DEPTH_OFFSET)
    return file.read(1)[0]


def _upright(pixels: np.ndarray, orientation: Any) -> np.ndarray:
    mirrored, turns = TURNS.get(orientation, (0, 0))
    return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)


def _scientific_tiff(
    file: IO[bytes], path: Path, page: int, channels: Sequence[int] | None
) -> Picture | None:
    """None for an ordinary TIFF."""
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

    for library in "tifffile", "PIL.TiffImagePlugin":  # they log what the error will say
        logging.getLogger(library).setLevel(logging.CRITICAL)
    with TiffFile(file) as tiff:
        _require_page(path, page, pages := len(tiff.pages))
        frame: Any = tiff.pages[page]
        extra, bits = list(frame.extrasamples), frame.bitspersample
        has_alpha = bool(extra) and extra[-1] != EXTRASAMPLE.UNSPECIFIED
        no_data = frame.tags.valueof("GDAL_NODATA")
        if pages > 1 and (stack := _channel_stack(tiff, path, page)):
            return _of_array(stack[0], path, stack[1], False, channels, no_data)
        colours = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
        n_colours = colours.get(frame.photometric)
        is_plain = frame.samplesperpixel - has_alpha == n_colours and frame.dtype in ("u1", "?")
        is_big_endian_bigtiff = tiff.is_bigtiff and tiff.byteorder == ">"
        suits_pillow = frame.compression in PILLOW_COMPRESSIONS and not is_big_endian_bigtiff
        if frame.dtype is None or (suits_pillow and (is_plain or not n_colours)):
            return None
        _require_room(
            path, frame.imagelength * frame.imagewidth, WORKING_BYTES * frame.samplesperpixel
        )
        planes, _, h, w, samples = frame.shaped
        pixels = frame.asarray().reshape(frame.shaped)[:, 0]
        pixels = np.moveaxis(pixels, 0, 2).reshape(h, w, planes * samples)
        pixels = _upright(pixels, frame.tags.valueof("Orientation"))
        if frame.photometric == PHOTOMETRIC.PALETTE:
            pixels = (frame.colormap.T >> 8).astype(np.uint8)[pixels[..., 0].astype(int)]
    if bits < 8 and n_colours:
        pixels, bits = pixels.astype(np.uint8) * np.uint8(255 // (2**bits - 1)), 8
    if has_alpha and extra[-1] == EXTRASAMPLE.ASSOCALPHA:
        pixels = _unmultiplied(pixels)
    if frame.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = pixels.copy()
        pixels[..., 0] = (2**bits - 1 if pixels.dtype.kind == "u" else 1) - pixels[..., 0]
    return _of_array(pixels, path, pages, has_alpha, channels, no_data)


def _channel_stack(tiff: Any, path: Path, page: int) -> tuple[np.ndarray, int] | None:
    """ImageJ and OME keep a channel a page. Gives one plane's channels, and the planes' count."""
    series = tiff.series[0]
    if "C" not in series.axes or not series.axes.endswith("YX"):
        return None
    pages = np.arange(prod(series.shape[:-2])).reshape(series.shape[:-2])
    planes = np.moveaxis(pages, series.axes.index("C"), -1).reshape(-1, series.sizes["channel"])
    _require_page(path, page, len(planes))
    _require_room(path, prod(series.shape[-2:]), WORKING_BYTES * planes.shape[1])
    layers = [series.asarray(key=int(number)) for number in planes[page]]
    return np.stack(layers, axis=2), len(planes)


def _unmultiplied(pixels: np.ndarray) -> np.ndarray:
    """Colours that were stored times their alpha, as they were before."""
    opaque = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    alpha = pixels[..., -1:]
    colours = np.minimum(pixels[..., :-1] * (opaque / np.where(alpha > 0, alpha, opaque)), opaque)
    return np.dstack([colours.astype(pixels.dtype), alpha])


def _of_array(
    pixels: np.ndarray,
    path: Path,
    pages: int,
    has_alpha: bool,
    channels: Sequence[int] | None,
    no_data: str | None = None,
) -> Picture:
    if channels and max(channels) >= pixels.shape[2]:
        raise BadImageError(path, "short of a channel that dataset.channels names (from 0)")
    alpha = to_bytes(pixels[..., -1], None) if has_alpha and not channels else None
    pixels = pixels[..., list(channels) if channels else slice(pixels.shape[2] - has_alpha)]
    gaps = np.isnan(pixels) | (pixels == float(no_data or "nan"))
    if pixels.dtype.kind == "c" or gaps.all() or np.isinf(pixels[~gaps]).any():
        raise BadImageError(path, "without data, or spoilt by infinite or complex pixels")
    return Picture(filled(pixels, gaps) if gaps.any() else pixels, pages, alpha, bool(gaps.any()))
