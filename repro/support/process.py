"""The process's own state, changed for a while."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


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
def command_line(arguments: list[str]) -> Iterator[None]:
    before, sys.argv = sys.argv, arguments
    try:
        yield
    finally:
        sys.argv = before
