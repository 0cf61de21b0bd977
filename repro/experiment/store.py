"""Finished trials, one file each, under a key of everything that decides their result."""

import ast
import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from repro.files import digest, write_text

Documented = ast.Module | ast.ClassDef | ast.FunctionDef

FORMAT_VERSION = 1
NUMERICAL_CODE = (
    *(
        f"{folder}/*.py"
        for folder in ("kernels", "filters", "networks", "classify", "baselines", "views")
    ),
    "experiment/trial.py",
    "experiment/search.py",
)


@dataclass(frozen=True)
class Outcome:
    """What one trial leaves."""

    predictions: list[int]  # the class of each test image, in the split's order
    seconds: float
    choices: dict[str, Any]  # what was chosen on the training images, such as attention's d
    environment: dict[str, Any]
    # Trials of the first release lack these.
    fit_seconds: float | None = None
    test_seconds: float | None = None
    n_features: int | None = None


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


def _meaning(path: Path) -> str:
    """A source file without its comments, docstrings and layout."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, Documented) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return ast.unparse(tree)


@cache
def code_version() -> str:
    """Names the code from images to predictions. Readers and splits are named by their output."""
    package = Path(__file__).parents[1]
    return digest(
        [_meaning(path) for glob in NUMERICAL_CODE for path in sorted(package.glob(glob))]
    )[:12]


@cache
def target_version(target: str) -> str | None:
    """Names the module of a user's own component, so that editing it recomputes its trials."""
    try:
        spec = find_spec(target.replace(":", ".").rpartition(".")[0])
    except (ImportError, ValueError):
        return None
    source = Path(spec.origin or "") if spec else Path()
    return digest(_meaning(source)) if source.suffix == ".py" else None
