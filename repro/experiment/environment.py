"""What a trial records of where it ran."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from repro.experiment.code import code_version

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "scikit-image", "pywavelets")


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


@cache
def environment(threads: int) -> dict[str, Any]:
    return {
        "code_version": code_version(),
        "package_version": version("pcanet-repro"),
        "libraries": {"python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "hardware": {"processor": processor(), "system": platform.system(), "threads": threads},
    }
