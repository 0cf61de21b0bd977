"""Images as people really keep them give the same data set as clean ones."""

import shutil
import unicodedata
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.io import savemat

from repro.data.own.pixels import default_shape
from repro.data.readers.custom import read
from repro.data.splits import make_split
from repro.support.resources import Limits, limited
from tests.conftest import records
from tests.helpers.samples import save, textures, write_class_folders

IMAGES, LABELS = textures(3, 4, (16, 20))
NAMES = ("ant", "bee", "cow")


def loaded(path):
    return read(Path(path), None)


def assert_clean(data, tolerance=0, images=IMAGES):
    assert data.images.shape == images.shape
    assert np.abs(data.images.astype(int) - images).max() <= tolerance
    assert data.labels.tolist() == LABELS.tolist()


def write(suffix, convert=Image.fromarray, **options):
    for number, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        save(convert(image), Path("set", NAMES[label], f"{number:02}{suffix}"), **options)


def in_mode(mode):
    return lambda image: Image.fromarray(image).convert(mode)


def deep(image):
    return Image.fromarray(image.astype(np.uint16) * 257)


@pytest.mark.parametrize(
    ("suffix", "convert"),
    [
        *(
            (suffix, Image.fromarray)
            for suffix in (".png", ".PNG", ".pgm", ".bmp", ".tif", ".TIFF", ".gif", ".tga", ".jp2")
        ),
        *((".png", in_mode(mode)) for mode in ("RGB", "RGBA", "LA", "P")),
        (".tif", in_mode("CMYK")),
        *((suffix, deep) for suffix in (".png", ".tif", ".pgm")),
    ],
)
def test_formats_and_modes(suffix, convert):
    write(suffix, convert)
    assert_clean(loaded("set"))


@pytest.mark.parametrize(("suffix", "mode"), [(".jpg", "L"), (".JPEG", "RGB"), (".jpg", "CMYK")])
def test_jpeg(suffix, mode):
    write(suffix, in_mode(mode), quality=100, subsampling=0)
    assert_clean(loaded("set"), tolerance=2)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation(suffix, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    quality = {"quality": 100} if suffix == ".jpg" else {}
    write(suffix, lambda image: Image.fromarray(np.rot90(image, turns)), exif=exif, **quality)
    assert_clean(loaded("set"), tolerance=2)


def test_colour_is_kept_and_transparency_shows_white():
    write(
        ".png", lambda image: np.dstack([image, 0 * image, 0 * image, 255 * (image > 99).view("B")])
    )
    data = loaded("set")
    assert (data.images[IMAGES <= 99] == 255).all()
    assert (data.images[IMAGES > 99][:, 1:] == 0).all()


def test_mixed_sizes_take_the_median_shape():
    write(".png")
    large = Image.fromarray(IMAGES[0]).resize((100, 90))
    save(large, Path("set/ant/00.png"))
    expected = IMAGES.copy()
    expected[0] = large.resize((20, 16))
    assert_clean(loaded("set"), images=expected)


@pytest.mark.parametrize(
    ("shape", "expected"), [((3000, 4000), (48, 64)), ((8, 8), (16, 16)), ((28, 28), (28, 28))]
)
def test_default_size(shape, expected):
    assert default_shape([shape]) == expected


def test_clutter_accents_and_an_enclosing_folder(repro, photos):
    names = ("ant é", unicodedata.normalize("NFD", "bée (1)"), "cow")
    folder = write_class_folders(Path("mes données (2)/inner"), *textures(3, 6), names)
    for clutter in ".DS_Store", "cow/Thumbs.db", "cow/._12.png", "../__MACOSX/cow/._12.png":
        (folder / clutter).parent.mkdir(parents=True, exist_ok=True)
        (folder / clutter).write_bytes(b"\0\5\26\7")
    data = loaded(folder.parent)
    assert data.fingerprint == loaded(photos).fingerprint
    assert data.classes == ("ant é", "bée (1)", "cow")
    results = repro.run("table=custom", f"dataset.path={folder.parent}", "rows=[pixels]")
    assert {record["true"] for record in records(results / "confusion.csv")} == set(data.classes)


def test_other_files_are_reported():
    write(".png")
    Path("set/ant/portrait.cr3").touch()
    assert "ant/portrait.cr3" in loaded("set").notes[-1]


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, float])
@pytest.mark.parametrize("layout", [np.s_[:], np.s_[..., None], np.s_[:, None]])
def test_npz(dtype, layout):
    np.savez("set.npz", images=IMAGES.astype(dtype)[layout], labels=np.array(NAMES)[LABELS])
    data = loaded("set.npz")
    assert_clean(data)
    assert (data.classes, data.images.dtype) == (NAMES, np.uint8)


def test_mat_rows_are_column_major():
    square = IMAGES[:, :, :16]
    savemat("set.mat", {"fea": [i.ravel("F") for i in square], "gnd": LABELS[:, None] + 1.0})
    assert_clean(loaded("set.mat"), images=square)
    assert loaded("set.mat").classes == ("1", "2", "3")


def test_the_labs_six_files_are_two_views_and_a_fixed_split(repro):
    Path("lab").mkdir()
    for part, rows in ("train", np.s_[::2]), ("test", np.s_[1::2]):
        for name, array in ("view1", IMAGES), ("view2", 255 - IMAGES), ("labels", LABELS):
            np.save(f"lab/{part}_{name}.npy", array[rows])
    assert (loaded("lab").images[6:, ..., 1] == 255 - IMAGES[1::2]).all()
    folder = repro.run("table=custom", "dataset.path=lab")
    trials = records(folder / "trials.csv")
    assert [(r["n_train"], r["n_test"], r["accuracy"]) for r in trials] == [("6", "6", "100.0")] * 7


def test_train_and_test_folders_are_the_split(repro):
    write_class_folders(Path("set/Train"), IMAGES, LABELS)
    write_class_folders(Path("set/Test"), 255 - IMAGES[::4], LABELS[::4])
    (trial,) = records(
        repro.run("table=custom", "dataset.path=set", "rows=[pcanet]") / "trials.csv"
    )
    assert (trial["n_train"], trial["n_test"]) == ("12", "3")
    shutil.move("set/Test/cow", "set/Test/Cow")
    assert "class 'Cow'" in repro.refuses("run", "table=custom", "dataset.path=set")


@pytest.mark.parametrize(
    "layout", ["{0}ing/{1}", "seg_{0}/seg_{0}/{1}", "{0}/{0}/{1}", "{1}/{0}", "all/{0}_set/{1}"]
)
def test_other_spellings_of_a_split(layout):
    for number, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        folder = layout.format("train" if number % 4 else "test", NAMES[label])
        save(image, Path("set", folder, f"{number:02}.png"))
    data = loaded("set")
    assert data.classes == NAMES
    assert np.array_equal(data.images[data.parts == "test"], IMAGES[::4])


def test_classes_that_sound_like_parts_stay_classes():
    names = ("cow", "freight train", "test tube")
    data = loaded(write_class_folders(Path("set"), IMAGES, LABELS, names))
    assert (data.classes, data.parts) == (names, None)


def test_an_npz_may_give_the_split():
    split = np.where(np.arange(len(LABELS)) % 4, "train", "test")
    np.savez("set.npz", images=IMAGES, labels=LABELS, split=split)
    assert np.array_equal(loaded("set.npz").parts, split)


@pytest.mark.parametrize("shared_by_classes", [False, True])
def test_no_group_is_on_both_sides(shared_by_classes):
    for number, (image, label) in enumerate(zip(*textures(3, 8), strict=True)):
        group = f"person{number % 4}" + ("" if shared_by_classes else NAMES[label])
        save(image, Path("set", NAMES[label], group, f"{number}.png"))
    data = loaded("set")
    splits = [make_split({"kind": "groups"}, data, 0, trial, Path()) for trial in range(5)]
    for split in splits:
        assert set(data.groups[split.train]).isdisjoint(data.groups[split.test])
        assert np.bincount(data.labels[split.train]).tolist() == [4, 4, 4]
        assert len(split.test) == 12
    assert len({tuple(split.test) for split in splits}) > 1


def test_threads_read_what_one_thread_reads_and_leave_the_warning_filters():
    images, labels = textures(3, 8, (64, 80))
    write_class_folders(Path("large"), images, labels)
    first, *_, last = sorted(Path("large").rglob("*.png"))
    for path in first, last:
        Image.new("RGBA", (80, 64), (9, 9, 9, 9)).save(path)
    found, filters = [], list(warnings.filters)
    for threads in 1, 4:
        with limited(Limits.of(threads)):
            found.append(read(Path("large"), (72, 72)))
    assert np.array_equal(found[0].images, found[1].images)
    assert found[0].notes == found[1].notes
    assert any("2 image(s) have transparency" in note for note in found[1].notes)
    assert warnings.filters == filters


def test_a_file_too_large_for_a_thread_is_read_alone():
    images, labels = textures(3, 2, (64, 64))
    write_class_folders(Path("large"), images, labels)
    Image.new("L", (2000, 2000), 77).save(min(Path("large").rglob("*.png")))
    with limited(Limits.of(threads=16, memory_gb=0.6)):
        assert (read(Path("large"), (64, 64), join_copies=False).images[0] == 77).all()
