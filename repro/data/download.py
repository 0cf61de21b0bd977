"""Downloading and unpacking. A file or folder appears under its final name only when whole."""

import logging
import shutil
import sys
import tarfile
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from repro.errors import InputError

ATTEMPTS = 3
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30
ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz")


class DownloadError(Exception):
    """No address gave the file. The message says what the last one did."""


def fetch(urls: Sequence[str], checksum: str | None, destination: Path, inner: str = "") -> None:
    """Try each address in turn. An archive is unpacked beside `destination` and not kept."""
    pooch.get_logger().setLevel(logging.WARNING)
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=destination.parent) as scratch:
        file = Path(scratch) / destination.name
        for url in urls:
            print(f"Downloading {url}", file=sys.stderr)
            if (failure := _retrieve(url, checksum, file)) is None:
                return install(file, None, destination.parent, inner)
    raise DownloadError(failure)


def _retrieve(url: str, checksum: str | None, file: Path) -> str | None:
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE_SECONDS)
        try:
            pooch.retrieve(url, checksum, file.name, file.parent, downloader=downloader)
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 0)
            failure = f"HTTP status {status}"
            if status < 500:
                break
        except requests.RequestException:
            failure = "the connection failed or was cut"
        except ValueError:
            failure = "the file's checksum is wrong"
        else:
            return None
    return failure


def install(file: Path, checksum: str | None, folder: Path, inner: str = "") -> None:
    """Unpack an archive into a folder of its own below `folder`, or copy a plain file there.

    `inner` names a second archive inside the first, which is unpacked where it lies.
    """
    if checksum:
        algorithm, _, expected = checksum.partition(":")
        if pooch.file_hash(str(file), algorithm) != expected:
            raise InputError(
                f"{file} has the wrong checksum: download it again, "
                "or unpack it there yourself if you know it to be another edition"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unpack-", dir=folder) as scratch:
        if file.name.endswith(ARCHIVES):
            content = Path(scratch) / file.name.partition(".")[0]
            _unpack(file, content)
            if inner and (nested := content / inner).exists():
                _unpack(nested, nested.with_name(nested.name.partition(".")[0]))
                nested.unlink()
        else:
            content = Path(shutil.copy(file, scratch))
        if (folder / content.name).exists():
            raise InputError(f"{folder / content.name} is incomplete: remove it and run again")
        content.rename(folder / content.name)


def _unpack(archive: Path, folder: Path) -> None:
    unsafe = InputError(f"{archive.name} has paths outside its folder: get it from its makers")
    folder.mkdir()
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as members:
                inside = folder.resolve()
                if not all(
                    (inside / n).resolve().is_relative_to(inside) for n in members.namelist()
                ):
                    raise unsafe
                members.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
    except tarfile.FilterError:
        raise unsafe from None
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{archive.name} is damaged: download it again") from error
