"""`repro verify` agrees with true results, and with no others."""

import json
import re
import shutil
from pathlib import Path

import pytest

from repro import load_results
from repro.cli import main
from repro.features.gram import Gram
from repro.suite import verification
from tests.conftest import ROOT


@pytest.fixture
def digits(repro):
    return repro.run("table=digits", "rows=[pixels,pcanet]", "columns=nearest")


@pytest.fixture
def failure(capsys):
    def printed(*arguments):
        assert main(["verify", *arguments]) == 1
        return capsys.readouterr().out

    return printed


def contents():
    return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


def test_the_cheapest_trial_agrees_and_nothing_is_written(repro, digits):
    shutil.rmtree("results/.store")
    before, cheapest = contents(), load_results().groupby("row").cpu_seconds.median().idxmin()
    assert re.search(rf"digits +{cheapest} +nearest +0 +([\d.]+) +\1 +agrees\n", repro("verify"))
    assert contents() == before


def test_rows_and_trials_choose_others(repro, digits):
    printed = repro("verify", "tables=digits", "rows=[pixels,pcanet]", "trials=2")
    assert "4 agreed, 0 failed" in printed
    assert "did you mean 'pcanet'" in repro.refuses("verify", "rows=pcanett")
    assert "did you mean 'digits'" in repro.refuses("verify", "tables=[digit]")


def test_other_code_is_found_out_although_its_trials_are_stored(digits, failure, monkeypatch):
    monkeypatch.setattr(Gram, "nearest", lambda self: self.test.argmin(axis=1))
    assert re.search(r"FAILS: [\d,]+ images apart", failure("rows=pcanet"))


@pytest.mark.parametrize(
    ("head", "images", "status"),
    [("nearest", 1, 0), ("nearest", 2, 1), ("svm", 3, 0), ("svm", 4, 1)],
)
def test_only_the_svm_may_differ_by_a_quarter_point(repro, monkeypatch, head, images, status):
    repro.run("table=digits", "rows=pixels", f"columns={head}")
    score = verification.score

    def lowered(*arguments):
        measured = score(*arguments)
        measured.trials["accuracy"] -= 100 * images / measured.trials.n_test
        return measured

    monkeypatch.setattr(verification, "score", lowered)
    assert main(["verify"]) == status


@pytest.mark.parametrize(
    "name", ["table.csv", "table.md", "table.tex", "trials.csv", "confusion.csv"]
)
def test_an_edited_figure_fails(digits, failure, name):
    text = (digits / name).read_text()
    (digits / name).write_text(
        re.sub(r"(?<=[ ,{])(9\d\.|1\d\d\d?$)", r"1\1", text, count=1, flags=re.M)
    )
    assert "FAILS" in failure()


@pytest.mark.parametrize("name", ["table.md", "table.tex"])
def test_a_table_of_other_trials_fails(repro, failure, name):
    run = "table=digits", "rows=pixels"
    stale = (repro.run(*run, "columns=nearest") / name).read_text()
    (repro.run(*run) / name).write_text(stale)
    assert f"{name} is not what the trials give" in failure()


def test_a_missing_checksum_fails(digits, failure):
    provenance = json.loads((digits / "provenance.json").read_text())
    del provenance["check"]
    (digits / "provenance.json").write_text(json.dumps(provenance))
    assert "provenance.json was edited" in failure()


def test_a_table_without_cells_says_so(repro, failure):
    repro.run("table=digits", "rows=[]")
    assert "skipped: none of its cells has been run" in failure()


def test_an_edited_timing_fails_but_other_line_endings_do_not(repro, digits, failure):
    for file in digits.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "1 agreed, 0 failed" in repro("verify")
    provenance = json.loads((digits / "provenance.json").read_text())
    provenance["cells"][0]["cpu_seconds"][0] = 0.0001
    (digits / "provenance.json").write_text(json.dumps(provenance))
    assert "provenance.json was edited" in failure()


def test_results_of_another_experiment_do_not_pass_for_the_shipped_table(repro, failure):
    repro.run("table=digits", "rows=pixels", "columns=nearest", "split.train=3").rename(
        "results/digits"
    )
    assert "their settings have changed since they were run" in failure()


def test_a_table_without_its_data_is_skipped_but_something_must_be_checked(repro, failure):
    shutil.copytree(ROOT / "results/orl", "results/orl")
    assert "skipped: run repro data fetch orl" in failure()
    repro.run("table=digits", "rows=pixels", "columns=nearest")
    assert "1 agreed, 0 failed, 1 skipped" in repro("verify")


def test_own_images_are_verified_from_the_path_that_is_given(repro, noisy, failure):
    repro.run(*noisy, "rows=pixels")
    assert "give the images as dataset.path=" in failure()
    assert "1 agreed" in repro("verify", "dataset.path=noisy.npz")


def test_a_report_with_settings_of_its_own_is_no_edit(repro):
    repro.run("rows=pixels", "columns=nearest", "trials=2")
    repro("report", "metric=macro_f1", "cost=true", "latex.digits=1")
    assert "1 agreed, 0 failed" in repro("verify")
