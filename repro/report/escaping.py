"""Keeping users' text as text in each export."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

FORMULA = re.compile(r"(?!-?\d+(\.\d+)?\Z)'*(\s*[=+\-@]|[\t\r\n])")
LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # after \\ they would be options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "·": r"$\cdot$",
    "†": r"\dag{}",
    "–": "--",
    "—": "---",
    "’": "'",
    "\n": " ",
}
LATIN_GAPS = "ĦħĸĿŀŉŦŧſ"  # the Latin letters that pdflatex's fonts lack


def latex(text: object) -> str:
    """Characters that pdflatex cannot set are written as their code points."""
    return "".join(
        LATEX.get(c)
        or (c if c.isprintable() and c <= "ž" and c not in LATIN_GAPS else f"(U+{ord(c):04X})")
        for c in unicodedata.normalize("NFC", str(text))
    )


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(str(text).splitlines()))


def to_csv(header: Sequence[str], records: Iterable[dict[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines: list[str] = []
    # The writer quotes the characters of its own line ending, so that must hold both kinds.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerow(header)
    for record in records:
        values = (record.get(name) for name in header)
        writer.writerow(f"'{v}" if isinstance(v, str) and FORMULA.match(v) else v for v in values)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def from_csv(text: str) -> list[dict[str, str]]:
    """Undoes `to_csv`. What a short line lacks is empty."""
    header, *lines = list(csv.reader(io.StringIO(text, newline=""))) or [[]]
    return [
        {
            name: value[1:] if value.startswith("'") and FORMULA.match(value) else value
            for name, value in zip(header, line + [""] * len(header), strict=False)
        }
        for line in lines
        if line
    ]
