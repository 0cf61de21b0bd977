"""Folders as they are downloaded give the right images, or a message that names the setting."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from repro.data.images import are_blank
from repro.data.readers.custom import read
from repro.support.errors import InputError
from tests.helpers.samples import save, textures, write_class_folders

IMAGES, LABELS = textures(3, 4)
NAMES = ("ant", "bee", "cow")
EVERY, TRAIN, TEST = list(range(12)), [n for n in range(12) if n % 4], [0, 4, 8]


def write(pattern, rows=EVERY, images=IMAGES):
    for n in rows:
        name = pattern.format(n=n, label=NAMES[LABELS[n]], part="train" if n % 4 else "test")
        save(images[n], Path("set", name), format="PNG")


def table(name, header, line, rows=EVERY):
    lines = (line.format(n=n, label=NAMES[LABELS[n]]) for n in rows)
    Path("set", name).parent.mkdir(exist_ok=True)
    Path("set", name).write_text("\n".join([header, *lines]))


def assert_holds(rows, tested=None, note="", path="set", **settings):
    """Those images, each under its own label, and of them the `tested` in the test part."""
    data = read(Path(path), None, **settings)
    found = np.array([(image == IMAGES).all(axis=(1, 2)).argmax() for image in data.images])
    assert sorted(found) == rows
    assert [data.classes[label] for label in data.labels] == [NAMES[c] for c in LABELS[found]]
    assert (None if data.parts is None else sorted(found[data.parts == "test"])) == tested
    assert note in " ".join(data.notes)


def refusal(path="set", **settings):
    with pytest.raises(InputError) as caught:
        read(Path(path), None, **settings)
    return str(caught.value)


@pytest.mark.parametrize("name", ["dev", "Validation", "PublicTest", "eval", "holdout"])
def test_a_second_part_is_the_test_part(name):
    write("train/{label}/{n}.png", TRAIN)
    write(name + "/{label}/{n}.png", TEST)
    assert_holds(EVERY, TEST)


@pytest.mark.parametrize("place", ["test", "test1/test1", "unlabelled", "val/images"])
def test_a_part_without_labels_is_left_out(place):
    write("train/{label}/{n}.png", TRAIN)
    write(place + "/{n}.png", TEST)
    assert_holds(TRAIN, note=f"Left out {place.partition('/')[0]}/, whose 3 images")


def test_folders_beside_train_alone_may_be_classes_and_are_never_dropped():
    write("train/{label}/{n}.png", TRAIN)
    write("bus/{n}.png", TEST)
    assert "dataset.exclude=bus" in refusal()
    assert read(Path("set"), None, labels="folders").classes == ("bus", "train")
    assert_holds(TRAIN, exclude="bus")


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("path,x,y,kind", "{n}.png,{n},{n},{label}"),
        ("path,species,kind", "{n}.png,oak,{label}"),
        ("path,kind,blurry,sharp", "{n}.png,{label},0,1"),
        ("path,category,label,kind", "{n}.png,plant,{n},{label}"),
    ],
)
def test_no_column_is_picked_among_plausible_ones(header, line):
    write("{n}.png")
    table("labels.csv", header, line)
    assert "dataset.label_key" in refusal("set/labels.csv")
    assert_holds(EVERY, path="set/labels.csv", label_key="kind")


def test_several_tags_and_invisible_differences_are_pointed_out():
    write("{n}.png", [0, 1, 2])
    Path("set/l.csv").write_text("path,label\n0.png,rust\n1.png,scab\n2.png,rust scab\n")
    assert "'rust scab' seem to hold several tags" in " ".join(read(Path("set/l.csv"), None).notes)
    Path("set/l.csv").write_text(
        "path,label\n0.png,rust\n1.png,rust\u200bs\n2.png,rusts\n", "utf-8"
    )
    assert "'rust\\u200bs' and 'rusts'" in refusal("set/l.csv")


def test_a_folder_between_part_and_class_is_passed_over():
    write("{part}/images/{label}/{n}.png")
    assert_holds(EVERY, TEST)


def test_a_picture_beside_the_set_is_named():
    write("data/{part}/{label}/{n}.png")
    write("cover.png", [0])
    assert "dataset.exclude=cover.png" in refusal()


def test_label_files_that_label_more_than_the_folders_do():
    write("Train/{label}/{n}.png", TRAIN)
    write("Test/{n}.png", TEST)
    table("Train.csv", "Width,ClassId,Path", "16,{label},Train/{label}/{n}.png", TRAIN)
    table("Test.csv", "Width,ClassId,Path", "16,{label},Test/{n}.png", TEST)
    assert_holds(EVERY, TEST)


def test_an_unlabelled_folder_is_no_class():
    write("{label}/{n}.png", TRAIN)
    write("Unlabeled images/{n}.png", TEST)
    assert_holds(TRAIN, note="Left out Unlabeled images/")


@pytest.mark.parametrize(
    ("images", "extra", "advice"),
    [
        ("{label}/img/{n}.png", "{label}/Ground Truth/{n}.png", "Ground Truth"),
        ("{label}/{n}.png", "{label}/{n}_mask.png", "*_mask*"),
        ("{label}/scans/{n}.png", "{label}/{label} GT/{n}.png", "*gt"),
        ("{label}/{n}.png", "test/{n}.png", "test"),
    ],
)
def test_what_is_hardly_a_class_must_be_excluded_or_confirmed(images, extra, advice):
    write(images)
    write(extra, images=255 - IMAGES)
    assert f"dataset.exclude={advice} " in refusal()
    assert_holds(EVERY, note="12 file(s) by dataset.exclude", exclude=advice)
    assert len(read(Path("set"), None, labels="folders").labels) == 24


@pytest.mark.parametrize(
    "names", [("mask", "no_mask", "cow"), ("train", "bus", "tram"), ("pred", "prey", "unsorted")]
)
def test_classes_with_such_names_stay_classes(names):
    for n, label in enumerate(LABELS):
        save(IMAGES[n], Path("set", names[label], f"{n % 4}.png"))
    assert read(Path("set"), None).classes == tuple(sorted(names))


@pytest.mark.parametrize(("first", "second"), [("", "again/"), ("Data/", "data copy/")])
@pytest.mark.parametrize("layout", ["{label}/{n}.png", "{part}/{label}/{n}.png"])
def test_a_second_copy_of_the_set_is_left_out(first, second, layout):
    write(first + layout)
    write(second + layout)
    assert_holds(EVERY, TEST if "part" in layout else None, f"{second}, whose 12 images are copies")


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("{label}.{n}.png", {"labels": "names"}),
        ("{label}_{n}.png", {"labels": "names"}),
        ("{label} ({n}).png", {"labels": "names"}),
        ("{label}.pose{n}", {"labels": "names"}),
        ("{n}-{label}.png", {"label_pattern": "-([a-z]+)"}),
    ],
)
def test_labels_in_file_names_need_a_setting(name, setting):
    write(name)
    assert "dataset.labels=names" in refusal()
    assert_holds(EVERY, **setting)


def test_a_competitions_folder():
    """Both parts count their ids from 0, and the test part has no labels."""
    write("train_images/{n}.png")
    write("test_images/{n}.png", TEST, 255 - IMAGES)
    table("train.csv", "id,species", "{n},{label}")
    table("test.csv", "id", "{n}", TEST)
    table("sample_submission.csv", "id,species", "{n},ant", TEST)
    assert_holds(EVERY, note="3 image(s) that no label file lists")
    assert_holds(EVERY, path="set/train.csv")


@pytest.mark.parametrize("place", ["{}/metadata.csv", "{}.csv", "annotations/{}_labels.csv"])
def test_a_label_file_for_each_part(place):
    write("{part}/{n}.png")
    for part, rows in ("train", TRAIN), ("test", TEST):
        table(place.format(part), "file_name,label", "{n}.png,{label}", rows)
    assert_holds(EVERY, TEST)


def test_pieces_of_a_download_are_no_classes():
    write("HAM_part_1/{n}.png", TRAIN)
    write("HAM_part_2/{n}.png", TEST)
    assert "look like pieces of one download" in refusal()
    table("HAM_metadata.csv", "image_id,dx,age", "{n},{label},30")
    assert "dataset.label_key" in refusal()
    assert_holds(EVERY, label_key="dx")


@pytest.mark.parametrize(
    ("name", "header", "line", "note"),
    [
        ("labels.csv", "path,label", "{label}/{n}.png,ant", "labels 8 image(s) otherwise"),
        ("metadata.csv", "file,photographer", "{n}.png,Ann", "was not read as labels"),
        ("predictions.csv", "path,label", "{label}/{n}.png,moth", "predictions.csv"),
        ("budget.csv", "item,cost", "lens,3", "budget.csv"),
    ],
)
def test_a_stray_table_does_not_overrule_class_folders(name, header, line, note):
    write("{label}/{n}.png")
    table(name, header, line)
    assert_holds(EVERY, note=note)


def test_two_label_files_are_a_question():
    write("{n}.png")
    for name in "labels.csv", "labels_old.csv":
        table(name, "path,label", "{n}.png,{label}")
    assert "several label files" in refusal()
    assert_holds(EVERY, exclude="*_old.csv")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_read_as_its_folder(kind):
    write("{part}/{label}/{n}.png")
    assert_holds(EVERY, TEST, path=shutil.make_archive("packed", kind, ".", "set"))
    Path("set/test/ant/0.png").write_text("cut")
    archive = shutil.make_archive("packed", kind, ".", "set")
    assert f"{archive}/set/test/ant/0.png" in refusal(archive)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({"exclude": "maks"}, "names nothing"),
        ({"stored_shape": [4, 4]}, "no effect on image files"),
        ({"label_key": "dx"}, "holds no label file"),
        ({"label_pattern": "("}, "one group"),
        ({"encoding": "ansi-ish"}, "an encoding such as"),
        ({"pixel_range": [5, 5]}, "[black,white]"),
        ({"pgae": 1}, "did you mean 'page'"),
    ],
)
def test_a_setting_that_cannot_act_is_refused(setting, expected):
    write("{label}/{n}.png")
    assert expected in refusal(**setting)


def test_show_says_what_was_understood_and_draws_it(repro):
    write("{part}/{label}/{n}.png")
    write("test/{label}/copy.png", [1])
    write("train/{label}/black.png", [11], 0 * IMAGES)
    Path("set/notes.docx").touch()
    printed = repro("data", "show", "dataset.path=set")
    assert [line.split() for line in printed.splitlines()[:4]] == [
        ["images", "train", "copy", "test"],
        ["ant", "5", "3", "1", "1"],
        ["bee", "4", "3", "0", "1"],
        ["cow", "5", "4", "0", "1"],
    ]
    assert (
        "Set aside 1 test image(s) as duplicates of training images: test/ant/copy.png" in printed
    )
    assert Path("contact-sheet-copies.png").exists()
    assert "1 image(s) are blank: train/cow/black.png" in printed
    assert "largest class, 'cow', would score 33.3% on the test part" in printed
    assert "of no known image type: notes.docx" in printed
    assert (np.asarray(Image.open("contact-sheet.png").convert("L")) == 0).mean() > 0.01


def test_show_leaves_the_working_folder_readable(repro, monkeypatch):
    write("{label}/{n}.png")
    monkeypatch.chdir("set")
    assert repro("data", "show", "dataset.path=.") == repro("data", "show", "dataset.path=.")


@pytest.mark.parametrize("model", ["m", "photos.model"])
def test_what_the_commands_write_among_the_images_is_no_part_of_them(model, repro, monkeypatch):
    images, labels = textures(3, 12)
    images[[2, 14]], labels[0] = images[[1, 13]], 1  # two duplicates, and a wrong label
    monkeypatch.chdir(write_class_folders(Path("set"), images, labels))
    before, here = read(Path(), None), ("dataset.path=.", f"model={model}")
    repro("data", "show", "dataset.path=.")
    repro("fit", *here, "classifier.effort=quick")
    repro("evaluate", *here)
    repro("inspect", f"model={model}")
    written = "duplicates.csv", f"{model}-doubts.csv", f"{model}.png", f"{model}-evaluation"
    assert all(Path(name).exists() for name in written)
    assert read(Path(), None).fingerprint == before.fingerprint


@pytest.mark.parametrize("shape", [(4, 6), (6, 4, 3)])
def test_a_blank_image_is_of_one_colour_everywhere(shape):
    images = np.broadcast_to(np.arange(3)[: shape[2]] if shape[2:] else 7, (3, *shape)).copy()
    images[1, 0, 3], images[2, 2, 2] = 9, 9  # off the diagonal, and on it
    assert are_blank(images).tolist() == [True, False, False]
    assert are_blank(images[2:]).tolist() == [False]


def test_an_image_that_is_named_like_an_output_is_read():
    write("{label}/{n}.png")
    write("{label}/{n}-doubts.png", [0])
    write("{label}/{n}.png.png", [4])
    assert len(read(Path("set"), None).labels) == 14


def test_a_table_states_class_sizes_and_what_guessing_scores(repro):
    write("{label}/{n}.png", [0, 1, 2, 3, 4, 5, 8])
    text = (repro.run("table=custom", "dataset.path=set", "rows=[pixels]") / "table.md").read_text()
    assert all(
        fact in text for fact in ("ant: 4, bee: 2, cow: 1", "57.1%", "cow. A mean over classes")
    )
