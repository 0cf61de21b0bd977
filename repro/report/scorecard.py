"""The report's first screen: each claim, its verdict, and the data that the verdict rests on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from repro.report.claims import UNTESTED, judge
from repro.report.grid import signed
from repro.report.results import Results
from repro.report.summary import summarise

HOLDS, IN_PART, NOT_SHOWN, FAILS = "Holds", "Holds in part", "Not shown", "Does not hold"
WEAK, AGAINST, NO_VERDICT, NOT_RUN = "Weak support", "Evidence against", "No verdict", "Not run"


@dataclass(frozen=True)
class Entry:
    text: str
    verdict: str
    evidence: str
    tables: list[Results]  # those that the verdict rests on
    substitutes: list[Results]  # those on substitute, partial or damaged data: they never count


def of_papers(
    tables: list[Results], papers: dict[str, list[dict[str, Any]]]
) -> dict[str, list[Entry]]:
    """`papers` has each paper's claims, as in conf/scorecard.yaml."""
    judged = {table.name: judge(table) for table in tables}
    return {
        paper: [_papers_claim(paper, claim, tables, judged) for claim in claims]
        for paper, claims in papers.items()
    }


def of_table(table: Results) -> list[Entry]:
    """The claims that a table makes itself."""
    claims = judge(table).groupby("text", sort=False)
    return [_from_tests(str(text), [(table, tests)]) for text, tests in claims]


def _papers_claim(
    paper: str, claim: dict[str, Any], tables: list[Results], judged: dict[str, pd.DataFrame]
) -> Entry:
    if "figures" in claim:
        named = [table for table in tables if table.name in claim["figures"] and table.cells]
        return _from_figures(claim["text"], named)
    tests = [
        (table, judged[table.name][judged[table.name].claim.isin(claim["claims"])])
        for table in tables
        if table.definition.get("paper") == paper or table.name in claim.get("also", [])
    ]
    return _from_tests(claim["text"], [t for t in tests if len(t[1])], claim.get("note", ""))


def _from_tests(text: str, found: list[tuple[Results, pd.DataFrame]], note: str = "") -> Entry:
    if not found:
        return Entry(text, NOT_RUN, "", [], [])
    sound = [table for table, _ in found if not table.caveat]
    substitutes = [table for table, _ in found if table.caveat]
    tests = pd.concat(tests for table, tests in found if not (sound and table.caveat))
    tests = tests[tests.judgement != UNTESTED]
    if tests.empty:
        return Entry(text, NO_VERDICT, "Its table says why it has no test.", sound, substitutes)
    wins, losses = (int((tests.judgement == word).sum()) for word in ("supported", "contradicted"))
    gains = tests.published_gain.dropna()
    size = f"gain {_span(tests.difference)} points" + (
        f" (paper: {_span(gains)})" if len(gains) else ""
    )
    if not sound:
        return Entry(text, NO_VERDICT, f"On other data only: {size}.", [], substitutes)
    counts = f"Of {len(tests)} test{'s' * (len(tests) > 1)}, {wins} for and {losses} against"
    verdict = verdict_of(wins, losses, len(tests))
    return Entry(text, verdict, f"{counts}; {size}. {note}".strip(), sound, substitutes)


def verdict_of(wins: int, losses: int, tests: int) -> str:
    """From the numbers of significant results for and against a claim."""
    if wins > losses:
        return HOLDS if 2 * wins > tests else WEAK
    if losses > wins:
        return FAILS if 2 * losses > tests else AGAINST
    return NOT_SHOWN


def _from_figures(text: str, tables: list[Results]) -> Entry:
    if not tables:
        return Entry(text, NOT_RUN, "", [], [])
    sound, substitutes = ([t for t in tables if bool(t.caveat) == doubt] for doubt in (False, True))
    cells = pd.concat(map(summarise, sound or substitutes)).dropna(subset="difference")
    size = (
        f"{_span(cells.difference)} points from the paper" if len(cells) else "Nothing to compare"
    )
    judged, lower = int((cells.verdict != "").sum()), int((cells.verdict == "lower").sum())
    if not judged:
        return Entry(text, NO_VERDICT, f"{size}.", sound, substitutes)
    verdict = FAILS if 2 * lower > judged else IN_PART if lower else HOLDS
    doubts = " ".join(table.definition.get("reservation", "") for table in sound)
    evidence = f"{judged - lower} of {judged} cells are not significantly lower; {size}. {doubts}"
    return Entry(text, verdict, evidence.strip(), sound, substitutes)


def _span(differences: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(signed, (differences.min(), differences.max()))))
