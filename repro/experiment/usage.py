"""The processor time and the memory that a stretch of work takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from repro.support.resources import GB, charging, cpu_clock

SAMPLING_SECONDS = 0.02


@dataclass
class Usage:
    """The time of all the work's threads, and the most resident memory of the whole process."""

    cpu_seconds: float = 0.0
    peak_gb: float = 0.0


@contextmanager
def measuring() -> Iterator[Usage]:
    """The usage is complete once the block has ended.

    Memory is sampled, since the system's own peak never falls again after a larger trial.
    """
    usage, process, ended = Usage(), psutil.Process(), threading.Event()

    def sample() -> None:
        usage.peak_gb = max(usage.peak_gb, process.memory_info().rss / GB)

    def watch() -> None:
        while not ended.wait(SAMPLING_SECONDS):
            sample()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with charging():
            start = cpu_clock()
            yield usage
            usage.cpu_seconds = cpu_clock() - start
    finally:
        ended.set()
        watcher.join()
    sample()
