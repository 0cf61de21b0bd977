"""Unpacking zip and tar archives. Only plain files come out, and only inside the given folder."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from repro.support.errors import InputError

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
Member = tuple[str, int, Callable[[], Any]]  # a file's name, its size, and what opens it


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES) and not path.is_dir()


def unpack(archive: Path, folder: Path, encoding: str | None = None) -> None:
    """`encoding` is that of the names in a zip which does not state its own."""
    unsafe = InputError(f"{archive.name} has paths outside its folder: get it from its makers")
    folder.mkdir(exist_ok=True)
    inside, room = folder.resolve(), shutil.disk_usage(folder).free
    try:
        with _members(archive, encoding) as members:
            for name, size, open_member in members:
                path = (inside / name.replace("\\", "/")).resolve()
                if not path.is_relative_to(inside):
                    raise unsafe
                if (room := room - size) < 0:
                    raise InputError(f"{archive} is too large to unpack in {folder}: free space")
                if (source := open_member()) is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with source, path.open("wb") as file:
                        shutil.copyfileobj(source, file)
    except KeyError:  # a link to something that is not in the archive
        raise unsafe from None
    except UnicodeDecodeError:
        raise InputError(
            f"the names in {archive.name} are not {encoding}: set dataset.encoding, as in "
            "dataset.encoding=cp437 for an archive made on Windows"
        ) from None
    except RuntimeError as error:
        raise InputError(
            f"{archive.name} has a password, or an unusual compression: unpack it yourself"
        ) from error
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{archive.name} is damaged: download it again") from error


@contextmanager
def _members(archive: Path, encoding: str | None) -> Iterator[Iterator[Member]]:
    """Not `extractall`, whose safety filter is missing before Python 3.11.4."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive, metadata_encoding=encoding) as zipped:
            files = (m for m in zipped.infolist() if not m.filename.endswith(("/", "\\")))
            yield ((m.filename, m.file_size, partial(zipped.open, m)) for m in files)
    else:
        with tarfile.open(archive) as tar:
            yield ((m.name, m.size, partial(tar.extractfile, m)) for m in tar if not m.isdir())
