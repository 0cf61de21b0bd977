"""Small grey versions of images, and how alike two of them are once they are aligned."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, sparse

from repro.data.images import resize
from repro.data.neighbours import dihedral, unit_rows
from repro.support.resources import run_in_threads, slices

SIDE, COARSE_SIDE = 48, 24
MAX_SHIFT, ANGLES = 5, (-9, -6, -3, 3, 6, 9)  # pixels of `SIDE`, and degrees
SHIFTS = np.linspace(-MAX_SHIFT, MAX_SHIFT, 6 * MAX_SHIFT + 1)
MAX_BLURRED_NOISE = 0.08  # blurring leaves 0.02 of white noise, and more once it is resampled
BATCH_SIZE, BATCH_VALUES = 64, 2**18
MEAN_SAMPLES = 2000
NOISE = 4  # grey levels; fainter detail counts for little
BORDER = 8  # pixels, over which detail fades out: crops differ most there
MIN_SINGULAR_VALUE = 20  # well above that of rounding to bytes


def thumbnails(images: np.ndarray) -> np.ndarray:
    """(n, SIDE, SIDE) grey bytes, each at full contrast: all that finding near-duplicates needs."""
    out = np.empty((len(images), SIDE, SIDE), np.uint8)

    def fill(part: slice) -> None:
        grey = images[part].reshape(*images[part].shape[:3], -1).mean(axis=3, dtype=np.float32)
        small = resize(grey, (SIDE, SIDE))
        small -= small.min(axis=(1, 2), keepdims=True)
        span = small.max(axis=(1, 2), keepdims=True)
        out[part] = np.rint(255 * small / np.where(span > 0, span, 1))

    run_in_threads(fill, slices(len(images), min(BATCH_SIZE, BATCH_VALUES // images[0].size)))
    return out


def tints(images: np.ndarray) -> np.ndarray:
    """(n, channels): how an image's contrast is divided among its channels, as a unit vector."""
    step = max(1, min(images.shape[1:3]) // SIDE)
    spreads = [np.atleast_3d(image[::step, ::step]).std(axis=(0, 1)) for image in images]
    return unit_rows(np.array(spreads, np.float32))


def _blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    blur = ndimage.gaussian_filter1d(np.eye(planes.shape[1], dtype=np.float32), sigma, axis=0)
    return blur @ planes @ blur.T


def _detail(grey: np.ndarray) -> np.ndarray:
    """A difference of Gaussians over its local deviation, which exposure does not change."""
    planes = grey.astype(np.float32)
    band = _blurred(planes, 0.7) - _blurred(planes, 2)
    floor = 0.05 * (band**2).mean((1, 2), keepdims=True) + NOISE**2
    return band / np.sqrt(_blurred(band**2, 3) + floor)


def ranks(grey: np.ndarray) -> np.ndarray:
    """The numerical rank of each thumbnail."""
    parts = (grey[part].astype(np.float32) for part in slices(len(grey), BATCH_SIZE))
    levelled = (planes - planes.mean(axis=(1, 2), keepdims=True) for planes in parts)
    return np.concatenate([np.linalg.matrix_rank(one, MIN_SINGULAR_VALUE) for one in levelled])


def foreground(grey: np.ndarray) -> np.ndarray:
    """The fraction of each thumbnail that differs clearly from its median."""
    return np.array([np.mean(np.abs(plane - np.median(plane)) > 4 * NOISE) for plane in grey])


def centred(grey: np.ndarray) -> np.ndarray:
    """Each thumbnail with what differs from its background moved to the middle."""
    out = np.empty_like(grey)
    for plane, moved in zip(grey, out, strict=True):
        centre = ndimage.center_of_mass((plane - np.median(plane)) ** 2 + 1e-3)
        ndimage.shift(plane, (SIDE - 1) / 2 - np.array(centre), moved, order=1, mode="nearest")
    return out


def _symmetric_mean(planes: np.ndarray) -> np.ndarray:
    return np.mean(dihedral(planes.mean(axis=0, keepdims=True)), axis=0)


def coarse_detail(grey: np.ndarray) -> np.ndarray:
    """(n, COARSE_SIDE, COARSE_SIDE), centred. Small shifts and rotations hardly change it."""
    step = SIDE // COARSE_SIDE
    halves = (
        grey[part].reshape(-1, COARSE_SIDE, step, COARSE_SIDE, step).mean(axis=(2, 4))
        for part in slices(len(grey), BATCH_SIZE)
    )
    planes = np.concatenate(list(map(_detail, halves)))
    return planes - _symmetric_mean(planes)


class Comparison(NamedTuple):
    """Of some pairs of thumbnails, once aligned. A distance is one less a correlation."""

    detail: np.ndarray  # the distance between their fine detail
    blurred: np.ndarray  # and between their blurred grey levels
    is_noise: np.ndarray  # whether their difference is white noise


class Aligner:
    """Aligns pairs of some thumbnails by their fine detail, less the mean of that."""

    def __init__(self, grey: np.ndarray) -> None:
        some = grey[:: 1 + len(grey) // MEAN_SAMPLES]
        sums = [_detail(some[part]).sum(axis=0) for part in slices(len(some), BATCH_SIZE)]
        self.grey, self.mean = grey, _symmetric_mean(np.sum(sums, 0, keepdims=True) / len(some))

    def compare(self, firsts: np.ndarray, seconds: np.ndarray) -> Comparison:
        """Each pair at the best of all eight rotations and flips, small shifts and small angles."""
        out = np.empty((3, len(firsts)), np.float32)
        for part in slices(len(firsts), BATCH_SIZE):
            first, second = self.grey[firsts[part]], self.grey[seconds[part]]
            spectra, each = _spectra(_detail(first) - self.mean), np.arange(len(first))
            variants = np.array(dihedral(_detail(second) - self.mean))
            surfaces = np.array([_correlations(spectra, variant) for variant in variants])
            best = surfaces.max(axis=2).argmax(axis=0)
            rows = variants[best, each].reshape(len(best), -1)
            rotated = (_correlations(spectra, (_rotation(one) @ rows.T).T) for one in ANGLES)
            out[0, part] = 1 - np.max([surfaces[best, each], *rotated], axis=(0, 2))
            shifts = np.unravel_index(surfaces[best, each].argmax(axis=1), (len(SHIFTS),) * 2)
            moved = _interior(np.array(dihedral(second))[best, each], SHIFTS[np.array(shifts)])
            out[1:, part] = _difference(_interior(first, np.zeros((2, 1))), moved)
        return Comparison(out[0].clip(min=0), out[1], out[2] < MAX_BLURRED_NOISE)


def _interior(grey: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """What no shift moves out of the thumbnails, after these (2, n) shifts, as unit vectors."""
    places = np.arange(MAX_SHIFT + 1, SIDE - MAX_SHIFT - 1) - shifts[..., None]
    down, across = (1 - abs(places[..., None] - np.arange(SIDE))).clip(min=0)
    planes = down @ grey @ across.swapaxes(1, 2)
    return unit_rows(planes - planes.mean(axis=(1, 2), keepdims=True)).reshape(planes.shape)


def _difference(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half the energy of the blurred difference, and its fraction of that before blurring."""
    raw, blurred = (
        (d**2).sum(axis=(1, 2)) / 2 for d in (first - second, _blurred(first - second, 2))
    )
    return blurred, blurred / (raw + 1e-9)


def _spectra(planes: np.ndarray) -> np.ndarray:
    ramp = np.minimum(np.arange(SIDE, dtype=np.float32) / BORDER, 1)
    taper = np.minimum(ramp, ramp[::-1])
    windowed = planes.reshape(-1, SIDE, SIDE) * np.outer(taper, taper)
    return fft.rfft2(unit_rows(windowed).reshape(-1, SIDE, SIDE))


def _correlations(spectra: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """(n, shifts²), at every two `SHIFTS`."""
    down, across = (
        np.exp(2j * np.pi * SHIFTS[:, None] * frequencies(SIDE)).astype(np.complex64)
        for frequencies in (fft.fftfreq, fft.rfftfreq)
    )
    across[:, 1:-1] *= 2  # for the half of the spectrum that a real transform leaves out
    products = (spectra * _spectra(planes).conj()).reshape(-1, across.shape[1]) @ across.T
    surfaces = down @ products.reshape(len(spectra), SIDE, -1)
    return surfaces.real.reshape(len(spectra), -1) / SIDE**2


@cache
def _rotation(degrees: float) -> sparse.csr_array:
    """The bilinear rotation of a thumbnail, as a matrix."""
    places = (np.indices((SIDE, SIDE)).reshape(2, -1).T - (SIDE - 1) / 2) @ [1, 1j]
    places = places * np.exp(1j * np.radians(degrees)) + (SIDE - 1) / 2 * (1 + 1j)
    corners = (
        np.floor(places.real) + 1j * np.floor(places.imag) + np.array([[0], [1], [1j], [1 + 1j]])
    )
    weights = (1 - abs((places - corners).real)) * (1 - abs((places - corners).imag))
    y, x = (np.clip(axis, 0, SIDE - 1).astype(int) for axis in (corners.real, corners.imag))
    entries = np.tile(np.arange(SIDE**2), 4), (y * SIDE + x).ravel()
    return sparse.csr_array((weights.ravel(), entries), (SIDE**2, SIDE**2), np.float32)
