"""What a table took to compute, as a forecast of the next time."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from repro.experiment.table import Table
from repro.results.table import Results

FILE, HEADER = "costs.csv", ["table", "cpu_seconds", "is_whole", "trials"]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float = 0.0
    is_whole: bool = False  # or some cells have never run
    trials: int = 1

    @classmethod
    def recorded(cls, results: Results) -> Self:
        """Of the rows that run unasked. Work that rows share is counted once."""
        wanted = {p for p in results.places() if not results.rows[p[0]].get("on_request")}
        seconds = 0.0
        for place, lines in results.measured.only(wanted).trials.groupby(["row", "column"]):
            # `cpu_seconds` counts shared work for each row, and the oldest cells lack it.
            thread_seconds = lines.seconds * results.cells[place]["hardware"]["threads"]
            seconds += lines.cpu_seconds.clip(upper=thread_seconds).fillna(thread_seconds).sum()
        return cls(round(seconds), wanted <= results.cells.keys(), results.definition["trials"])

    def of(self, table: Table) -> "Cost":
        """For its number of trials."""
        trials = table.config["trials"] if self.trials > 1 else 1
        return Cost(self.cpu_seconds * trials / self.trials, self.is_whole, trials)

    def __str__(self) -> str:
        if not (self.cpu_seconds or self.is_whole):
            return "unknown"
        minutes = self.cpu_seconds / 60
        amount = f"{minutes / 60:.1f} h" if minutes >= 100 else f"{max(1, round(minutes))} min"
        return amount if self.is_whole else f"over {amount}"


def cost_line(results: Results) -> dict[str, Any]:
    return {"table": results.name} | vars(Cost.recorded(results))


def recorded_costs(folder: Path) -> dict[str, Cost]:
    """As `repro report` wrote them there."""
    with (folder / FILE).open(encoding="utf-8") as file:
        return {
            line["table"]: Cost(
                float(line["cpu_seconds"]), line["is_whole"] == "True", int(line["trials"])
            )
            for line in csv.DictReader(file)
        }
