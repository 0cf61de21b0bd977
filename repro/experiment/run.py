"""Running what a table lacks."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from repro.data.dataset import Dataset
from repro.data.loading import read_dataset
from repro.data.sources import DataDirs
from repro.experiment.code import is_reusable
from repro.experiment.jobs import compute, grouped, unavailable
from repro.experiment.plan import Trial, plan_trials
from repro.experiment.store import Outcome, Store
from repro.experiment.table import Cell, Place, Table
from repro.support import resources
from repro.support.errors import UnavailableError

Scored = TypeVar("Scored")
Finished = tuple[list[Trial], list[Outcome], Dataset]  # of one cell


def run_table(
    table: Table,
    dirs: DataDirs,
    output_dir: Path,
    limits: resources.Limits,
    score: Callable[[list[Trial], list[Outcome], Dataset], Scored],
) -> tuple[list[Scored], dict[str, list[Place]]]:
    """The selected cells, scored; and those that cannot run here, under what each of them needs."""
    cells = table.selected()
    with ExitStack() as stack:
        bar = tqdm(
            desc=table.name,
            total=len(cells) * table.config["trials"],
            unit="trial",
            smoothing=0,
            delay=1,
            mininterval=0.1 if sys.stderr.isatty() else 10,
        )

        @cache
        def executor() -> Any:  # the numerical code loads only if work is left
            from repro.experiment.executors import open_executor

            return stack.enter_context(open_executor(table.config["executor"], limits))

        run = _Run(table, dirs, limits, Store(output_dir), executor, stack.enter_context(bar), {})
        groups = grouped(cells, lambda cell: cell.settings["dataset"])
        scored = {
            trials[0].cell.place: score(trials, outcomes, data)
            for group in groups
            for trials, outcomes, data in run.on_one_data_set(group)
        }
    skipped = defaultdict(list)
    for cell in cells:
        if cell.place not in scored:
            skipped[run.needs[cell.place]].append(cell.place)
    return list(scored.values()), dict(skipped)


@dataclass(frozen=True)
class _Run:
    table: Table
    dirs: DataDirs
    limits: resources.Limits
    store: Store
    executor: Callable[[], Any]
    bar: Any
    needs: dict[Place, str]  # what a cell lacks on this machine: a library, weights or data

    def on_one_data_set(self, cells: list[Cell]) -> Iterator[Finished]:
        seed, count = self.table.config["seed"], self.table.config["trials"]
        self.bar.total -= len(cells) * count
        try:
            with resources.limited(self.limits):
                data = read_dataset(cells[0].settings["dataset"], self.dirs)
        except UnavailableError as error:
            self.needs.update({cell.place: str(error) for cell in cells})
            return
        plans = [plan_trials(cell, data, seed, count, self.dirs) for cell in cells]
        trials = {trial.key: trial for plan in plans for trial in plan}
        reusable = (t.key for plan in plans if is_reusable(plan[0].cell.settings) for t in plan)
        done = {key: outcome for key in reusable if (outcome := self.store.get(key))}
        for cell, plan in zip(cells, plans, strict=True):
            if any(trial.key not in done for trial in plan) and (need := unavailable(cell)):
                self.needs[cell.place] = need
        missing = [
            t for t in trials.values() if t.key not in done and t.cell.place not in self.needs
        ]
        self.bar.total += len(missing)
        for group in grouped(missing, lambda trial: trial.cell.settings["views"]):
            try:
                for key, outcome in compute(group, data, self.dirs, self.limits, self.executor()):
                    self.store.put(key, outcome)
                    done[key] = outcome
                    self.bar.update()
            except UnavailableError as error:
                alike = (c for c in cells if c.settings["views"] == group[0].cell.settings["views"])
                self.needs.update({c.place: self.needs.get(c.place, str(error)) for c in alike})
        for plan in plans:
            if all(trial.key in done for trial in plan):
                yield plan, [done[trial.key] for trial in plan], data
