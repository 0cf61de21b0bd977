"""The model file: a NumPy .npz archive of plain arrays, one of which is a JSON header."""

import json
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from repro.errors import InputError
from repro.files import atomic
from repro.model.model import Model, method_of
from repro.resources import require_memory

FORMAT = "repro-model"
FORMAT_VERSION = 1


def save(model: Model, path: Path) -> None:
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "package_version": version("pcanet-repro"),
        "settings": model.settings,
        "classes": model.classes,
        "choices": getattr(model.classifier, "choices_", {}),
        "reading": model.reading,
        "numbered": model.numbered,
        "seed": model.seed,
    }
    arrays = model.method.arrays()
    if model.seen is not None:
        arrays["seen"] = model.seen
    with atomic(path) as file:
        np.savez_compressed(file, header=json.dumps(header), example=model.example, **arrays)


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"header.npy", "example.npy"} <= set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False


def load(path: Path) -> Model:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as archive:
                assert archive.zip is not None
                size = sum(member.file_size for member in archive.zip.infolist())
                require_memory(2 * size, f"opening {path}", "fit a smaller model")
                if archive.zip.testzip():
                    raise ValueError("a checksum is wrong")
                return _restore(path, json.loads(archive["header"].item()), dict(archive))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # damage surfaces as a dozen kinds, from zipfile to NumPy
            raise InputError(
                f"{path} is damaged or no model file: make one with repro fit"
            ) from error


def _restore(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    if header["format"] != FORMAT:
        raise ValueError("another program's archive")
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {header['format_version']}, from a newer repro: upgrade"
        )
    method = method_of(header["settings"], arrays["example"]).restore(arrays)
    later = {name: header[name] for name in ("reading", "numbered", "seed") if name in header}
    parts = header["settings"], tuple(header["classes"]), arrays["example"], method
    model = Model(*parts, seen=arrays.get("seen"), **later)
    model.classifier.choices_ = header["choices"]
    if not np.isin(model.classifier.classes_, np.arange(len(model.classes))).all():
        raise ValueError("the classifier does not fit the class names")
    return model
