"""Merging a run's cells with those that the table's folder already has."""

import shutil
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from repro.experiment.code import own_code
from repro.experiment.components import Settings
from repro.experiment.results import Measured, Place, joined
from repro.experiment.table import Cell, Table
from repro.files import digest, remove_abandoned_parts
from repro.report.export import write_derived
from repro.report.folder import DamagedError, damage, lock, read_sound_cells, write_measurements
from repro.report.results import Results, plain_split

# These name or check a data set, and do not change it.
DESCRIPTIVE = ("title", "own", "expected", "allow_mismatch")


def read_earlier(folder: Path, table: Table, rewritten: Collection[Place]) -> Results | None:
    """What the folder holds. Damage is refused, unless it lies in cells that will be rewritten."""
    if not (folder / "provenance.json").exists():
        return None
    remaining = {cell.place for cell in table.cells()} - set(rewritten)
    try:
        earlier, damaged = read_sound_cells(folder)
    except DamagedError:
        if remaining.intersection(cell.place for cell in table.usual_cells()):
            raise
        return None
    if remaining.intersection(damaged):
        raise damage(folder, damaged)
    return earlier


def merge_and_write(
    folder: Path, table: Table, definition: dict[str, Any], fresh: Measured
) -> tuple[Results, list[str]]:
    """The table as written, and what the user must be told of cells that had to go."""
    with lock(folder):
        earlier, kept, notices = read_earlier(folder, table, fresh.cells), [], []
        if earlier:
            stale = stale_cells(earlier, table, fresh)
            gone = {*fresh.cells, *(place for places in stale.values() for place in places)}
            kept = [earlier.measured.only(place for place in earlier.cells if place not in gone)]
            notices = [f"Left out, as {why}: {named(places)}." for why, places in stale.items()]
        elif (folder / "trials.csv").exists():
            notices = ["The files that were there could not be read."]
        if notices:
            notices.append(f"The earlier files are kept in {_set_aside(folder)}")
        measured = joined([*kept, fresh]).only(cell.place for cell in table.cells())
        results = Results(folder.name, definition, measured)
        write_measurements(folder, results)
        write_derived(folder, results)
        for file in folder.glob("[!.]*"):
            remove_abandoned_parts(file)
    return results, notices


def stale_cells(earlier: Results, table: Table, fresh: Measured) -> dict[str, list[Place]]:
    """The earlier cells that are neither run again nor still true, by the reason."""
    cells, stale = {cell.place: cell for cell in table.cells()}, defaultdict(list)
    # By the data set's whole settings, with its path: each column may read its own.
    data_now = {
        digest(cells[place].settings["dataset"]): provenance["data_fingerprint"]
        for place, provenance in fresh.cells.items()
    }
    for place, provenance in earlier.cells.items():
        if place in fresh.cells:
            continue
        if place not in cells:
            stale["the table no longer has them"].append(place)
        elif any(earlier.definition[key] != table.config[key] for key in ("seed", "trials")):
            stale["the seed or the number of trials has changed"].append(place)
        elif why := _change(provenance, cells[place], data_now):
            stale[why].append(place)
    return stale


def _change(provenance: dict[str, Any], cell: Cell, data_now: dict[str, str]) -> str | None:
    first_release = "geometry" not in provenance
    before, now = comparable(provenance["settings"], cell.portable, first_release)
    if fingerprint := data_now.get(digest(cell.settings["dataset"])):
        if fingerprint != provenance["data_fingerprint"]:
            return "the data has changed"
        now["dataset"] = before["dataset"]  # the same images, however they are described now
    if before != now:
        return "their settings have changed"
    if "own_code" in provenance and provenance["own_code"] != own_code(cell.settings):
        return "the code that they name has changed"
    return None


def comparable(before: Settings, now: Settings, first_release: bool) -> list[Settings]:
    """A cell's settings at two times, without what differs only in its spelling.

    A null key is as good as absent. The first release had no settings for reading own data but its
    size; the data's fingerprint shows whether the newer ones read other images.
    """
    found = []
    for settings in before, now:
        dataset = {
            key: value
            for key, value in settings["dataset"].items()
            if key not in DESCRIPTIVE and value is not None
            if key in before["dataset"] or not (first_release and before["dataset"].get("own"))
        }
        split = plain_split(settings["split"], first_release)
        found.append(settings | {"dataset": dataset, "split": split})
    return found


def named(places: Collection[Place]) -> str:
    rows = defaultdict(list)
    for row, column in places:
        rows[row].append(column)
    return "; ".join(f"{row} ({', '.join(columns)})" for row, columns in rows.items())


def _set_aside(folder: Path) -> Path:
    shelf = folder.parent / ".store" / "replaced"
    shelf.mkdir(parents=True, exist_ok=True)
    copy = shelf / Path(mkdtemp("", f"{folder.name}-{datetime.now():%Y%m%d-%H%M}-", shelf)).name
    return shutil.copytree(folder, copy, dirs_exist_ok=True)
