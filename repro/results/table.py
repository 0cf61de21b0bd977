"""A table's results: its definition, and its trials as one frame."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from repro.experiment.table import Place
from repro.results.measured import PLACE, Measured
from repro.results.upgrade import changed_keys, pooled_metrics, split_ids
from repro.support.files import digest


@dataclass(frozen=True, eq=False)  # hashed by identity, for the caches of summaries and claims
class Results:
    """`definition` is the table's title, rows, columns, published values, claims and notes."""

    name: str
    definition: dict[str, Any]
    measured: Measured
    written: int = 0  # when its folder was, in nanoseconds

    @property
    def cells(self) -> dict[Place, dict[str, Any]]:
        """The provenance of each measured cell."""
        return self.measured.cells

    @property
    def rows(self) -> dict[str, dict[str, Any]]:
        """A row that runs only on request is left out until it has results."""
        measured = {row for row, _ in self.cells}
        rows = self.definition["rows"].items()
        return {name: row for name, row in rows if name in measured or not row.get("on_request")}

    @property
    def columns(self) -> dict[str, str]:
        return dict(self.definition["columns"])

    @property
    def metric(self) -> str:
        """Unless one was chosen, it is balanced where the user's classes differ much in size."""
        is_unequal = any(cell.get("unequal_classes") for cell in self.cells.values())
        return str(self.definition.get("metric", "balanced_accuracy" if is_unequal else "accuracy"))

    @property
    def caveat(self) -> str:
        return " ".join(filter(None, [self.definition.get("caveat"), *self.gathered("caveat")]))

    @property
    def outside_rows(self) -> list[str]:
        """The rows that learned from other data than the table's, as a pretrained network has."""
        return [name for name, row in self.rows.items() if row.get("outside_data")]

    def label(self, row: str) -> str:
        return str(self.rows[row]["label"]) + (
            " (outside data)" if row in self.outside_rows else ""
        )

    def places(self) -> list[Place]:
        return [(row, column) for row, entry in self.rows.items() for column in entry["columns"]]

    def published(self, place: Place) -> tuple[float | None, float | None]:
        """The mean and std. They are accuracies, so another metric has none."""
        published = self.rows[place[0]]["published"] if self.metric == "accuracy" else {}
        mean, std = published.get(place[1], (None, None))
        return mean, std

    def trusted_spread(self, place: Place) -> float | None:
        """The published std, if ours may be tested against that mean."""
        one_trial = self.definition.get("published_trials") == 1
        reasons = self.caveat, self.definition.get("second_hand"), one_trial
        suspect = place[1] in self.rows[place[0]]["suspect"]
        return None if suspect or any(reasons) else self.published(place)[1]

    def overlap(self, place: Place) -> float:
        """For the folds of a cross-validation, test over training images; else 0.

        Folds are no new draws, so every test and interval on them allows for their overlap.
        """
        if self.cells[place]["settings"]["split"].get("kind") != "kfold":
            return 0.0
        trials = self.measured.only([place]).trials
        return float(trials.n_test.sum() / trials.n_train.sum())

    def data_set(self, place: Place) -> str:
        """Its title, or for the user's own images the column's label."""
        dataset = self.cells[place]["settings"]["dataset"]
        if dataset.get("own") or "title" not in dataset:
            return self.columns[place[1]]
        return ", ".join(filter(None, [dataset["title"], dataset.get("variation")]))

    def repeats(self, row: str) -> list[list[str]]:
        """The sets of columns in which a row is one and the same experiment."""
        alike = defaultdict(list)
        for column in self.columns:
            if cell := self.cells.get((row, column)):
                alike[
                    digest([cell["settings"], cell.get("data_fingerprint"), cell.get("seed")])
                ].append(column)
        return [columns for columns in alike.values() if len(columns) > 1]

    @property
    def changed(self) -> list[str]:
        """The keys of the settings in which this run differs from its table as it is written."""
        return list(self.definition.get("changed") or changed_keys(self.definition))

    def gathered(self, key: str) -> list[Any]:
        """The distinct values that the cells' provenance has for a key."""
        values: list[Any] = []
        for cell in self.cells.values():
            if cell[key] not in values:
                values.append(cell[key])
        return values

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The frame with the `score` that means, tests and ranks use: the metric, unrounded.

        The scores of a cross-validation's folds have the mean of its pooled predictions.
        """
        frame = self.frame.assign(score=self.frame[self.metric])
        for place, rows in frame.groupby(PLACE).groups.items():
            if recorded := self.cells[place].get("scores"):
                frame.loc[rows, "score"] = [recorded[self.metric][n] for n in frame.trial[rows]]
            elif self.overlap(place):  # earlier releases scored each fold by itself
                pooled = pooled_metrics(self.measured.only([place]))[self.metric]
                frame.loc[rows, "score"] += pooled - frame.score[rows].mean()
        return frame

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A line a trial. Every summary, claim and figure is a function of it."""
        trials = self.measured.trials
        return trials.assign(
            table=self.name,
            split_id=split_ids(self.measured, self.definition.get("seed")),
            caveat=self.caveat,
            outside_data=trials.row.isin(self.outside_rows),
        )
