"""Imports that the command puts off."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from repro.support.process import LazyImports


@pytest.fixture
def package(monkeypatch):
    Path("outer/heavy").mkdir(parents=True)
    Path("outer/__init__.py").write_text("loads = 0")
    Path("outer/heavy/__init__.py").write_text("import outer; outer.loads += 1; answer = 42")
    Path("outer/heavy/part.py").write_text("answer = 43")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "meta_path", [LazyImports("outer.heavy"), *sys.meta_path])
    yield import_module("outer")
    for name in "outer", "outer.heavy", "outer.heavy.part":
        sys.modules.pop(name, None)


def test_a_submodule_is_loaded_once_and_only_when_it_is_used(package):
    placeholder = import_module("outer.heavy")
    exec("import outer.heavy as again")
    assert (package.heavy, package.loads) == (placeholder, 0)
    assert (placeholder.answer, placeholder.answer, package.heavy.answer) == (42, 42, 42)
    assert package.loads == 1


def test_a_module_below_it_can_be_imported_first(package):
    assert (import_module("outer.heavy.part").answer, package.loads) == (43, 1)
