"""From a path to its manifest, by what the path holds."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from repro.data.archives import is_archive, unpack
from repro.data.arrays import is_array_file
from repro.data.own.array_files import read_array_files
from repro.data.own.label_csv import read_label_file
from repro.data.own.label_files import read_folder
from repro.data.own.listing import Listing
from repro.data.own.manifest import Manifest, proofread, settled
from repro.data.own.options import FOR_ARRAYS, FOR_FOLDERS, FOR_IMAGE_FILES, KEYS, Options
from repro.data.own.tables import TABLES
from repro.data.own.words import part_named
from repro.support.errors import InputError

LAB_FILE = re.compile(r"(.*/)?(train|test)_(view[12]|labels)\.npy", re.IGNORECASE)


@contextmanager
def open_manifest(path: Path, options: Options, labelled: bool = True) -> Iterator[Manifest]:
    """The images of an archive are unpacked to a temporary folder, and last as long as this."""
    if not path.exists():
        raise InputError(f"{path} does not exist: check {'dataset.path' if labelled else 'images'}")
    if not is_archive(path):
        yield _manifest(path, options, labelled)
        return
    with TemporaryDirectory(prefix="repro-") as scratch:
        unpack(path, folder := Path(scratch), options.encoding)
        try:
            manifest = _manifest(folder, options, labelled)
            yield replace(
                manifest,
                frame=manifest.frame.assign(
                    where=[where.replace(scratch, str(path)) for where in manifest.frame["where"]]
                ),
                notes=tuple(note.replace(scratch, path.name) for note in manifest.notes),
                prefix=manifest.prefix.replace(folder.as_posix(), path.as_posix()),
            )
        except InputError as error:
            raise InputError(str(error).replace(scratch, str(path))) from error


def _manifest(path: Path, options: Options, labelled: bool) -> Manifest:
    if path.is_dir():
        manifest = _of_folder(path, options, labelled)
    else:
        options.refuse(FOR_FOLDERS, f"{path}, which is no folder")
        manifest = _of_file(path, options, labelled)
    if manifest.pixels is None:
        options.refuse(FOR_ARRAYS, "image files")
    else:
        options.refuse(FOR_IMAGE_FILES, "arrays of pixels")
    if manifest.frame.empty:
        raise InputError(f"{path} has no images left: check dataset.exclude")
    return settled(manifest, path) if labelled else manifest


def _of_file(path: Path, options: Options, labelled: bool) -> Manifest:
    if is_array_file(path.name):
        manifest = read_array_files(path, [path], options, labelled)
    elif path.suffix.lower() in TABLES:
        manifest = read_label_file(path, options, labelled, part_named(path.stem))
        manifest = proofread(manifest) if labelled else manifest
    elif labelled:
        raise InputError(
            f"{path} is no data set: give a folder, a .zip, a table (save a spreadsheet as "
            "'CSV UTF-8'), or an .npz or .mat file"
        )
    else:
        return Manifest.of(image=[path], name=[path.as_posix()])
    if manifest.pixels is not None:
        manifest = replace(manifest, prefix=_prefix(path.parent))
    return manifest


def _of_folder(folder: Path, options: Options, labelled: bool) -> Manifest:
    listing = Listing.of(folder, options.exclude)
    if options.exclude and not listing.excluded:
        raise InputError(
            f"dataset.exclude={','.join(options.exclude)} names nothing in {folder}: correct it"
        )
    arrays = [name for name in listing.others if LAB_FILE.fullmatch(name)]
    if not any("view" in name.lower() for name in arrays):
        arrays = [name for name in listing.others if is_array_file(name)]
        # An unpacked IDX file stands for its .gz, and a stray picture makes no set of images.
        arrays = [name for name in arrays if name.removesuffix(".gz") not in {*arrays} - {name}]
        arrays = arrays if len(listing.images) < 2 else []
    if arrays:
        files = [folder / name for name in arrays]
        manifest = read_array_files(folder, files, options, labelled)
        parent = Path(os.path.commonpath([file.parent for file in files]))
        manifest = replace(manifest, prefix=_prefix(parent)).noting(*listing.notes(arrays))
        return manifest
    if labelled:
        manifest = read_folder(listing, options)
    elif listing.images:
        options.refuse((*KEYS, "image_dir"), "a folder of images")
        paths = [folder / name for name in listing.images]
        manifest = Manifest.of(listing.notes(), image=paths, name=listing.images)
    else:
        raise InputError(f"{folder} holds no images: give image files, a table or a file of arrays")
    frame = manifest.frame
    if manifest.pixels is None:
        inside = (p.relative_to(folder) if p.is_relative_to(folder) else p for p in frame["image"])
        frame = frame.assign(name=[path.as_posix() for path in inside])
    return replace(manifest, frame=frame, prefix=_prefix(folder))


def _prefix(folder: Path) -> str:
    return (folder / "x").as_posix().removesuffix("x")
