"""The process's own state, changed for a while."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from threading import Lock
from types import ModuleType


@contextmanager
def environment_with(**variables: str) -> Iterator[None]:
    """Afterwards the whole environment is as it was, whatever else was set meanwhile."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def patched(owner: object, name: str, value: object) -> Iterator[None]:
    """Afterwards the owner's own attribute is as it was, or absent again."""
    before = vars(owner).get(name, missing := object())
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name) if before is missing else setattr(owner, name, before)


class LazyImports:
    """On `sys.meta_path`, it puts off importing these submodules until something in them is used.

    The standard `LazyLoader` would load one on the second `import` statement that names it.
    """

    def __init__(self, *names: str) -> None:
        self.waiting, self.lock = set(names), Lock()

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.waiting else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual empty one."""

    def exec_module(self, placeholder: ModuleType) -> None:
        def load(attribute: str) -> object:
            if attribute.startswith("__") and attribute != "__path__":
                raise AttributeError(attribute)
            with self.lock:
                if sys.modules.get(name) is placeholder:
                    del sys.modules[name]
            return getattr(import_module(name), attribute)

        self.waiting.remove(name := placeholder.__name__)
        vars(placeholder)["__getattr__"] = load
