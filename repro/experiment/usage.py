"""The processor time and the memory that a stretch of work takes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from repro.support.resources import GB

SAMPLING_SECONDS = 0.02


@dataclass
class Usage:
    """Of the whole process: all its threads' time, and the most resident memory."""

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

    watcher, start = threading.Thread(target=watch, daemon=True), time.process_time()
    watcher.start()
    try:
        yield usage
    finally:
        ended.set()
        watcher.join()
    sample()
    usage.cpu_seconds = time.process_time() - start
