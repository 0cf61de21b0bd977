"""The report's first screen: what reproduced, what did not, and what was not run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from repro.report.claims import judge
from repro.report.folder import records as records_of
from repro.report.layout import signed
from repro.report.results import Results
from repro.report.summary import summarise

REPRODUCED, MISSED, NOT_RUN = "Reproduced", "Did not reproduce", "Not run"
UNJUDGED, OURS = "Measured, without a verdict", "Beyond the papers"
PAPERS_TABLES, OUR_TABLES = "In the papers' experiments", "In our further experiments"
JUDGEMENTS = ("supported", "contradicted", "not resolved")
Records = list[dict[str, Any]]


@dataclass(frozen=True)
class Finding:
    table: str  # the name to link to; empty if the table has no results
    title: str
    text: str


@dataclass(frozen=True)
class Tally:
    """One claim, over every table and column that tests it."""

    text: str
    tests: Records
    tables: dict[str, bool]  # whether each one's data is a substitute, or otherwise in doubt

    @property
    def counts(self) -> list[int]:
        return [sum(test["judgement"] == word for test in self.tests) for word in JUDGEMENTS]

    @property
    def span(self) -> str:
        return _span([test["difference"] for test in self.tests])


def findings(tables: list[Results], absent: list[str]) -> dict[str, list[Finding]]:
    found: dict[str, list[Finding]] = {h: [] for h in (REPRODUCED, MISSED, NOT_RUN, UNJUDGED, OURS)}
    titles = Counter(results.definition["title"] for results in tables)
    for results in tables:
        title = results.definition["title"]
        title += f" ({results.name})" * (titles[title] > 1)
        for heading, text in _sentences(results):
            found[heading].append(Finding(results.name, title, text))
    for tally in tallies(tables).get(PAPERS_TABLES, []):
        for heading, text in _claim_sentences(tally):
            doubt = " Includes other data than the paper's." * any(tally.tables.values())
            found[heading].append(Finding("all-claims", f"“{tally.text}”", text + doubt))
    if absent:
        found[NOT_RUN].append(Finding("", "No results here", f"{', '.join(absent)}."))
    return found


def _sentences(results: Results) -> Iterator[tuple[str, str]]:
    records = records_of(summarise(results))
    judged = [record for record in records if record["verdict"]]
    lower = [record for record in judged if record["verdict"] == "lower"]
    held = [record for record in judged if record["verdict"] != "lower"]
    if not results.cells:
        yield NOT_RUN, results.definition.get("not_run", "no cell has been run.")
        return
    if missing := len(records) - len(results.cells):
        yield NOT_RUN, f"{missing} of its {len(records)} cells."
    if not results.definition.get("paper"):
        yield OURS, _verdicts(judged, judged) if judged else _range(records)
    elif not judged:
        yield UNJUDGED, f"{_range(records)} {results.caveat or _why_unjudged(results)}"
    else:
        for heading, some in (REPRODUCED, held), (MISSED, lower):
            if some:
                reservation = results.definition.get("reservation", "")
                yield heading, f"{_verdicts(some, judged)} {reservation}".strip()


def _claim_sentences(tally: Tally) -> Iterator[tuple[str, str]]:
    """A claim that most tests leave open stands in the tally alone."""
    (supported, contradicted, _), total = tally.counts, len(tally.tests)
    tests = f"of {total} test{'s' * (total > 1)}"
    text = f"{tests}, {supported} for and {contradicted} against ({tally.span})"
    gains = [
        test["published_gain"]
        for test in tally.tests
        if test.get("excludes_published_gain") == "yes"
        and test["difference"] < test["published_gain"]
    ]
    if 2 * len(gains) > total:
        yield MISSED, f"{text}, but short of the published {_span(gains)}."
    elif contradicted > supported:
        yield MISSED, f"{text}."
    elif 2 * supported > total:
        yield REPRODUCED, f"{text}."


def _verdicts(some: Records, judged: Records) -> str:
    words = {"consistent": "consistent with", "higher": "higher than", "lower": "lower than"}
    counts = Counter(record["verdict"] for record in some)
    parts = [f"{counts[verdict]} {words[verdict]}" for verdict in words if counts[verdict]]
    span = _span([record["difference"] for record in some])
    return f"of {len(judged)} cells with a verdict, {' and '.join(parts)} the paper ({span})."


def _span(differences: list[float]) -> str:
    return " to ".join(dict.fromkeys(map(signed, (min(differences), max(differences)))))


def _range(records: Records) -> str:
    means = [record["mean"] for record in records if record["n"]]
    ends = dict.fromkeys(f"{mean:.2f}" for mean in (min(means), max(means)))
    return f"its cells score {' to '.join(ends)}%."


def _why_unjudged(results: Results) -> str:
    if results.definition.get("second_hand"):
        return "The published figures are second-hand."
    if any(row["published"] for row in results.rows.values()):
        return "A verdict needs the spread of both sides."
    return "No published figures are at hand."


def tallies(tables: list[Results]) -> dict[str, list[Tally]]:
    """Our own tables count apart: they vary the protocol, and repeat some of the papers' trials."""
    groups: dict[str, dict[str, Tally]] = defaultdict(dict)
    for results in tables:
        for test in records_of(judge(results)):
            group = groups[PAPERS_TABLES if results.definition.get("paper") else OUR_TABLES]
            tally = group.setdefault(test["text"], Tally(test["text"], [], {}))
            tally.tests.append(test)
            tally.tables[results.name] = bool(results.caveat)
    return {heading: list(group.values()) for heading, group in groups.items()}
