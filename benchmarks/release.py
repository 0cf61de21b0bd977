"""Whole commands against the first release, and compiled for other processors."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.harness import Timing, against, best_of, measure, show
from repro.errors import UnavailableError
from repro.kernels.compiler import has_features

RELEASE = "55609b4"
ROOT = Path(__file__).parents[1]
SMALL = "dataset.size=12 trials=1"  # the same kernels on little work
ORL, ETH = "table=orl columns=[200] trials=3", "table=eth80 columns=[1000] trials=1"
RELEASED_ROWS = "rows=[pcanet,tfnet,hybridnet,hybridnet-softmax,attn-hybridnet]"
TARGETS = {
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+popcnt"},
    "generic": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}


class Install:
    """A copy of the package with nothing compiled yet."""

    def __init__(self, folder: Path, settings: dict[str, str] | None = None) -> None:
        self.folder = folder
        places = {
            "PYTHONPATH": str(folder),
            "NUMBA_CACHE_DIR": str(folder / "compiled"),
            "REPRO_DATA": str(Path(os.environ.get("REPRO_DATA", "datasets")).absolute()),
        }
        self.environment = os.environ | places | (settings or {})

    def python(self, *arguments: str) -> float:
        command = [sys.executable, *arguments]
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True}
        runs = []
        seconds = best_of(1, lambda: runs.append(subprocess.run(command, **options)))
        if runs[0].returncode:
            raise RuntimeError(runs[0].stderr.decode())
        return seconds

    def read(self, *table: str) -> None:
        """Download and cache a table's data, which is not to be timed."""
        self.python("-c", f"from benchmarks.harness import table_data; table_data{table}")

    def run(self, settings: str) -> tuple[Timing, list[list[int]]]:
        """The time of `repro run` from an empty store, and the predictions of its trials."""
        output = mkdtemp(dir=self.folder)
        timing = measure(
            self.python, "-m", "repro", "run", *settings.split(), f"output_dir={output}"
        )
        trials = (json.loads(file.read_bytes()) for file in Path(output).glob(".store/*.json"))
        return timing, sorted(trial["predictions"] for trial in trials)


@contextmanager
def _checkout(settings: dict[str, str] | None = None) -> Iterator[Install]:
    with TemporaryDirectory() as folder:
        for name in "repro", "conf", "benchmarks":
            shutil.copytree(ROOT / name, Path(folder, name), ignore=lambda *_: ["__pycache__"])
        yield Install(Path(folder), settings)


@contextmanager
def _release() -> Iterator[Install]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise UnavailableError(f"this needs a clone that has commit {RELEASE}")
    with TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Install(Path(folder))


def _agreement(first: list[list[int]], second: list[list[int]]) -> str:
    return "same predictions" if first and first == second else "PREDICTIONS DIFFER"


def _compare(installs: list[Install], settings: str, target: float, small: str | None) -> None:
    """With `small` settings, a first run compiles the kernels."""
    print(f"  {settings}{'' if small else ', with nothing compiled yet'}", flush=True)
    for install in installs if small else []:
        install.run(f"{settings} {small}")
    (before, expected), (now, predictions) = (install.run(settings) for install in installs)
    show(f"  {RELEASE}", before)
    ratio = against(before.seconds / now.seconds, target)
    show("  this checkout", now, f"{ratio}, {_agreement(expected, predictions)}")


def release() -> None:
    """Whole commands against the first release"""
    with _release() as old, _checkout() as new:
        for install in old, new:
            install.read("orl", "trials=1")
            install.read("eth80", "trials=1")
        _compare([old, new], "table=orl rows=[odmtcnet-2] columns=[200] trials=1", 2, None)
        _compare([old, new], ORL, 1.5, SMALL)
        _compare([old, new], ETH, 1.8, SMALL)


def release_attention() -> None:
    """Rotated MNIST, which is mostly attention, against the first release"""
    with _release() as old, _checkout() as new:
        for install in old, new:
            install.read("mnist_regenerated", "dataset.variation=rot")
        small = "dataset.n_train=100 split.train=100 dataset.n_test=10"
        _compare([old, new], f"table=mnist_regenerated columns=[rot] {RELEASED_ROWS}", 1.5, small)


def targets() -> None:
    """One ORL trial of each of the four networks, with kernels compiled for other processors"""
    settings, native = "table=orl columns=[200] trials=1", None
    for name, target in ({"native": {}} | TARGETS).items():
        if name == "AVX2" and not has_features("avx2", "fma"):
            continue
        with _checkout(target) as install:
            install.run(f"{settings} {SMALL}")
            timing, predictions = install.run(settings)
        native = native or (timing, predictions)
        slower = f"{timing.seconds / native[0].seconds:.2f}× the time"
        show(name, timing, f"{slower}, {_agreement(native[1], predictions)}" if target else "")
