"""The folder of a table that overrides have changed: `<table>-<hash of the experiment>`."""

import glob
from contextlib import suppress
from pathlib import Path
from typing import Any

from repro.errors import InputError
from repro.files import digest
from repro.report.folder import read_provenance
from repro.report.merge import comparable


def variant_folder(plain: Path, experiment: dict[str, Any], may_be_older: bool) -> Path:
    """`plain` is the unchanged table's folder.

    Tables have gained rows and settings since the first release, and so hash differently. A folder
    that it wrote for the same experiment is still used. From then on, its definition has the hash.
    """
    name = digest(experiment)[:8]
    folder = plain.with_name(f"{plain.name}-{name}")
    if may_be_older and not folder.exists():
        for other in sorted(plain.parent.glob(f"{glob.escape(plain.name)}-{'[0-9a-f]' * 8}")):
            with suppress(InputError, OSError, LookupError):  # not ours to mend
                provenance = read_provenance(other)
                if recorded := provenance["table"].get("experiment"):
                    if recorded == name:
                        return other
                elif digest(_as_then(experiment, provenance))[:8] == other.name[-8:]:
                    return other
    return folder


def _as_then(experiment: dict[str, Any], provenance: dict[str, Any]) -> dict[str, Any]:
    """The experiment with only that folder's rows, and with data and splits spelt as they were."""
    cells = []
    for row, column, settings in experiment["cells"]:
        if row in provenance["table"]["rows"]:
            for cell in provenance["cells"]:
                before, now = comparable(cell["settings"], settings, first_release=True)
                alike = (part for part in ("dataset", "split") if before[part] == now[part])
                settings = settings | {part: cell["settings"][part] for part in alike}
            cells.append([row, column, settings])
    return experiment | {"cells": cells}
