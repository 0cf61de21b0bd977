"""The settings that say how own images are read. conf/dataset/custom.yaml explains each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from repro.errors import InputError, unknown

KEYS = ("image_key", "label_key", "group_key", "split_key")
FOR_FOLDERS = ("labels", "label_pattern")
FOR_IMAGE_FILES = (*FOR_FOLDERS, "image_dir", "page", "channels", "skip_unreadable")
FOR_ARRAYS = ("stored_shape", "pixel_order")
KEPT_IN_MODEL = ("pixel_range", "page", "channels", *FOR_ARRAYS)


def _is_encoding(name: Any) -> bool:
    try:
        return isinstance("".encode(name), bytes)
    except (LookupError, TypeError):
        return False


def _has_one_group(pattern: Any) -> bool:
    try:
        return re.compile(pattern).groups == 1
    except (re.error, TypeError):
        return False


def _whole_numbers(value: Any, lengths: tuple[int, ...], least: int) -> bool:
    is_list = isinstance(value, list) and len(value) in lengths
    return is_list and all(type(number) is int and number >= least for number in value)


def _is_range(value: Any) -> bool:
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    are_numbers = is_pair and all(type(v) in (int, float) and isfinite(v) for v in value)
    return are_numbers and value[0] < value[1]


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int | float)


RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "encoding": (_is_encoding, "an encoding such as utf-8, cp1252 or utf-16"),
    "exclude": (
        lambda value: all(map(_is_name, value if isinstance(value, list) else [value])),
        "a name or a list of names, such as [masks,*_old.png]",
    ),
    "labels": (lambda value: value in ("folders", "names"), "folders or names"),
    "label_pattern": (_has_one_group, "a regular expression with one group, in brackets"),
    **dict.fromkeys(KEYS, (_is_name, "the name of a column or an array")),
    "image_dir": (_is_name, "a folder"),
    "stored_shape": (lambda value: _whole_numbers(value, (2, 3), 1), "[height,width]"),
    "pixel_order": (lambda value: value in ("rows", "columns"), "rows or columns"),
    "pixel_range": (_is_range, "[black,white], such as [0,4095]"),
    "page": (lambda value: _whole_numbers([value], (1,), 0), "a whole number from 0"),
    "channels": (
        lambda value: _whole_numbers(value, (1, 3), 0),
        "a list of one or three channels, counted from 0, such as [3,0,1]",
    ),
    "skip_unreadable": (lambda value: isinstance(value, bool), "true or false"),
}


@dataclass(frozen=True)
class Options:
    encoding: str = "utf-8"
    exclude: tuple[str, ...] = ()
    labels: str | None = None
    label_pattern: str | None = None
    image_key: str | None = None
    label_key: str | None = None
    group_key: str | None = None
    split_key: str | None = None
    image_dir: str | None = None
    stored_shape: list[int] | None = None
    pixel_order: str | None = None
    pixel_range: tuple[float, float] | None = None
    page: int | None = None
    channels: list[int] | None = None
    skip_unreadable: bool = False
    given: frozenset[str] = field(default_factory=frozenset)  # by the user, for this command

    @classmethod
    def of(cls, settings: dict[str, Any], inherited: dict[str, Any] | None = None) -> "Options":
        """`inherited` is how a model's training images were read; `settings` outrank it."""
        for name in settings.keys() - RULES.keys():
            if name == "size":
                raise InputError("dataset.size has no effect, as a model has its own: remove it")
            raise unknown("setting of dataset", name, ["path", "size", *RULES])
        given = {name: v for name, v in settings.items() if v is not None and v is not False}
        values = (inherited or {}) | given
        for name, value in values.items():
            is_allowed, advice = RULES[name]
            if not is_allowed(value):
                raise InputError(f"dataset.{name}={value} is not allowed: use {advice}")
        values |= {name: str(values[name]) for name in (*KEYS, "image_dir") if name in values}
        exclude = values.pop("exclude", [])
        patterns = tuple(map(str, exclude if isinstance(exclude, list) else [exclude]))
        return cls(**values, exclude=patterns, given=frozenset(given))

    def refuse(self, names: Iterable[str], source: str) -> None:
        """A setting either acts or is refused."""
        for name in sorted(self.given.intersection(names)):
            raise InputError(f"dataset.{name} has no effect on {source}: remove it")
