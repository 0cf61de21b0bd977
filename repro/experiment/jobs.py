"""From the trials that a table lacks to jobs, and their outcomes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from pandas import factorize

from repro.data.dataset import Dataset
from repro.data.sources import DataDirs
from repro.data.splits import kept_together
from repro.experiment.plan import Trial
from repro.experiment.store import Outcome
from repro.experiment.table import Cell
from repro.experiment.usage import measuring
from repro.support import resources
from repro.support.components import named_in
from repro.support.errors import UnavailableError, require_extra
from repro.support.files import digest
from repro.support.names import EXTRAS
from repro.views.apply import apply_views

Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Any]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[digest(key(item))].append(item)
    return list(groups.values())


def unavailable(cell: Cell) -> str | None:
    """What must be installed before this cell can run."""
    try:
        for component in named_in(cell.settings):
            if component in EXTRAS:
                require_extra(*EXTRAS[component])
    except UnavailableError as error:
        return str(error)
    return None


def _groups(trial: Trial, data: Dataset) -> Any:
    """A classifier's own folds keep whole what the trial's split does."""
    together = kept_together(trial.cell.settings["split"], data)
    if together is None:
        return None
    own = together[trial.split.train]
    return own if data.copies is None else factorize(own)[0]  # whatever the test images' numbers


def compute(
    trials: list[Trial], data: Dataset, dirs: DataDirs, limits: resources.Limits, executor: Any
) -> Iterator[tuple[str, Outcome]]:
    from repro.experiment.trial import Images, Job

    with resources.limited(limits), measuring() as usage:
        images = apply_views(trials[0].cell.settings["views"], data.images, dirs.cache_dir)
    # Trial by trial, not cell by cell: the mix of cheap and dear work keeps "time left" true.
    groups = grouped(
        sorted(trials, key=lambda trial: trial.number), lambda trial: trial.features_key
    )
    jobs = [
        Job(
            trials={trial.key: trial.cell.settings for trial in (first, *others)},
            labels=data.labels[first.split.train],
            train=first.split.train,
            test=first.split.test,
            random_state=first.random_state,
            groups=_groups(first, data),
            balanced=data.needs_balancing(first.split.train),
            views=usage,
        )
        for first, *others in groups
    ]
    with dirs.caching():
        for outcomes in executor.run(jobs, Images(images, data.images)):
            yield from outcomes.items()
