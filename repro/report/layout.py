"""A table as grids of plain text, which the terminal, Markdown, LaTeX and HTML all show."""

from dataclasses import dataclass
from typing import Any

from repro.report.claims import judge
from repro.report.folder import records as records_of
from repro.report.results import Results
from repro.report.summary import summarise


@dataclass(frozen=True)
class Line:
    cells: list[str]
    kind: str = "ours"  # or "published", which is set in italics, or "difference"
    opens_group: bool = False


@dataclass(frozen=True)
class Grid:
    caption: str
    header: list[str]
    lines: list[Line]


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    warning: str
    main: Grid
    others: list[Grid]
    notes: list[str]


def lay_out(results: Results) -> Page:
    definition = results.definition
    notes = [
        *definition["notes"],
        *dict.fromkeys(n for notes in results.gathered("notes") for n in notes),
    ]
    if source := definition.get("second_hand"):
        notes.insert(0, f"Second-hand: {source}.")
    if any(settings["split"].get("files") for settings in results.gathered("settings")):
        notes.append(f"Splits: {' and '.join(results.gathered('splits'))}.")
    reason = definition.get("not_run")
    warning = " ".join(filter(None, [results.caveat, reason and f"Not run: {reason}"]))
    others = [grid for grid in (_claims(results), _cited(results)) if grid.lines]
    return Page(results.name, definition["title"], warning, _main(results), others, notes)


def signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}".replace("-", "−")


def _spread(mean: float | None, std: float | None) -> str:
    return "" if mean is None else f"{mean:.2f}" + ("" if std is None else f" ± {std:.2f}")


def _ours(record: dict[str, Any]) -> str:
    return f"{_spread(record['mean'], record['std'])} ({record['n']})" if record["n"] else "not run"


def _published(record: dict[str, Any]) -> str:
    return _spread(record["published_mean"], record["published_std"])


def _difference(record: dict[str, Any]) -> str:
    return (
        ""
        if record["difference"] is None
        else f"{signed(record['difference'])} {record['verdict']}".strip()
    )


def _main(results: Results) -> Grid:
    lines = []
    summary = {(r["row"], r["column"]): r for r in records_of(summarise(results).reset_index())}
    compared = any(row["published"] for row in results.rows.values())
    source = "second-hand" if results.definition.get("second_hand") else "paper"
    for name in results.rows:
        records = [summary.get((name, column)) for column in results.columns]
        for kind, label, show in (
            ("ours", results.label(name), _ours),
            ("published", source, _published),
            ("difference", "difference", _difference),
        ):
            cells = [show(record) if record else "" for record in records]
            if any(cells):
                lines.append(Line([label, *cells], kind, compared and kind == "ours"))
    columns = results.definition["column_title"]
    caption = f"Measured accuracy in %, mean ± std (trials). Columns: {columns}."
    return Grid(caption, ["Method", *results.columns.values()], lines)


def _claims(results: Results) -> Grid:
    lines, previous = [], None
    records = [{k: v for k, v in r.items() if v is not None} for r in records_of(judge(results))]
    corrected, gains = (
        any(key in r for r in records) for key in ("corrected_low", "published_gain")
    )
    for record in records:
        opens = record["claim"] != previous
        cells = [record["text"] if opens else "", results.columns[record["column"]]]
        cells += [signed(record["difference"]), _span(record, "")]
        cells += [_span(record, "corrected_")] * corrected
        cells += [record["judgement"], *[_gain(record)] * gains]
        lines.append(Line(cells, opens_group=opens))
        previous = record["claim"]
    header = ["Claim", "Column", "Difference", "95% interval"]
    header += ["On new data"] * corrected + ["Judgement"] + ["Published gain"] * gains
    tests = " and ".join(dict.fromkeys(record["test"] for record in records if "test" in record))
    caption = f"Claims, in points: {tests} test at 5%, with Holm's correction over this table."
    if corrected:
        caption += " The interval speaks of new splits of these images; the wider one of new data."
    return Grid(caption, header, lines)


def _span(record: dict[str, Any], prefix: str) -> str:
    return (
        f"{signed(record[prefix + 'low'])} to {signed(record[prefix + 'high'])}"
        if prefix + "low" in record
        else ""
    )


def _gain(record: dict[str, Any]) -> str:
    if "published_gain" not in record:
        return ""
    place = {"yes": "excluded", "no": "within"}.get(record.get("excludes_published_gain", ""), "")
    return f"{signed(record['published_gain'])} {place}".strip()


def _cited(results: Results) -> Grid:
    cited = results.definition.get("cited", [])
    lines = [
        Line([method, str(setting), f"{accuracy:.2f}"], "published")
        for method, setting, accuracy in cited
    ]
    caption = (
        "Cited, not measured: other methods as the paper quotes them, with its reference numbers."
    )
    return Grid(caption, ["Cited method", "Training images or setting", "Cited accuracy, %"], lines)
