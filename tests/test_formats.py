"""Files written in each format version still open. The samples in formats/ are never edited."""

import json
import shutil
from pathlib import Path

import pytest

from repro.experiment.store import Store
from repro.model.file import load
from tests.conftest import records
from tests.samples import textures

V1 = Path(__file__).parent / "formats" / "v1"


@pytest.mark.parametrize("name", ["odmtcnet-svm", "pcanet-nearest", "attn-hybridnet-pyramid"])
def test_a_model_predicts_as_when_it_was_saved(name):
    images, labels = textures(3, 6)
    assert load(V1 / f"{name}.model").predict(images) == [("ant", "bee", "cow")[i] for i in labels]


def test_a_stored_trial_opens():
    outcome = Store(V1).get("trial")
    saved = json.loads((V1 / ".store/trial.json").read_text())
    assert outcome.predictions == saved["predictions"]
    assert outcome.choices == saved["choices"] != {}


def test_exported_results_give_the_same_table(repro):
    folder = Path(shutil.copytree(V1 / "results", "results/sample"))
    for name in "table.csv", "claims.csv":
        (folder / name).unlink()
    repro("report")
    for name in "table.csv", "claims.csv":
        pairs = zip(records(V1 / "results" / name), records(folder / name), strict=True)
        assert all(old.items() <= new.items() for old, new in pairs)
