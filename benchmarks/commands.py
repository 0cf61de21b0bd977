"""Commands and Python calls, as a user starts them."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from benchmarks.harness import against, best_of, measure, show
from benchmarks.processors import BASE, ROUNDS, Install, best_in_turn, checkout, earlier
from repro.data.sources import obtain
from repro.suite import config

CALTECH_IMAGES, CALTECH_CLASSES, CALTECH_FEATURES = 30_607, 257, 4096
CURET_CLASSES, CURET_VIEWS, CURET_SIDE = 61, 92, 200
SIZES = 10, 50  # images of each class
STORED = "run table=digits", "run table=orl columns=200 trials=4"
GOALS = dict.fromkeys(STORED, 2.0) | {"predict, one image": 1.7, "fit, 350 images": 1.3}
ON_IMAGES = {
    "data show": "dataset.path={}",
    "fit": "dataset.path={} model=m",
    "evaluate": "dataset.path={} model=m",
    "predict": "images={} model=m",
    "inspect": "images={} model=m count=1",
}
PREAMBLE = (
    "from repro import *; d = load_dataset('digits'); X, y = d.images[:{0}], d.labels[:{0}]; "
)
CALLS = {
    **{
        name: f"{name}().fit_transform(X)"
        for name in ("Cascade", "PCANet", "TFNet", "HybridNet", "PatchNet")
    },
    **{name: f"{name}().fit_transform(lbp_views(X), y)" for name in ("CCANet", "ODMTCNet")},
    "other views": "channel_views(wavelet_views(X))",
    "AttnHybridNet": "AttnHybridNet().fit(X, y).predict(X)",
    "AutoNet, saved and loaded": "save_model(AutoNet().fit(X, y), 'm'); load_model('m').predict(X)",
    "a stored table": "t = run_table('digits'); summarise(t); to_latex(t); load_results('results')",
}
PAPER_ROWS = "rows=[pcanet,tfnet,hybridnet,hybridnet-softmax,attn-hybridnet]"


def _command(rounds: int, *arguments: str) -> float:
    command = [sys.executable, "-m", "repro", *arguments]
    return best_of(rounds, lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def _write_photographs(folder: Path, each: int) -> None:
    """Class folders of RSSCN7's own files."""
    settings = config.compose_table("field")
    scenes = settings["table"]["columns"]["rsscn7"]["dataset"]
    for first in obtain(scenes, config.dirs_of(settings)).rglob("?001.jpg"):
        (folder / first.parent.name).mkdir(parents=True)
        for file in sorted(first.parent.glob("*.jpg"))[:: 400 // each]:
            shutil.copy(file, folder / first.parent.name)


def _compare(installs: list[Install], name: str, *arguments: str) -> None:
    before, now = best_in_turn(
        installs,
        lambda install: measure(install.python, "-m", "repro", *arguments),
        2 * ROUNDS if name in GOALS else 1,
        attrgetter("seconds"),
    )
    remark = f"{BASE}: {before.seconds:.2f} s, {before.peak_gb:.2f} GB; "
    ratio = before.seconds / now.seconds
    show(name, now, remark + (against(ratio, GOALS[name]) if name in GOALS else f"{ratio:.2f}×"))


def commands() -> None:
    """Every command as a whole process, against the last release"""
    with earlier() as theirs, checkout() as ours, TemporaryDirectory() as folder:
        for each in SIZES:
            _write_photographs(Path(folder, str(7 * each)), each)
        image, both = next(Path(folder).rglob("*.jpg")), [theirs, ours]
        warming = "fit", f"dataset.path={folder}/{7 * SIZES[0]}", "model=m"
        for arguments in warming, *map(str.split, STORED):  # to compile, and to store the trials
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda one, a=arguments: one.python("-m", "repro", *a), both))
        for command in "--help", "list", *STORED, "verify", "report":
            _compare(both, command, *command.split())
        for n in (7 * each for each in SIZES):
            for name, settings in ON_IMAGES.items():
                given = [setting.format(f"{folder}/{n}") for setting in settings.split()]
                _compare(both, f"{name}, {n} images", *name.split(), *given)
        _compare(both, "predict, one image", "predict", "model=m", f"images={image}")


def python_calls() -> None:
    """Every public Python call as a whole process, on 200 and on 1,797 digits"""
    with checkout() as ours:
        for name, call in CALLS.items():
            sizes = [200, 200, 1797] if "X" in call else [200, 200]  # the first run compiles
            timings = [measure(ours.python, "-c", PREAMBLE.format(n) + call) for n in sizes]
            for n, timing in zip(sizes[1:], timings[1:], strict=True):
                show(f"{name}, {n} images" if "X" in call else name, timing)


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
