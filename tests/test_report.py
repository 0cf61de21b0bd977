"""The exports and the report: text stays text, and nothing is computed or fetched."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from repro.report import document, escaping, overview
from repro.report.folder import read_results
from tests.conftest import records, stored
from tests.samples import textures
from tests.test_statistics import results

HOSTILE = r"=1+1 <b>&amp; $x_$ 100% \input{a} [y]|*z* é 猫"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_csv_text_comes_back_unchanged(text):
    for value in text, f"={text}", f"'-{text}":
        assert escaping.from_csv(escaping.to_csv(["x"], [{"x": value}])) == [{"x": value}]


def test_csv_quotes_formulas_but_not_numbers():
    values = ["=A1", "@x", "+1", "-1+2", "-1", -2.5]
    written = escaping.to_csv(["x"], ({"x": value} for value in values))
    assert written.split()[1:] == ["'=A1", "'@x", "'+1", "'-1+2", "-1", "-2.5"]


@pytest.fixture
def reported(repro, monkeypatch):
    """A table whose title, row and classes are hostile text, and its report."""
    images, labels = textures(2, 4)
    np.savez("set.npz", images=images, labels=np.array([HOSTILE, "plain"])[labels])
    names = f"table.title='{HOSTILE}'", f"table.rows.pixels.label='{HOSTILE}'"
    folder = repro.run("table=custom", "dataset.path=set.npz", "rows=[pixels]", *names)
    monkeypatch.setattr(document, "method_plates", list)
    repro("report")
    return folder


def test_users_text_stays_text(reported):
    assert records(reported / "confusion.csv")[0]["true"] == f"'{HOSTILE}"
    assert (
        r"\<b\>\&amp; \$x\_\$ 100% \\input{a} \[y\]\|\*z\*" in (reported / "table.md").read_text()
    )
    assert r"100\% \textbackslash{}input\{a\}" in (reported / "table.tex").read_text()
    page = Path("results/index.html").read_text()
    assert "&lt;b&gt;&amp;amp;" in page
    assert "<b>" not in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_alone_and_in_a_paper(reported):
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(preamble + rf"\input{{{reported}/table.tex}}\end{{document}}")
    for file in reported / "table.tex", Path("results/tables.tex"), Path("paper.tex"):
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", file], capture_output=True)
        assert done.returncode == 0, done.stdout
        assert Path(f"{file.stem}.pdf").exists()


def test_the_report_needs_only_the_exports_and_no_other_file(repro, noisy):
    folder = repro.run(*noisy, "rows=[pixels,pcanet]")
    table = (folder / "table.csv").read_bytes()
    (folder / "table.csv").unlink()
    shutil.rmtree("results/.store")
    Path("noisy.npz").unlink()
    repro("report")
    assert (folder / "table.csv").read_bytes() == table
    assert not stored()
    page = Path("results/index.html").read_text()
    assert f"{float(records(folder / 'table.csv')[0]['mean']):.2f} ± " in page
    assert re.findall(r'src="(.{5})', page) == ["data:"] * 6
    for link in re.findall(r'href="(.*?)"', page):
        if link.startswith("#"):
            assert f'id="{link[1:]}"' in page
        else:
            assert Path("results", link).read_bytes().startswith(b"%PDF")


def test_a_damaged_export_is_named_and_a_whole_run_mends_it(repro, noisy):
    folder = repro.run(*noisy, "rows=[pixels]")
    (folder / "trials.csv").write_text("row,column\n")
    assert f"the files in {folder} are damaged" in repro.refuses("report")
    assert len(read_results(repro.run(*noisy)).cells) == 7


def test_the_overview_sorts_cells_by_verdict():
    ours = np.tile([89.0, 90.0, 91.0], (3, 1))
    table = results(ours, ours, ([(90.5, 1), (80, 1), (99, 1)], ()), title="T", paper="ODMTCNet")
    table = replace(table, measured=table.measured.only(table.places()[:-1]))
    found = {
        h: [item.text for item in items] for h, items in overview.findings([table], ["x"]).items()
    }
    assert found["Reproduced"] == [
        "of 3 cells with a verdict, 1 consistent with and 1 higher than the paper "
        "(−0.50 to +10.00)."
    ]
    assert found["Did not reproduce"] == [
        "of 3 cells with a verdict, 1 lower than the paper (−9.00)."
    ]
    assert found["Not run"] == ["1 of its 6 cells.", "x."]
    assert overview.tallies([table])[overview.PAPERS_TABLES][0].counts == [0, 0, 2]


@pytest.mark.parametrize(
    ("gain", "published", "paper", "expected"),
    [
        (3, 93, "P", {"Reproduced": "of 1 test, 1 for and 0 against (+3.00)."}),
        (3, 91, "P", {"Reproduced": "of 1 test, 1 for and 0 against (+3.00)."}),
        (3, 99, "P", {"Did not reproduce": "(+3.00), but short of the published +9.00."}),
        (
            -3,
            None,
            "P",
            {"Did not reproduce": "of 1 test, 0 for and 1 against (−3.00)."},
        ),
        (0, None, "P", {}),
        (-3, None, None, {}),
    ],
)
def test_the_overview_sorts_the_papers_claims(gain, published, paper, expected):
    worse = np.array([[89.0, 90.0, 91.0]])
    figures = ([(published, 1)], [(90, 1)]) if published else ((), ())
    table = results(worse + gain + [-0.1, 0, 0.1], worse, figures, title="T", paper=paper)
    found = {
        heading: item.text
        for heading, items in overview.findings([table], []).items()
        for item in items
        if item.table == "all-claims"
    }
    assert found.keys() == expected.keys()
    assert all(found[heading].endswith(text) for heading, text in expected.items())


def test_a_reservation_stands_beside_the_verdicts(repro):
    folder = repro.run("table=digits", "rows=[pixels]", "+table.reservation='Fitted, in part.'")
    assert {record["note"] for record in records(folder / "table.csv")} == {"Fitted, in part."}
