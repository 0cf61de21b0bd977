"""What a Pillow image shows, whether it came from a file or from the user's own code."""

import numpy as np
from PIL import Image, ImageOps

GREY_MODES = ("1", "L", "LA", "La")


def flattened(image: Image.Image, mode: str) -> Image.Image:
    """Upright, in mode "L" or "RGB". Transparency shows white, or black under pure white."""
    image = ImageOps.exif_transpose(image)
    if not image.has_transparency_data:
        return (image.convert("RGB") if image.mode == "LAB" else image).convert(mode)
    image = (image.convert("LA") if image.mode == "La" else image).convert("RGBA")
    on_white = _laid_on("white", image, mode)
    return _laid_on("black", image, mode) if np.asarray(on_white).min() == 255 else on_white


def _laid_on(colour: str, image: Image.Image, mode: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert(mode)


def as_array(image: Image.Image) -> np.ndarray:
    """Grey or RGB bytes; or the values themselves, if they have more than eight bits."""
    if image.mode[0] in "IF":
        return np.asarray(ImageOps.exif_transpose(image))
    return np.asarray(flattened(image, "L" if image.mode in GREY_MODES else "RGB"))
