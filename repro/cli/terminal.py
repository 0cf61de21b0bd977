"""Printing text that holds the user's names."""

from typing import Any

from repro.support.escaping import printable


def say(*texts: object, **options: Any) -> None:
    """`print`, where no class or file name can command the terminal."""
    print(*map(printable, texts), **options)
