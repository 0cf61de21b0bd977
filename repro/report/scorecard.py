"""The report's scorecard: each claim, its verdict, and the data that the verdict rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import exp
from typing import Any

import pandas as pd

from repro.report.grid import signed
from repro.results.claims import UNTESTED, judge
from repro.results.pooling import Comparison, by_data_set
from repro.results.spectra import spectral_tests
from repro.results.statistics import LEVEL, Difference, average
from repro.results.summary import rounded, summarise
from repro.results.table import Results

HOLDS, IN_PART, NOT_SHOWN, FAILS = "Holds", "Holds in part", "Not shown", "Not reproduced"
NO_VERDICT, NOT_RUN, FITTED = "No verdict", "Not run", "Agrees, but fitted"
HEADER = ["claim", "data", "gain", "low", "high", "counted", "verdict"]
POOLED = "pooled"


@dataclass(frozen=True)
class Entry:
    text: str
    verdict: str
    evidence: str = ""
    tables: list[Results] = field(default_factory=list)  # those that the verdict rests on
    substitutes: list[Results] = field(default_factory=list)  # or partial data: they never count
    gains: dict[str, Difference] = field(default_factory=dict)  # by data set
    uncounted: dict[str, Difference] = field(default_factory=dict)  # the substitutes' gains
    readings: list["Entry"] = field(default_factory=list)  # the claim under each, if it has several

    @property
    def pooled(self) -> Difference | None:
        return average(list(self.gains.values())) if self.gains else None

    def estimates(self) -> Iterator[dict[str, Any]]:
        """Lines under `HEADER`: the pooled gain, and then each data set's."""
        for reading in self.readings:
            yield from reading.estimates()
        lines = [(POOLED, self.pooled, "yes", self.verdict)] if self.pooled else []
        lines += [(data, gain, "yes", "") for data, gain in self.gains.items()]
        lines += [(data, gain, "no", "") for data, gain in self.uncounted.items()]
        for data, gain, *words in lines:
            numbers = map(rounded, (gain.mean, gain.mean - gain.margin, gain.mean + gain.margin))
            yield dict(zip(HEADER, (self.text, data, *numbers, *words), strict=True))


def of_papers(
    tables: list[Results], papers: dict[str, list[dict[str, Any]]]
) -> dict[str, list[Entry]]:
    """`papers` has each paper's claims, as in conf/scorecard.yaml."""
    return {
        paper: [_papers_claim(claim, tables) for claim in claims]
        for paper, claims in papers.items()
    }


def of_table(table: Results) -> list[Entry]:
    """The claims that a table makes itself."""
    claims = judge(table).groupby("text", sort=False)
    return [_from_tests(str(text), [(table, tests)]) for text, tests in claims]


def _papers_claim(claim: dict[str, Any], tables: list[Results]) -> Entry:
    if "readings" in claim:
        return _under_readings(claim, tables)
    if "accuracies" in claim:
        named = [table for table in tables if table.name in claim["accuracies"] and table.cells]
        return _from_accuracies(claim["text"], named)
    if "spectra" in claim:
        return _from_spectra(claim, tables)
    tests = [(table, judge(table)[judge(table).claim.isin(claim["claims"])]) for table in tables]
    return _from_tests(claim["text"], [t for t in tests if len(t[1])], claim.get("note", ""))


def _under_readings(claim: dict[str, Any], tables: list[Results]) -> Entry:
    """A verdict needs every reading of the paper to agree. It is then the weakest of theirs."""
    plain = {key: value for key, value in claim.items() if key != "readings"}
    entries = {
        words: _papers_claim(plain, [t for t in tables if t.definition.get("reading") == name])
        for name, words in claim["readings"].items()
    }
    verdicts = {entry.verdict for entry in entries.values()}
    agreeing = ({NOT_RUN}, {HOLDS}, {FAILS}, {HOLDS, IN_PART}, {FAILS, NOT_SHOWN})
    shared = zip(agreeing, (NOT_RUN, HOLDS, FAILS, IN_PART, NOT_SHOWN), strict=True)
    verdict = next((common for some, common in shared if verdicts <= some), NO_VERDICT)
    verdict = FITTED if FITTED in verdicts else verdict
    each = (f"With {words}: {e.verdict.lower()}. {e.evidence}" for words, e in entries.items())
    return Entry(
        claim["text"],
        verdict,
        "" if verdict == NOT_RUN else " ".join(map(str.strip, each)),
        tables=[table for entry in entries.values() for table in entry.tables],
        substitutes=[table for entry in entries.values() for table in entry.substitutes],
        readings=[replace(e, text=f"{e.text} ({words})") for words, e in entries.items()],
    )


def _from_tests(text: str, found: list[tuple[Results, pd.DataFrame]], note: str = "") -> Entry:
    if not found:
        return Entry(text, NOT_RUN)
    sound = [(table, tests) for table, tests in found if not table.caveat]
    others = [(table, tests) for table, tests in found if table.caveat]
    gains, uncounted = (by_data_set(_comparisons(some)) for some in (sound, others))
    published = pd.concat(tests.published_gain for _, tests in sound or others).dropna()
    paper = f" The paper has {_span(published)}." if len(published) else ""
    if gains:
        pooled, against = average(list(gains.values())), _contradictions(sound)
        verdict = verdict_of(pooled, is_contradicted=bool(against))
        over = f"over {len(gains)} data sets" if len(gains) > 1 else "on one data set"
        gain = f"{signed(pooled.mean)} points (95% interval {_interval(pooled)})"
        evidence = f"The gain is {gain} {over}.{paper}"
        evidence += f" The opposite is significant in {against}." if against else ""
    elif uncounted:
        means = pd.Series([gain.mean for gain in uncounted.values()])
        verdict = NO_VERDICT
        evidence = f"We have only other data, where the gain is {_span(means)} points.{paper}"
    else:
        verdict, evidence = NO_VERDICT, "Its table says why it has no test."
    tables, substitutes = ([table for table, _ in some] for some in (sound, others))
    return Entry(text, verdict, f"{evidence} {note}".strip(), tables, substitutes, gains, uncounted)


def _comparisons(found: list[tuple[Results, pd.DataFrame]]) -> Iterator[Comparison]:
    for table, tests in found:
        tested = tests.loc[tests.judgement != UNTESTED, ["better", "worse", "column"]]
        yield from (Comparison(table, *names) for names in tested.itertuples(index=False))


def _contradictions(found: list[tuple[Results, pd.DataFrame]]) -> str:
    """How many of the comparisons are significantly against the claim, if any are."""
    judgements = pd.concat(tests.judgement for _, tests in found)
    against, tested = (judgements == "contradicted").sum(), (judgements != UNTESTED).sum()
    return f"{against} of {tested} comparisons" if against else ""


def verdict_of(pooled: Difference, is_contradicted: bool) -> str:
    if pooled.p >= LEVEL:
        return NOT_SHOWN
    if pooled.mean < 0:
        return FAILS
    return IN_PART if is_contradicted else HOLDS


def _from_spectra(claim: dict[str, Any], tables: list[Results]) -> Entry:
    text, name = claim["text"], claim["spectra"]
    tests = [(t, test) for t in tables for test in spectral_tests(t) if test.claim == name]
    if not (tests := [(table, test) for table, test in tests if not table.caveat]):
        return Entry(text, NOT_RUN)
    words = {test.judgement for _, test in tests}
    if "supported" in words:
        verdict = HOLDS if len(words) == 1 else IN_PART
    else:
        verdict = FAILS if "contradicted" in words else NOT_SHOWN
    ratio = exp(sum(test.log_ratio.mean for _, test in tests) / len(tests))
    direction = claim["directions"][ratio < 1]
    evidence = (
        f"{claim['published']} We measure {direction}, by a factor of {max(ratio, 1 / ratio):.2f}."
    )
    return Entry(text, verdict, evidence, list(dict.fromkeys(table for table, _ in tests)))


def _from_accuracies(text: str, tables: list[Results]) -> Entry:
    if not tables:
        return Entry(text, NOT_RUN)
    sound, substitutes = (
        [t for t in tables if bool(t.caveat) == has_caveat] for has_caveat in (False, True)
    )
    cells = pd.concat(map(summarise, sound or substitutes)).dropna(subset="difference")
    size = (
        f"Ours differ from the paper's by {_span(cells.difference)} points." if len(cells) else ""
    )
    judged, lower = int((cells.verdict != "").sum()), int((cells.verdict == "lower").sum())
    if not judged:
        return Entry(
            text,
            NO_VERDICT,
            f"{size} The paper gives no spread, so there is no test.".strip(),
            sound,
            substitutes,
        )
    verdict = FAILS if 2 * lower > judged else IN_PART if lower else HOLDS
    reservations = [table.definition.get("reservation", "") for table in sound]
    verdict = FITTED if all(reservations) and verdict != FAILS else verdict
    evidence = f"{size} Significantly lower: {lower} of {judged}. {' '.join(reservations)}"
    return Entry(text, verdict, evidence.strip(), sound, substitutes)


def _interval(gain: Difference) -> str:
    """A bound that rounds to zero keeps its sign, which decides the verdict."""
    return f"{gain.mean - gain.margin:+.2f} to {gain.mean + gain.margin:+.2f}".replace("-", "−")


def _span(differences: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(signed, (differences.min(), differences.max()))))
