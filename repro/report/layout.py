"""A table's results as a page of grids."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from repro.experiment.schema import METRICS
from repro.experiment.table import Place
from repro.report import notes
from repro.report.grid import Grid, Line, Number, Page, signed
from repro.report.ranks import rank_grids
from repro.results.claims import UNTESTED, judge, standings
from repro.results.folder import records
from repro.results.spectra import spectral_tests
from repro.results.summary import seconds_label, summarise
from repro.results.table import Results

Record = dict[str, Any]


def lay_out(results: Results, shown: Collection[Place] | None = None) -> Page:
    """`shown` limits the page to some cells, and to the claims among them."""
    shown = results.places() if shown is None else shown
    reason = results.definition.get("not_run")
    warning = " ".join(filter(None, [results.caveat, reason and f"Not run: {reason}"]))
    grids = [_choices(results, shown), _claims(results, shown), *rank_grids(results, shown)]
    others = [grid for grid in (*grids, _spectra(results), _cited(results)) if grid.lines]
    title, main = results.definition["title"], _main(results, shown)
    remarks, geometry = notes.of_table(results, shown), _geometry(results, shown)
    return Page(results.name, title, warning, main, others, remarks, geometry)


def _main(results: Results, shown: Collection[Place]) -> Grid:
    summary, ranks = summarise(results).loc[list(shown)], standings(results)
    cells = dict(zip(summary.index, records(summary), strict=True))
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*shown, strict=True))
    listed = map(str, results.definition.get("latex", {}).get("columns") or [])
    columns = [column for column in dict.fromkeys([*listed, *results.columns]) if column in columns]
    compared = summary.published_mean.notna().any()
    source = "second-hand" if results.definition.get("second_hand") else "paper"
    costs = ["Seconds", "Features"] if results.definition.get("cost") else []
    lines = []
    for row in rows:
        ours, intervals, published, differences = [], [], [], []
        for column in columns:
            cell, blanks = cells.get((row, column)), [""] * len(costs)
            if cell:
                absent = "not recorded" if (row, column) in results.cells else "not run"
                ours += [_ours(cell, ranks.get((row, column), "")) or absent]
                ours += _costs(cell) if costs else []
            else:
                ours += ["", *blanks]
            intervals += [_interval(cell) if cell else "", *blanks]
            published += [_published(cell) if cell else "", *blanks]
            differences += [_difference(cell) if cell else "", *blanks]
        lines.append(Line([results.label(row), *ours], "ours", bool(compared)))
        lines += [Line(["95% interval", *intervals], "difference")] if any(intervals) else []
        lines += [Line([source, *published], "published")] if any(published) else []
        lines += [Line(["difference", *differences], "difference")] if any(differences) else []
    header = ["Method", *(name for c in columns for name in (results.columns[c], *costs))]
    caption = (
        f"Measured {METRICS[results.metric]} in %, mean ± std (trials). "
        f"Columns: {results.definition['column_title']}."
    )
    caption += f" {seconds_label(results)}: the median trial." if costs else ""
    legend = f"A difference is ours minus the {source} accuracy, in points."
    legend = legend.replace("paper", "paper's") if summary.difference.notna().any() else ""
    if (summary.verdict != "").any():
        legend += (
            " It is “lower” or “higher” if Welch's test finds it significant at 5%, "
            "and otherwise “consistent”."
        )
    if summary.low.notna().any():
        legend += (
            " The trials are the folds of one cross-validation, and the mean is that of their "
            "pooled predictions. Their training sets overlap, so intervals and tests have Nadeau "
            "and Bengio's correction."
        )
    return Grid("main", caption, header, lines, legend.strip())


def _ours(cell: Record, standing: str) -> Any:
    return cell["n"] and Number(cell["mean"], cell["std"], cell["n"], standing=standing)


def _interval(cell: Record) -> str:
    return "" if cell["low"] is None else f"{cell['low']:.2f} to {cell['high']:.2f}"


def _costs(cell: Record) -> list[Any]:
    numbers = (cell["seconds"], 2), (cell["n_features"], 0)
    return ["" if value is None else Number(value, digits=digits) for value, digits in numbers]


def _published(cell: Record) -> Any:
    mean = cell["published_mean"]
    return "" if mean is None else Number(mean, cell["published_std"])


def _difference(cell: Record) -> Any:
    value = cell["difference"]
    return "" if value is None else Number(value, word=cell["verdict"], is_difference=True)


def _choices(results: Results, shown: Collection[Place]) -> Grid:
    lines = []
    for row, column in shown:
        cell, trials = results.cells.get((row, column)), defaultdict(list)
        for number, chosen in enumerate(
            cell["choices"] if cell and "search" in cell["settings"] else []
        ):
            names = (chosen[part] for part in ("features", "classifier"))
            trials[", ".join(name for name in names if name != "row")].append(str(number))
        for choice, numbers in sorted(trials.items(), key=lambda pair: -len(pair[1])):
            lines.append(
                Line([results.label(row), results.columns[column], choice, ", ".join(numbers)])
            )
    caption = "What each trial chose, by cross-validation on its training images."
    return Grid("choices", caption, ["Method", "Column", "Choice", "Trials"], lines)


def _claims(results: Results, shown: Collection[Place]) -> Grid:
    claims = [
        claim
        for claim in records(judge(results))
        if all((claim[side], claim["column"]) in shown for side in ("better", "worse"))
    ]
    corrected, gains, tested_gains = (
        any(claim[key] is not None for claim in claims)
        for key in ("corrected_low", "published_gain", "excludes_published_gain")
    )
    lines, previous = [], None
    for claim in claims:
        opens, previous = claim["claim"] != previous, claim["claim"]
        outside = not {claim["better"], claim["worse"]}.isdisjoint(results.outside_rows)
        cells = [
            f"{claim['text']}{' (outside data)' if outside else ''}" if opens else "",
            results.columns[claim["column"]],
            Number(claim["difference"], is_difference=True),
            _span(claim, ""),
            *([_span(claim, "corrected_")] if corrected else []),
            claim["judgement"],
            *([_gain(claim)] if gains else []),
        ]
        lines.append(Line(cells, opens_group=opens))
    header = ["Claim", "Column", "Difference", "95% interval"]
    header += ["On new data"] * corrected + ["Judgement"] + ["Published gain"] * gains
    caption = f"Claims, in points of {METRICS[results.metric]}"
    if tests := " and ".join(dict.fromkeys(claim["test"] for claim in claims if claim["test"])):
        caption += f": {tests} test at 5%, with Holm's correction over this table"
    reasons = dict.fromkeys(claim["why"] for claim in claims if claim["why"])
    legend = [f"“{UNTESTED.capitalize()}”: {why}." for why in reasons]
    if corrected:
        legend.append(
            "The 95% interval holds for new splits of these same images. "
            "“On new data” widens it, to allow for the trials sharing their images."
        )
    if tested_gains:
        legend.append(
            "The published gain is “excluded” if ours differs from it by more than both spreads "
            "explain, and otherwise “within”."
        )
    return Grid("claims", f"{caption}.", header, lines, " ".join(legend))


def _span(claim: Record, prefix: str) -> str:
    low, high = claim[f"{prefix}low"], claim[f"{prefix}high"]
    return "" if low is None else f"{signed(low)} to {signed(high)}"


def _gain(claim: Record) -> str | Number:
    word = {"yes": "excluded", "no": "within"}.get(claim["excludes_published_gain"], "")
    gain = claim["published_gain"]
    return "" if gain is None else Number(gain, word=word, is_difference=True)


def _spectra(results: Results) -> Grid:
    lines = [
        Line([test.text, results.columns[test.column], test.ratio, test.judgement])
        for test in spectral_tests(results)
    ]
    caption = (
        "Claims about the last layer's spectrum, per patch: paired t test of the log ratio at 5%."
    )
    return Grid("spectra", caption, ["Claim", "Column", "Ratio (95% interval)", "Judgement"], lines)


def _cited(results: Results) -> Grid:
    lines = [
        Line([str(method), str(setting), Number(accuracy)], "published")
        for method, setting, accuracy in results.definition.get("cited", [])
    ]
    caption = (
        "Cited, not measured: other methods as the paper quotes them, with its reference numbers."
    )
    header = ["Cited method", "Training images or setting", "Cited accuracy, %"]
    return Grid("cited", caption, header, lines)


def _geometry(results: Results, shown: Collection[Place]) -> Grid:
    """What the settings came to on these images. A row's columns share a line where they agree."""
    lines: dict[tuple[str, ...], list[str]] = {}
    for cell in records(summarise(results).loc[list(shown)].reset_index()):
        if cell["n_features"] is not None:
            found = results.cells[cell["row"], cell["column"]].get("geometry") or {}
            side, blocks = (
                "×".join(map(str, np.ravel(found.get(k, [])))) for k in ("side", "blocks")
            )
            stride = " and ".join(map(str, np.ravel(found.get("stride", []))))
            key = cell["row"], side, stride, blocks, f"{cell['n_features']:,}"
            lines.setdefault(key, []).append(results.columns[cell["column"]])
    rows = [row for row, *_ in lines]
    body = [
        Line(
            [
                results.label(row) + (f" in {', '.join(columns)}" if rows.count(row) > 1 else ""),
                *values,
            ]
        )
        for (row, *values), columns in lines.items()
    ]
    header = ["Method", "Block side", "Block stride", "Blocks", "Features"]
    if not any(stride for _, _, stride, *_ in lines):
        header, body = header[::4], [Line(line.cells[::4]) for line in body]
    return Grid("geometry", "Geometry on these images.", header, body)
