"""Generated images that a network can tell apart, and folders of them."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def textures(classes, each, shape=(16, 16), seed=0):
    """Each class is a random pattern, and each image that pattern under noise."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), each)
    patterns = rng.integers(20, 236, (classes, *shape))
    return (patterns[labels] + rng.integers(-8, 9, (len(labels), *shape))).astype(np.uint8), labels


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)


def write_class_folders(folder, images, labels, names=("ant", "bee", "cow")):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save(image, folder / names[label] / f"{number:02}.png")
    return folder


def clouds(n, side=32, seed=0):
    """Random textures that have nothing in common, around 0 with a deviation of 1."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(n, side, side)), (0, 1.2, 1.2))
    return noise / noise.std()


def as_bytes(pixels):
    return np.clip(pixels, 0, 255).astype(np.uint8)
