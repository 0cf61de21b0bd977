"""Finished trials, one file each, under a key of everything that decides their result."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from repro.support.files import digest, write_text

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Outcome:
    """What one trial leaves."""

    predictions: list[int]  # the class of each test image, in the split's order
    seconds: float
    choices: dict[str, Any]  # what was chosen on the training images, such as attention's d
    environment: dict[str, Any]
    # Trials of format 1 may lack these.
    fit_seconds: float | None = None
    test_seconds: float | None = None
    n_features: int | None = None
    geometry: dict[str, Any] | None = None  # the blocks' `stride`, and `blocks` down and across
    cpu_seconds: float | None = None  # with the views, and as if no work were shared
    peak_gb: float | None = None
    diagnostics: dict[str, Any] | None = None


class Store:
    def __init__(self, output_dir: Path) -> None:
        self.folder = output_dir / ".store"

    def put(self, key: str, outcome: Outcome) -> None:
        content = asdict(outcome)
        record = {"format_version": FORMAT_VERSION, "check": digest([key, content]), **content}
        write_text(self.folder / f"{key}.json", json.dumps(record, separators=(",", ":")))

    def get(self, key: str) -> Outcome | None:
        """None if the trial is missing or damaged; either way it is computed again."""
        try:
            record = json.loads((self.folder / f"{key}.json").read_bytes())
            content = {name: record[name] for name in Outcome.__dataclass_fields__ & record.keys()}
            return Outcome(**content) if record["check"] == digest([key, content]) else None
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
