"""Checking a table's folder: its files against each other, and its trials against a new run."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from repro.data.loading import read_dataset
from repro.data.sources import DataDirs, located
from repro.experiment.executors import Local
from repro.experiment.jobs import compute, unavailable
from repro.experiment.plan import plan_trials
from repro.experiment.schema import METRICS
from repro.experiment.table import Cell, Place, Table
from repro.report.export import COMMENTS, RANK_FILES, derived_files, is_signed
from repro.report.grid import Number
from repro.results.definition import displayed
from repro.results.folder import provenance_checksum, read_provenance, read_results, records
from repro.results.measured import PLACE, joined, score
from repro.results.merge import named, stale_cells
from repro.results.table import Results
from repro.support import resources
from repro.support.components import Settings, is_object, named_in
from repro.support.errors import InputError, UnavailableError, require_known

AGREES, FAILS, SKIPPED = "agrees", "FAILS", "skipped"
# In points, or one image: another processor may round a borderline image the other way. The SVM
# stops at liblinear's loose tolerance, so there the last bits also decide where it stops.
TOLERANCE, SVM_TOLERANCE = 0.1, 0.25


@dataclass(frozen=True)
class Check:
    table: str
    status: str
    remark: str = ""
    place: Place = ("", "")
    trial: int | None = None
    stored: float | None = None
    now: float | None = None

    def cells(self) -> list[str | Number]:
        numbers = ("" if value is None else Number(value) for value in (self.stored, self.now))
        result = f"{self.status}: {self.remark}" if self.remark else self.status
        trial = "" if self.trial is None else str(self.trial)
        return [self.table, *self.place, trial, *numbers, result]


@dataclass(frozen=True)
class Verifier:
    """It reads no stored trial, downloads no data set and writes nothing among the results."""

    dirs: DataDirs
    limits: resources.Limits
    locations: Callable[[Settings], Settings]  # of a data set, as settings
    rows: list[str] | None
    columns: list[str] | None
    trials: int

    def check_selection(self, folders: list[Path]) -> None:
        places: list[Place] = []
        for folder in folders:
            with suppress(InputError, LookupError, TypeError):  # `checks` reports the damage
                places += [(c["row"], c["column"]) for c in read_provenance(folder)["cells"]]
        for side, (kind, chosen) in enumerate(zip(PLACE, (self.rows, self.columns), strict=True)):
            known = dict.fromkeys(place[side] for place in places)
            if known:
                require_known(f"{kind} with results", chosen or [], known)

    def checks(self, folder: Path, shipped: Table | None) -> Iterator[Check]:
        """`shipped` is the package's own table of this name, which the cells must still be of."""
        name = folder.resolve().name
        try:
            results = read_results(folder)
        except InputError as error:
            yield Check(name, FAILS, str(error))
            return
        yield from (Check(name, FAILS, fault) for fault in _edits(folder, results))
        for why, places in (stale_cells(results, shipped, joined([])) if shipped else {}).items():
            yield Check(name, FAILS, f"{why} since they were run: {named(places)}")
        if not results.cells:
            yield Check(name, SKIPPED, "none of its cells has been run")
        for candidates in self._cheapest_first(results):
            yield from self._first_that_runs(results, candidates)

    def _cheapest_first(self, results: Results) -> list[list[Place]]:
        """The cells to choose from: one list for the table, or one for each of `rows`."""
        frame = results.frame
        costs = frame.cpu_seconds.fillna(frame.fit_seconds + frame.test_seconds)
        costs = costs.fillna(frame.seconds).groupby([frame.row, frame["column"]]).median()
        places = [p for p in costs.sort_values().index if not self.columns or p[1] in self.columns]
        by_row = [[place for place in places if place[0] == row] for row in self.rows or []]
        return list(filter(None, by_row or [places]))

    def _first_that_runs(self, results: Results, candidates: list[Place]) -> list[Check]:
        reasons = []
        for place in candidates:
            try:
                return self._recomputed(results, place)
            except UnavailableError as error:
                reasons.append(str(error))
            except InputError as error:
                return [Check(results.name, FAILS, str(error), place)]
        return [Check(results.name, SKIPPED, reasons[0], candidates[0])]

    def _recomputed(self, results: Results, place: Place) -> list[Check]:
        provenance = results.cells[place]
        cell = self._cell(place, provenance)
        stored = results.measured.only([place]).trials[: self.trials]
        with resources.limited(self.limits):
            data = read_dataset(cell.settings["dataset"], self.dirs)
        seed, count = results.definition["seed"], results.definition["trials"]
        trials = plan_trials(cell, data, seed, count, self.dirs)[: len(stored)]
        if trials[0].split.origin != provenance["splits"]:
            raise UnavailableError(f"its splits were {provenance['splits']}, which are not in use")
        outcomes = dict(compute(trials, data, self.dirs, self.limits, Local(self.limits)))
        now = score(trials, [outcomes[trial.key] for trial in trials], data).trials
        is_svm = ("classifier", "svm") in named_in(cell.settings)
        checks = [
            _compared(results.name, place, old, new, SVM_TOLERANCE if is_svm else TOLERANCE)
            for old, new in zip(records(stored), records(now), strict=True)
        ]
        if data.fingerprint == provenance["data_fingerprint"]:
            return checks
        remark = "these images differ from those of the stored trial"
        return [replace(check, remark=remark) for check in checks]

    def _cell(self, place: Place, provenance: dict[str, Any]) -> Cell:
        """The cell as it was recorded, if it can run here."""
        settings = provenance["settings"]
        dataset = settings["dataset"] | self.locations(settings["dataset"])
        cell = Cell(*place, settings | {"dataset": dataset})
        if dataset.get("own") and not dataset["path"]:
            raise UnavailableError("give the images as dataset.path=")
        if not located(dataset, self.dirs):
            raise UnavailableError(f"run repro data fetch {dataset['name']}")
        if is_object(settings):
            raise UnavailableError("its classifier was given from Python")
        if settings["views"].get("weights"):
            raise UnavailableError("its weights came from a file, whose place is not recorded")
        if lacking := unavailable(cell):
            raise UnavailableError(lacking)
        return cell


def _compared(
    table: str, place: Place, stored: dict[str, Any], now: dict[str, Any], tolerance: float
) -> Check:
    check = Check(table, AGREES, "", place, stored["trial"], stored["accuracy"], now["accuracy"])
    for name in "n_train", "n_test", "split_id":
        if stored[name] and stored[name] != now[name]:
            return replace(check, status=FAILS, remark=f"{name} is {now[name]}, not {stored[name]}")
    images = round(abs(now["accuracy"] - stored["accuracy"]) * now["n_test"] / 100)
    if images > max(1, tolerance * now["n_test"] / 100):
        return replace(check, status=FAILS, remark=f"{images:,} images apart")
    return replace(
        check, remark=f"to within {images} of {now['n_test']:,} images" if images else ""
    )


def _edits(folder: Path, results: Results) -> Iterator[str]:
    provenance = read_provenance(folder)
    has_checksums = provenance["format_version"] > 1
    if has_checksums and provenance.get("check") != provenance_checksum(provenance):
        yield "provenance.json was edited: restore it"
    summary = next(iter(_lines(folder / "table.csv")), {})
    # `repro report` may have written them with settings of its own.
    metric = summary.get("metric") if summary.get("metric") in METRICS else None
    shown = {"metric": metric or results.metric, "cost": "seconds" in summary, "latex": None}
    results = replace(results, definition=displayed(results.definition, shown))
    files = derived_files(results)
    for name, text in files.items():
        if name in COMMENTS:
            is_sound = not has_checksums or is_signed(folder / name, files["table.csv"])
        elif name in RANK_FILES and not has_checksums:  # format 1 has none
            is_sound = True
        else:
            if provenance["format_version"] < 3 and text:
                text = text.replace("not significant", "not resolved")
            is_sound = _lines(folder / name) == list(csv.DictReader(io.StringIO(text or "")))
        if not is_sound:
            yield f"{name} is not what the trials give: restore it, or run repro report"


def _lines(path: Path) -> list[dict[str, str]]:
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    return list(csv.DictReader(io.StringIO(text)))
