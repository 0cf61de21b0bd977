"""The files of a table's folder that follow from its measurements."""

from pathlib import Path

import pandas as pd

from repro.files import write_text
from repro.report import claims, latex, summary
from repro.report.folder import marked_csv
from repro.report.layout import lay_out
from repro.report.render import render
from repro.report.results import Results


def derived_files(results: Results) -> dict[str, str | None]:
    """Their text, by name; None for those that this table does not have."""
    definition, marks = results.definition, (results.caveat, results.outside_rows)
    metric = {} if results.metric == "accuracy" else {"metric": results.metric}
    note = {"note": definition["reservation"]} if definition.get("reservation") else {}
    shown = summary.HEADER + (summary.COSTS if definition.get("cost") else [])
    cells = summary.summarise(results).reset_index()[shown].assign(**note, **metric)
    page = lay_out(results)
    files: dict[str, str | None] = {
        "table.csv": marked_csv(cells, [*summary.HEADER, *note], *marks),
        "table.md": render("table.md", page=page),
        "table.tex": latex.document("table.tex", [(results, page)]),
        "claims.csv": None,
        "cited.csv": None,
    }
    if definition["claims"]:
        judged = claims.judge(results)[claims.HEADER].assign(**metric)
        files["claims.csv"] = marked_csv(judged, claims.HEADER, *marks)
    if cited := definition.get("cited"):
        header = ["method", "setting", "cited_accuracy"]
        files["cited.csv"] = marked_csv(pd.DataFrame(cited, None, header, object), header, "", [])
    return files


def write_derived(folder: Path, results: Results) -> None:
    for name, text in derived_files(results).items():
        if text is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_text(folder / name, text)
