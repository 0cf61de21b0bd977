"""Each fault gets one line that names its cause, and nothing is lost."""

import errno
import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from repro.data.own import manifest
from tests.conftest import stored
from tests.helpers.samples import save, textures

CUSTOM = ("run", "table=custom", "rows=[pcanet]")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("rnu", "did you mean 'run'"),
        ("run table=orll", "did you mean 'orl'"),
        ("run rows=[pcanett]", "did you mean 'pcanet'"),
        ("run columns=[svn]", "did you mean 'svm'"),
        ("run trails=3", "did you mean 'trials'"),
        ("run network.patchsize=3", "did you mean 'network.patch_size'"),
        ("run +network.patchsize=3", "did you mean 'network.patch_size'"),
        ("run +network.pooling=entropi", "did you mean 'entropy'"),
        ("run executor=dusk", "did you mean 'dask'"),
        ("run network.patch_size=[3,3,3]", "one for each of the 2 layers"),
        ("run network.block_size=17", "block_size=17 is larger than the 16×16 images"),
        ("run network.overlap=1", "overlap=1 is not allowed"),
        ("run network.n_filters=[10,8]", "n_filters[0]=10 is too many"),
        ("run network.patch_size=5 network.n_filters=[8,17]", "16 filters at most"),
        ("run network.n_filters=8", "one count a layer"),
        ("run trials=0", "trials=0 is not allowed"),
        ("run trials=two", "trials=two is not allowed"),
        ("run seed=-1", "seed=-1 is not allowed"),
        ("run threads=0", "threads=0 is not allowed"),
        ("run memory_gb=0", "memory_gb=0 is not allowed"),
        ("run memory_gb=0.1", "raise memory_gb"),
        ("run dataset.size=5000", "from 3 to 1024"),
        ("run split.train=175", "the class '8' has too few images"),
        ("run rows=[pcanet", "the settings cannot be read"),
        ("run network.n_filters=(8,8)", "a list as [8,8]"),
        ("run classifier=nearest", "as in classifier.name=nearest"),
        ("run network.name=tfnet", "choose with table= and rows="),
        ("run split=groups", "as in split.kind=groups"),
        ("fit dataset.path=x model=m views=lbp", "as in views.name=lbp"),
        ("run +split.trian=3", "did you mean 'train'"),
        ("run +split.held_out=0.3", "add split.kind=groups"),
        ("run ~split.kind", "split.kind is required"),
        ("run split.train=1.0", "or a fraction such as 0.5"),
        ("run +dataset.sise=32", "did you mean 'size'"),
        ("run +sead=5", "did you mean 'seed'"),
        ("run dataset.path=photos", "add table=custom"),
        ("run rows=pcanet +network.pyramid=2", "list levels"),
        ("run table=custom", "dataset.path is required"),
        ("run table=orl", "att_faces.zip and put it in datasets/orl"),
        ("run table=feret", "needs an agreement with NIST"),
        ("report", "holds no results"),
        ("data fetch orll", "did you mean 'orl'"),
        ("data verify orl", "run repro data fetch orl"),
        ("fit dataset.path=x model=m network=odmtc", "did you mean 'odmtcnet'"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_trial(repro, arguments, expected):
    assert expected in repro.refuses(*arguments.split())
    assert not stored()


TABLE = """# @package _global_
defaults: [/dataset@dataset: digits, _self_]
split: {kind: per_class, train: 2}
table:
  columns: {all: {}}
  rows: {raw: {transformer: {name: pixels}}}
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("# @package _global_", "", "must start with the line: # @package _global_"),
        ("defaults:", "# defaults:", "names no data set"),
        ("split:", "dataset.size: 8\nsplit:", "unknown setting 'dataset.size'"),
        ("  columns:", "  titel: x\n  columns:", "did you mean 'title'"),
        ("{all: {}}", "[all]", "table.columns=['all'] is not allowed"),
        ("{name: pixels}", "pixels", "as in table.rows.raw.transformer.name=pixels"),
        ("{raw: {", "{raw: {published: 85.0, ", "as in table.rows.raw.published.COLUMN="),
        ("{raw: {", "{raw: {published: {al: 85.0}, ", "did you mean 'all'"),
        ("{raw: {", "{raw: {columns: [al], ", "did you mean 'all'"),
        ("  columns:", "  claims: {c: {better: raw}}\n  columns:", "claims.c.worse is required"),
    ],
)
def test_a_wrong_table_is_explained(repro, old, new, expected):
    Path("mine/table").mkdir(parents=True)
    Path("mine/table/own.yaml").write_text(TABLE.replace(old, new))
    assert expected in repro.refuses("run", "--config-dir", "mine", "table=own")


def png_claiming(side):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b""))


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: content[:60] + bytes(40) + content[100:], "damaged"),
        (lambda content: b"", "no image"),
        (lambda content: png_claiming(50_000), "megapixels"),
    ],
)
def test_a_bad_image_is_named(repro, photos, spoil, expected):
    file = photos / "bee" / "07.png"
    file.write_bytes(spoil(file.read_bytes()))
    line = repro.refuses(*CUSTOM, "dataset.path=photos")
    assert str(file) in line
    assert expected in line


def test_folders_that_are_no_data_set(repro, photos):
    Path("empty").mkdir()
    assert "empty holds no images" in repro.refuses(*CUSTOM, "dataset.path=empty")
    assert "absent does not exist" in repro.refuses(*CUSTOM, "dataset.path=absent")
    assert "only one class" in repro.refuses(*CUSTOM, "dataset.path=photos/ant")
    save(np.zeros((16, 16), np.uint8), photos / "dog" / "only.png")
    line = repro.refuses(*CUSTOM, "dataset.path=photos", "split.train=1")
    assert "the class 'dog' has too few images" in line
    shutil.move(photos / "dog" / "only.png", photos)
    assert "only.png lies in no class folder" in repro.refuses(*CUSTOM, "dataset.path=photos")


def test_too_many_images_are_refused_unread(repro, photos, monkeypatch):
    monkeypatch.setattr(manifest, "MAX_IMAGES", 17)
    (photos / "ant" / "00.png").write_bytes(b"")
    assert "more than 17 images" in repro.refuses(*CUSTOM, "dataset.path=photos")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            lambda x, y: {"images": np.where(y[:, None, None] == 1, np.nan, x), "labels": y},
            "image 6",
        ),
        (lambda x, y: {"images": x, "labels": 0 * y}, "holds only the class '0'"),
        (lambda x, y: {"images": x, "labels": y[1:]}, "17 labels for 18 images"),
        (lambda x, y: {"images": x, "labels": y.astype(object)}, "np.asarray(labels).astype(str)"),
        (lambda x, y: {"z": x, "labels": y}, "dataset.image_key"),
        (lambda x, y: {"images": x.reshape(18, -1)[:, 1:], "labels": y}, "dataset.stored_shape"),
        (lambda x, y: {"images": x, "labels": np.where(y, y, np.inf)}, "infinite labels"),
        (lambda x, y: {"images": x, "labels": np.where(y, "cat", "nan")}, "NaN as text"),
        (lambda x, y: {"images": x, "labels": np.ones((18, 3))}, "not one-hot"),
    ],
)
def test_a_bad_array_file_is_named(repro, change, expected):
    np.savez("bad.npz", **change(*textures(3, 6)))
    line = repro.refuses(*CUSTOM, "dataset.path=bad.npz")
    assert "bad.npz" in line
    assert expected in line


def test_rows_of_fea_must_be_square(repro):
    savemat("bad.mat", {"fea": np.ones((4, 12)), "gnd": [1, 1, 2, 2]})
    assert "no square images" in repro.refuses(*CUSTOM, "dataset.path=bad.mat")


def test_views_of_different_lengths(repro):
    images, labels = textures(3, 6)
    Path("lab").mkdir()
    for part in "train", "test":
        for name, array in ("view1", images), ("view2", images[1:]), ("labels", labels):
            np.save(f"lab/{part}_{name}.npy", array)
    assert "_view" in repro.refuses(*CUSTOM, "dataset.path=lab")


def test_a_full_disk_keeps_the_old_files_whole(repro, noisy, monkeypatch):
    folder = repro.run(*noisy, "rows=[pixels]")
    before = {file: file.read_bytes() for file in [*folder.iterdir(), *stored()]}

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    for rows in "rows=[pcanet]", "rows=[pixels]":  # a trial, then an export
        assert "free some space" in repro.refuses("run", *noisy, rows)
    assert {file: file.read_bytes() for file in [*folder.iterdir(), *stored()]} == before
    assert not list(Path("results").rglob("*.part"))


@pytest.fixture
def read_only():
    """A folder that refuses even the superuser, who ignores permissions."""
    if os.geteuid() == 0:
        return Path("/sys/results")
    Path("locked").mkdir(0o500)
    return Path("locked/results")


def test_a_read_only_folder_is_refused(repro, read_only, photos):
    for arguments in (
        ("run", f"output_dir={read_only}"),
        ("fit", "dataset.path=photos", f"model={read_only}/model"),
    ):
        line = repro.refuses(*arguments)
        assert str(read_only) in line
        assert "choose" in line


def test_results_of_a_newer_format_are_not_overwritten(repro, noisy):
    file = repro.run(*noisy, "rows=[pixels]") / "provenance.json"
    newer = file.read_text().replace('"format_version": 3', '"format_version": 4')
    file.write_text(newer)
    for arguments in ("run", *noisy), ("report",):
        assert "from a newer repro" in repro.refuses(*arguments)
    assert file.read_text() == newer
