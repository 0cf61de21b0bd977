"""Substitutes for the MNIST variations, after Larochelle et al. (2007), made from a fixed seed.

`basic` draws digits from all 70,000 of MNIST, and `rot` rotates them by a uniform angle. `bg-rand`
takes the brighter of a digit and uniform noise, `bg-img` of a digit and a patch of a bundled
photograph, and `bg-img-rot` rotates the digit first. `rect` outlines a tall or a wide rectangle,
whose sides differ by 3 pixels or more, and `rect-img` has one patch inside it and another outside.
`convex` has one convex polygon, or a union of triangles that fills under 90% of its hull.

Images are bytes here; the table's view scales them to [0, 1].
"""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from repro.data.dataset import Dataset
from repro.data.readers import mnist
from repro.support.errors import InputError, require_known

SIDE = 28
DIGITS = ("basic", "rot", "bg-rand", "bg-img", "bg-img-rot")
SHAPES = ("rect", "rect-img", "convex")
MIN_PATCH_DEVIATION = 0.1 * 255  # below this a patch counts as flat
Rng = np.random.Generator


def read(folder: Path, variation: str, n_train: int, n_test: int) -> Dataset:
    require_known("dataset.variation", [variation], DIGITS + SHAPES)
    rng, n = np.random.default_rng(zlib.crc32(variation.encode())), n_train + n_test
    if variation in DIGITS:
        images, labels = _digits(folder, variation, n, rng)
    else:
        labels = rng.integers(2, size=n)
        draw: Callable[[int, Rng], np.ndarray] = _polygons if variation == "convex" else _rectangle
        images = np.stack([draw(label, rng) for label in labels])
        if variation == "rect":
            images = _outline(images)
        if variation == "rect-img":
            images = np.where(images, _photo_patches(n, rng), _photo_patches(n, rng))
        else:
            images = images * np.uint8(255)
    return Dataset.named(images, labels, parts=np.repeat(["train", "test"], [n_train, n_test]))


def _digits(folder: Path, variation: str, n: int, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    source = mnist.read(folder)
    if len(source.labels) < n:
        raise InputError(
            f"{folder} has {len(source.labels)} digits, not the {n} needed: restore it"
        )
    rows = rng.permutation(len(source.labels))[:n]  # without replacement: none is on both sides
    images = source.images[rows]
    if "rot" in variation:
        turns = zip(images, rng.uniform(0, 360, n), strict=True)
        turned = (Image.fromarray(i).rotate(a, Image.Resampling.BILINEAR) for i, a in turns)
        images = np.stack(list(map(np.asarray, turned)))
    if variation == "bg-rand":
        images = np.maximum(images, rng.integers(256, size=images.shape, dtype=np.uint8))
    if "img" in variation:
        images = np.maximum(images, _photo_patches(n, rng))
    return images, source.labels[rows]


def _photo_patches(n: int, rng: Rng) -> np.ndarray:
    from skimage import data
    from sklearn.datasets import load_sample_images

    photos = [
        *load_sample_images().images,
        data.astronaut(),
        data.camera(),
        data.chelsea(),
        data.coffee(),
    ]
    greys = [np.asarray(Image.fromarray(photo).convert("L")) for photo in photos]
    patches: list[np.ndarray] = []
    while len(patches) < n:
        grey = greys[rng.integers(len(greys))]
        y, x = (rng.integers(size - SIDE + 1) for size in grey.shape)
        if (patch := grey[y : y + SIDE, x : x + SIDE]).std() >= MIN_PATCH_DEVIATION:
            patches.append(patch)
    return np.stack(patches)


def _rectangle(wide: int, rng: Rng) -> np.ndarray:
    """A filled mask whose sides differ by three pixels or more."""
    short = long = 0
    while long - short < 3:
        short, long = sorted(rng.integers(4, SIDE + 1, 2))
    h, w = (short, long) if wide else (long, short)
    y, x = rng.integers(SIDE - h + 1), rng.integers(SIDE - w + 1)
    mask = np.zeros((SIDE, SIDE), bool)
    mask[y : y + h, x : x + w] = True
    return mask


def _outline(masks: np.ndarray) -> np.ndarray:
    around = np.pad(masks, [(0, 0), (1, 1), (1, 1)])
    inner = around[:, :-2, :-2] & around[:, 2:, 2:]
    return masks & ~inner


def _polygons(convex: int, rng: Rng) -> np.ndarray:
    """One convex polygon, or a union of two to four that fills clearly less than its hull."""
    while True:
        count = 1 if convex else rng.integers(2, 5)
        # The parts of a union are smaller, so that area alone says little about the class.
        corners = (
            rng.uniform(0, SIDE, (rng.integers(4, 11) if convex else 3, 2)) for _ in range(count)
        )
        mask = np.logical_or.reduce([_filled_hull(points) for points in corners])
        if mask.sum() >= 2 * SIDE and (
            convex or mask.sum() < 0.9 * _filled_hull(np.argwhere(mask)).sum()
        ):
            return np.asarray(mask)


def _filled_hull(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull

    canvas = Image.new("1", (SIDE, SIDE))
    ImageDraw.Draw(canvas).polygon(points[ConvexHull(points).vertices].ravel().tolist(), fill=1)
    return np.asarray(canvas)
