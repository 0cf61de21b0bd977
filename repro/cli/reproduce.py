"""`repro reproduce-all`: every table whose data is there or can be had."""

import sys
import traceback

from repro.cli import config, explain
from repro.cli.run import run
from repro.cli.terminal import say
from repro.experiment.table import Table
from repro.support.components import Settings
from repro.support.errors import UnavailableError, unknown


def main(arguments: list[str]) -> int:
    """Only a failure makes the exit status non-zero: a table without data is skipped."""
    settings = config.command_settings(
        "reproduce", arguments, "repro reproduce-all [KEY=VALUE ...]"
    )
    known = [name for name in config.names("table") if name != "custom"]
    if strange := [name for name in settings["tables"] or [] if name not in known]:
        raise unknown("table", strange[0], known)
    shared = [argument for argument in arguments if not argument.startswith("tables=")]
    outcomes: dict[str, list[str]] = {"Ran": [], "Skipped": [], "Failed": []}
    for name in settings["tables"] or known:
        table = config.compose_table(name, shared)
        try:
            try:
                say(run(Table(table)), end="\n\n", flush=True)
                outcomes["Ran"].append(name)
            except UnavailableError as error:
                say(f"Skipped {name}: {error}\n", file=sys.stderr)
                _mark_not_run(table)
                outcomes["Skipped"].append(f"{name}: {error}")
        except Exception as error:
            say(f"FAILED {name}: {explain(error) or traceback.format_exc()}\n", file=sys.stderr)
            outcomes["Failed"].append(f"{name}: {explain(error) or repr(error)}")
    for heading, lines in outcomes.items():
        say(f"{heading}: {len(lines)}", *lines, sep="\n  ")
    return int(bool(outcomes["Failed"]))


def _mark_not_run(settings: Settings) -> None:
    """Export the empty table with the reason, unless there are results already."""
    from repro.report.export import merge_and_write
    from repro.results.definition import describe
    from repro.results.folder import read_provenance
    from repro.results.measured import joined

    table = Table(settings)
    folder = config.path_of(settings, "output_dir") / table.name
    if (folder / "provenance.json").exists() and read_provenance(folder)["cells"]:
        return
    deep = (
        f" and the weights of {backbone}" if (backbone := settings["views"].get("backbone")) else ""
    )
    reason = f"it needs {settings['dataset']['title']}{deep}."
    merge_and_write(folder, table, describe(table) | {"not_run": reason}, joined([]))
