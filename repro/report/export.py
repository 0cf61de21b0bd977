"""The files of a table's folder that follow from its measurements."""

from pathlib import Path

import pandas as pd

from repro.files import write_text
from repro.report import claims, latex, summary
from repro.report.folder import write_csv
from repro.report.grid import Page
from repro.report.layout import lay_out
from repro.report.render import render
from repro.report.results import Results


def write_derived(folder: Path, results: Results) -> Page:
    definition, marks = results.definition, (results.caveat, results.outside_rows)
    metric = {} if results.metric == "accuracy" else {"metric": results.metric}
    note = {"note": definition["reservation"]} if definition.get("reservation") else {}
    shown = summary.HEADER + summary.COSTS * bool(definition.get("cost"))
    cells = summary.summarise(results).reset_index()[shown].assign(**note, **metric)
    write_csv(folder / "table.csv", cells, [*summary.HEADER, *note], *marks)
    if definition["claims"]:
        judged = claims.judge(results)[claims.HEADER].assign(**metric)
        write_csv(folder / "claims.csv", judged, claims.HEADER, *marks)
    else:
        (folder / "claims.csv").unlink(missing_ok=True)
    if cited := definition.get("cited"):
        header = ["method", "setting", "cited_accuracy"]
        write_csv(folder / "cited.csv", pd.DataFrame(cited, None, header, object), header, "", [])
    else:
        (folder / "cited.csv").unlink(missing_ok=True)
    page = lay_out(results)
    write_text(folder / "table.md", render("table.md", page=page))
    write_text(folder / "table.tex", latex.document("table.tex", [(results, page)]))
    return page
