"""A table's settings as cells. Nothing here needs the numerical stack."""

import re
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from repro.experiment.merging import merge
from repro.experiment.schema import PARTS, check_table
from repro.experiment.search import with_search
from repro.support.components import CLONE, Settings, is_estimator, is_object, own_reading
from repro.support.errors import InputError, require_known
from repro.support.files import file_digest, paths_of
from repro.support.names import NO_CORRUPTION, NO_NETWORK

# These say where data lies or what computes it, not what is computed.
PLACE_KEYS = {
    "dataset": ("path", "sources", "refuse", "cache", "folder", "image_dir"),
    "views": ("device",),
}
Place = tuple[str, str]  # a row's id and a column's
BY_COLUMN = ("published", "by_column", "columns", "suspect")  # keys of a row that name columns
UNSET = "???"  # how Hydra marks a value that the user must give


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    settings: Settings  # an entry for each of PARTS, but "test" only if it corrupts; or a "search"

    @property
    def place(self) -> Place:
        return self.row, self.column

    @property
    def portable(self) -> Settings:
        """The settings that decide the result, with no path of this machine."""
        settings = self.settings | {
            part: {key: value for key, value in self.settings[part].items() if key not in keys}
            for part, keys in PLACE_KEYS.items()
        }
        if (estimator := settings.get("classifier", {}).get("estimator")) is not None and is_object(
            settings
        ):
            text = re.sub(r" at 0x\w+", "", " ".join(repr(estimator).split()))
            settings["classifier"] = settings["classifier"] | {"estimator": text}
        if weights := settings["views"].get("weights"):
            settings["views"]["weights"] = f"sha256:{file_digest(Path(weights))}"
        return settings


def _for_row(row: Settings, column_id: str, column: Settings) -> Settings:
    """A column's settings, with what the row's `by_column` changes in it."""
    by_row = {str(key): parts for key, parts in (row.get("by_column") or {}).items()}.get(
        column_id
    ) or {}
    return column | {part: merge(column.get(part), changes) for part, changes in by_row.items()}


def without_entry(table: Settings, kind: str, name: str) -> None:
    """Remove one of the rows, columns or claims, and all that refers to it."""

    def others(said: Any) -> Any:
        if isinstance(said, dict):
            return {key: value for key, value in said.items() if str(key) != name}
        return [key for key in said if str(key) != name]

    table[kind] = others(table[kind])
    for row in filter(None, table["rows"].values()) if kind == "columns" else ():
        row |= {key: others(row[key]) for key in BY_COLUMN if row.get(key)}
    for tests in ("claims", "spectra") if kind == "rows" else ():
        given = (table.get(tests) or {}).items()
        table[tests] = {key: one for key, one in given if one and name not in one.values()}


@dataclass(frozen=True)
class Table:
    config: Settings  # the whole resolved configuration

    def __post_init__(self) -> None:
        check_table(self.config)

    @property
    def name(self) -> str:
        return str(self.config["table"]["name"])

    def entries(self, kind: str) -> dict[str, Settings]:
        return {str(key): entry or {} for key, entry in self.config["table"][kind].items()}

    def places(self) -> list[Place]:
        return [
            (row_id, column_id)
            for row_id, row in self.entries("rows").items()
            for column_id in self.entries("columns")
            if column_id in map(str, row.get("columns", [column_id]))
        ]

    def usual_places(self) -> list[Place]:
        """Those of a whole run: a row that is `on_request` runs only when `rows=` names it."""
        rows = self.entries("rows")
        return [place for place in self.places() if not rows[place[0]].get("on_request")]

    @cached_property
    def _cells(self) -> list[Cell]:
        rows, columns = self.entries("rows"), self.entries("columns")
        return [
            Cell(
                row, column, self._settings(rows[row], _for_row(rows[row], column, columns[column]))
            )
            for row, column in self.places()
        ]

    def cells(self) -> list[Cell]:
        return self._cells

    def selected(self) -> list[Cell]:
        rows, columns = self._selection("rows"), self._selection("columns")
        cells = [cell for cell in self.cells() if cell.row in rows and cell.column in columns]
        if not cells and self.config["rows"] != []:
            raise InputError("rows= and columns= select no cell: name a row and one of its columns")
        return cells

    def require_complete(self) -> None:
        """A setting that must be given, such as `dataset.path`, may be given by each column."""
        for cell in self.cells():
            for part, settings in cell.settings.items():
                if unset := [f"{part}.{key}" for key, value in settings.items() if value == UNSET]:
                    raise InputError(f"{unset[0]} is required: add {unset[0]}=...")

    def _selection(self, kind: str) -> list[str]:
        chosen: Any = self.config[kind]
        known = list(self.entries(kind))
        if chosen is None:
            return [name for name in known if not self.entries(kind)[name].get("on_request")]
        names = list(map(str, chosen if isinstance(chosen, list) else [chosen]))
        require_known(kind[:-1], names, known)
        return names

    def _settings(self, row: Settings, column: Settings) -> Settings:
        settings: Settings = {
            part: reduce(merge, (level.get(part) for level in (self.config, row, column)), None)
            for part in PARTS
        }
        if "transformer" in row:  # unlike `network`, it takes none of the shared settings
            settings["network"] = row["transformer"]
        if "estimator" in row:  # an object, from Python
            settings["network"] = NO_NETWORK
            settings["classifier"] = {"_target_": CLONE, "estimator": row["estimator"]}
        is_named = not {"name", "_target_"}.isdisjoint(settings["network"])
        is_inherited = "classifier" in row and {"network", "transformer"}.isdisjoint(row | column)
        if is_estimator(settings["classifier"]) and (is_inherited or not is_named):
            settings["network"] = NO_NETWORK  # the table's shared settings were meant for others
        settings["dataset"] = own_reading(settings)
        if not settings["test"] or settings["test"].get("name") == NO_CORRUPTION:
            del settings["test"]
        if row.get("search"):
            return with_search(settings, row["search"], self.config)
        if row.get("diagnostics"):
            settings["diagnostics"] = row["diagnostics"]
        return settings

    def experiment(self) -> Settings:
        """All that decides the numbers, other than the data's content and the code."""
        datasets = [cell.settings["dataset"] for cell in self.cells()]
        given = (d.get(key) for d in datasets if d.get("own") for key in ("path", "image_dir"))
        paths = [str(path.resolve()) for some in given if some for path in paths_of(some)]
        return {
            "seed": self.config["seed"],
            "trials": self.config["trials"],
            "cells": [[cell.row, cell.column, cell.portable] for cell in self.cells()],
            "own_data": paths if len(set(paths)) > 1 else next(iter(paths), None),
        }
