"""One scale for a whole set of 12-bit, 16-bit or float images: which value is black, which white.

Scaling each image by itself would erase differences in brightness, which may be what tells the
classes apart.
"""

import numpy as np

PixelRange = tuple[float, float]
STRAY_PIXELS = 0.001  # the fraction of an image that may be hot or dead without widening the scale
STRAY_IMAGES = 0.05  # the same, for images that lie far outside the others
MAX_SURVEYED = 2000  # images
GAPS = "have pixels without data, which were filled with their channel's median"
FAR = 4  # times the usual span


def nominal_range(dtype: np.dtype) -> PixelRange:
    return (0, 1) if dtype.kind == "f" else (0, 65535)


def to_bytes(pixels: np.ndarray, pixel_range: PixelRange | None) -> np.ndarray:
    """Bytes stay as they are. Values outside the range are clipped."""
    if pixels.dtype == np.uint8:
        return pixels
    black, white = pixel_range or nominal_range(pixels.dtype)
    scaled = np.subtract(pixels, black, dtype=float)
    scaled *= 255 / (white - black)
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def filled(image: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """A copy whose gaps hold their channel's median, which moves no scale."""
    medians = np.ma.median(np.ma.masked_array(image, gaps), axis=(0, 1))
    return np.where(gaps, np.ma.filled(medians, 0), image).astype(image.dtype)


def extent(pixels: np.ndarray) -> np.ndarray:
    """An image's least value, the same and its greatest without stray pixels, and its greatest."""
    fractions = 0, STRAY_PIXELS, 1 - STRAY_PIXELS, 1
    return np.quantile(pixels, fractions, method="nearest").astype(float)


def fitted_range(extents: np.ndarray, are_floats: bool) -> PixelRange:
    """From 0 to the top of a bit depth if the set fills enough of that; else its own extremes."""
    minimum, low, high, maximum = extents.T
    bottom = np.quantile(low, STRAY_IMAGES, method="higher")
    top = np.quantile(high, 1 - STRAY_IMAGES, method="lower")
    if top > bottom:
        reach = (FAR - 1) * (top - bottom)
        bottom, top = low[low >= bottom - reach].min(), high[high <= top + reach].max()
        span = top - bottom  # stray pixels count after all if they lie near the rest
        bottom = minimum[minimum >= bottom - span].min(initial=bottom)
        top = maximum[maximum <= top + span].max(initial=top)
    else:
        bottom, top = minimum.min(), maximum.max()
    white = 1 if are_floats and top <= 1 else 2 ** int(np.ceil(max(top, 1))).bit_length() - 1
    if top == bottom or (bottom >= 0 and top - bottom >= white / FAR):
        return 0, white
    return float(bottom), float(top)


def stray_range(images: np.ndarray) -> PixelRange | None:
    """A range without the few pixels that lie far outside the rest, such as −9999 for no data.

    None if there are no such pixels.
    """
    minimum, maximum = float(images.min()), float(images.max())
    extents = np.array([extent(image) for image in images[:: 1 + len(images) // MAX_SURVEYED]])
    black, white = fitted_range(extents, images.dtype.kind == "f")
    return (black, white) if maximum - minimum > FAR**2 * (white - black) else None


def usual_span(images: np.ndarray) -> float:
    """From the darkest pixel to the brightest, without stray ones."""
    black, white = stray_range(images) or (float(images.min()), float(images.max()))
    return white - black
