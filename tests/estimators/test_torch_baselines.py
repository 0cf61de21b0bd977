"""The small CNN and the linear probe. No weights are downloaded."""

import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from repro import load_model
from repro.estimators.autonet.search import Search
from repro.estimators.probe import linear_probe
from repro.estimators.small_cnn import SmallCNN
from repro.experiment.table import Table
from repro.experiment.usage import measuring
from repro.features.backbone import DINOV2
from repro.heads.ridge.kernel_ridge import KernelRidge
from repro.results.definition import describe
from repro.suite import config
from repro.support.errors import InputError, UnavailableError
from repro.views.cache import FeatureCache
from tests.helpers.samples import textures, write_class_folders

IMAGES, LABELS = textures(3, 20)
TRAIN, TEST = slice(0, None, 2), slice(1, None, 2)


def spectra(images):
    """Features that tell the textures apart."""
    return (
        np.abs(np.fft.fft2(images.reshape(*images.shape[:3], -1)[..., 0]))[:, :6, :6]
        .reshape(-1, 36)
        .astype(np.float32)
    )


@pytest.fixture
def without_torch(monkeypatch):
    """Stand-ins for the two classes that need torch, so that all around them runs anywhere."""
    calls = []

    class Pooled:
        digest, width, side = "one", 36, 224

        def __init__(self, *settings):
            calls.append(settings)

        def features(self, images):
            Pooled.n_seen = getattr(Pooled, "n_seen", 0) + len(images)
            return spectra(images)

    class Trained:
        def __init__(self, images, labels, **settings):
            calls.append(SimpleNamespace(images=images, labels=labels, **settings))

        def scores(self, images):
            return np.eye(3)[np.arange(len(images)) % 3]

    monkeypatch.setattr("repro.support.errors.find_spec", lambda module: True)
    monkeypatch.setitem(sys.modules, "repro.views.backbone", SimpleNamespace(PooledModel=Pooled))
    monkeypatch.setitem(
        sys.modules, "repro.estimators.torch_cnn", SimpleNamespace(TrainedCNN=Trained)
    )
    return calls


def test_the_probe_is_linear_ridge_on_the_backbones_features(without_torch):
    probe = linear_probe("some_model", side=64).fit(IMAGES[TRAIN], LABELS[TRAIN])
    rows = spectra(IMAGES)
    ridge = KernelRidge("linear", alpha=None).fit(rows[TRAIN], LABELS[TRAIN])
    np.testing.assert_allclose(probe.scores(IMAGES[TEST]), ridge.scores(rows[TEST]), atol=1e-5)
    assert (without_torch, probe.choices_) == ([("some_model", None, 64)], ridge.choices_)
    with pytest.raises(InputError, match="grey or RGB"):
        probe.fit(np.stack([IMAGES] * 2, axis=-1), LABELS)


def test_a_pretrained_autonet_reads_large_images_once_and_names_its_weights(
    without_torch, repro, monkeypatch
):
    write_class_folders(Path("large"), *textures(3, 6, (80, 80)))
    monkeypatch.setattr(Search, "best", lambda search: search.listed[:1])
    fit = "fit", "dataset.path=large", "model=m", "classifier.effort=quick", "cache_dir=kept"
    assert "(outside data) at 80×80 pixels" in repro(*fit, "classifier.pretrained=true")
    pooled = sys.modules["repro.views.backbone"].PooledModel
    assert without_torch[0] == (DINOV2, None, 224)
    assert pooled.n_seen == len(list(Path("kept").rglob("deep/*/*.npy"))) == 18
    files = sorted(Path("large").glob("*/*.png"))
    assert load_model("m").predict(files).tolist() == [file.parent.name for file in files]
    assert not Path("cache/deep").exists()
    pooled.digest = "another"
    assert "not those that the model was fitted with" in repro.refuses("inspect", "model=m")
    monkeypatch.setattr("repro.support.errors.find_spec", lambda module: None)
    assert "the 'deep' extra" in repro.refuses("inspect", "model=m")
    assert "try classifier.pretrained=true" in repro(*fit)


def test_a_timm_that_fails_to_import_is_unavailable_with_its_cause(monkeypatch):
    Path("timm.py").write_text("raise RuntimeError('operator torchvision::nms does not exist')")
    monkeypatch.syspath_prepend(Path.cwd())
    for module in "timm", "repro.views.backbone":
        monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(UnavailableError, match=r"fails to import .*nms.*pip install"):
        linear_probe().fit(IMAGES, LABELS)


def test_cached_features_cost_what_they_first_did(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.process_time", lambda: clock[0])

    def compute(images):
        clock[0] += 2 * len(images)
        return spectra(images)

    cache, costs = FeatureCache(Path("cache"), ["model"]), []
    for images in IMAGES[:4], IMAGES[:6], IMAGES[:6]:
        with measuring() as usage:
            for _ in range(2):
                np.testing.assert_array_equal(cache.features(images, compute), spectra(images))
        costs.append(usage.cpu_seconds)
    assert (costs, clock) == ([8, 12, 12], [12])


def test_a_row_may_differ_in_one_column():
    cells = {cell.place: cell for cell in Table(config.compose_table("leaderboard", [])).cells()}
    sizes = [cells[row, "caltech101"].settings["dataset"]["size"] for row in ("auto", "probe")]
    assert sizes == [64, 224]
    assert cells["probe", "caltech101"].settings["dataset"]["name"] == "caltech101"


def test_a_row_that_is_pretrained_is_marked():
    table = Table(config.compose_table("custom", ["table.rows.auto.classifier.pretrained=true"]))
    rows = describe(table)["rows"]
    assert [name for name, row in rows.items() if row.get("outside_data")] == ["auto"]


def test_the_cnn_trains_on_standardised_images_within_its_budget(without_torch):
    names = np.array(["ant", "bee", "cow"])
    cnn = SmallCNN(side=8, epochs=10, most_images=500).fit(IMAGES, names[LABELS])
    (run,) = without_torch
    images = run.images
    assert (images.shape, run.labels.tolist(), run.seen) == ((60, 8, 8, 1), LABELS.tolist(), 500)
    np.testing.assert_allclose(images.std(axis=(1, 2, 3)), 1, atol=1e-4)
    assert cnn.predict(IMAGES[:3]).tolist() == names.tolist()


@pytest.mark.parametrize(("harmless", "flips"), [(1, "none"), (2, "mirror"), (8, "turns")])
def test_the_cnn_takes_the_most_flips_that_do_no_harm(without_torch, monkeypatch, harmless, flips):
    def scores(self, images):
        return np.tile([0.0, 0, 5 * (without_torch[-1].variants > harmless)], (len(images), 1))

    monkeypatch.setattr(sys.modules["repro.estimators.torch_cnn"].TrainedCNN, "scores", scores)
    cnn = SmallCNN(side=8, most_images=1000, flips="auto").fit(IMAGES, LABELS)
    assert cnn.choices_ == {"flips": flips}
    runs = [(len(run.images), run.seen) for run in without_torch]
    assert runs == [(48, 100)] * 3 + [(60, 700)]


@pytest.mark.skipif(not find_spec("torch"), reason="needs torch")
def test_the_cnn_learns_and_follows_its_seed():
    fitted = (SmallCNN(16, 40, random_state=s).fit(IMAGES[TRAIN], LABELS[TRAIN]) for s in (0, 0, 1))
    first, again, other = (cnn.scores(IMAGES[TEST]) for cnn in fitted)
    assert np.mean(first.argmax(axis=1) == LABELS[TEST]) > 0.9
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.skipif(not find_spec("timm"), reason="needs timm")
@pytest.mark.parametrize(
    ("name", "width"), [("mobilenetv3_small_050", 1024), ("crossvit_tiny_240", 288)]
)
def test_the_probe_reads_weights_from_a_file(name, width):
    import timm
    import torch

    torch.manual_seed(0)
    torch.save(timm.create_model(name).state_dict(), "weights.pt")
    probe = linear_probe(name, "weights.pt", 32).fit(IMAGES, LABELS)
    assert probe.n_features() == width
    assert np.mean(probe.predict(IMAGES) == LABELS) > 0.9
