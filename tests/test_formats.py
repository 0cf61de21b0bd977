"""Files written in each format version still open. The samples in formats/ are never edited."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from repro.errors import InputError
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


NOISE = V1 / "noise"  # models of random images, where any change in arithmetic moves a label


@pytest.mark.parametrize(
    ("name", "labels"), json.loads((NOISE / "labels.json").read_text()).items()
)
def test_a_released_model_gives_the_released_labels(name, labels):
    assert load(NOISE / f"{name}.model").predict(np.load(NOISE / "images.npy")) == labels.split()


def test_a_flipped_bit_is_refused_unless_it_changes_nothing():
    whole, images = (NOISE / "tfnet-ridge.model").read_bytes(), np.load(NOISE / "images.npy")
    expected, refused = load(NOISE / "tfnet-ridge.model").scores(images), 0
    rng = np.random.default_rng(0)
    # The archive's directory, at its end, is where damage takes the most forms.
    for bit in [*rng.choice(8 * len(whole), 50), *-rng.choice(8 * 900, 250)]:
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        Path("model").write_bytes(damaged)
        try:
            assert np.array_equal(load(Path("model")).scores(images), expected)
        except InputError:
            refused += 1
    assert refused > 100
