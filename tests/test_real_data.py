"""The real data sets, and the committed results. Each test skips if its data is not there."""

import pytest

from repro.cli import config
from repro.data.loading import load_dataset
from repro.data.sources import Places
from repro.data.splits import make_split
from repro.report.folder import read_results
from tests.conftest import ROOT, records

COMMITTED = sorted(path.parent for path in ROOT.glob("results/*/provenance.json"))
CASCADES = ("pcanet", "tfnet", "hybridnet", "ccanet", "odmtcnet")
QUICK_SECONDS = 6


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("orl", "400 images in 40 classes"),
        ("dengcai", "400 images in 40 classes"),
        ("eth80", "3,280 images in 8 classes"),
        ("yaleb", "2,414 images in 38 classes"),
        ("kth_tips", "810 images in 10 classes"),
        ("caltech101", "9,144 images in 102 classes"),
        ("mnist", "70,000 images in 10 classes"),
    ],
)
def test_the_published_sets_verify(repro, real_data, name, counts):
    assert counts in repro("data", "verify", name, f"data_dir={real_data(name)}")


def test_deng_cais_splits_are_used_for_yale_b(real_data, tmp_path):
    data_dir, settings = real_data("yaleb", "dengcai/YaleB"), config.compose_table("yaleb")
    data = load_dataset(settings["dataset"], Places(data_dir, tmp_path))
    split = make_split(settings["split"] | {"train": 5}, data, 0, 0, data_dir)
    assert (split.origin, len(split.train), len(split.test)) == ("Deng Cai's files", 190, 2224)


def cheapest_cells():
    """Of each committed table, the quickest cell that runs a cascade."""
    for folder in COMMITTED:
        results = read_results(folder)
        cells = [
            line | results.cells[line["row"], line["column"]]
            for line in results.frame.query("trial == 0").to_dict("records")
        ]
        cells = [
            c for c in cells if c["settings"].get("network", {}).get("name") in (None, *CASCADES)
        ]
        if cells and folder.name in config.names("table"):
            cell = min(cells, key=lambda cell: cell["seconds"])
            slow = cell["seconds"] > QUICK_SECONDS
            yield pytest.param(folder.name, cell, id=folder.name, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(("table", "cell"), list(cheapest_cells()))
def test_a_committed_trial_comes_out_again(repro, real_data, table, cell):
    settings = cell["settings"]
    bundled = table in ("digits", "quickstart")
    data = [] if bundled else [f"data_dir={real_data(settings['dataset']['name'])}"]
    if settings["views"]["name"] == "deep":
        pytest.importorskip("timm")
        hub, model = pytest.importorskip("huggingface_hub"), settings["views"]["backbone"]
        if not isinstance(hub.try_to_load_from_cache(f"timm/{model}", "model.safetensors"), str):
            pytest.skip(f"needs the weights of {model}, which a run of the table downloads")
    if cell["splits"] == "Deng Cai's files":
        real_data(settings["split"]["files"])
    selection = f"rows=[{cell['row']}]", f"columns=[{cell['column']}]", "trials=1"
    (again,) = records(repro.run(f"table={table}", *selection, *data) / "trials.csv")
    # Another processor may round a borderline image the other way.
    leeway = max(0.1, 101 / cell["n_test"])
    assert float(again["accuracy"]) == pytest.approx(cell["accuracy"], abs=leeway)
