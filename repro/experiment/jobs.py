"""From the trials that a table lacks to jobs, and their outcomes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from repro import resources
from repro.data.dataset import Dataset
from repro.data.sources import Places
from repro.data.splits import kind_of
from repro.errors import UnavailableError
from repro.experiment.components import build, find
from repro.experiment.plan import Trial
from repro.experiment.store import Outcome
from repro.experiment.table import Cell
from repro.experiment.usage import measuring
from repro.experiment.views import apply_views
from repro.files import digest

Item = TypeVar("Item")
GROUPED_KINDS = ("groups", "fixed")


def grouped(items: Iterable[Item], key: Callable[[Item], Any]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[digest(key(item))].append(item)
    return list(groups.values())


def unavailable(cell: Cell) -> str | None:
    """What must be installed before this cell can run: a component says so when it is built."""
    try:
        getattr(find("views", cell.settings["views"]), "require_extra", lambda: None)()
        for kind in "network", "classifier":
            if kind in cell.settings and "_target_" not in cell.settings[kind]:
                build(kind, cell.settings[kind])
    except UnavailableError as error:
        return str(error)
    return None


def _groups(trial: Trial, data: Dataset) -> Any:
    """A classifier's own folds keep groups whole, unless the trial's split does not either."""
    if data.groups is None or kind_of(trial.cell.settings["split"], data) not in GROUPED_KINDS:
        return None
    return data.groups[trial.split.train]


def compute(
    trials: list[Trial], data: Dataset, places: Places, limits: resources.Limits, executor: Any
) -> Iterator[tuple[str, Outcome]]:
    from repro.experiment.trial import Job

    with resources.limited(limits), measuring() as usage:
        images = apply_views(trials[0].cell.settings["views"], data.images, places.cache_dir)
    # Trial by trial, not cell by cell: the mix of cheap and dear work keeps "time left" true.
    groups = grouped(
        sorted(trials, key=lambda trial: trial.number), lambda trial: trial.features_key
    )
    jobs = [
        Job(
            network=first.cell.settings.get("network", {}),
            classifiers={t.key: t.cell.settings.get("classifier", {}) for t in (first, *others)},
            labels=data.labels[first.split.train],
            train=first.split.train,
            test=first.split.test,
            random_state=first.random_state,
            search=first.cell.settings.get("search"),
            groups=_groups(first, data),
            diagnostics=first.cell.settings.get("diagnostics"),
            views=usage,
        )
        for first, *others in groups
    ]
    for outcomes in executor.run(jobs, images, max(images.nbytes, data.images.nbytes)):
        yield from outcomes.items()
