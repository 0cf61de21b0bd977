"""Ranks over data sets, against SciPy and the worked example of Demšar (2006), Table 6."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from repro.results.ranks import Ranking

# AUC in thousandths on 14 data sets. In the last but one the paper ranks two equal figures apart,
# so one is raised by a hair here.
DEMSAR = Ranking(
    pd.DataFrame(
        {
            "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
            "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
            "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
            "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
        }
    )
)


def test_the_published_example():
    ranks = DEMSAR.mean_ranks.round(3)
    assert list(ranks.items()) == [("m+cf", 1.964), ("m", 2.0), ("cf", 2.893), ("C4.5", 3.143)]
    assert DEMSAR.critical_difference == pytest.approx(1.25, abs=0.005)
    # The paper does not correct for ties: there are three pairs, and one set of four.
    ties = 1 - (3 * (2**3 - 2) + 4**3 - 4) / (14 * (4**3 - 4))
    assert DEMSAR.friedman[0] * ties == pytest.approx(9.28, abs=0.005)
    pair = DEMSAR.pairs.set_index(["better", "worse"]).loc["m", "C4.5"]
    assert (pair.wins, pair.ties, pair.losses) == (10, 2, 2)
    assert pair.p < 0.05
    assert DEMSAR.cliques() == [tuple(DEMSAR.mean_ranks.iloc[[0, -1]])]


@pytest.mark.parametrize("seed", range(3))
def test_the_tests_are_scipys(seed):
    scores = np.random.default_rng(seed).integers(9, size=(20, 4)) + 3 * np.arange(4)
    ranking = Ranking(pd.DataFrame(scores))
    assert ranking.friedman == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    pairs = ranking.pairs.sort_values("p")
    for pair in pairs.itertuples():
        both = scores[:, pair.better], scores[:, pair.worse]
        assert pair.p == pytest.approx(stats.wilcoxon(*both, "zsplit").pvalue, rel=0.01)
    holm = np.maximum.accumulate(pairs.p * np.arange(6, 0, -1)).clip(upper=1)
    assert pairs.p_holm.tolist() == pytest.approx(holm.tolist(), rel=0.01)


def test_a_bar_joins_only_what_lies_within_the_critical_difference():
    ranking = Ranking(pd.DataFrame(np.tile([4, 3, 2, 1], (10, 1))))
    assert 1 < ranking.critical_difference < 2
    assert ranking.cliques() == [(1, 2), (2, 3), (3, 4)]


def test_methods_that_always_tie_do_not_differ():
    ranking = Ranking(pd.DataFrame(np.ones((3, 2))))
    assert (ranking.friedman, ranking.pairs.p_holm[0]) == ((0, 1), 1)
