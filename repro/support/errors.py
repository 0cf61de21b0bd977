"""Faults that the user can mend. The command line prints them as one line."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec
from math import inf
from typing import Any


class InputError(ValueError):
    """A file or setting is wrong. The message names it and the remedy."""


class UnavailableError(InputError):
    """A data set or optional library is not here, so a table is skipped rather than failed."""


def require_extra(what: str, extra: str, module: str) -> None:
    """Refuse `what` unless the optional library `module`, which `extra` installs, is here."""
    if not find_spec(module):
        raise UnavailableError(
            f"{what} needs the '{extra}' extra: run pip install '.[{extra}]' in the checkout"
        )


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a misspelt name: it suggests the nearest choice, or lists them all."""
    choices = list(choices)
    nearest = get_close_matches(str(name), choices, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return InputError(f"unknown {kind} '{name}': {advice if choices else 'there are none'}")


def require_known(kind: str, names: Iterable[object], choices: Iterable[str]) -> None:
    """Refuse the first of the names that is none of the choices."""
    choices = list(choices)
    for name in names:
        if name not in choices:
            raise unknown(kind, name, choices)


def plain(value: Any) -> Any:
    """A NumPy number or array as Python's own, whose integers cannot overflow."""
    return value.tolist() if hasattr(value, "dtype") and hasattr(value, "tolist") else value


def require_integer(setting: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """A setting as a Python integer. It is refused unless it is a whole number in its range."""
    whole = plain(value)
    if type(whole) is not int or whole < minimum or (maximum is not None and whole > maximum):
        span = f"of {minimum} or more" if maximum is None else f"from {minimum} to {maximum}"
        raise InputError(f"{setting}={value} is not allowed: use a whole number {span}")
    return whole


def require_integers(
    setting: str, values: object, advice: str, maximum: int | None = None
) -> tuple[int, ...]:
    """A setting that lists one positive whole number or more."""
    listed = plain(values)
    if not isinstance(listed, Sequence) or isinstance(listed, str | bytes) or not listed:
        raise InputError(f"{setting}={values} is not allowed: {advice}")
    return tuple(require_integer(f"{setting}[{i}]", v, 1, maximum) for i, v in enumerate(listed))


def require_positive(setting: str, value: object, or_zero: bool = False) -> float:
    """A setting as a finite Python float above zero."""
    number = plain(value)
    if not isinstance(number, int | float) or not (0 < number < inf or (or_zero and number == 0)):
        span = "of 0 or more" if or_zero else "above 0"
        raise InputError(f"{setting}={value} is not allowed: use a number {span}")
    return float(number)
