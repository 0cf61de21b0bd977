"""Settings given on the command line: each one acts, or is refused with the nearest name."""

import inspect
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from typing import Any

from repro.errors import InputError, unknown
from repro.experiment.components import NAMED, Settings, find
from repro.experiment.schema import PARTS, ROW_SWITCHES
from repro.experiment.table import Cell, Table

Key = tuple[str, ...]

# These take keys that no YAML file mentions: a network's are the arguments of its class.
OPEN_GROUPS = (*PARTS, "table")
SHOWN_ONLY = ("label", "published", "suspect", *ROW_SWITCHES)
MARK = "\0marked"


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def without_need_of_plus(arguments: Sequence[str]) -> list[str]:
    """Hydra wants a plus before a key that is not yet set, and none otherwise; "++" takes both."""
    pattern = rf"^\+?(?=({'|'.join(OPEN_GROUPS)})\.[^=@]+=)"
    return [re.sub(pattern, "++", argument) for argument in arguments]


def leaves(settings: Any, above: Key = ()) -> Iterator[tuple[Key, Any]]:
    if isinstance(settings, dict) and settings:
        for name, value in settings.items():
            yield from leaves(value, (*above, str(name)))
    else:
        yield above, settings


def check_known(overrides: Sequence[str], defaults: Settings) -> None:
    """Refuse a key that the command lacks. The open groups' keys are checked by what reads them."""
    known = {key[:depth] for key, _ in leaves(defaults) for depth in range(1, len(key) + 1)}
    for override in overrides:
        name = key_of(override)
        key = tuple(name.split("."))
        if name == "dataset.path" and key not in known:
            raise InputError("this table reads no files: add table=custom")
        is_open = key[0] in OPEN_GROUPS and (key[:1] in known or "table" in defaults)
        if not (key in known or is_open or key[0] == "hydra" or re.search("[@/]", name)):
            names = [".".join(k) for k in sorted(known) if len(k) <= 2]
            brief = [other for other in names if "." not in other]
            raise unknown("setting", name, get_close_matches(name, names, 1) or brief)


def check_entries(typed: Sequence[str], defined: Settings) -> None:
    """A misspelt row, column or claim must not become a new one: adding one takes a plus."""
    for argument in typed:
        if found := re.match(r"table\.(rows|columns|claims)\.([^.=]+)", argument):
            names = list(map(str, defined["table"].get(found[1]) or {}))
            if found[2] not in names:
                error = unknown(found[1][:-1], found[2], names)
                raise InputError(f"{error} (to add one, write +{key_of(argument)}=)")


def changes(settings: Settings, defined: Settings, overrides: Sequence[str]) -> list[str]:
    """The overrides that change the experiment. Those that reach no cell are refused.

    One that only spells out a component's default is taken out of `settings`.
    """
    before, after = dict(leaves(defined)), dict(leaves(settings))
    differing = [k for k in {**before, **after} if before.get(k, MARK) != after.get(k, MARK)]
    found = []
    for override in overrides:
        name = key_of(override)
        given = tuple(name.rpartition("@")[2].split("."))
        keys = [k for k in differing if k[: len(given)] == given[: len(k)] and _decides(k, defined)]
        if [k for k in keys if k not in after or _acts(settings, defined, k, k in before)]:
            found.append(override.lstrip("+"))
    return found


def _decides(key: Key, defined: Settings) -> bool:
    if key[0] == "table":
        if key[1] not in ("rows", "columns"):
            return False
        is_new = key[2] not in map(str, defined["table"][key[1]])
        return is_new or not any(name in SHOWN_ONLY for name in key[3:4])
    return key[0] not in ("executor", "metric", "cost", "latex")


def _acts(settings: Settings, defined: Settings, key: Key, was_set: bool) -> bool:
    inner = key[3:] if key[0] == "table" else key
    if len(inner) < 2 or inner[0] not in (*PARTS, "transformer"):
        return True
    part, name = "network" if inner[0] == "transformer" else inner[0], inner[1]
    reached, table = _reached(settings, key), Table(settings)
    if not reached:
        raise InputError(_unreached(table, key, part))
    if was_set or part not in NAMED or name in ("name", "_target_"):
        return True
    arguments = {cell.place: _arguments(part, cell) for cell in reached}
    takers = [cell for cell in reached if _takes(arguments[cell.place], name)]
    if not takers:
        names = {
            ".".join((*key[: -len(inner) + 1], a)) for v in arguments.values() for a in v or ()
        }
        raise unknown("setting", ".".join(key), sorted(names))
    for cell in table.selected():
        if cell in reached and cell not in takers:
            rows = ",".join(dict.fromkeys(taker.row for taker in takers))
            raise InputError(
                f"{'.'.join(key)} is no setting of the {part} in row {cell.row}, column "
                f"{cell.column}: select the cells that take it, as with 'rows=[{rows}]'"
            )
    as_defined = {cell.place: cell.settings.get(part, {}) for cell in Table(defined).cells()}
    spellings = {name, "blocks"} if name == "block_size" else {name}
    if all(
        spellings.isdisjoint(as_defined.get(cell.place, {name}))
        and (arguments[cell.place] or {}).get(name, MARK) == cell.settings[part][name]
        for cell in reached
    ):
        del _parent(settings, key)[key[-1]]
        return False
    return True


def _parent(settings: Settings, key: Key) -> Settings:
    def child(mapping: Settings, name: str) -> Any:  # YAML may have made a number of the name
        return getitem(mapping, next(k for k in mapping if str(k) == name))

    return reduce(child, key[:-1], settings)


def _reached(settings: Settings, key: Key) -> list[Cell]:
    """The cells in which nothing outranks this key: a mark put there shows in their settings."""
    marked = deepcopy(settings)
    _parent(marked, key)[key[-1]] = MARK
    pairs = zip(Table(settings).cells(), Table(marked).cells(), strict=True)
    return [cell for cell, other in pairs if MARK in dict(leaves(other.settings)).values()]


def _unreached(table: Table, key: Key, part: str) -> str:
    name = ".".join(key)
    if name == "network.name":
        return f"{name}= is no setting here: choose with table= and rows="
    owners = [
        f"table.{kind}.{entry}.{'.'.join((own, *key[1:]))}"
        for kind in ("columns", "rows")
        for own in (part, *["transformer"] * (part == "network"))
        for entry, given in table.entries(kind).items()
        if own in given and key[0] != "table"
    ]
    advice = f": set it there, as in {owners[0]}=" if owners else ": leave it out"
    return f"{name} would change no cell, as rows or columns set their own{advice}"


def _arguments(part: str, cell: Cell) -> Settings | None:
    """A component's arguments with their defaults. None if it takes any, or cannot be imported."""
    try:
        found = list(inspect.signature(find(part, cell.settings[part])).parameters.values())
    except InputError:  # the run will say what is wrong, if it comes to this cell
        return None
    if any(argument.kind is argument.VAR_KEYWORD for argument in found):
        return None
    return {
        argument.name: list(value) if isinstance(value := argument.default, tuple) else value
        for argument in found[part == "views" :]  # a view's first argument is the images
    }


def _takes(arguments: Settings | None, name: str) -> bool:
    return arguments is None or name in arguments
