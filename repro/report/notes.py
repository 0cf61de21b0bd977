"""The notes under a table."""

from collections.abc import Collection, Iterator
from typing import Any

from repro.experiment.table import Place
from repro.results.table import Results

METHOD_PARTS = ("views", "network", "classifier", "search", "test")


def of_table(results: Results, shown: Collection[Place]) -> list[str]:
    definition = results.definition
    cells = {place: cell for place, cell in results.cells.items() if place in shown}
    notes = (
        [f"Second-hand: {definition.get('second_hand')}."] if "second_hand" in definition else []
    )
    notes += [*definition["notes"], *data_notes(results, cells)]
    if outside := [row for row in results.outside_rows if any(row == r for r, _ in shown)]:
        labels = ", ".join(results.rows[row]["label"] for row in outside)
        notes.append(f"Outside data: {labels} also learned from images that the others never saw.")
    if any(settings["split"].get("files") for settings in results.gathered("settings")):
        notes.append(f"Splits: {' and '.join(results.gathered('splits'))}.")
    for column, label in results.columns.items():
        trials = results.frame[results.frame["column"] == column]
        if trials.groupby("trial").split_id.nunique().gt(1).any():
            notes.append(
                f"In the column {label} the rows were measured on different splits. "
                "Only rows that share their splits are tested against each other."
            )
    notes += _unreached(results, cells)
    if any(cell["settings"]["dataset"].get("own") for cell in cells.values()):
        notes += _settings_used(results, cells)
    return notes


def _unreached(results: Results, cells: dict[Place, dict[str, Any]]) -> Iterator[str]:
    for row in dict.fromkeys(row for row, _ in cells):
        for columns in results.repeats(row):
            labels = ", ".join(results.columns[column] for column in columns)
            yield (
                f"The columns' setting does not reach {results.label(row)}: its scores under "
                f"{labels} are the same measurement."
            )


def data_notes(results: Results, cells: dict[Place, dict[str, Any]]) -> Iterator[str]:
    """What the readers noticed. A note that is not true of all columns names its own."""
    columns: dict[str, dict[str, None]] = {}
    for (_, column), cell in cells.items():
        for note in cell["notes"]:
            columns.setdefault(note, {})[results.columns[column]] = None
    every = {results.columns[column] for _, column in cells}
    for note, labels in columns.items():
        yield note if labels.keys() == every else f"{', '.join(labels)}: {note}"


def _settings_used(results: Results, cells: dict[Place, dict[str, Any]]) -> Iterator[str]:
    for row in results.rows:
        methods: dict[str, list[str]] = {}
        for column, label in results.columns.items():
            if cell := cells.get((row, column)):
                parts = (p for p in METHOD_PARTS if cell["settings"].get(p))
                method = "; ".join(f"{p} {_described(cell['settings'][p])}" for p in parts)
                methods.setdefault(method, []).append(label)
        for method, labels in methods.items():
            where = f" in {', '.join(labels)}" if len(methods) > 1 else ""
            yield f"{results.label(row)}{where}: {method}."


def _described(settings: dict[str, Any]) -> str:
    """As in "svm (C=1.0)"."""
    name = settings.get("_target_", settings.get("name", ""))
    values = {key: value for key, value in settings.items() if key not in ("name", "_target_")}
    given = ", ".join(f"{key}={value}" for key, value in values.items() if value is not None)
    return f"{name} ({given})".strip() if given else str(name)
