"""The cache of compiled kernels saves time, and never costs more than that."""

import importlib
import sys
from pathlib import Path

import pytest
from numba.core import config

from repro.support import fingerprint as source

KERNEL = """
from cached_factor import FACTOR
from repro.kernels.compiler import kernel

@kernel
def scaled(x):
    return FACTOR * x
"""


@pytest.fixture
def run_afresh(tmp_path, monkeypatch):
    """Runs a kernel as a new process would. Gives its result, and whether the cache had it."""
    Path("cached_kernel.py").write_text(KERNEL)
    Path("cached_factor.py").write_text("FACTOR = 2")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")

    def run():
        source.forget()
        scaled = importlib.import_module("cached_kernel").scaled
        result = scaled(21), bool(scaled.stats.cache_hits)
        del sys.modules["cached_kernel"], sys.modules["cached_factor"]
        return result

    return run


def test_an_edit_to_an_imported_file_compiles_anew_and_a_comment_does_not(run_afresh):
    assert run_afresh() == (42, False)
    Path("cached_factor.py").write_text("FACTOR = 2  # two")
    assert run_afresh() == (42, True)
    Path("cached_factor.py").write_text("FACTOR = 3")
    assert run_afresh() == (63, False)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + b"?!" + data[1001:]],
)
def test_a_damaged_entry_is_replaced(run_afresh, damage):
    run_afresh()
    (entry,) = Path("__pycache__").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert run_afresh() == (42, False)
    assert run_afresh() == (42, True)


def test_an_entry_that_can_be_neither_read_nor_written_is_passed_over(run_afresh):
    run_afresh()
    (entry,) = Path("__pycache__").iterdir()
    entry.unlink()
    entry.mkdir()
    assert run_afresh() == (42, False)


def test_kernels_run_where_no_folder_is_writable(run_afresh, monkeypatch):
    Path("__pycache__").touch()  # a file in a folder's place stops root too
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(Path("__pycache__").absolute()))
    assert run_afresh() == run_afresh() == (42, False)
