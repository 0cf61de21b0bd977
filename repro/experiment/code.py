"""Which code decides a trial. Readers and splits do not count: their output is in its key."""

from functools import cache

from repro.experiment.components import NAMED, Settings, search_working_folder, targets
from repro.source import fingerprint

# Every trial also passes its images through the view "plain", which it finds by name.
TRIAL_CODE = ("repro.experiment.jobs", "repro.experiment.trial", "repro.views.pixels")
# The trial code imports these to plan, place and record its work, which changes no prediction.
BOOKKEEPING = (
    *(f"repro.experiment.{name}" for name in ("table", "plan", "store", "memory")),
    *("repro.experiment.environment", "repro.experiment.usage"),
    *("repro.data.dataset", "repro.data.sources", "repro.errors", "repro.files", "repro.source"),
)


def _findable_targets(settings: Settings) -> list[str]:
    named = list(map(str, targets(settings)))
    if not all(target.startswith("repro.") for target in named):
        search_working_folder()
    return named


def cell_code(settings: Settings) -> str:
    """Names the code that one cell runs, so an edit to another network leaves it as it is."""
    return fingerprint(*TRIAL_CODE, *_findable_targets(settings), without=BOOKKEEPING)


def own_code(settings: Settings) -> str | None:
    """Names what a cell runs from outside the package, if anything."""
    own = [target for target in _findable_targets(settings) if not target.startswith("repro.")]
    return fingerprint(*own)[:12] if own else None


@cache
def code_version() -> str:
    """Names all of the package's code from images to predictions."""
    named = (targets({"name": name}, kind) for kind in NAMED for name in NAMED[kind])
    every = (target for found in named for target in found)
    return fingerprint(*TRIAL_CODE, *every, without=BOOKKEEPING)[:12]
