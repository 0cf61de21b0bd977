"""Scores, `repro evaluate`, heat maps and `load_model`."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.metrics import precision_score
from sklearn.model_selection import cross_val_score

from repro import load_model
from repro.cli import main
from repro.estimators.pipeline import Pipeline
from repro.model import file
from repro.model.explanation import explain
from tests.conftest import ROOT, records
from tests.helpers.samples import save, textures, write_class_folders

V1 = ROOT / "tests/formats/v1"
IMAGES, LABELS = textures(3, 6)  # those of `photos`
NAMES = np.array(["ant", "bee", "cow"])
FIT = "fit", "dataset.path=photos", "model=m", "network=pcanet"


def from_csv(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def both(capsys):
    """Runs a command, and gives what it printed to standard output and to standard error."""

    def run(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("odmtcnet-svm", "score"),
        ("pcanet-nearest", "score"),
        ("attn-hybridnet-pyramid", "probability"),
    ],
)
def test_old_models_give_scores_and_say_what_they_are(both, photos, name, word):
    out, err = both("predict", f"model={V1 / name}.model", "images=photos", "top=9")
    lines = from_csv(out)
    assert list(lines[0]) == ["path", "label", word, "label_2", f"{word}_2", "label_3", f"{word}_3"]
    assert [line["label"] for line in lines] == list(NAMES[LABELS])
    scores = np.array([list(line.values())[2::2] for line in lines], float)
    assert (np.diff(scores) <= 0).all()
    assert np.allclose(scores.sum(axis=1), 1, atol=1e-4) == (word == "probability")
    assert ("not probabilities" in err) == (word == "score")
    loaded = load_model(V1 / f"{name}.model")
    own = getattr(loaded, "predict_proba", loaded.decision_function)(IMAGES)
    assert np.allclose(np.sort(own)[:, ::-1], scores, rtol=1e-4, atol=1e-6)


def test_the_model_keeps_the_scale_of_its_pixels(both):
    """Scaled by itself, a dim image would look like a bright one."""
    dim, bright = IMAGES[:6].astype(np.uint16), IMAGES[:6].astype(np.uint16) * 16
    write_class_folders(Path("photos"), [*dim, *bright], [0] * 6 + [1] * 6)
    both(*FIT)
    assert file.load(Path("m")).reading == {"pixel_range": [0, 4095]}
    assert "6 of the 6 images were in the training set" in evaluated(both, dim, [0] * 6).err


def evaluated(both, images, labels, *settings, names=NAMES):
    shutil.rmtree("new", ignore_errors=True)
    lines = ["path,label"]
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save(image, Path(f"new/{number}.png"))
        lines.append(f"{number}.png,{names[label]}")
    Path("new/labels.csv").write_text("\n".join(lines))
    return both("evaluate", "model=m", "dataset.path=new/labels.csv", *settings)


def test_evaluate_gives_the_figures_of_the_predictions(both, photos):
    both(*FIT)
    images, shown = (values[np.arange(300) % 100 >= 90] for values in textures(3, 100))
    given = shown.copy()
    given[[0, 1, 10]] = 1, 1, 2
    out, err = evaluated(both, images, given)
    assert "30 images: 90.00% (95% interval 74.38 to 96.54)" in out
    assert "largest class, 'bee', would score 36.67%" in out
    assert "Warning" not in err
    by_class = records("m-evaluation/classes.csv")
    precisions = 100 * precision_score(given, shown, average=None)
    assert [float(line["precision"]) for line in by_class] == pytest.approx(precisions)
    assert [float(line["recall"]) for line in by_class] == pytest.approx(
        [100, 900 / 11, 1000 / 11], 1e-4
    )
    assert {"true": "bee", "predicted": "ant", "count": "2"} in records(
        "m-evaluation/confusion.csv"
    )
    wrong = [
        r["path"] for r in records("m-evaluation/predictions.csv") if r["true"] != r["predicted"]
    ]
    assert wrong == ["0.png", "1.png", "10.png"]
    for picture in "mistakes", "confusion":
        assert np.asarray(Image.open(f"m-evaluation/{picture}.png").convert("L")).std() > 20


def test_held_out_images_are_told_from_training_images(both, repro, photos):
    assert "Accuracy on the 6 test images" in both(*FIT, "hold_out=0.34").out
    out, err = both("evaluate", "model=m", "dataset.path=photos")
    assert "12 of the 18 images were in the training set" in err
    assert "the 6 images that it was not trained on" in out
    assert (
        "the 6 images" in both("evaluate", "model=m", "dataset.path=photos", "skip_seen=true").out
    )
    both(*FIT)
    refusal = repro.refuses("evaluate", "model=m", "dataset.path=photos", "skip_seen=true")
    assert "trained on all of these" in refusal


def test_groups_are_held_out_whole_and_reach_the_fit(both, monkeypatch):
    for number, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        save(image, Path("photos", NAMES[label], f"day{number % 3}", f"{number}.png"))
    given, fit = [], Pipeline.fit
    monkeypatch.setattr(
        Pipeline,
        "fit",
        lambda self, train, labels, groups: (
            given.extend(groups) or fit(self, train, labels, groups)
        ),
    )
    both(*FIT, "hold_out=0.3")
    assert (len(given), len(set(given))) == (12, 2)


def test_an_old_model_knows_its_training_images_only_if_it_holds_them(both, photos):
    def warning(name):
        return both("evaluate", f"model={V1 / name}.model", "dataset.path=photos", "output=e").err

    assert "were in the training set" in warning("odmtcnet-svm")
    assert "does not record its training images" in warning("attn-hybridnet-pyramid")


def test_classes_are_matched_by_name(both, repro, photos):
    both(*FIT)
    out, err = evaluated(both, IMAGES[6:], LABELS[6:], names=["", "BEE", "moth"])
    assert "12 images that it was trained on: 50.00%" in out
    assert "does not know moth" in err
    Path("new/labels.csv").write_text("path,label\n0.png,1\n")
    assert "knows none" in repro.refuses("evaluate", "model=m", "dataset.path=new/labels.csv")


def test_evaluate_takes_the_test_part(both):
    write_class_folders(Path("photos/train"), IMAGES, LABELS)
    write_class_folders(Path("photos/test"), textures(3, 100)[0][99::100], LABELS[::6])
    both(*FIT)
    assert "the 3 test images" in both("evaluate", "model=m", "dataset.path=photos").out
    assert "18 of the 21" in both("evaluate", "model=m", "dataset.path=photos", "part=all").err


@pytest.mark.parametrize("choice", ["network=odmtcnet", "network=pcanet classifier.name=ridge"])
def test_the_heat_map_adds_up_to_the_score_and_finds_the_mark(both, rng, choice):
    images = rng.integers(100, 140, (24, 32, 32), np.uint8)
    images[::2, :10, :10], images[1::2, :10, :10] = textures(2, 1, (10, 10))[0]
    write_class_folders(Path("photos"), images[:22], np.arange(22) % 2)
    both(*FIT[:3], *choice.split())
    why = explain(file.load(Path("m")), "", images[22])
    assert why.heat.sum() + why.rest == pytest.approx(why.score, abs=1e-4)
    assert max(np.unravel_index(why.heat.argmax(), why.heat.shape)) < 12
    out = both("inspect", "model=m", "images=photos/bee", "count=2", "output=why.svg").out
    sums = re.findall(r"bee, with a score of (\S+) = (\S+) from the blocks \+ (\S+)", out)
    assert np.array(sums, float) @ [1, -1, -1] == pytest.approx([0, 0], abs=1e-4)
    assert "part in the score" in Path("why.svg").read_text()


def test_a_loaded_model_is_a_scikit_learn_classifier(both, photos):
    both(*FIT)
    model, truth = load_model("m"), NAMES[LABELS]
    assert is_classifier(model)
    assert list(model.classes_) == list(NAMES)
    assert not hasattr(model, "predict_proba")
    large = np.asarray(Image.fromarray(IMAGES[17]).resize((32, 32)).convert("RGB"))
    assert list(model.predict([IMAGES[0], large])) == ["ant", "cow"]
    assert model.score(sorted(photos.glob("*/*.png")), truth) == model.score(IMAGES, truth) == 1
    assert list(cross_val_score(model, IMAGES, LABELS, cv=2, error_score="raise")) == [1, 1]
    assert not hasattr(clone(model), "classes_")
    with pytest.raises(ValueError, match="floating-point"):
        model.predict(IMAGES / 255)
    for one in IMAGES[0], large:
        with pytest.raises(ValueError, match="a single image"):
            model.predict(one)


def test_numbers_stay_numbers_and_another_scale_is_doubted(both):
    np.savez("set.npz", images=IMAGES[:12] / 255, labels=LABELS[:12] * 8 + 2)
    both("fit", "dataset.path=set.npz", "model=m", "network=pcanet")
    model = load_model("m")
    assert model.predict(IMAGES[[0, 6]] / 255).tolist() == model.classes_.tolist() == [2, 10]
    assert (model.decision_function(IMAGES[[0, 6]] / 255) > 0).tolist() == [False, True]
    with pytest.raises(ValueError, match="has bytes, but the training images had values up to"):
        model.predict(IMAGES)
    with pytest.warns(UserWarning, match="if the scales differ"):
        model.predict(IMAGES / 25500)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("fit dataset.path=photos model=m hold_out=25", "a fraction between 0 and 1"),
        ("fit dataset.path=photos model=m network=auto network.patch_size=3", "chooses its own"),
        ("predict model=m images=photos top=0", "top=0 is not allowed"),
        ("predict model=m images=photos dataset.size=8", "a model has its own"),
        ("evaluate model=m dataset.path=photos part=test", "no test part"),
        ("evaluate model=m dataset.path=photos output=m", "name a folder"),
    ],
)
def test_a_wrong_setting_is_refused(repro, photos, arguments, expected):
    shutil.copy(V1 / "pcanet-nearest.model", "m")
    assert expected in repro.refuses(*arguments.split())


def test_predict_reads_an_archive_and_a_list_and_names_all_bad_files(repro, photos):
    shutil.copy(V1 / "pcanet-nearest.model", "m")
    shutil.make_archive("new", "zip", "photos", "cow")
    assert "\nnew.zip/cow/12.png,cow\n" in repro("predict", "model=m", "images=new.zip")
    Path("list.csv").write_text("id\n07\n12\n")
    assert repro("predict", "model=m", "images=list.csv") == "path,label\n07,bee\n12,cow\n"
    for name in "ant/00.png", "cow/17.png":
        (photos / name).write_text("")
    assert "2 file(s) cannot be read" in repro.refuses("predict", "model=m", "images=photos")
    printed = repro("predict", "model=m", "images=photos", "dataset.skip_unreadable=true")
    assert [line["label"] for line in from_csv(printed)] == list(NAMES[LABELS[1:-1]])
