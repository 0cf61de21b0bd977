"""The measurements in a table's folder: trials.csv, confusion.csv and provenance.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from repro.experiment.table import Place
from repro.results.measured import CONFUSION_TYPES, PLACE, TRIAL_TYPES, USAGE, Measured, typed
from repro.results.table import Results
from repro.results.upgrade import files_agree, mark_early_stopping, mark_exact_kernels, upgrade_cell
from repro.support.errors import InputError
from repro.support.escaping import to_csv, unquoted
from repro.support.files import digest, write_text

FORMAT_VERSION = 3
TRIAL_COLUMNS = [
    *(*PLACE, "trial", "n_train", "n_test", "accuracy"),
    *("split_id", "balanced_accuracy", "macro_f1", "n_features"),
]


class DamagedError(InputError):
    """An export that a run of the whole table may write over."""


def lock(folder: Path) -> FileLock:
    """Held while a table's files are read or written, as two runs may share them."""
    folder = folder.absolute()
    return FileLock(folder.parent / ".store" / f"{folder.name}.lock")


def table_folders(path: Path) -> list[Path]:
    """The tables in an output folder, or the one table whose folder this is."""
    found = [*path.glob("provenance.json")] or sorted(path.glob("*/provenance.json"))
    if not found:
        raise InputError(f"{path} holds no results: run a table, as in repro run table=orl")
    return [file.parent for file in found]


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The lines as plain Python values, with None for what is missing."""
    names, lines = list(frame), frame.astype(object).to_numpy(na_value=None).tolist()
    return [dict(zip(names, line, strict=True)) for line in lines]


def marked_csv(frame: pd.DataFrame, caveat: str, outside: list[str]) -> str:
    """With the table's caveat on every line, and whether the line's rows use outside data."""
    if caveat:
        frame = frame.assign(caveat=caveat)
    if outside:
        uses = frame.filter(["row", "better", "worse"]).isin(outside).any(axis=1)
        frame = frame.assign(outside_data=uses.map({True: "yes", False: "no"}))
    return to_csv(list(frame), records(frame))


def write_measurements(folder: Path, results: Results) -> None:
    measured = results.measured
    marks = results.caveat.partition(":")[0], results.outside_rows  # brief: it is on every line
    write_text(folder / "trials.csv", marked_csv(measured.trials[TRIAL_COLUMNS], *marks))
    write_text(folder / "confusion.csv", marked_csv(measured.confusion, *marks))
    entries = [
        dict(zip(PLACE, place, strict=True))
        | measured.cells[place]
        | {name: [line[name] for line in records(trials[USAGE])] for name in USAGE}
        | {"check": _checksum(trials, confusion)}
        for place, (trials, confusion) in _by_cell(measured).items()
    ]
    # One line a cell keeps the file short and its differences readable.
    lines = ",\n".join(" " + json.dumps(entry, ensure_ascii=False) for entry in entries)
    definition = json.dumps(results.definition, ensure_ascii=False)
    body = f'"table": {definition},\n"cells": [\n{lines}\n]'
    check = provenance_checksum(json.loads(f"{{{body}}}".encode(errors="backslashreplace")))
    head = f'"format_version": {FORMAT_VERSION}, "check": "{check}"'
    write_text(folder / "provenance.json", f"{{{head},\n{body}}}\n")


def provenance_checksum(provenance: dict[str, Any]) -> str:
    """Of the table's definition and of all that is recorded of its cells."""
    return digest([provenance["table"], provenance["cells"]])[:12]


def read_provenance(folder: Path) -> dict[str, Any]:
    path = folder / "provenance.json"
    try:
        provenance = json.loads(path.read_bytes())
        version = int(provenance["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedError(f"{path} is damaged: run the whole table again to rewrite it") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, from a newer repro: upgrade, or change output_dir"
        )
    return dict(provenance)


def read_results(folder: Path) -> Results:
    results, damaged = read_sound_cells(folder)
    if damaged:
        raise damage(folder, damaged)
    return results


def damage(folder: Path, places: list[Place]) -> DamagedError:
    rows, columns = (",".join(dict.fromkeys(names)) for names in zip(*places, strict=True))
    return DamagedError(
        f"the files in {folder} are damaged or disagree: restore them, or run the table with "
        f"'rows=[{rows}]' 'columns=[{columns}]', which reuses the trials that are stored"
    )


def read_sound_cells(folder: Path) -> tuple[Results, list[Place]]:
    """The cells whose lines are whole, and the places of the others."""
    provenance = read_provenance(folder)
    is_version_1 = provenance["format_version"] == 1
    try:
        cells = {(cell.pop("row"), cell.pop("column")): cell for cell in provenance["cells"]}
        trials = _read_csv(folder / "trials.csv", TRIAL_TYPES)
        found = Measured(trials, _read_csv(folder / "confusion.csv", CONFUSION_TYPES), cells)
        sound, usage = [], trials[USAGE].to_numpy(copy=True)
        for place, (lines, confusion) in _by_cell(found).items():
            cell, check = cells[place], cells[place].pop("check", None)
            if provenance["format_version"] < 3:
                mark_early_stopping(cell)
                mark_exact_kernels(cell)
            if is_version_1:
                upgrade_cell(cell)
            if is_version_1 and not check and files_agree(lines, confusion, cell):
                check = _checksum(lines, confusion)
            if check == _checksum(lines, confusion):
                sound.append(place)
                for position, name in enumerate(USAGE):
                    usage[lines.index, position] = np.array(cell.pop(name, None), float)
        trials[USAGE] = usage
        written = (folder / "provenance.json").stat().st_mtime_ns
        results = Results(folder.resolve().name, provenance["table"], found.only(sound), written)
        results.places()
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError) as error:
        raise DamagedError(
            f"the files in {folder} are damaged or disagree: run the whole table again"
        ) from error
    return results, [place for place in cells if place not in sound]


def _read_csv(path: Path, types: dict[str, str]) -> pd.DataFrame:
    """A number that cannot be read is missing, so that its cell alone counts as damaged."""
    frame = pd.read_csv(path, dtype=object, na_filter=False, index_col=False)
    for name in frame:
        if types.get(name, "str") == "str":
            frame[name] = frame[name].map({text: unquoted(text) for text in set(frame[name])})
        else:
            frame[name] = pd.to_numeric(frame[name], errors="coerce").round(4)
    return typed(frame, types)


def _by_cell(measured: Measured) -> dict[Place, tuple[pd.DataFrame, pd.DataFrame]]:
    """The lines of trials.csv and of confusion.csv, for each cell that has both."""
    trials, confusion = (
        dict(iter(frame.groupby(PLACE))) for frame in (measured.trials, measured.confusion)
    )
    return {p: (trials[p], confusion[p]) for p in measured.cells if p in trials and p in confusion}


def _checksum(trials: pd.DataFrame, confusion: pd.DataFrame) -> str:
    """Of the values, not the bytes, so that other line endings or "97" for "97.0" do not matter."""
    lines = records(trials[TRIAL_COLUMNS])
    return digest([lines, [confusion[name].tolist() for name in CONFUSION_TYPES]])[:12]
