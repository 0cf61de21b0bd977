"""The tests behind verdicts and claims. Intervals are at 95%."""

from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

LEVEL = 0.05
ROUNDING = 3e-4  # scores are stored to four decimals


@dataclass(frozen=True)
class Difference:
    mean: float
    error: float  # the mean's standard error
    degrees: float  # of freedom
    p: float

    @property
    def margin(self) -> float:
        """Half the interval."""
        return float(stdtrit(self.degrees, 1 - LEVEL / 2) * self.error)


def _student(mean: float, error: float, degrees: float) -> Difference:
    p = 2 * stdtr(degrees, -abs(mean) / error) if error > 0 else float(mean == 0)
    return Difference(mean, error, degrees, float(p))


def against_published(ours: Difference, mean: float, stds: list[float], n: int) -> Difference:
    """Welch's test of our estimate against a published one, which is uncertain too.

    The published `mean` is one mean of n trials, or the difference of two; `stds` has the spread
    of each. Papers do not say whether their trials were paired, so they count as independent.
    """
    parts = [(ours.error**2, ours.degrees), *((std**2 / n, n - 1) for std in stds)]
    return _satterthwaite(ours.mean - mean, parts)


def average(estimates: list[Difference]) -> Difference:
    """The plain mean of independent estimates.

    Weights by precision would hand the result to data sets on which every method is near 100%.
    """
    if (count := len(estimates)) == 1:
        return estimates[0]
    parts = [((one.error / count) ** 2, one.degrees) for one in estimates]
    return _satterthwaite(sum(one.mean for one in estimates) / count, parts)


def _satterthwaite(mean: float, parts: list[tuple[float, float]]) -> Difference:
    """An estimate whose variance is a sum of parts, each with its degrees of freedom."""
    variance, divisor = sum(v for v, _ in parts), sum(v**2 / degrees for v, degrees in parts)
    return _student(mean, sqrt(variance), variance**2 / divisor if divisor else inf)


def welch(ours: np.ndarray, mean: float, std: float, n: int, overlap: float = 0) -> Difference:
    """Our trials against a published mean ± std of n trials."""
    return against_published(paired(ours, overlap), mean, [std], n)


def paired(differences: np.ndarray, test_to_train: float = 0) -> Difference:
    """The paired t-test. Given the ratio of the sets' sizes, Nadeau and Bengio's corrected
    resampled test, which allows for the trials sharing their images."""
    n, mean = len(differences), float(differences.mean())
    test = _student(mean, sqrt(differences.var(ddof=1) * (1 / n + test_to_train)), n - 1)
    if np.ptp(differences) < ROUNDING:
        # Accuracies are counts, so a few trials may tie by chance. The sign test needs no spread.
        return replace(test, p=2.0 ** (1 - n) if abs(mean) > ROUNDING else 1.0)
    return test


def mcnemar(wins: int, losses: int, n_test: int) -> Difference:
    """The exact test on the images that only one of two methods gets right, in points.

    The interval is Wald's, with half an image added to each cell.
    """
    p = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0
    error = sqrt(wins + losses + 1 - (wins - losses) ** 2 / (n_test + 2)) / (n_test + 2)
    return Difference(100 * (wins - losses) / n_test, 100 * error, inf, p)


def holm(p_values: list[float]) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return adjusted.clip(max=1)
