"""The command line, as a user starts it."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from benchmarks.harness import best_of, measure, show

CALTECH_IMAGES, CALTECH_CLASSES, CALTECH_FEATURES = 30_607, 257, 4096
CURET_CLASSES, CURET_VIEWS, CURET_SIDE = 61, 92, 200
PAPER_ROWS = "rows=[pcanet,tfnet,hybridnet,hybridnet-softmax,attn-hybridnet]"


def _command(rounds: int, *arguments: str) -> float:
    command = [sys.executable, "-m", "repro", *arguments]
    return best_of(rounds, lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def startup() -> None:
    """Commands with nothing to compute"""
    show("repro --help", measure(_command, 5, "--help"), "(guide 0.5 s)")
    with TemporaryDirectory() as folder:
        run = "run", "table=digits", f"output_dir={folder}"
        show("repro run table=digits", measure(_command, 1, *run))
        show("the same again, all 120 trials stored", measure(_command, 3, *run), "(guide 3 s)")


def _one_trial(name: str, table: str, folder: str, *settings: str) -> None:
    places = (f"{key}={folder}" for key in ("dataset.path", "output_dir", "cache_dir"))
    show(name, measure(_command, 1, "run", f"table={table}", "trials=1", *places, *settings))


def _write_caltech(folder: Path) -> float:
    """Features as after a ReLU: a class's pattern plus noise, with the negative part cut off."""
    rng, labels = np.random.default_rng(0), np.arange(CALTECH_IMAGES) % CALTECH_CLASSES
    np.save(folder / "labels.npy", labels)
    for view in 1, 2:
        patterns = rng.standard_normal((CALTECH_CLASSES, CALTECH_FEATURES), np.float32)
        noise = rng.standard_normal((CALTECH_IMAGES, CALTECH_FEATURES), np.float32)
        np.save(folder / f"view{view}.npy", np.maximum(patterns[labels] + noise - 1, 0))
    return 0


def caltech() -> None:
    """Generated data of Caltech-256's shape: 30,607 two-view maps, 15,420 for training"""
    with TemporaryDirectory() as folder:
        measure(_write_caltech, Path(folder))  # elsewhere, or every later peak would include it
        settings = "rows=[ccanet-3]", "columns=[60]", "memory_gb=12"
        _one_trial("one three-layer CCANet trial, memory_gb=12", "caltech256", folder, *settings)


def curet() -> None:
    """Generated textures of CUReT's shape: 5,612 images of 200×200"""
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        for sample in range(1, CURET_CLASSES + 1):
            blur, directory = rng.uniform(0.5, 4, 2), Path(folder, f"sample{sample:02}")
            directory.mkdir()
            for view in range(CURET_VIEWS):
                texture = gaussian_filter(rng.standard_normal((CURET_SIDE, CURET_SIDE)), blur)
                pixels = (128 + 40 * texture / texture.std()).clip(0, 255).astype(np.uint8)
                Image.fromarray(pixels).save(directory / f"{sample:02}-{view:03}.png")
        _one_trial("one trial of five rows, with reading", "curet", folder, PAPER_ROWS)
