"""What a trial records of where it ran."""

import platform
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

from repro.experiment.code import code_version

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "scikit-image", "pywavelets")
EXTRAS = ("torch", "timm", "kymatio")


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


@cache
def environment(threads: int) -> dict[str, Any]:
    installed = [*LIBRARIES, *filter(find_spec, EXTRAS)]
    return {
        "code_version": code_version(),
        "package_version": version("pcanet-repro"),
        "libraries": {"python": platform.python_version()}
        | {name: version(name) for name in installed},
        "hardware": {
            "processor": processor(),
            # As LLVM names it, such as "znver4": a virtual machine may say only "AMD EPYC".
            "generation": get_host_cpu_name(),
            "system": platform.system(),
            "threads": threads,
        },
    }
