"""NumPy, MATLAB, HDF5 and IDX files. An array is read when asked for, and nothing is unpickled."""

import gzip
import re
import subprocess
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from repro.support import resources
from repro.support.errors import InputError

DAMAGE = OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, TokenError
ARRAY_FILES = (".npz", ".npy", ".mat", ".h5", ".hdf5")
IDX_NAME = re.compile(r"(.*?)[-._]idx\d[-._]ubyte(\.gz)?", re.IGNORECASE)
PART_NAME = re.compile("train|test|val", re.IGNORECASE)
NESTED = ("cell", "struct")
Loaders = dict[str, Callable[[], np.ndarray]]


def is_array_file(name: str) -> bool:
    return name.lower().endswith(ARRAY_FILES) or bool(IDX_NAME.fullmatch(name))


def arrays_in(path: Path) -> Loaders:
    """What reads each of a file's arrays, by name. A file of one array names it "array"."""
    with _reading(path):
        if IDX_NAME.fullmatch(path.name):
            return {"array": partial(read_idx, path)}
        if path.suffix.lower() in (".mat", ".h5", ".hdf5"):
            import h5py

            path.open("rb").close()  # so that a missing file is not called damaged
            sized = _hdf5(path) if h5py.is_hdf5(path) else _matlab(path)
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                sizes = {m.filename.removesuffix(".npy"): m.file_size for m in archive.infolist()}
            sized = {name: (size, partial(_from_npz, path, name)) for name, size in sizes.items()}
        else:
            sized = {"array": (path.stat().st_size, partial(_from_npy, path))}
    return {name: partial(_load, path, *entry) for name, entry in sized.items()}


def read_arrays(path: Path, *required: str) -> dict[str, np.ndarray]:
    loaders = arrays_in(path)
    if missing := [name for name in required if name not in loaders]:
        raise InputError(
            f"{path} has no '{missing[0]}': it holds {', '.join(loaders) or 'nothing'}, "
            f"and needs {' and '.join(required)}"
        )
    return {name: loaders[name]() for name in required}


def read_array(path: Path) -> np.ndarray:
    return read_arrays(path, "array")["array"]


def read_idx(path: Path) -> np.ndarray:
    """MNIST's format: the type, the number of axes, their lengths, and then bytes."""
    with _reading(path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        *mark, axes = file.read(4)
        if mark != [0, 0, 8]:
            raise ValueError("no IDX file of bytes")
        shape = np.frombuffer(file.read(4 * axes), ">u4").tolist()
        _require_room(2 * prod(shape), path)
        return np.frombuffer(file.read(), np.uint8).reshape(shape)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    from scipy.io.matlab import MatReadError

    try:
        yield
    except (FileNotFoundError, PermissionError, InputError):
        raise
    except (*DAMAGE, LookupError, TypeError, MatReadError) as error:
        raise InputError(
            f"{path} is truncated or damaged, or holds pickled objects: "
            "get it again, or save it as arrays of numbers or text"
        ) from error


def _require_room(size: int, path: Path) -> None:
    resources.require_memory(size, f"reading {path}", "use a sample of its images")


def _load(path: Path, size: int, read: Callable[[], np.ndarray]) -> np.ndarray:
    _require_room(size, path)
    with _reading(path):
        return np.asarray(read())


def _from_npy(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return np.lib.format.read_array(file)


def _from_npz(path: Path, name: str) -> np.ndarray:
    with np.load(path) as archive:
        try:
            return archive[name]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                f"{path}: '{name}' holds pickled objects, which are never loaded: save text as "
                f"np.asarray({name}).astype(str), and images as one array of numbers"
            ) from None


def _matlab(path: Path) -> dict[str, tuple[int, Callable[[], np.ndarray]]]:
    """The fields of a struct count as variables."""
    from scipy.io import loadmat, whosmat
    from scipy.sparse import issparse

    def read(name: str, field: str = "") -> np.ndarray:
        value = loadmat(path, variable_names=[name])[name]
        value = value[field].item() if field else value
        if issparse(value):
            return value.toarray()
        if value.dtype == object and value.size and all(cell.size > 1 for cell in value.flat):
            if len({cell.shape for cell in value.flat}) > 1:
                raise InputError(f"{path} has images of several sizes: save them as files")
            return np.stack(list(value.flat))  # a cell array of images
        return value

    widths = {"uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2, "single": 4}
    sized: dict[str, tuple[int, Callable[[], np.ndarray]]] = {}
    for name, shape, kind in whosmat(path):
        # The size of what cells and fields hold is not stated, so the file's stands in for it.
        size = max(
            prod(shape) * widths.get(kind, 8), 2 * path.stat().st_size if kind in NESTED else 0
        )
        if kind == "struct" and shape == (1, 1):
            _require_room(size, path)
            prefix = f"{name}_" if PART_NAME.search(name) else ""
            for field in loadmat(path, variable_names=[name])[name].dtype.names or ():
                sized.setdefault(prefix + field, (size, partial(read, name, field)))
        else:
            sized[name] = size, partial(read, name)
    return sized


def _hdf5(path: Path) -> dict[str, tuple[int, Callable[[], np.ndarray]]]:
    """MATLAB's -v7.3 files are HDF5, and its structs are groups."""
    import h5py

    def value(entry: Any) -> np.ndarray:
        filters = entry.id.get_create_plist()
        codes = (filters.get_filter(number)[0] for number in range(filters.get_nfilters()))
        if absent := [code for code in codes if not h5py.h5z.filter_avail(code)]:
            raise InputError(
                f"{path}: '{entry.name}' is compressed by the HDF5 filter {absent[0]}, which h5py "
                "lacks: save it with gzip, or set HDF5_PLUGIN_PATH to the filter's folder"
            )
        if (kind := entry.attrs.get("MATLAB_class")) is None:
            return entry[()]
        array = entry[()].T  # MATLAB counts its axes from the other end
        if kind == b"cell":
            return np.array([value(entry.file[cell]).squeeze() for cell in array.ravel()])
        return np.array(["".join(map(chr, row)) for row in array]) if kind == b"char" else array

    def read(name: str) -> np.ndarray:
        with h5py.File(path, locking=False) as file:  # another program may have it open
            return value(file[name])

    with h5py.File(path, locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        names = [n for n in names if isinstance(file[n], h5py.Dataset) and not n.startswith("#")]
        leaves = Counter(name.rpartition("/")[2] for name in names)
        return {_short(name, leaves): (file[name].nbytes, partial(read, name)) for name in names}


def _short(name: str, leaves: Counter[str]) -> str:
    """An array in a group or struct goes by its own name, unless that needs the group's."""
    *groups, leaf = name.split("/")
    parts = [group for group in groups if PART_NAME.search(group)]
    return "_".join([*parts, leaf]) if parts or leaves[leaf] == 1 else name


def check_matlab(path: Path) -> None:
    """SciPy's reader trusts a file's type codes and can crash, so a child process tries first."""
    if path.suffix.lower() != ".mat" or not path.is_file():
        return
    _require_room(2 * path.stat().st_size, path)
    trial = "import sys, scipy.io; scipy.io.loadmat(sys.argv[1])"
    status = subprocess.run(
        [sys.executable, "-P", "-c", trial, path], capture_output=True
    ).returncode
    if status not in (0, 1):  # an ordinary exception gives 1, and comes again with its own message
        raise InputError(f"{path} is damaged: get it again, or save it anew")


def check_pixels(array: np.ndarray, source: Path, allow_gaps: bool = False) -> None:
    if array.dtype.kind not in "buif" or array.size <= 1:
        raise InputError(
            f"{source} holds no numeric pixels: save the images as a full array of numbers"
        )
    if array.dtype.kind == "f":
        each = tuple(range(1, array.ndim))
        minimum, maximum = (np.fmin, np.fmax) if allow_gaps else (np.minimum, np.maximum)
        finite = np.isfinite(minimum.reduce(array, each)) & np.isfinite(maximum.reduce(array, each))
        if not finite.all():
            raise InputError(
                f"{source} has NaN or infinite pixels, first in image {finite.argmin()} "
                "(counting from 0): fill them or remove those images"
            )


def checked_pixels(array: np.ndarray, source: Path) -> np.ndarray:
    """Bytes as they are, other numbers as float32."""
    if array.dtype != np.uint8 and array.dtype.kind in "buif":
        _require_room(array.nbytes + 4 * array.size, source)
        with np.errstate(over="ignore"):
            array = array.astype(np.float32, copy=False)
    check_pixels(array, source)
    return array


def checked_labels(array: np.ndarray, count: int, source: Path, what: str = "labels") -> np.ndarray:
    """One value an image, with whole floats as integers and bytes as text."""
    if array.size != count:
        raise InputError(f"{source} has {array.size} {what} for {count} images: give one each")
    array = array.ravel()
    if fields := array.dtype.names:  # a compound type of HDF5
        wanted = [name for name in fields if what.startswith(name.lower().rstrip("s"))]
        if len(fields) > 1 and not wanted:
            raise InputError(
                f"{source} has {what} with the fields {', '.join(fields)}: save one as an array"
            )
        return checked_labels(array[(wanted or fields)[0]], count, source, what)
    if array.dtype.kind == "f":
        if not (finite := np.isfinite(array)).all():
            raise InputError(
                f"{source} has NaN or infinite {what}, first for image {finite.argmin()} "
                "(counting from 0): label or remove those images"
            )
        return array.astype(int) if (array % 1 == 0).all() else array
    if array.dtype.kind == "O":  # a cell array of MATLAB, or strings of HDF5
        cells = (np.squeeze(cell) for cell in array)
        array = np.array(
            [c.item() if c.dtype.kind == "S" else str(c) if c.size else "" for c in cells]
        )
    if array.dtype.kind == "S":
        with _reading(source):
            array = np.char.decode(array)
    if array.dtype.kind != "U":
        return array
    array = np.char.strip(array)  # MATLAB pads with spaces
    if what == "labels" and (gaps := np.isin(array, ("", "nan", "<NA>"))).any():
        raise InputError(
            f"{source} has labels that are empty or NaN as text, first for image {gaps.argmax()} "
            "(counting from 0): label or remove those images"
        )
    return array
