"""Trials that run side by side in one process."""

import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from repro import load_results
from repro.experiment import executors
from repro.features.base import Network
from repro.support import resources
from repro.support.errors import InputError
from repro.support.resources import Limits


@pytest.fixture
def shares(monkeypatch):
    """The limits that each job was run with."""
    seen, run_job = [], executors.run_job
    monkeypatch.setattr(executors, "run_job", lambda *job: seen.append(job[2]) or run_job(*job))
    return seen


def test_they_share_threads_and_memory_and_change_no_result(repro, noisy, shares):
    def run(threads, memory, *more):
        shares.clear()
        limits = f"threads={threads}", f"memory_gb={memory}", f"output_dir=out{threads}{memory}"
        folder = repro.run(*noisy, "rows=pcanet", *limits, *more)
        return load_results(folder).accuracy.tolist(), [own.threads for own in shares]

    alone, _ = run(1, 9)
    assert run(2, 9) == (alone, [1, 1, 2])
    assert shares[0].memory < 4.5e9 < shares[2].memory
    assert run(6, 9) == (alone, [2, 2, 2])
    assert run(2, 2) == (alone, [2, 2, 2])
    assert run(2, 8, "network.pooling={_target_:numpy.sqrt}")[1] == [2, 2, 2]


def test_blas_has_one_thread_in_each(repro, noisy, monkeypatch):
    """With more it would round by their number, and fight the other jobs for the cores."""
    counts, fit = set(), Network.fit

    def spy(*given):
        counts.update(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")
        return fit(*given)

    monkeypatch.setattr(Network, "fit", spy)
    with threadpool_limits(2, "blas"):
        repro.run(*noisy, "rows=pixels", "threads=2", "memory_gb=9")
    assert counts == {1}


def test_a_failure_stops_its_neighbour(repro, noisy, monkeypatch):
    first, started, stopped = threading.Lock(), threading.Event(), threading.Event()

    def run_job(*job):
        if first.acquire(blocking=False):
            started.wait(10)
            raise InputError("it broke")
        started.set()
        with pytest.raises(resources.Cancelled):
            resources.run_in_threads(time.sleep, [0.01] * 3000)
        stopped.set()

    monkeypatch.setattr(executors, "run_job", run_job)
    assert "it broke" in repro.refuses("run", *noisy, "rows=pcanet", "threads=2", "memory_gb=9")
    assert stopped.is_set()


def test_a_neighbours_clock_counts_its_helpers_and_no_stranger():
    def spin(seconds):
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass

    with resources.beside_others(threading.Event()), resources.limited(Limits(2, 10**9)):
        start, stranger = resources.cpu_clock(), threading.Thread(target=spin, args=[0.3])
        stranger.start()
        resources.run_in_threads(spin, [0.05, 0.05])
        stranger.join()
        assert 0.1 <= resources.cpu_clock() - start < 0.3
