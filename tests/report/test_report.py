"""The exports and the report: text stays text, and nothing is computed or fetched."""

import csv
import io
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from repro.report.figures.standings import standing_plates
from repro.report.scorecard import of_papers, of_table
from repro.results.folder import read_provenance, read_results
from repro.results.measured import pack
from repro.results.statistics import mcnemar
from repro.suite import config
from repro.support import escaping
from tests.conftest import ROOT, records, stored
from tests.helpers.latex import compiles, needs_latex
from tests.helpers.results import results
from tests.helpers.samples import textures

HOSTILE = r"=1+1 <b>&amp; $x_$ 100% \input{a} [y]|*z* é 猫"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_csv_text_comes_back_unchanged(text):
    for value in text, f"={text}", f"'-{text}":
        _, (written,) = csv.reader(io.StringIO(escaping.to_csv(["x"], [{"x": value}]), newline=""))
        assert escaping.unquoted(written) == value


def test_csv_quotes_formulas_but_not_numbers():
    values = ["=A1", "@x", "+1", "-1+2", "-1", -2.5]
    written = escaping.to_csv(["x"], ({"x": value} for value in values))
    assert written.split()[1:] == ["'=A1", "'@x", "'+1", "'-1+2", "-1", "-2.5"]


@pytest.mark.parametrize("label", ["a\r=1+1", "\r=1+1", "\n=1+1", " =1+1", "-1\n"])
def test_a_line_break_in_a_label_starts_no_line_and_no_formula(label):
    written = escaping.to_csv(["x"], [{"x": label}])
    _, (value,) = csv.reader(io.StringIO(written, newline=""))
    assert value == (label if label[0] == "a" else f"'{label}")


@pytest.fixture
def reported(repro):
    """A table whose title, row and classes are hostile text, and its report."""
    images, labels = textures(2, 4)
    np.savez("set.npz", images=images, labels=np.array([HOSTILE, "plain"])[labels])
    names = f"table.title='{HOSTILE}'", f"table.rows.pixels.label='{HOSTILE}'"
    folder = repro.run("table=custom", "dataset.path=set.npz", "rows=[pixels]", *names)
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


@needs_latex
def test_the_reports_latex_compiles(reported):
    compiles("results/tables.tex")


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
    assert re.findall(r'src="(.{5})', page) == ["data:"] * 2
    assert "<h1>Your images (trials=3)</h1>" in page
    assert ", reproduced" not in page
    assert "eth80" not in page
    for link in re.findall(r'href="(.*?)"', page):
        if link.startswith("#"):
            assert f'id="{link[1:]}"' in page
        else:
            assert Path("results", link).read_bytes().startswith(b"%PDF")


def test_a_damaged_export_is_named_and_a_run_mends_it(repro, noisy):
    folder = repro.run(*noisy, "rows=[pixels]")
    (folder / "trials.csv").write_text("row,column\n")
    assert f"the files in {folder} are damaged" in repro.refuses("report")
    assert len(read_results(repro.run(*noisy, "rows=[pixels]")).cells) == 1


def verdict(claim, *tables):
    (entry,) = of_papers(list(tables), {"P": [{"text": ""} | claim]})["P"]
    return entry.verdict


def gaining(*gains, **definition):
    worse = np.tile([89.0, 90.0, 91.0], (len(gains), 1))
    better = worse + np.array(gains)[:, None] + [-0.1, 0, 0.1]
    return results(better, worse, **{"title": "T", "paper": "P"} | definition)


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ((3, 0, 0), "Holds"),
        ((3, 3, -3), "Holds in part"),
        ((3, -3, 0), "Not shown"),
        ((0.5, 0.5, -3), "Not reproduced"),  # two votes for, and one against
    ],
)
def test_the_scorecard_pools_a_claims_gains(gains, expected):
    assert verdict({"claims": ["c"]}, gaining(*gains)) == expected


def test_substitutes_never_count_towards_a_verdict_and_all_other_tables_do():
    claim, substitute = {"claims": ["c"]}, replace(gaining(-3, -3, caveat="Other."), name="other")
    assert verdict(claim, substitute) == "No verdict"
    assert verdict(claim, substitute, gaining(3)) == "Holds"
    assert verdict(claim, gaining(-3, paper=None)) == "Not reproduced"
    assert verdict({"claims": ["another"]}, gaining(3)) == "Not run"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((3, 3), (2, 2), "Holds"),
        ((3, 3), (3, 3, -3), "Holds in part"),
        ((-3, -3), (-2, -2), "Not reproduced"),
        ((-3, -3), (3, -3), "Not shown"),
        ((3, 3), (-3, -3), "No verdict"),
        ((3, 3), (3, -3), "No verdict"),
        ((3, 3), (), "No verdict"),
    ],
)
def test_a_verdict_needs_both_readings_of_a_paper(first, second, expected):
    tables = [
        gaining(*gains, reading=name) for name, gains in (("a", first), ("b", second)) if gains
    ]
    assert verdict({"claims": ["c"], "readings": {"a": "A", "b": "B"}}, *tables) == expected


def test_the_same_splits_count_once():
    def pooled(*tables):
        return of_papers(list(tables), {"P": [{"text": "", "claims": ["c"]}]})["P"][0].pooled

    once, other_rows, other_seed = gaining(3), gaining(1), gaining(1, seed=1)
    other_rows.cells["a", "0"]["settings"]["network"] = {"name": "another"}
    assert pooled(once, gaining(3)) == pooled(once)
    assert pooled(once, other_rows).mean == pytest.approx(2)
    assert pooled(once, other_rows).error == pytest.approx(pooled(once).error)
    assert pooled(once, other_seed).error == pytest.approx(pooled(once).error / np.sqrt(2))


def test_a_single_split_is_pooled_image_by_image():
    images = np.arange(200)
    errors = pack(images < 10), pack((images >= 8) & (images < 30))
    (entry,) = of_table(results([[95.0]], [[89.0]], errors=errors))
    assert entry.pooled.mean == pytest.approx(6)
    assert entry.pooled.error == pytest.approx(mcnemar(20, 8, 200).error, rel=0.02)


@pytest.mark.parametrize(
    ("means", "caveat", "expected"),
    [
        ((90, 80), None, "Holds"),
        ((90, 99), None, "Holds in part"),
        ((99, 99), None, "Not reproduced"),
        ((99, 99), "Other.", "No verdict"),
    ],
)
def test_the_scorecard_weighs_published_figures(means, caveat, expected):
    table = gaining(0, 0, published=([(mean, 1) for mean in means], ()), caveat=caveat)
    assert verdict({"accuracies": ["t"]}, table) == expected


def test_the_scorecard_names_claims_and_tables_that_exist():
    files = ROOT.glob("results/*/provenance.json")
    tables = {file.parent.name: read_provenance(file.parent)["table"] for file in files}
    for claims in yaml.safe_load((config.CONF / "scorecard.yaml").read_text()).values():
        for claim in claims:
            assert set(claim.get("accuracies", [])) <= tables.keys()
            assert set(claim.get("claims", [])) <= {c for t in tables.values() for c in t["claims"]}
            if "spectra" in claim:
                assert any(claim["spectra"] in t.get("spectra", {}) for t in tables.values())


def test_the_papers_report_opens_with_the_scorecard_and_its_figures(repro, monkeypatch):
    shutil.copytree(ROOT / "results/orl", "results/orl")
    shutil.copytree(ROOT / "results/orl_tuned", "results/leaderboard")
    monkeypatch.setattr(config, "names", lambda group: ["orl", "leaderboard", "feret"])
    repro("report")
    page = Path("results/index.html").read_text()
    opening = page.partition('id="/overview"')[2].partition("</section>")[0]
    assert "<h1>A reproduction study of ODMTCNet and Attn-HybridNet" in page
    assert "We ran it on ORL." in opening
    assert "We match the accuracies on ORL (Table I), but we chose our protocol" in opening
    assert re.search(r"cannot judge that ODMTCNet beats CCANet, .* FERET", opening)
    assert "published-measured.pdf" in opening
    assert "standings.pdf" not in opening
    assert "<code>repro run table=orl</code>" in page
    assert "forest.pdf" in page
    pooled, orl, *_ = records("results/scorecard.csv")
    differences = [
        c["difference"] for c in records("results/orl/claims.csv") if "dca-" in c["claim"]
    ]
    assert (pooled["data"], orl["data"]) == ("pooled", "ORL")
    assert float(pooled["gain"]) == pytest.approx(np.mean(np.array(differences, float)), abs=1e-3)
    assert "standings.pdf" in page
    assert Image.open("results/figures/overview.png").width == pytest.approx(1610, abs=5)
    assert "has no results of feret." in page
    assert 'href="figures/filters.pdf"' in page


def test_the_standings_show_every_data_set_and_the_best_other_row():
    table = read_results(ROOT / "results/leaderboard")
    (plate,) = standing_plates([table])
    drawn = {line.get_label(): line.get_xdata() for line in plate.figure.axes[0].lines}
    means = table.frame.pivot_table("accuracy", "column", "row").loc[list(table.columns)]
    assert drawn["Pretrained probe"] == pytest.approx(means.probe, abs=1e-3)
    others = means.drop(columns=["auto", "cnn", "probe"]).max(axis=1)
    assert drawn["Best other row"] == pytest.approx(others, abs=1e-3)


def test_a_reservation_stands_beside_the_verdicts(repro):
    folder = repro.run("table=digits", "rows=[pixels]", "+table.reservation='Fitted, in part.'")
    assert {record["note"] for record in records(folder / "table.csv")} == {"Fitted, in part."}
