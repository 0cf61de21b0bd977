"""Whole tables: against the last release, and for other processors."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TypeVar

from benchmarks.harness import Timing, against, best_of, measure, show
from repro.kernels.compiler import has_features
from repro.support.errors import UnavailableError

Result = TypeVar("Result")

ROOT = Path(__file__).parents[1]
SMALL = "dataset.size=32 trials=1 threads=1"  # the same kernels on little work
ROUNDS = 3
BASE = "d762c82"  # the last release
TABLES = {  # with their targets against it
    "table=eth80 columns=1640 trials=2 rows=[odmtcnet-2,odmtcnet-3]": 1.6,
    "table=orl columns=200 trials=4": 1.5,
    "table=orl_hybrid columns=[4] rows=[hybridnet-softmax]": 6,
    "table=orl_hybrid columns=[4] rows=[attn-hybridnet]": 2,
}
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

    def run(self, settings: str) -> tuple[Timing, list[list[int]]]:
        """The time of `repro run` from an empty store, and the predictions of its trials."""
        output = mkdtemp(dir=self.folder)
        timing = measure(
            self.python, "-m", "repro", "run", *settings.split(), f"output_dir={output}"
        )
        trials = (json.loads(file.read_bytes()) for file in Path(output).glob(".store/*.json"))
        return timing, sorted(trial["predictions"] for trial in trials)


@contextmanager
def checkout(settings: dict[str, str] | None = None) -> Iterator[Install]:
    with TemporaryDirectory() as folder:
        for name in "repro", "conf", "benchmarks":
            shutil.copytree(ROOT / name, Path(folder, name), ignore=lambda *_: ["__pycache__"])
        yield Install(Path(folder), settings)


@contextmanager
def earlier(settings: dict[str, str] | None = None) -> Iterator[Install]:
    with TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", BASE, "repro", "conf"], cwd=ROOT, capture_output=True
        )
        if archive.returncode:
            raise UnavailableError(f"it needs a clone that has the commit {BASE}")
        subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
        # It imports a HEIC decoder that is no longer installed, and reads no such file here.
        Path(folder, "pi_heif.py").write_text("def register_heif_opener(): pass")
        yield Install(Path(folder), settings)


def best_in_turn(
    installs: list[Install],
    run: Callable[[Install], Result],
    rounds: int,
    seconds: Callable[[Result], float],
) -> list[Result]:
    """Each one's fastest run. They take turns, since a shared machine's speed drifts."""
    results = [list(map(run, installs)) for _ in range(rounds)]
    return [min(runs, key=seconds) for runs in zip(*results, strict=True)]


def tables() -> None:
    """Whole tables on two threads, against the last release"""
    _tables({})


def tables_avx2() -> None:
    """The same with kernels for AVX2, where this processor has more"""
    _tables(TARGETS["AVX2"])


def _tables(target: dict[str, str]) -> None:
    with checkout(target) as ours, earlier(target) as theirs:
        for settings, goal in TABLES.items():
            print(f"  {settings}")
            with ThreadPoolExecutor() as pool:  # to compile
                list(pool.map(Install.run, [ours, theirs], [f"{settings} {SMALL}"] * 2))
            run = partial(Install.run, settings=f"{settings} threads=2")
            (before, expected), (now, predictions) = best_in_turn(
                [theirs, ours], run, ROUNDS, lambda result: result[0].seconds
            )
            gain = against(before.seconds / now.seconds, goal)
            show(BASE, before)
            show("now", now, f"{gain}, {_agreement(expected, predictions)}")


def _agreement(first: list[list[int]], second: list[list[int]]) -> str:
    return "same predictions" if first and first == second else "other predictions"


def targets() -> None:
    """One ORL trial of each of the four networks, with kernels compiled for other processors"""
    settings, native = "table=orl columns=[200] trials=1", None
    for name, target in ({"native": {}} | TARGETS).items():
        if name == "AVX2" and not has_features("avx2", "fma"):
            continue
        with checkout(target) as install:
            install.run(f"{settings} {SMALL}")
            timing, predictions = install.run(settings)
        native = native or (timing, predictions)
        slower = f"{timing.seconds / native[0].seconds:.2f}× the time"
        show(name, timing, f"{slower}, {_agreement(native[1], predictions)}" if target else "")
