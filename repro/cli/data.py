"""`repro data fetch|verify NAME…`, and the way to `repro data show`."""

import sys

from repro.cli import explain
from repro.cli.settings import command_settings
from repro.cli.terminal import say
from repro.data.sources import DataDirs, located, obtain
from repro.suite import config
from repro.support import resources
from repro.support.components import Settings
from repro.support.errors import InputError, UnavailableError, require_known

ACTIONS = ("fetch", "verify", "show")


def main(arguments: list[str]) -> int:
    known = [name for name in config.names("dataset") if name != "custom"]
    usage = (
        "repro data fetch|verify NAME... [KEY=VALUE ...]\n"
        "       repro data show dataset.path=PATH | NAME\n\n"
        f"Names: all, {', '.join(known)}"
    )
    overrides = [argument for argument in arguments if "=" in argument or argument.startswith("-")]
    words = [argument for argument in arguments if argument not in overrides]
    if words[:1] == ["show"]:
        return _show(words[1:], overrides, known)
    command_settings("data", overrides, usage)
    if len(words) < 2:
        raise InputError("say what to do and to which data set, as in: repro data fetch orl")
    require_known("action", [words[0]], ACTIONS)
    require_known("data set", words[1:], [*known, "all"])
    failed = False
    for name in known if "all" in words else words[1:]:
        settings = config.compose("data", [f"dataset={name}", *overrides])
        try:
            with resources.limited(config.limits_of(settings)):
                report = _check(settings["dataset"], config.dirs_of(settings), words[0])
            say(f"{name}: {report}")
        except (InputError, OSError) as error:
            say(f"{name}: {explain(error) or error}", file=sys.stderr)
            failed = True
    return int(failed)


def _show(names: list[str], overrides: list[str], known: list[str]) -> int:
    from repro.cli.show import show

    if len(names) > 1 or not set(names) <= set(known):
        raise InputError(
            f"give your own images as dataset.path={names[-1]}, or name one of {', '.join(known)}"
        )
    show(names[0] if names else None, overrides)
    return 0


def _check(dataset: Settings, dirs: DataDirs, action: str) -> str:
    from repro.data.loading import read_dataset

    if action == "verify" and not located(dataset, dirs):
        raise UnavailableError(
            f"not found in {dirs.folder(dataset)}: run repro data fetch {dataset['name']}"
        )
    folder = obtain(dataset, dirs)
    variations = [
        source["variation"] for source in dataset.get("sources", []) if "variation" in source
    ]
    reports = []
    for change in [{"variation": variation} for variation in variations] or [{}]:
        data = read_dataset(dataset | change | {"cache": False}, dirs)
        if data.images.dtype.kind == "U":
            _decode_all(data.images.tolist())
        counts = f"{len(data.labels):,} images in {len(data.classes)} classes."
        reports.append(" ".join(filter(None, [*change.values(), counts, *data.notes, data.caveat])))
    return " ".join(reports) + (f" In {folder}" if dataset.get("sources") else "")


def _decode_all(paths: list[str]) -> None:
    from pathlib import Path

    from repro.data.images import read_images

    read_images(list(map(Path, paths)), "L", (1, 1))
