"""Keeping users' text as text in Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

FORMULA = re.compile(r"(?!-?\d+(\.\d+)?\Z)'*(\s*[=+\-@]|[\t\r\n])")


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
