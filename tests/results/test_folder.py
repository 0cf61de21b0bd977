"""The frame, and a table's folder: nothing in it is lost, stale or mispaired."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from repro import load_results
from repro.experiment.table import Table
from repro.results.folder import DamagedError, read_provenance, read_results
from repro.results.measured import joined
from repro.results.merge import stale_cells
from repro.results.table import Results
from repro.suite import config
from repro.support.errors import UnavailableError
from tests.conftest import ROOT, records, stored
from tests.helpers.samples import textures

V1 = ROOT / "tests/formats/v1/results"
TABLE = """# @package _global_
defaults: [/dataset@dataset: custom, _self_]
trials: 3
split: {kind: per_class, train: 4, files: given}
dataset: {balanced: false}
table:
  columns:
    x: {dataset: {path: x.npz}}
    y: {dataset: {path: y.npz}}
  rows:
    near: {transformer: {name: pixels}}
    ridge: {transformer: {name: pixels}, classifier: {name: ridge}}
    small: {transformer: {name: pixels}, dataset: {size: 8}}
  claims:
    linear: {better: ridge, worse: near}
    large: {better: near, worse: small}
"""
MINE = ("--config-dir", "mine", "table=own")


def write_data(name, seed):
    images, labels = textures(3, 12)
    noise = np.random.default_rng(seed).normal(0, 150, images.shape)
    kept = np.r_[:30]  # the last class is half the size of the others
    np.savez(name, images=(images + noise).astype(np.float32)[kept], labels=np.sort(labels)[kept])


def write_table(text=TABLE):
    Path("mine/table").mkdir(parents=True, exist_ok=True)
    Path("mine/table/own.yaml").write_text(text)


@pytest.fixture
def own(repro):
    """Runs a quick table with a file of images for each column, and no `dataset.path` above."""
    write_table()
    write_data("x", 1)
    write_data("y", 2)
    return lambda *arguments: repro.run(*MINE, *arguments)


def as_first_release(folder):
    """Take out all that the first release did not write."""
    trials = (folder / "trials.csv").read_text().splitlines()
    (folder / "trials.csv").write_text("".join(",".join(t.split(",")[:6]) + "\n" for t in trials))
    provenance = json.loads((folder / "provenance.json").read_text())
    for cell in provenance["cells"]:
        for key in "check", "fit_seconds", "test_seconds", "geometry":
            del cell[key]
    provenance = {"format_version": 1} | {key: provenance[key] for key in ("table", "cells")}
    (folder / "provenance.json").write_text(json.dumps(provenance))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_the_committed_cells_still_hold():
    """A cell whose settings no longer match would be left out when a row is added."""
    for name in set(config.names("table")) & {folder.name for folder in ROOT.glob("results/*")}:
        provenance = read_provenance(ROOT / "results" / name)
        cells = {(cell["row"], cell["column"]): cell for cell in provenance["cells"]}
        results = Results(name, provenance["table"], replace(joined([]), cells=cells))
        assert not stale_cells(results, Table(config.compose_table(name)), joined([])), name


def test_the_manuals_groupby_gives_table_one_and_the_frame_every_table(monkeypatch):
    monkeypatch.chdir(ROOT)
    manual, names = (ROOT / "docs/results.md").read_text("utf-8"), {}
    exec(manual.split("```python")[1].partition("```")[0], names)
    means = names["trials"].groupby(["table", "row", "column"]).accuracy.mean().to_dict()
    exported = {
        (file.parent.name, cell["row"], cell["column"]): float(cell["mean"])
        for file in ROOT.glob("results/*/table.csv")
        for cell in records(file)
        if cell["mean"] and "metric" not in cell
    }
    assert {place: means[place] for place in exported} == pytest.approx(exported, abs=1e-4)
    assert names["table"].loc["orl", "odmtcnet-2", "200"].round(2).tolist() == [94.85, 2.21]


def test_what_the_first_release_did_not_record_is_missing():
    frame = load_results(V1)
    assert frame.accuracy.tolist() == [float(t["accuracy"]) for t in records(V1 / "trials.csv")]
    assert frame[["macro_f1", "fit_seconds", "n_features"]].isna().all(axis=None)
    assert frame.groupby("split_id").size().tolist() == [2, 2, 2]


def test_the_frame_has_a_line_a_trial_and_timings_stay_out_of_the_csv(own):
    folder = own()
    frame = load_results("results")
    assert len(frame) == 18
    assert set(frame.table) == {"own"}
    assert frame.groupby("trial").split_id.nunique().tolist() == [1, 1, 1]
    assert (frame.balanced_accuracy != frame.accuracy).any()
    assert frame[["seconds", "fit_seconds", "test_seconds"]].notna().all(axis=None)
    assert frame.groupby("row").n_features.first().to_dict() == {
        "near": 256,
        "ridge": 256,
        "small": 64,
    }
    assert "seconds" not in (folder / "trials.csv").read_text()


def test_parts_run_in_any_order_give_the_files_of_one_whole_run(own):
    choose = random.Random(1)
    left = {(row, column) for row in ("near", "ridge", "small") for column in "xy"}
    while left:
        row, column = choose.choice(sorted(left))
        rows, columns = {row, choose.choice(["near", "small"])}, {column, choose.choice("xy")}
        trials = choose.choice([1, 2, 3, 3, 3, 3])
        selection = f"rows=[{','.join(sorted(rows))}]", f"columns=[{','.join(sorted(columns))}]"
        own(*selection, f"trials={trials}")
        left -= {(r, c) for r in rows for c in columns if trials == 3}
    whole = own("output_dir=whole")
    assert len(stored()) == len(stored("whole")) == 18
    for name in "trials.csv", "confusion.csv", "table.csv", "claims.csv", "table.md", "table.tex":
        assert Path("results/own", name).read_bytes() == (whole / name).read_bytes()


def test_a_new_row_joins_and_pairs_with_cells_of_the_first_release(own):
    expected = own("output_dir=whole")
    as_first_release(own("rows=[near,small]"))
    shutil.rmtree("results/.store")
    folder = own("rows=ridge")
    assert len(stored()) == 6
    for name in "table.csv", "claims.csv":
        assert (folder / name).read_bytes() == (expected / name).read_bytes()
    assert load_results(folder).split_id.equals(load_results(expected).split_id)


@pytest.mark.parametrize("age", [lambda folder: None, as_first_release])
def test_cells_of_different_splits_get_no_verdict(own, age):
    age(own("rows=near"))
    Path("datasets/given/4Train").mkdir(parents=True)
    for number in 1, 2, 3:
        train = np.add.outer([0, 12, 24], np.arange(4) + number).reshape(-1, 1)
        savemat(f"datasets/given/4Train/{number}.mat", {"trainIdx": train})
    folder = own("rows=ridge")
    found = {(claim["judgement"], claim["p"]) for claim in records(folder / "claims.csv")}
    assert found == {("not tested", "")}
    assert "measured on different splits" in (folder / "table.md").read_text()


@pytest.mark.parametrize("name", ["trials.csv", "confusion.csv"])
@pytest.mark.parametrize("new", [False, True])
def test_a_file_cut_anywhere_is_noticed_unless_no_value_changes(own, name, new):
    folder = own("rows=near") if new else Path(shutil.copytree(V1, "old"))
    whole, content = read_results(folder).measured, (folder / name).read_bytes()
    refusals = 0
    for end in [0, 9, *range(len(content) - 12, len(content))]:
        (folder / name).write_bytes(content[:end])
        try:
            found = read_results(folder).measured
            assert found.trials.equals(whole.trials)
            assert found.confusion.equals(whole.confusion)
        except DamagedError:
            refusals += 1
    assert refusals > 8


def test_damage_stops_a_merge_and_the_named_cells_mend_it(own, repro):
    file = own() / "trials.csv"
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.rindex(b".")])
    assert "'rows=[small]' 'columns=[y]'" in repro.refuses("run", *MINE, "rows=near")
    own("rows=[small]", "columns=[y]")
    assert file.read_bytes() == whole


def test_files_saved_again_by_a_spreadsheet_read_the_same(own):
    folder = own("rows=near")
    before = load_results(folder)
    for file in folder / "trials.csv", folder / "confusion.csv":
        text = file.read_text().replace(".0,", ",").rstrip()
        file.write_text(text, "utf-8-sig", newline="\r\n")
    assert load_results(folder).equals(before)


@pytest.mark.parametrize(
    ("change", "notice", "cells"),
    [
        (lambda: write_data("x", 3), "the data has changed: ridge (x)", 5),
        (
            lambda: write_table(TABLE.replace("size: 8", "size: 9")),
            "their settings have changed: small (x, y)",
            4,
        ),
        (lambda: write_table(TABLE + "seed: 1"), "the seed or the number of trials", 1),
    ],
)
def test_cells_that_no_longer_hold_are_named_and_set_aside(own, repro, change, notice, cells):
    before = load_results(own())
    change()
    printed = repro("run", *MINE, "rows=near", "columns=x")
    assert f"Left out, as {notice}" in printed
    assert len(read_results(Path("results/own")).cells) == cells
    copy = printed.partition("files are kept in ")[2].splitlines()[0]
    assert load_results(copy).accuracy.equals(before.accuracy)


def test_metric_picks_what_is_shown_and_tested(own):
    folder = own("columns=x", "metric=macro_f1", "cost=true")
    means = load_results(folder).groupby("row").macro_f1.mean()
    cell, claim = records(folder / "table.csv")[0], records(folder / "claims.csv")[0]
    assert (folder.name, cell["metric"], claim["metric"]) == ("own", "macro_f1", "macro_f1")
    assert float(cell["mean"]) == pytest.approx(means["near"], abs=1e-4)
    assert float(claim["difference"]) == pytest.approx(means["ridge"] - means["near"], abs=1e-4)
    assert float(cell["seconds"]) >= 0
    assert "Measured macro F1" in (folder / "table.md").read_text()
    assert "| Seconds | Features |" in (folder / "table.md").read_text()


def test_published_accuracies_do_not_stand_beside_another_metric():
    results = read_results(ROOT / "results/orl")
    other = Results("orl", results.definition | {"metric": "macro_f1"}, results.measured)
    assert results.published(("ccanet-2", "120")) == (83.89, 4.72)
    assert other.published(("ccanet-2", "120")) == (None, None)


def test_outside_data_is_marked_in_every_export(own):
    folder = own("columns=x", "table.rows.ridge.outside_data=true")
    for name in "trials.csv", "confusion.csv", "table.csv":
        marks = {(line["row"], line["outside_data"]) for line in records(folder / name)}
        assert marks == {("near", "no"), ("ridge", "yes"), ("small", "no")}
    assert [claim["outside_data"] for claim in records(folder / "claims.csv")] == ["yes", "no"]
    for name in "table.md", "table.tex":
        assert "ridge (outside data)" in (folder / name).read_text()
    assert set(load_results(folder).query("outside_data").row) == {"ridge"}


def test_a_row_on_request_is_neither_run_nor_missed_until_it_is_named(own, repro):
    write_table(TABLE.replace("small: {", "small: {on_request: true, "))
    assert "More rows run on request: 'rows=[small]'" in repro("run", *MINE, "columns=x")
    assert {cell["row"] for cell in records("results/own/table.csv")} == {"near", "ridge"}
    assert len(read_results(own("rows=small", "columns=x")).cells) == 3
    listed = repro("list", "--config-dir=mine").split("\nown ")[1].split()
    done, total = map(int, listed[1].split("/"))
    assert 2 * done == total  # one column of two, whatever else was run


def needy_view(images):
    raise UnavailableError("install the 'needy' extra")


def test_a_row_that_cannot_run_says_what_it_needs_and_the_others_run(own, repro):
    write_table(TABLE.replace("dataset: {size: 8}", f"views: {{_target_: {__name__}.needy_view}}"))
    assert "Not run here: small (x, y): install the 'needy' extra" in repro("run", *MINE)
    assert set(load_results("results").row) == {"near", "ridge"}
    assert "install the 'needy' extra" in repro.refuses("run", *MINE, "rows=small")


def test_the_terminal_shows_the_cells_asked_for_and_how_they_were_made(own, repro):
    printed = repro("run", *MINE, "rows=ridge", "columns=y")
    assert "not run" not in printed
    assert "near" not in printed
    notes = Path("results/own/table.md").read_text()
    assert "ridge: views plain; network pixels; classifier ridge." in notes


@pytest.mark.parametrize("names", [("true", "1e3", "007"), ("a\rb", "=1+1", "'-x")])
def test_class_names_come_back_as_they_were(own, names):
    arrays = dict(np.load("x.npz"))
    np.savez("x", images=arrays["images"], labels=np.array(names)[arrays["labels"]])
    confusion = read_results(own("rows=near", "columns=x")).measured.confusion
    assert set(confusion.true) == set(names)


def test_the_quickstart_shows_a_network_far_ahead_its_geometry_and_the_next_step(repro):
    printed = repro("run", "table=quickstart", "rows=[pixels,pcanet]", "columns=[10]", "trials=1")
    pixels, pcanet = load_results("results").accuracy
    assert pcanet > pixels + 30
    (page,) = Path("results").glob("*/table.md")
    assert "| PCANet | 16 | 8 | 3×3 | 18,432 |" in page.read_text()
    assert "repro run table=custom dataset.path=FOLDER" in printed.splitlines()[-1]
