"""Running what a table lacks."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from repro import resources
from repro.data.loading import load_dataset
from repro.data.sources import Places
from repro.experiment.jobs import compute, grouped
from repro.experiment.plan import plan_trials
from repro.experiment.results import Measured, score
from repro.experiment.store import Store
from repro.experiment.table import Table


def run_table(
    table: Table, places: Places, output_dir: Path, limits: resources.Limits
) -> Iterator[list[Measured]]:
    """The selected cells, one data set at a time. The numerical code loads only if work is left."""
    config, store, cells = table.config, Store(output_dir), table.selected()
    with ExitStack() as stack:
        bar = stack.enter_context(
            tqdm(
                desc=table.name,
                total=len(cells) * config["trials"],
                unit="trial",
                smoothing=0,
                delay=1,
                mininterval=0.1 if sys.stderr.isatty() else 10,
            )
        )

        @cache
        def executor() -> Any:
            from repro.experiment.executors import open_executor

            return stack.enter_context(open_executor(config["executor"], limits))

        for group in grouped(cells, lambda cell: cell.settings["dataset"]):
            with resources.limited(limits):
                data = load_dataset(group[0].settings["dataset"], places)
            plans = [
                plan_trials(cell, data, config["seed"], config["trials"], places) for cell in group
            ]
            trials = {trial.key: trial for plan in plans for trial in plan}
            done = {key: outcome for key in trials if (outcome := store.get(key))}
            missing = [trial for key, trial in trials.items() if key not in done]
            bar.total -= len(group) * config["trials"] - len(missing)
            for same_views in grouped(missing, lambda trial: trial.cell.settings["views"]):
                for key, outcome in compute(same_views, data, places, limits, executor()):
                    store.put(key, outcome)
                    done[key] = outcome
                    bar.update()
            yield [score(plan, [done[trial.key] for trial in plan], data) for plan in plans]
