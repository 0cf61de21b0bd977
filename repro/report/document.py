"""The whole report: one HTML page that needs no other file, one LaTeX document, and the figures."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from repro.files import write_text
from repro.report import latex
from repro.report.figures.accuracy import accuracy_plate
from repro.report.figures.agreement import agreement_plates
from repro.report.figures.canvas import Plate, figure_bytes, write_figure
from repro.report.figures.confusion import confusion_plate
from repro.report.figures.cost import cost_plates, mean_cost_plates
from repro.report.grid import Page
from repro.report.render import render
from repro.report.results import Results
from repro.report.scorecard import NOT_RUN, scorecard
from repro.report.summary import summarise

LEADERBOARD = "leaderboard"


def write_report(
    output_dir: Path,
    tables: list[tuple[Results, Page]],
    papers: dict[str, list[dict[str, Any]]],
    shipped: list[str],
) -> None:
    """`papers` lists each paper's claims, and `shipped` the tables that come with the package.

    A folder that has most of those is the papers' reproduction. Any other is reported for itself.
    """
    tables = sorted(tables, key=lambda table: _place_in_report(table[0], list(papers)))
    results = [table for table, _ in tables]
    absent = [name for name in shipped if name not in (table.name for table in results)]
    is_reproduction = 2 * len(absent) < len(shipped)

    def publish(plate: Plate) -> dict[str, str]:
        file = f"figures/{plate.name}.pdf"
        write_figure(plate.figure, output_dir / file)
        image = b64encode(figure_bytes(plate.figure, "svg")).decode()
        return {"image": image, "caption": plate.caption, "file": file}

    card = {
        heading: [entry for entry in entries if is_reproduction or entry.verdict != NOT_RUN]
        for heading, entries in scorecard(results, papers, shipped).items()
    }
    headline = [*agreement_plates([table for table in results if table.name in shipped])]
    headline += [p for t in results if t.name == LEADERBOARD for p in mean_cost_plates(t)]
    sections = [
        {"page": page, "figures": list(map(publish, _plates(table)))}
        | {"facts": _provenance(table), "gist": _gist(table)}
        for table, page in tables
    ]
    if is_reproduction:
        title = f"{' and '.join(papers)}, reproduced"
    else:
        title = (
            tables[0][1].title if len(tables) == 1 else f"Results in {output_dir.resolve().name}"
        )
    html = render(
        "index.html",
        title=title,
        scorecard={heading: entries for heading, entries in card.items() if entries},
        headline=list(map(publish, headline)),
        data_of=_data_of,
        sections=sections,
        absent=absent * is_reproduction,
        illustrations=list(map(publish, method_plates())) if is_reproduction else [],
    )
    write_text(output_dir / "index.html", html)
    write_text(output_dir / "tables.tex", latex.document("tables.tex", tables))


def method_plates() -> Iterator[Plate]:
    from repro.report.figures import methods  # it loads the kernels, which only this needs

    return methods.method_plates()


def _place_in_report(results: Results, papers: list[str]) -> tuple[Any, ...]:
    """Paper by paper, then ours; in each, the measured tables before the others."""
    paper, name = results.definition.get("paper"), results.name
    rank = papers.index(paper) if paper in papers else len(papers)
    secondary = bool(results.definition.get("cited") or results.caveat)
    return rank, not results.cells, secondary, name != LEADERBOARD, not name.startswith("orl"), name


def _plates(results: Results) -> Iterator[Plate]:
    if results.frame[results.metric].notna().any():
        yield accuracy_plate(results)
        if results.name == LEADERBOARD or results.definition.get("cost"):
            yield from cost_plates(results)
        yield confusion_plate(results)


def _data_of(results: Results) -> str:
    """What to call a link to this table: its data set, if it has just one."""
    titles = {settings["dataset"].get("title") for settings in results.gathered("settings")}
    own = any(settings["dataset"].get("own") for settings in results.gathered("settings"))
    if results.caveat:
        return f"{results.name} (not counted)"
    return results.name if own or len(titles) != 1 or None in titles else str(*titles)


def _gist(results: Results) -> str:
    """A line for the list of tables."""
    means, total = summarise(results)["mean"].dropna(), len(results.places())
    if means.empty:
        return "not recorded" if results.cells else "not run"
    gist = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (means.min(), means.max()))) + "%"
    gist += f", {len(means)} of {total} cells" * (len(means) < total)
    return gist + ", other data than the paper's" * bool(results.caveat)


def _provenance(results: Results) -> dict[str, str]:
    if not results.cells:
        return {}
    machines = (f"{h['processor']}, {h['threads']} thread(s)" for h in results.gathered("hardware"))
    libraries = (", ".join(map(" ".join, found.items())) for found in results.gathered("libraries"))
    return {
        "Seed": str(results.definition["seed"]),
        "Splits": ", ".join(results.gathered("splits")),
        "Data": ", ".join(digest[:12] for digest in results.gathered("data_fingerprint")),
        "Code version": ", ".join(results.gathered("code_version")),
        "Libraries": "; ".join(libraries),
        "Hardware": "; ".join(machines),
        "Time in trials": f"{results.frame.seconds.sum():,.0f} s",
    }
