"""The whole report: one HTML page that needs no other file, one LaTeX document, and the figures."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from repro.files import write_text
from repro.report import overview
from repro.report.figures.accuracy import accuracy_plate
from repro.report.figures.canvas import Plate, figure_bytes, write_figure
from repro.report.figures.confusion import confusion_plate
from repro.report.figures.methods import method_plates
from repro.report.layout import lay_out
from repro.report.render import render
from repro.report.results import Results

PAPERS = ("ODMTCNet", "Attn-HybridNet")


def write_report(output_dir: Path, tables: list[Results], absent: list[str]) -> None:
    """`absent` names the tables that have no folder of results."""
    tables = sorted(tables, key=_place_in_report)
    pages = list(map(lay_out, tables))

    def publish(plate: Plate) -> dict[str, str]:
        file = f"figures/{plate.name}.pdf"
        write_figure(plate.figure, output_dir / file)
        image = b64encode(figure_bytes(plate.figure, "svg")).decode()
        return {"image": image, "caption": plate.caption, "file": file}

    sections = [
        {"page": page, "figures": list(map(publish, _plates(table))), "facts": _provenance(table)}
        for page, table in zip(pages, tables, strict=True)
    ]
    html = render(
        "index.html",
        findings=overview.findings(tables, absent),
        judgements=overview.JUDGEMENTS,
        tallies=overview.tallies(tables),
        sections=sections,
        illustrations=list(map(publish, method_plates())),
    )
    write_text(output_dir / "index.html", html)
    write_text(output_dir / "tables.tex", render("tables.tex", pages=pages))


def _place_in_report(results: Results) -> tuple[Any, ...]:
    """Paper by paper, then ours; in each, the measured tables before the others."""
    paper = results.definition.get("paper")
    rank = PAPERS.index(paper) if paper in PAPERS else len(PAPERS)
    secondary = bool(results.definition.get("cited") or results.caveat)
    return rank, not results.cells, secondary, not results.name.startswith("orl"), results.name


def _plates(results: Results) -> Iterator[Plate]:
    if results.cells:
        yield accuracy_plate(results)
        yield confusion_plate(results)


def _provenance(results: Results) -> dict[str, str]:
    if not results.cells:
        return {}
    machines = (f"{h['processor']}, {h['threads']} thread(s)" for h in results.gathered("hardware"))
    libraries = (", ".join(map(" ".join, found.items())) for found in results.gathered("libraries"))
    seconds = results.frame.seconds.sum()
    return {
        "Seed": str(results.definition["seed"]),
        "Splits": ", ".join(results.gathered("splits")),
        "Data": ", ".join(digest[:12] for digest in results.gathered("data_fingerprint")),
        "Code version": ", ".join(results.gathered("code_version")),
        "Libraries": "; ".join(libraries),
        "Hardware": "; ".join(machines),
        "Time in trials": f"{seconds:,.0f} s",
    }
