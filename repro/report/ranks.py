"""The grids of a table whose columns are data sets: mean ranks, and tests of pairs."""

from collections.abc import Collection

from repro.experiment.table import Place
from repro.report.grid import Grid, Line, Number
from repro.results.folder import records
from repro.results.ranks import Ranking, ranking
from repro.results.statistics import LEVEL
from repro.results.table import Results


def rank_grids(results: Results, shown: Collection[Place]) -> list[Grid]:
    """Empty unless all the cells that were ranked are shown."""
    if not (ranks := ranking(results)):
        return []
    ranked = {(row, column) for row in ranks.scores for column in ranks.scores.index}
    return [_grid(results, ranks)] if ranked <= set(shown) else []


def _grid(results: Results, ranks: Ranking) -> Grid:
    (first, *_), (statistic, p) = ranks.mean_ranks.index, ranks.friedman
    against = {pair["worse"]: pair for pair in records(ranks.pairs) if pair["better"] == first}
    lines = []
    for row, rank in ranks.mean_ranks.items():
        tests: list[str | Number] = ["", "", ""]
        if pair := against.get(row):
            record = "{losses} / {ties} / {wins}".format_map(pair)
            tests = [record, Number(pair["p"], digits=3), Number(pair["p_holm"], digits=3)]
        lines.append(Line([results.label(row), Number(rank, digits=2), *tests]))
    n, k = ranks.scores.shape
    caption = (
        f"Mean ranks over {n} data sets; 1 is best. Friedman's test: χ² = {statistic:.2f}, "
        f"p = {p:.2g}. Nemenyi's critical difference at 5%: {ranks.critical_difference:.2f}."
    )
    legend = (
        "Wins, ties and losses are against the first method. The p is of Wilcoxon's signed-rank "
        f"test, and Holm's correction runs over all {len(ranks.pairs)} pair(s)."
    )
    if len(ranks.pairs) * 2.0 ** (1 - n) >= LEVEL:
        legend += f" With {n} data sets and {k} methods, no pair can reach 5%."
    if left_out := [results.label(row) for row in results.rows if row not in ranks.scores]:
        legend += f" Not ranked, for lack of a column: {', '.join(left_out)}."
    header = ["Method", "Mean rank", "Wins / ties / losses", "p", "Holm's p"]
    return Grid("ranks", caption, header, lines, legend)
