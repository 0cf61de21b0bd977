"""The files below a folder, sorted into images and others before any is decoded."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from zipfile import is_zipfile

from repro.data.decoding import BadImageError, has_image_suffix, opened
from repro.data.folders import walk
from repro.data.own.manifest import check_count
from repro.data.own.options import Options
from repro.data.own.views import paired
from repro.data.own.words import abbreviate_list, nfc, part_named

TRIED_FILES = 20
COUNTED_EVERY = 10_000  # images, so that a whole disk is refused before it is listed
# What the commands write by default, should the working folder be the data's. Its tables would
# pass for label files.
OUR_FILES = re.compile(
    r"(^|/)(contact-sheet(-copies)?\.png|duplicates\.csv)$|\.model(\.png|-doubts\.(png|csv))$"
    r"|-evaluation/(mistakes|confusion)\.png$"
)
BESIDE_A_MODEL = re.compile(r"(.+?)(\.png|-doubts\.(png|csv))")


@dataclass(frozen=True)
class Listing:
    folder: Path
    images: list[str]  # relative paths, with forward slashes
    others: list[str]
    excluded: list[str]
    all_images: list[str]  # where samples have several views, `images` has one file of each
    is_one_of_several: bool = False  # of the sets that are joined

    @classmethod
    def of(cls, folder: Path, options: Options) -> "Listing":
        images, others, excluded = list[str](), list[str](), list[str]()
        earlier = set[str]()
        for name in walk(folder):
            if _is_ours(folder, name, earlier):
                continue
            earlier.add(name)
            kind = images if has_image_suffix(name) else others
            (excluded if is_excluded(name, options.exclude) else kind).append(name)
            if len(images) % COUNTED_EVERY == COUNTED_EVERY - 1:
                check_count(len(images), folder)
        # As in Yale's faces, where subject01.happy is a GIF.
        tried = others[:: 1 + len(others) // TRIED_FILES] if len(images) < len(others) else []
        if any(_opens(folder / name) for name in tried):
            found = {name for name in others if _opens(folder / name)}
            images = sorted([*images, *found])
            others = [name for name in others if name not in found]
        check_count(len(images), folder)
        if not (images and (views := options.view_names)):
            return cls(folder, images, others, excluded, images)
        samples = paired(folder, images, views).values()
        used = {name for files in samples for name in files.values()}
        firsts = sorted(next(filter(None, map(files.get, views))) for files in samples)
        return cls(
            folder, firsts, [*others, *(n for n in images if n not in used)], excluded, images
        )

    def notes(self, used: Sequence[str] = ()) -> list[str]:
        """On what was left out, apart from the label files that were `used`."""
        skipped = [name for name in self.others if name not in used]
        kind = "of no view" if any(map(has_image_suffix, skipped)) else "of no known image type"
        reasons = ("by dataset.exclude", self.excluded), (kind, skipped)
        return [
            f"Skipped {len(names):,} file(s) {reason}: {abbreviate_list(names, 3)}."
            for reason, names in reasons
            if names
        ]


def _is_ours(folder: Path, name: str, earlier: Container[str]) -> bool:
    """A model's name sorts before those that begin with it, so no other PNG needs the disk."""
    if OUR_FILES.search(name):
        return True
    if not (found := BESIDE_A_MODEL.fullmatch(name)) or found[1] not in earlier:
        return False
    return (folder / found[1]).is_file() and is_zipfile(folder / found[1])


def is_excluded(relative: str, patterns: Sequence[str]) -> bool:
    """A pattern names a file or folder at any depth, in any case, and may hold * and ?."""
    path = f"/{nfc(relative).lower()}/"
    cleaned = (nfc(p).lower().replace("\\", "/").replace("[", "[[]") for p in patterns)
    return any(fnmatchcase(path, f"*/{p.removeprefix('./').strip('/')}/*") for p in cleaned)


def _opens(path: Path) -> bool:
    if path.suffix.lower() in (".bak", ".txt", ".csv", ".xml", ".json") or not path.is_file():
        return False
    try:
        with opened(path):
            return True
    except BadImageError:
        return False


def without_copies(folder: Path, names: list[str], depth: int) -> tuple[list[str], list[str]]:
    """The images but those of a folder that repeats the whole set, and notes on such folders.

    Archives often hold the set once more, in a folder inside it or beside it. The first `depth`
    folders enclose every image.
    """
    below = defaultdict(list)
    for name in names:
        *outer, rest = name.split("/", depth + 1)
        below["/".join(outer) + "/"].append(rest)
    enclosing = "".join(f"{name}/" for name in names[0].split("/")[:depth])
    known, originals, notes = set(names), [enclosing], []
    for top, inside in below.items():
        if part_named(top.removeprefix(enclosing)) or not all("/" in name for name in inside):
            continue
        for original in originals:
            if all(
                original + name in known
                and filecmp.cmp(folder / (top + name), folder / (original + name), shallow=False)
                for name in inside
            ):
                known -= {top + name for name in inside}
                notes.append(f"Left out {top}, whose {len(inside):,} images are copies of others.")
                break
        else:
            originals.append(top)
    return [name for name in names if name in known], notes
