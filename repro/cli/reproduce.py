"""`repro reproduce-all`: every table whose data is there or can be had."""

import sys
import traceback

from repro.cli import config, explain
from repro.cli.config import Settings
from repro.cli.run import run
from repro.errors import UnavailableError, unknown
from repro.experiment.table import Table


def main(arguments: list[str]) -> int:
    """Only a failure makes the exit status non-zero: a table without data is skipped."""
    settings = config.command_settings(
        "reproduce", arguments, "repro reproduce-all [KEY=VALUE ...]"
    )
    known = [name for name in config.names("table") if name != "custom"]
    for name in set(settings["tables"] or []) - set(known):
        raise unknown("table", name, known)
    shared = [argument for argument in arguments if not argument.startswith("tables=")]
    outcomes: dict[str, list[str]] = {"Ran": [], "Skipped": [], "Failed": []}
    for name in settings["tables"] or known:
        table = config.compose_table(name, shared)
        try:
            try:
                print(run(Table(table)), end="\n\n", flush=True)
                outcomes["Ran"].append(name)
            except UnavailableError as error:
                print(f"Skipped {name}: {error}\n", file=sys.stderr)
                _mark_not_run(table)
                outcomes["Skipped"].append(f"{name}: {error}")
        except Exception as error:
            print(f"FAILED {name}: {explain(error) or traceback.format_exc()}\n", file=sys.stderr)
            outcomes["Failed"].append(f"{name}: {explain(error) or repr(error)}")
    for heading, lines in outcomes.items():
        print(f"{heading}: {len(lines)}", *lines, sep="\n  ")
    return int(bool(outcomes["Failed"]))


def _mark_not_run(settings: Settings) -> None:
    """Export the empty table with the reason, unless there are results already."""
    from repro.experiment.results import joined
    from repro.report.definition import describe
    from repro.report.folder import read_provenance
    from repro.report.merge import merge_and_write

    table = Table(settings)
    folder = config.path_of(settings, "output_dir") / table.name
    if (folder / "provenance.json").exists() and read_provenance(folder)["cells"]:
        return
    deep = (
        f" and the weights of {backbone}" if (backbone := settings["views"].get("backbone")) else ""
    )
    reason = f"it needs {settings['dataset']['title']}{deep}."
    merge_and_write(folder, table, describe(table) | {"not_run": reason}, joined([]))
