"""Claims about the spectra of a cascade's filters, as in Attn-HybridNet's Figure 3."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from repro.results.statistics import LEVEL, Difference, paired
from repro.results.table import Results


@dataclass(frozen=True)
class SpectralTest:
    """The paired t-test of the logarithm of one row's measure over another's."""

    claim: str
    text: str
    column: str
    is_summed: bool  # over all patches, as the paper's equations are; else for one patch
    log_ratio: Difference

    @property
    def judgement(self) -> str:
        if self.log_ratio.p >= LEVEL:
            return "not resolved"
        return "supported" if self.log_ratio.mean > 0 else "contradicted"

    @property
    def ratio(self) -> str:
        mean, margin = self.log_ratio.mean, self.log_ratio.margin
        return "{:.3f} ({:.3f} to {:.3f})".format(*np.exp([mean, mean - margin, mean + margin]))


def spectral_tests(results: Results) -> list[SpectralTest]:
    tests = []
    for name, claim in results.definition.get("spectra", {}).items():
        for column in results.columns:
            higher, lower = (spectra_of(results, claim[s], column) for s in ("higher", "lower"))
            for is_summed in (True, False) if len(higher) == len(lower) > 1 else ():
                above, below = (
                    np.log([_measure(trial, claim["measure"], is_summed) for trial in row])
                    for row in (higher, lower)
                )
                test = paired(above - below)
                tests.append(SpectralTest(name, claim.get("text", name), column, is_summed, test))
    return tests


def spectra_of(results: Results, row: str, column: str) -> list[Any]:
    """Each filter's variance over the patches, by trial, branch and layer."""
    return list(results.cells.get((row, column), {}).get("spectra", []))


def _measure(branches: Any, measure: str, is_summed: bool) -> float:
    """Of the last layer, which learns from the patches of all branches. A PCA branch comes first,
    and a tensor branch last."""
    patches = len(branches) if is_summed else 1
    if measure == "eigenvalue":
        return float(patches * branches[0][-1][0])
    return float(np.sqrt(patches * sum(branches[-1][-1])))
