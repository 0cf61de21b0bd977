"""The real tables, end to end, on generated files in each data set's own layout."""

import bz2
import io
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from repro import run_table
from repro.data.loading import read_dataset
from repro.data.readers import cifar, mnist_regenerated
from repro.data.sources import DataDirs
from repro.suite import config
from tests.conftest import records
from tests.helpers.samples import save, textures

PARTIAL = "dataset.allow_mismatch=true"


def dataset(name, *overrides):
    settings = config.compose("data", [f"dataset={name}", PARTIAL, *overrides])
    return read_dataset(settings["dataset"], config.dirs_of(settings))


def means(folder):
    return {(r["row"], r["column"]): float(r["mean"]) for r in records(folder / "table.csv")}


def test_the_digits_are_whole_upright_and_on_the_scale_of_bytes():
    digits = dataset("digits", "dataset.size=8")
    assert np.bincount(digits.labels).tolist() == [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
    assert (digits.images.dtype, digits.images.max()) == (np.uint8, 255)
    one = digits.images[digits.labels == 1].mean(axis=0)
    assert one[:, 3:5].mean() > 2 * one[3:5].mean()  # a vertical stroke


def write_feret(subjects):
    """The left image is like the subject's frontal one, and the right like the next subject's."""
    images = textures(subjects, 3, (20, 20))[0].reshape(subjects, 3, 20, 20)
    images[:, 2] = np.roll(images[:, 2], 1, axis=0)
    for subject, poses in enumerate(images, start=1):
        for pose, image in zip(("ba", "be", "bf", "bb"), [*poses, 0 * poses[0]], strict=True):
            content = io.BytesIO()
            Image.fromarray(image).save(content, "TIFF")
            file = Path(f"datasets/feret/images/{subject:05}{pose}010_960521.tif.bz2")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(bz2.compress(content.getvalue()))
        for number, image in zip((1, 3, 4), poses, strict=True):
            save(image, Path(f"subset/FERET_80_80/FERET-{subject:03}/{number:02}.tif"))


@pytest.mark.parametrize("table", ["feret", "feret_comparison"])
def test_feret(repro, table):
    write_feret(200)
    folder = repro.run(f"table={table}")
    assert {(r["n_train"], r["n_test"]) for r in records(folder / "trials.csv")} == {("200", "200")}
    for (_, column), mean in means(folder).items():
        assert mean > 90 if column == "front-left" else mean < 5
    assert "ba (front), be (left) and bf (right)" in (folder / "table.md").read_text()


def test_ferets_subset_and_its_poses(repro):
    write_feret(3)
    assert dataset("feret", "dataset.path=subset").fingerprint == dataset("feret").fingerprint
    assert not dataset("feret", "dataset.poses.left=bb").images[3:6].any()
    assert "no pose bc of subject 00001" in repro.refuses(
        "run", "table=feret", "dataset.poses.left=bc"
    )


def test_caltech_from_features_computed_elsewhere():
    features, labels = textures(2, 62, (4096, 2))
    Path("datasets/caltech256").mkdir(parents=True)
    for name, array in ("view1", features[..., 0]), ("view2", features[..., 1]), ("labels", labels):
        np.save(f"datasets/caltech256/{name}.npy", array)
    assert np.array_equal(dataset("caltech256").images, features)
    trials = run_table("caltech256", rows=["fc6", "odmtcnet-2"], trials=1, overrides=[PARTIAL])
    assert trials.n_train.tolist() == [60, 120, 60]
    assert set(trials.n_features[trials.row == "fc6"]) == {4096}
    assert trials.accuracy.min() > 90


def test_curet():
    images, labels = textures(2, 48, (50, 50))
    for number, (image, label) in enumerate(zip(images, labels + 1, strict=True)):
        name = f"sample{label:02}/{label:02}-{2 * number:03}.png"
        save(image, Path("datasets/curet/curetgrey", name))
    read = dataset("curet")
    assert np.array_equal(read.images, images)
    assert np.array_equal(read.labels, labels)
    trials = run_table("curet", rows=["pcanet", "attn-hybridnet"], trials=1, overrides=[PARTIAL])
    assert trials[["n_train", "n_test"]].to_numpy().tolist() == [[92, 4]] * 2


def test_mnist_variations():
    images, labels = textures(2, 8, (28, 28))
    Path("datasets/mnist_variations/50k").mkdir(parents=True)
    sources = config.compose("data", ["dataset=mnist_variations"])["dataset"]["sources"]
    for source in sources:
        pixels = images.transpose(0, 2, 1) if source.get("transposed") else images
        rows = np.column_stack([pixels.reshape(16, -1) / 255, labels])
        stem, train = source["stem"], "train_valid" if "rot" in source["stem"] else "train"
        np.savetxt(f"datasets/mnist_variations/{stem}_{train}.amat", rows[2:-2], "%.6e")
        np.savetxt(f"datasets/mnist_variations/50k/{stem}_test.amat", rows[[0, 1, -2, -1]], "%.6e")
    for source in sources:
        read = dataset("mnist_variations", f"dataset.variation={source['variation']}")
        assert np.allclose(read.images[read.parts == "train"], images[2:-2] / 255, atol=1e-6)
        assert read.labels[read.parts == "test"].tolist() == [0, 0, 1, 1]
    trials = run_table("mnist_variations", rows="pcanet", overrides=[PARTIAL, "split.train=10"])
    assert trials[["n_train", "n_test"]].to_numpy().tolist() == [[10, 4]] * 8


@pytest.mark.parametrize("label_bytes", [1, 2])
def test_cifars_two_layouts_give_the_same_data(repro, label_bytes):
    images, labels = textures(2, 10, (32, 32, 3))
    name = "cifar10" if label_bytes == 1 else "cifar100"
    binary = Path("datasets", name, "unpacked")
    binary.mkdir(parents=True)
    stems = ("data_batch_1", "test_batch") if label_bytes == 1 else ("train", "test")
    for start, part in enumerate(("train", "test")):
        planes = images[start::2].transpose(0, 3, 1, 2).reshape(10, -1)
        table = np.column_stack([*[[7] * 10] * (label_bytes - 1), labels[start::2], planes])
        table[::-1].astype(np.uint8).tofile(binary / f"{stems[start]}.bin")
        for number in range(start, 20, 2):
            save(images[number], Path("folders", part, str(labels[number]), f"{number}.png"))
    assert dataset(name).fingerprint == cifar.read(Path("folders"), label_bytes).fingerprint
    rows = "[pcanet,attn-hybridnet]" if label_bytes == 1 else "[tfnet,hybridnet]"
    folder = repro.run(f"table={name}", PARTIAL, "columns=[k5-l9]", f"rows={rows}")
    assert [r["accuracy"] for r in records(folder / "trials.csv")] == ["100.0"] * 2


def test_cifars_pickles_are_never_loaded(repro):
    Path("datasets/cifar10").mkdir(parents=True)
    Path("datasets/cifar10/cifar-10-python.tar.gz").touch()
    assert "put cifar-10-binary.tar.gz in its place" in repro.refuses("run", "table=cifar10")


def test_eth80_takes_names_from_files_and_skips_masks():
    images, _ = textures(2, 1, (64, 64, 3))
    for image, name in zip(images, ("2/1/apple10-000-000", "1/3/car14-090-022"), strict=True):
        path = Path(f"datasets/eth80/{name}.png")
        save(image, path)
        save(image, path.parent / "maps" / f"{path.stem}-map.png")
    data = dataset("eth80")
    assert (data.classes, data.groups.tolist()) == (("apple", "car"), ["apple10", "car14"])
    assert np.array_equal(data.images, images)
    assert dataset("eth80").fingerprint == data.fingerprint  # now from the cache
    save(0 * images[0], path)
    assert not dataset("eth80").images[1].any()


@pytest.mark.parametrize(
    ("name", "files", "channels"),
    [
        ("eth80", ["apple1-000-000.png", "car1-000-000.png"], (3,)),
        ("yaleb", ["yaleB01_P00A+000E+00.pgm", "yaleB02_P00A+000E+00.pgm"], ()),
    ],
)
def test_without_a_size_the_files_are_read_as_they_are(name, files, channels):
    images, _ = textures(2, 1, (30, 20, *channels))
    for image, file in zip(images, files, strict=True):
        save(image, Path("datasets", name, file))
    assert np.array_equal(dataset(name, "dataset.size=null").images, images)


def test_yaleb_skips_its_strays():
    images, _ = textures(2, 1, (64, 64))
    for image, subject in zip(images, ("yaleB01", "yaleB15"), strict=True):
        folder = Path("datasets/yaleb/CroppedYale", subject)
        save(image, folder / f"{subject}_P00A-005E+10.pgm")
        for stray in "_P00_Ambient.pgm", "_P00A+095E+00.pgm.bad", "_P00.info":
            (folder / f"{subject}{stray}").write_text("stray")
    assert np.array_equal(dataset("yaleb").images, images)


def test_damaged_orl_is_refused_or_marks_every_export(repro):
    images, labels = textures(40, 10)
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save(image, Path(f"datasets/orl/att_faces/s{label + 1}/{number % 10 + 1}.pgm"))
    assert np.array_equal(dataset("orl", "dataset.size=16").images, images)
    cells = (
        "table=orl",
        "rows=[ccanet-2,odmtcnet-2]",
        "columns=[120]",
        "dataset.size=16",
        "trials=2",
    )
    assert "has other pixels than the published images" in repro.refuses("run", *cells)
    folder = repro.run(*cells, PARTIAL)
    assert all("Damaged or partial data" in file.read_text() for file in folder.iterdir())
    assert not any(record["verdict"] for record in records(folder / "table.csv"))
    assert json.loads((folder / "provenance.json").read_text())["cells"][0]["caveat"]


def test_regenerated_rectangles_and_polygons_fit_their_labels():
    from skimage.morphology import convex_hull_image

    rectangles = mnist_regenerated.read(Path(), "rect", 50, 50)
    for image, wide in zip(rectangles.images, rectangles.labels, strict=True):
        h, w = np.ptp(np.argwhere(image), axis=0) + 1
        assert (w - h if wide else h - w) >= 3
        assert np.count_nonzero(image) == 2 * (h + w) - 4
    shapes = mnist_regenerated.read(Path(), "convex", 50, 50)
    filled = np.array([np.count_nonzero(i) / convex_hull_image(i).sum() for i in shapes.images])
    assert np.mean((filled > 0.86) == shapes.labels) > 0.9
    assert mnist_regenerated.read(Path(), "convex", 50, 50).fingerprint == shapes.fingerprint


def test_a_cached_data_set_equals_the_one_that_was_read(photos):
    settings = {"name": "own", "reader": "repro.data.readers.custom:read", "path": str(photos)}
    dirs = DataDirs(Path("datasets"), Path("cache"))
    first, again = (read_dataset(settings | {"cache": True}, dirs) for _ in range(2))
    assert list(Path("cache/decoded").iterdir())
    for name, value in asdict(first).items():
        assert type(getattr(again, name)) is type(value)
        np.testing.assert_array_equal(getattr(again, name), value)


def test_a_cache_that_cannot_be_written_stops_no_run(repro):
    Path("blocked").touch()
    run = "run", "table=digits", "rows=[pixels]", "columns=[nearest]"
    assert repro(*run, "cache_dir=blocked/cache") == repro(*run)


@pytest.mark.parametrize(
    ("name", "files", "classes"),
    [
        (
            "neu",
            ["train/P/Pa_2.bmp", "test/P/Pa_10.bmp", "valid/C/Cr_1.bmp"],
            ["crazing", "patches", "patches"],
        ),
        ("rsscn7", ["R/aGrass/a001.jpg", "R/bField/b001.jpg"], ["Field", "Grass"]),
        (
            "omniglot",
            [f"{a}/character01/0108_01.png" for a in "AB"],
            ["A/character01", "B/character01"],
        ),
    ],
)
def test_sets_from_the_field(name, files, classes):
    for file in files:
        save(np.zeros((8, 8), np.uint8), Path("datasets", name, file))
    data = dataset(name)
    assert [data.classes[label] for label in data.labels] == classes


def test_a_tiles_exposures_are_one_group_and_its_masks_no_images(rng):
    shots = [  # class, exposure, frame and group
        ("Crack", 1, 980, 0),
        ("Free", 2, 1000, 0),  # without a pause
        ("Free", 1, 2000, 1),
        ("Free", 2, 3000, 1),  # after a pause, but the next exposure
        ("Crack", 3, 4000, 2),
        *(("Free", 1, 1000 * group + 2000, group) for group in range(3, 9)),
        ("Crack", 1, 90_000, 2),  # much later, and darker
    ]
    surfaces = rng.integers(256, size=(len(shots), 48, 50), dtype=np.uint8)
    surfaces[-1] = surfaces[4] // 2
    for (defect, exposure, frame, _), surface in zip(shots, surfaces, strict=True):
        for suffix in "jpg", "png":
            name = f"MT_{defect}/Imgs/exp{exposure}_num_{frame}.{suffix}"
            save(surface, Path("datasets/magnetic_tiles", name))
    data = dataset("magnetic_tiles")
    assert [data.classes[label] for label in data.labels] == [shot[0] for shot in shots]
    assert data.groups.tolist() == [shot[3] for shot in shots]


def test_elpvs_classes_are_its_probabilities():
    for number in 1, 2:
        save(np.full((8, 8), number, np.uint8), Path(f"datasets/elpv/data/images/cell{number}.png"))
    lines = "images/cell2.png  0.3333333333333333  mono\nimages/cell1.png  1.0   poly\n"
    Path("datasets/elpv/data/labels.csv").write_text(lines)
    data = dataset("elpv")
    assert (data.classes, data.images[:, 0, 0].tolist()) == (("0.33", "1.00"), [2, 1])


def test_breastmnist_keeps_its_own_split(real_data):
    data = dataset("breastmnist", f"data_dir={real_data('breastmnist')}")
    assert [np.sum(data.parts == part) for part in ("train", "validation", "test")] == [
        546,
        78,
        156,
    ]
    assert not data.caveat
