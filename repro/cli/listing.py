"""`repro list`. It imports no numerical library."""

import csv
from pathlib import Path

from repro.cli.settings import command_settings
from repro.cli.terminal import say
from repro.data.sources import state
from repro.experiment.table import Place, Table
from repro.suite import config
from repro.support.files import digest


def main(arguments: list[str]) -> None:
    folders, arguments = config.config_dirs_of(arguments)
    settings = command_settings(
        "results", arguments, "repro list [--config-dir DIR] [KEY=VALUE ...]"
    )
    dirs, states = config.dirs_of(settings), {}
    rows = [("table", "data", "trials", "title")]
    for name in config.table_names(folders):
        table = Table(config.compose_table(name, (), folders))
        dataset = table.config["dataset"]
        if (key := digest(dataset)) not in states:
            states[key] = state(dataset, dirs)
        places = set(table.usual_places())
        done = _exported_trials(config.path_of(settings, "output_dir") / name, places)
        total = len(places) * table.config["trials"]
        rows.append(
            (name, states[key], f"{done}/{total}", str(table.config["table"].get("title", "")))
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    say(f"\nTrials are counted in {settings['output_dir']}; data lies in {dirs.data_dir}.")


def _exported_trials(folder: Path, places: set[Place]) -> int:
    if not (folder / "trials.csv").exists():
        return 0
    with (folder / "trials.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        return sum((line.get("row"), line.get("column")) in places for line in csv.DictReader(file))
