"""`repro run`: the Hydra application."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from repro.cli import config
from repro.cli.config import Settings
from repro.experiment.table import Table, merge
from repro.files import digest

# Overrides of these change where or how a table is computed, not what it says.
NEUTRAL = ("table", "rows", "columns", "memory_gb", "threads", "views.device", *config.PATH_KEYS)


class _Unannounced(BaseException):
    """Carries an error past Hydra, which would put a line of its own before ours."""


def main(arguments: list[str]) -> None:
    arguments = config.quote_paths(arguments)
    # Hydra reads sys.argv, and prints a failure itself unless asked for the full error.
    with (
        patch.object(sys, "argv", ["repro run", *arguments]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        config.translated_errors("config", arguments),
    ):
        try:
            hydra.main(str(config.CONF), "config", version_base="1.3")(_task)()
        except _Unannounced as wrapper:
            raise wrapper.args[0] from wrapper.args[0].__cause__


def _task(settings: DictConfig) -> None:
    job = HydraConfig.get()
    try:
        choice, overrides = job.runtime.choices["table"], job.overrides.task
        print(run(_afresh(config.resolved(settings), choice, overrides), choice, overrides))
    except Exception as error:
        if job.mode == RunMode.MULTIRUN:  # there it helps to be told which job failed
            raise
        raise _Unannounced(error) from error


def _afresh(settings: Settings, choice: str, overrides: Sequence[str]) -> Settings:
    """`classifier.name=ridge` must not inherit the C that the table gives its SVM."""
    keys = [override.partition("=")[0].lstrip("+") for override in overrides]
    for part in "views", "classifier":
        if f"{part}.name" in keys:
            given = {key: v for key, v in settings[part].items() if f"{part}.{key}" in keys}
            settings[part] = merge(config.compose_table(choice)[part], given)
    return settings


def destination(table: Table, choice: str, overrides: Sequence[str]) -> tuple[Path, list[str]]:
    """The table's folder, and the overrides that changed the experiment, if it is changed."""
    folder, experiment = config.path_of(table.config, "output_dir") / table.name, table.experiment()
    changes = [
        o
        for o in overrides
        if (key := o.partition("=")[0].lstrip("+~")) not in NEUTRAL
        and not key.startswith("executor")
    ]
    paths = any(o.lstrip("+").startswith(("dataset.path", "views.weights")) for o in overrides)
    if not (changes or paths) or experiment == Table(config.compose_table(choice)).experiment():
        return folder, []
    return folder.with_name(f"{table.name}-{digest(experiment)[:8]}"), changes


def run(settings: Settings, choice: str, overrides: Sequence[str]) -> str:
    """Run a table and write its files. Returns what to print."""
    from repro.experiment.results import joined
    from repro.experiment.run import run_table
    from repro.report.definition import describe
    from repro.report.folder import lock
    from repro.report.layout import lay_out
    from repro.report.merge import merge_and_write, read_earlier
    from repro.report.render import for_terminal

    table, limits = Table(settings), config.limits_of(settings)
    folder, changes = destination(table, choice, overrides)
    definition = describe(table, changes)
    with lock(folder):  # whatever would stop the export should stop the run now
        read_earlier(folder, table, [cell.place for cell in table.selected()])
    batches = run_table(table, config.places_of(settings), folder.parent, limits)
    fresh = joined([cell for batch in batches for cell in batch])
    results, notices = merge_and_write(folder, table, definition, fresh)
    text = f"{for_terminal(lay_out(results))}\n\nWritten to {folder}"
    if kept := len(results.cells) - len(fresh.cells):
        text += f"\n{kept} of these cells were not in this run: they come from the files there."
    return "\n".join([text, *notices])
