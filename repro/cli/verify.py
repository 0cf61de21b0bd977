"""`repro verify`: compute exported trials again, and say whether they agree."""

import sys
from pathlib import Path
from typing import Any

from repro.cli.settings import command_settings
from repro.cli.terminal import say
from repro.experiment.table import PLACE_KEYS, Table
from repro.suite import config
from repro.support.components import Settings
from repro.support.errors import InputError, require_integer, require_known

HEADER = ["Table", "Row", "Column", "Trial", "Stored", "Now", "Result"]


def main(arguments: list[str]) -> int:
    usage = "repro verify [tables=[NAME,...]] [rows=[ID,...]] [KEY=VALUE ...]"
    settings = command_settings("verify", arguments, usage)
    require_integer("trials", settings["trials"], 1)
    from tqdm import tqdm

    from repro.report.grid import Grid, Line
    from repro.report.terminal import aligned
    from repro.suite.verification import AGREES, FAILS, SKIPPED, Verifier

    folders = _folders(config.path_of(settings, "output_dir"), _names(settings["tables"]))
    verifier = Verifier(
        config.dirs_of(settings),
        config.limits_of(settings),
        lambda dataset: _locations(dataset, settings["dataset"]["path"]),
        _names(settings["rows"]),
        _names(settings["columns"]),
        settings["trials"],
    )
    verifier.check_selection(folders)
    checks = [
        check
        for folder in tqdm(folders, "verify", unit="table", delay=1, leave=False, disable=None)
        for check in verifier.checks(folder, _shipped(folder.resolve().name))
    ]
    caption = "Accuracy in %, as stored and as computed now."
    say(aligned(Grid("checks", caption, HEADER, [Line(check.cells()) for check in checks])))
    agreed, failed, skipped = (sum(c.status == s for c in checks) for s in (AGREES, FAILS, SKIPPED))
    say(f"\n{agreed} agreed, {failed} failed, {skipped} skipped")
    if not agreed and not failed:
        say("repro: no trial could be computed: see why above", file=sys.stderr)
    return int(bool(failed) or not agreed)


def _names(given: Any) -> list[str] | None:
    return None if given is None else list(map(str, given if isinstance(given, list) else [given]))


def _folders(output_dir: Path, tables: list[str] | None) -> list[Path]:
    from repro.results.folder import table_folders

    folders = {folder.resolve().name: folder for folder in table_folders(output_dir)}
    if tables == []:
        raise InputError("tables=[] selects nothing: name a table, or leave it out for all")
    require_known(f"table in {output_dir}", tables or [], folders)
    return [folders[name] for name in tables or folders]


def _shipped(name: str) -> Table | None:
    is_shipped = name in config.names("table") and name != "custom"
    return Table(config.compose_table(name)) if is_shipped else None


def _locations(dataset: Settings, path: str | None) -> Settings:
    """The settings that say where a data set lies, which results do not record."""
    if dataset.get("own"):
        return {"path": path}
    if dataset["name"] not in config.names("dataset"):
        return {}
    defined = config.compose("data", [f"dataset={dataset['name']}"])["dataset"]
    return {key: defined[key] for key in PLACE_KEYS["dataset"] if key in defined}
