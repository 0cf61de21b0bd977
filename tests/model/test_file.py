"""`repro fit`, `predict` and `inspect`, and the model file."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from repro import PatchNet, load_model
from repro.data.dataset import Dataset
from repro.heads import svm
from repro.model import file
from repro.model.model import KINDS, Model
from repro.suite import config
from tests.conftest import records
from tests.helpers.samples import save, textures, write_class_folders

PYRAMID = ["network=attn-hybridnet", "+network.pyramid=[2,1]", "+network.cell_components=4"]


@pytest.fixture
def model(repro, photos):
    repro("fit", "dataset.path=photos", "model=model", "network=pcanet")
    return Path("model")


@pytest.mark.parametrize(
    "overrides",
    [
        *([f"network={name}"] for name in config.names("network") if name != "auto"),
        *(
            ["network=pcanet", f"classifier.name={name}"]
            for name in ("nearest", "ridge", "softmax")
        ),
        PYRAMID,
        ["network=ccanet", "+network.learner=random", "seed=3"],
    ],
    ids=str,
)
@pytest.mark.parametrize("max_gram_samples", [0, 4000])
def test_a_loaded_model_predicts_identically(overrides, max_gram_samples, rng, monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_SAMPLES", max_gram_samples)
    settings = config.compose("fit", ["dataset.path=x", "model=x", *overrides])
    images = rng.integers(256, size=(64, 16, 18, 3), dtype=np.uint8)
    data = Dataset.named(images[:24], np.arange(24) % 3)
    fitted = Model.fit(settings, data, np.arange(24), settings["seed"])
    file.save(fitted, Path("model"))
    np.testing.assert_array_equal(file.load(Path("model")).scores(images), fitted.scores(images))
    assert np.ptp(fitted.scores(images[24:]), axis=0).any()
    with np.load("model", allow_pickle=False) as archive:
        assert all(array.dtype != object for array in archive.values())


def test_predict_writes_path_and_label(repro, model):
    images, _ = textures(3, 7)
    save(Image.fromarray(images[6]).resize((32, 32)).convert("RGB"), Path("new/a, b.bmp"))
    save(images[20], Path("new/deeper/c.png"))
    expected = [["path", "label"], ["new/a, b.bmp", "ant"], ["new/deeper/c.png", "cow"]]
    assert list(csv.reader(repro("predict", "model=model", "images=new").splitlines())) == expected
    repro("predict", "model=model", "images=new/deeper/c.png", "output=out.csv")
    assert records("out.csv") == [{"path": "new/deeper/c.png", "label": "cow"}]
    np.save("stack.npy", images[13:14])
    assert repro("predict", "model=model", "images=stack.npy") == "path,label\nstack.npy#0,bee\n"


def test_images_on_another_scale_are_refused(repro, model):
    np.save("stack.npy", textures(3, 1)[0] / 255)
    assert "floating-point" in repro.refuses("predict", "model=model", "images=stack.npy")


def test_fit_holds_out_a_test_folder(repro):
    images, labels = textures(3, 4)
    write_class_folders(Path("set/train"), images, labels)
    write_class_folders(Path("set/test"), textures(3, 100)[0][99::100], [0, 1, 1])
    printed = repro("fit", "dataset.path=set", "model=model", "network=pcanet")
    assert "Trained on 12 images" in printed
    assert "Balanced accuracy on the 3 test images: 50.00%" in printed  # recalls of 1, ½ and 0
    assert "No test image is of cow" in printed


def test_inspect_draws_the_model(repro, model):
    assert "3 classes" in repro("inspect", "model=model")
    assert np.asarray(Image.open("model.png").convert("L")).std() > 20
    repro("inspect", "model=model", "images=photos/cow", "output=inside.svg")
    drawn = Path("inside.svg").read_text()
    assert all(part in drawn for part in ("filters of layer 2", "spectra", "code maps"))


def rewrite(path, **changes):
    arrays = dict(np.load(path))
    arrays["header"] = json.dumps(json.loads(arrays["header"].item()) | changes)
    with path.open("wb") as out:
        np.savez(out, **arrays)


def test_models_that_cannot_be_read(repro, model):
    predict, whole = ("predict", "model=model", "images=photos"), model.read_bytes()
    rewrite(model, settings={kind: {"_target_": "builtins.dict"} for kind in KINDS})
    assert "cannot hold views._target_" in repro.refuses(*predict)
    rewrite(model, format_version=4)
    assert "format 4, from a newer repro" in repro.refuses(*predict)
    for content in whole[:-100], whole[:2000] + bytes(50) + whole[2050:], b"text":
        model.write_bytes(content)
        assert "model is damaged or no model file" in repro.refuses(*predict)


@pytest.mark.parametrize("network", ["pcanet", "attn-hybridnet", "odmtcnet"])
def test_fit_scores_what_run_scores(repro, network):
    row = {"odmtcnet": "odmtcnet-2"}.get(network, network)
    clean, labels = textures(3, 60)
    images = (clean / 5 + np.random.default_rng(1).integers(200, size=clean.shape)).astype(np.uint8)
    train = np.arange(180) % 6 == 0
    for part, rows in ("train", train), ("test", ~train):
        write_class_folders(Path("split", part), images[rows], labels[rows])
    folder = repro.run("table=custom", "dataset.path=split", f"rows=[{row}]")
    (trial,) = records(folder / "trials.csv")
    printed = repro("fit", "dataset.path=split", "model=model", f"network={network}")
    assert float(trial["accuracy"]) < 100
    assert f"{float(trial['accuracy']):.2f}%" in printed


@pytest.mark.parametrize(
    "overrides",
    [
        ["network=pcanet", "network.name=patchnet", "network.n_filters=8"],
        ["network=patchnet", "classifier.name=svm"],
    ],
)
def test_fit_starts_afresh_for_a_component_of_another_kind(repro, photos, overrides):
    assert "Trained on 18" in repro("fit", "dataset.path=photos", "model=model", *overrides)
    assert "overwrite" in repro.refuses("fit", "dataset.path=photos", "model=photos/ant/00.png")


@pytest.mark.parametrize("group", ["network", "transformer"])
def test_fit_takes_every_argument_of_patchnet(repro, photos, group):
    given = {"patch_size": 4, "n_filters": 6, "grid": [1, 2], "mirror": True, "cell_components": 5}
    given |= {"threshold": 0.25, "variance_floor": 2.0, "whitening_floor": 0.2, "random_state": 3}
    given |= {"pooling": ["mean", "max"], "symmetric": True, "turns": False, "map_components": 3}
    assert given.keys() == PatchNet().get_params().keys()
    typed = (f"{group}.{name}={str(value).replace(' ', '')}" for name, value in given.items())
    repro("fit", "dataset.path=photos", "model=m", "network=patchnet", *typed)
    assert load_model("m").model_.estimator.network.get_params() == given
