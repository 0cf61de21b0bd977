"""Convolutional networks whose filters are solved in closed form.

The estimators named in `__all__` are the public Python API. They are imported on first use, so
that the command line starts without the numerical stack.
"""

from importlib import import_module
from typing import Any

from repro.support.names import PUBLIC

__all__ = list(PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in PUBLIC:
        raise AttributeError(f"module 'repro' has no attribute {name!r}")
    return getattr(import_module(PUBLIC[name]), name)
