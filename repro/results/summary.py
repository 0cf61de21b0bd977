"""One row per cell: our result beside the published accuracy."""

from functools import lru_cache

import numpy as np
import pandas as pd

from repro.experiment.table import Place
from repro.results.measured import PLACE
from repro.results.statistics import LEVEL, paired, welch
from repro.results.table import Results

HEADER = [*PLACE, "mean", "std", "n", "published_mean", "published_std", "difference", "verdict"]
COSTS = ["seconds", "fit_seconds", "test_seconds", "n_features"]


def rounded(value: float) -> float:
    return round(float(value), 4) + 0.0  # adding turns −0.0 into 0.0


@lru_cache(maxsize=64)
def summarise(results: Results) -> pd.DataFrame:
    """Indexed by row and column, with a line for the cells that were not run too.

    `margin` is half the 95% interval of the mean; folds also have its ends, `low` and `high`.
    The `COSTS` are medians over trials, as the first trial of a run may also compile the kernels.
    """
    places = pd.MultiIndex.from_tuples(results.places(), names=PLACE)
    frame = results.scores.astype({"n_features": float})
    # Only the first counts shared and cached work in full, but older results lack it.
    wall_seconds = (frame.fit_seconds + frame.test_seconds).fillna(frame.seconds)
    frame["seconds"] = frame.cpu_seconds.astype(float).fillna(wall_seconds)
    cells = frame.groupby(PLACE)
    scores = {place: s.to_numpy() for place, s in cells.score if s.count() > 1}
    summary = (
        # NumPy's order of summation: pandas' own would round some committed means the other way.
        cells.score.agg(mean=lambda scores: scores.to_numpy().mean(), n="count")
        .join(cells[results.metric].std().rename("std"))
        .join(cells[COSTS].median())
        .reindex(places)
    )
    published = [results.published(place) for place in places]
    summary[["published_mean", "published_std"]] = pd.DataFrame(published, places, dtype=float)
    summary["difference"] = summary["mean"] - summary.published_mean
    margins = {place: paired(ours, results.overlap(place)).margin for place, ours in scores.items()}
    summary["margin"] = list(map(margins.get, places))
    of_folds = summary.margin.astype(float).where(
        [p in margins and results.overlap(p) > 0 for p in places]
    )
    summary["low"], summary["high"] = (
        (summary["mean"] + sign * of_folds).clip(0, 100) for sign in (-1, 1)
    )
    return (
        summary.astype(float)
        .map(rounded)
        .assign(
            unrounded=summary["mean"].round(8),  # equal wherever only the sum's order differs
            n=summary.n.fillna(0).astype(int),
            n_features=summary.n_features.round().astype("Int64"),
            verdict=[_verdict(results, p, scores[p]) if p in scores else "" for p in places],
        )
    )


def seconds_label(results: Results) -> str:
    """What the summary's `seconds` are."""
    is_cpu = results.frame.cpu_seconds.notna().all()
    return f"{'CPU seconds' if is_cpu else 'Seconds'} to fit and test"


def _verdict(results: Results, place: Place, ours: np.ndarray) -> str:
    mean, std = results.published(place)[0], results.trusted_spread(place)
    if mean is None or std is None:
        return ""
    test = welch(
        ours, mean, std, results.definition.get("published_trials", 10), results.overlap(place)
    )
    return "consistent" if test.p >= LEVEL else "higher" if test.mean > 0 else "lower"
