"""The formulas that a table's author has asked for, with `latex.math=true`."""

import re
from collections.abc import Collection

from repro.results.table import Results

FORMULA = re.compile(r"\$[^$\n]+\$")


def formulas(results: Results) -> set[str]:
    """Each `$…$` in what the author wrote. Names that come with the data hold none."""
    definition = results.definition
    options = definition.get("latex", {})
    if not options.get("math"):
        return set()
    written = [
        *(definition.get(key) for key in ("title", "column_title", "caveat")),
        options.get("caption"),
        *definition["notes"],
        *definition["columns"].values(),
        *(row["label"] for row in definition["rows"].values()),
        *(claim.get("text") for claim in definition["claims"].values()),
    ]
    return {formula for text in written for formula in FORMULA.findall(str(text))}


def cut(text: str, formulas: Collection[str]) -> list[tuple[str, bool]]:
    """The text's pieces, each with whether it is one of the formulas."""
    pattern = "|".join(map(re.escape, sorted(formulas)))
    pieces = re.split(f"({pattern})", text) if formulas else [text]
    return [(piece, number % 2 == 1) for number, piece in enumerate(pieces)]
