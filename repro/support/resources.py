"""The threads and memory that a computation may use.

Work is cut into pieces by the data's shape alone and combined in order, with BLAS on one thread.
So these limits change how fast a result comes, never the result.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import psutil
from threadpoolctl import ThreadpoolController

from repro.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

GB = 10**9
SAFE_FRACTION = 0.7
INTERPRETER_BYTES = 0.35 * GB  # Python, its libraries and the compiler
OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# A group's files of its limit and its usage, and the line of memory.stat that is mere cache.
CGROUP_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
CGROUP_V2 = "memory.max", "memory.current", "inactive_file"


@dataclass(frozen=True)
class Limits:
    threads: int
    memory: int  # bytes
    # Inside work that was estimated as a whole, `memory` is only what is left above the estimate.
    estimated: bool = False
    sharers: int = 1  # threads that each have this much

    @classmethod
    def of(cls, threads: int | None = None, memory_gb: float | None = None) -> "Limits":
        """What is not given defaults to every usable core and a safe fraction of free memory."""
        memory = memory_gb * GB if memory_gb else SAFE_FRACTION * _free_memory()
        return cls(threads or _usable_cores(), int(memory))


_limits: ContextVar[Limits | None] = ContextVar("limits", default=None)


class Cancelled(BaseException):
    """Ends work whose result is no longer wanted."""


@dataclass(frozen=True)
class Neighbour:
    """Work that shares the process with others, and so cannot go by the process's clock."""

    cancelled: threading.Event
    helpers_seconds: list[float] = field(default_factory=list)  # of `in_threads`' threads


_neighbour: ContextVar[Neighbour | None] = ContextVar("neighbour", default=None)


@contextmanager
def beside_others(cancelled: threading.Event) -> Iterator[None]:
    """Once `cancelled` is set, the next piece of `in_threads` raises `Cancelled`."""
    token = _neighbour.set(Neighbour(cancelled))
    try:
        yield
    finally:
        _neighbour.reset(token)


@dataclass
class _Charges:
    seconds: float = 0.0
    paid: set[Any] = field(default_factory=set)


_charges: ContextVar[_Charges | None] = ContextVar("charges", default=None)


@contextmanager
def charging() -> Iterator[None]:
    """Within this, `cpu_clock` also counts the work that a cache has saved."""
    token = _charges.set(_Charges())
    try:
        yield
    finally:
        _charges.reset(token)


def charge_once(work: Any, seconds: float) -> None:
    """Count the seconds that `work` once took, as a run with an empty cache would spend them."""
    if (charges := _charges.get()) and work not in charges.paid:
        charges.paid.add(work)
        charges.seconds += seconds


def cpu_clock() -> float:
    """Processor seconds, of all the threads that do the present work."""
    neighbour, charges = _neighbour.get(), _charges.get()
    spent = (
        time.thread_time() + sum(neighbour.helpers_seconds) if neighbour else time.process_time()
    )
    return spent + (charges.seconds if charges else 0)


def _usable_cores() -> int:
    if os.environ.get("OMP_NUM_THREADS", "").isdigit():  # how joblib and schedulers share cores
        return max(1, int(os.environ["OMP_NUM_THREADS"]))
    from joblib import cpu_count  # it loads NumPy, and knows a container's quota

    return int(cpu_count())


def _free_memory() -> int:
    return min(int(psutil.virtual_memory().available), *_cgroup_room(), _slurm_limit())


def _cgroup_room() -> Iterator[int]:
    """What this process's control group and each above it have left, in cgroup v2 and v1."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        relative = Path(group.lstrip("/"))
        for folder in (CGROUP_ROOT / controllers / path for path in (relative, *relative.parents)):
            limit, used, cache = CGROUP_V1 if controllers else CGROUP_V2
            if (folder / limit).exists() and (
                maximum := (folder / limit).read_text().strip()
            ).isdigit():
                yield int(maximum) - _used(folder, used, cache)


def _used(group: Path, usage: str, cache: str) -> int:
    """Without the cached files that the system would drop first."""
    if not (group / usage).exists():
        return 0
    stat = group / "memory.stat"
    lines = stat.read_text().splitlines() if stat.exists() else []
    return int((group / usage).read_text()) - int(dict(map(str.split, lines)).get(cache, 0))


def _slurm_limit() -> int:
    """SLURM states an allocation in MiB, for the node or for each core; 0 means all there is."""
    node, core, cores = (
        int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return (node or core * max(1, cores)) * 2**20 or sys.maxsize


def current() -> Limits:
    return _limits.get() or Limits.of()


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse work, before it allocates, whose arrays would not fit beside the interpreter."""
    if (limits := current()).estimated:
        return
    needed, limit = INTERPRETER_BYTES + limits.sharers * n_bytes, limits.sharers * limits.memory
    if limit < INTERPRETER_BYTES:
        raise InputError(
            f"Python and its libraries alone need {INTERPRETER_BYTES / GB:g} GB, and the limit is "
            f"{limit / GB:.3g} GB: raise memory_gb"
        )
    if needed > limit:
        raise InputError(
            f"{what} needs about {needed / GB:.2f} GB, and the limit is {limit / GB:.2f} GB: "
            f"raise memory_gb, or {remedy}"
        )


def require_room(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse arrays that no estimate could foresee. Inside a trial, the limit is what is left
    above its estimate."""
    if (lacking := n_bytes - current().memory) > 0:
        raise InputError(
            f"{what} needs about {lacking / GB:.2f} GB more than the limit leaves: "
            f"raise memory_gb, or {remedy}"
        )


@contextmanager
def limited(limits: Limits) -> Iterator[None]:
    token = _limits.set(limits)
    try:
        with serial_blas():
            yield
    finally:
        _limits.reset(token)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, seen only once it is loaded.

    return ThreadpoolController()


_blas_lock = threading.RLock()
_blas_holders: list[Any] = []


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS on one thread. Its thread count belongs to the whole process, so when several threads
    are in here at once, only the last to leave restores what the first one found."""
    with _blas_lock:
        _blas_holders.append(_thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            holder = _blas_holders.pop()
            if not _blas_holders:
                holder.restore_original_limits()


@lru_cache(maxsize=1)
def _thread_pools_among(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes long, and only an import brings a new one."""
    return ThreadpoolController()


@contextmanager
def serial_openmp() -> Iterator[None]:
    """OpenMP on one thread, for libraries whose sums depend on the number of threads."""
    with _thread_pools_among(len(sys.modules)).limit(limits=1, user_api="openmp"):
        yield


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], bytes_each: int = 0
) -> Iterator[Result]:
    """`map` over threads, in order. Large items beyond the first share half the memory limit."""
    limits = current()
    workers = min(limits.threads, 1 + limits.memory // 2 // max(1, bytes_each))
    if neighbour := _neighbour.get():
        work = partial(_as_neighbour, work, neighbour, workers > 1)
    with serial_blas():
        if workers == 1:
            yield from map(work, items)
            return
        alone = Limits(1, limits.memory // workers, limits.estimated, limits.sharers * workers)
        pool = ThreadPoolExecutor(workers, initializer=_limits.set, initargs=(alone,))
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _as_neighbour(
    work: Callable[[Item], Result], neighbour: Neighbour, is_helper: bool, item: Item
) -> Result:
    if neighbour.cancelled.is_set():
        raise Cancelled
    start, result = time.thread_time(), work(item)
    if is_helper:
        neighbour.helpers_seconds.append(time.thread_time() - start)
    return result


def run_in_threads(work: Callable[[Item], None], items: Iterable[Item]) -> None:
    """For work that writes its result in place."""
    deque(in_threads(work, items), maxlen=0)


def slices(count: int, size: int) -> list[slice]:
    """`range(count)` in consecutive pieces of at most `size`, and at least one item."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
