"""From a data set's settings to checked images of the right size."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from repro.data.arrays import DAMAGE
from repro.data.dataset import Dataset
from repro.data.folders import walk
from repro.data.images import enlargement_note, resize, wanted_shape
from repro.data.sources import DataDirs, Settings, obtain
from repro.support.errors import InputError, unknown
from repro.support.files import atomic, digest, paths_of
from repro.support.fingerprint import fingerprint
from repro.support.resources import require_memory

KEYS = (
    *("name", "title", "reader", "path", "folder", "size", "own", "cache"),
    *("sources", "refuse", "expected", "allow_mismatch"),
)
NOT_IN_THE_PIXELS = tuple(f"repro.support.{name}" for name in ("errors", "files", "resources"))


def read_dataset(settings: Settings, dirs: DataDirs) -> Dataset:
    """Read, check and resize. A reader gets the settings that its signature names."""
    shape = wanted_shape(settings.get("size"))
    reader = resolve_name(settings["reader"])
    options = _reader_options(reader, settings | {"shape": shape})
    folder: Any = paths_of(settings["path"]) if settings.get("own") else obtain(settings, dirs)
    cache = _cache_file(settings, options, folder, dirs)
    data = _read_cache(cache) if cache else None
    if data is None:
        data = reader(folder, **options)
        if cache and data.images.ndim > 1:  # paths would be stale once the folder moves
            _write_cache(cache, data)
    data = _checked(data, settings, folder)
    if shape and data.images.ndim > 1:
        notes = data.notes + enlargement_note(data.images.shape[1:3], shape)
        data = replace(data, images=resize(data.images, shape), notes=notes)
    return data


def _reader_options(reader: Callable[..., Dataset], offered: Settings) -> Settings:
    """A reader with `**settings` gets all that are not for loading, and checks them itself."""
    parameters = inspect.signature(reader).parameters.values()
    accepted = [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]
    others = [key for key in offered if key not in (*KEYS, *accepted, "shape")]
    if others and len(accepted) == len(parameters):
        raise unknown("setting of dataset", others[0], dict.fromkeys([*accepted, *KEYS]))
    return {
        name: offered[name] for name in [*accepted, *others] if name in offered.keys() - {"folder"}
    }


def _checked(data: Dataset, settings: Settings, folder: Path) -> Dataset:
    """Compare with the published set: counts always, content where its shape is the known one."""
    variations = {source.get("variation", ""): source for source in settings.get("sources", [])}
    expected = variations.get(settings.get("variation"), settings).get("expected") or {}
    title, fault = settings.get("title"), ""
    counts = len(data.labels), len(data.classes)
    wanted = expected.get("images", counts[0]), expected.get("classes", counts[1])
    if counts != wanted:
        fault = "has {} images in {} classes, not the published {} in {}".format(*counts, *wanted)
    elif list(data.classes) != expected.get("names", list(data.classes)):
        fault = f"has the classes {', '.join(data.classes)}, not the published ones"
    elif "sha256" in expected and not _same_content(data, expected):
        if expected.get("resized"):
            note = f"{title}'s pixels differ from the reference copy's, as after another resize."
            return replace(data, notes=(*data.notes, note))
        fault = "has other pixels than the published images"
    if fault and not settings.get("allow_mismatch"):
        raise InputError(
            f"{title} in {folder} {fault}: restore it, "
            "or set dataset.allow_mismatch=true to run anyway and mark the results"
        )
    if len(data.classes) < 2:
        where = " and ".join(map(str, paths_of(folder)))
        raise InputError(f"{where} holds only the class '{data.classes[0]}': give two or more")
    if fault:
        return replace(data, caveat=f"Damaged or partial data: this {title} {fault}.")
    return data


def _same_content(data: Dataset, expected: Settings) -> bool:
    if expected.get("resized") and data.images.shape[1:3] != (expected["resized"],) * 2:
        return True
    content = hashlib.sha256(np.ascontiguousarray(data.images).data)
    return bool(content.hexdigest() == expected["sha256"])


def _cache_file(settings: Settings, options: Settings, folder: Path, dirs: DataDirs) -> Path | None:
    if not settings.get("cache") or settings.get("own"):
        return None
    files = [
        (name, (stat := (folder / name).stat()).st_size, stat.st_mtime_ns) for name in walk(folder)
    ]
    code = fingerprint(settings["reader"], without=NOT_IN_THE_PIXELS)
    key = digest([settings["reader"], options, files, code])
    return dirs.cache_dir / "decoded" / f"{settings['name']}-{key[:16]}.npz"


def _write_cache(path: Path, data: Dataset) -> None:
    values = {field.name: getattr(data, field.name) for field in fields(data)}
    values["reading"] = json.dumps(data.reading)
    with suppress(OSError), atomic(path) as file:  # a read-only cache costs only time
        np.savez(file, **{name: value for name, value in values.items() if value is not None})


def _read_cache(path: Path) -> Dataset | None:
    if not path.exists():
        return None
    require_memory(path.stat().st_size, "reading the data set", "lower dataset.size")
    try:
        with np.load(path) as file:
            values = {name: a if a.ndim else a.item() for name, a in file.items()}
    except DAMAGE:
        return None
    values |= {n: tuple(values[n].tolist()) for n in ("classes", "notes", "views") if n in values}
    values["reading"] = json.loads(values["reading"])
    return Dataset(**values)
