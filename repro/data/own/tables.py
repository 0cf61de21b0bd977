"""A text table as a data frame, however a spreadsheet or a script saved it."""

import csv
import io
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from repro.data.decoding import has_image_suffix
from repro.data.own.words import nfc, normalise_heading
from repro.support import resources
from repro.support.errors import InputError

TABLES = (".csv", ".tsv", ".txt", ".jsonl")
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 20
FEWEST_PIXELS = 25
PIXEL_HEADING = re.compile(r"(pixel|pix|px|p|x|column)?\d+(x\d+)?")
NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
MEMORY_PER_CHARACTER = 7  # the text, the parser's tokens and the frame
Row = tuple[int, list[str]]  # the number of its last line, and its fields


@dataclass(frozen=True)
class Table:
    file: Path
    text: pd.DataFrame  # by line number; without a header, "column 1" and so on
    pixels: np.ndarray | None  # (lines, pixels), if each pixel has a column
    has_header: bool


def read_table(file: Path, encoding: str, headings: Collection[str]) -> Table:
    """`headings` are the normalised words by which a header is told from a title above it."""
    size = MEMORY_PER_CHARACTER * file.stat().st_size
    resources.require_memory(size, f"reading {file}", "use a sample of its lines")
    try:
        text = file.read_text(encoding).replace("\ufeff", "")
    except UnicodeError:
        raise InputError(
            f"{file} is not {encoding.upper()} text: save it as 'CSV UTF-8', or name its "
            "encoding, as in dataset.encoding=cp1252 for Excel's plain CSV in western Europe "
            "or dataset.encoding=utf-16 for its 'Unicode text'"
        ) from None
    if not text.strip():
        raise InputError(f"{file} is empty: list the images in it")
    if file.suffix.lower() == ".jsonl":
        return Table(file, _json_lines(file, text), None, True)
    samples = {separator: _first_rows(text, separator) for separator in SEPARATORS}
    if not (found := _known_header(samples, headings)):
        separator = max(samples, key=lambda s: len(samples[s][-1][1]) if samples[s] else 0)
        if not samples[separator] or len(samples[separator][-1][1]) == 1:
            return _split_at_spaces(file, text, headings)
        found = separator, _first_full_row(samples[separator])
    separator, (line, fields) = found
    has_header = not _is_data(fields)
    header = fields if has_header else [f"column {i + 1}" for i in range(len(fields))]
    skipped = line if has_header else line - 1
    body = "".join(text.split("\n", skipped)[skipped:])
    del text
    pixel_columns = _pixel_columns(header, has_header or all(map(NUMBER.fullmatch, fields)))
    frame = _parsed(file, body, separator, skipped, len(header), pixel_columns)
    pixels = frame[pixel_columns].to_numpy(np.float32) if pixel_columns else None
    frame = frame.drop(columns=pixel_columns)
    return _tidied(Table(file, frame, pixels, has_header), header)


def _first_rows(text: str, separator: str) -> list[Row]:
    lines = (match[0] for match in re.finditer(r".*\n?", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [nfc(field).strip() for field in row]) for row in reader)
    try:
        return list(islice((row for row in rows if any(row[1])), MAX_TITLE_ROWS))
    except csv.Error:
        return []


def _is_data(fields: list[str]) -> bool:
    return any(map(has_image_suffix, fields)) or all(map(NUMBER.fullmatch, filter(None, fields)))


def _known_header(
    samples: dict[str, list[Row]], headings: Collection[str]
) -> tuple[str, Row] | None:
    """The first row with two known headings or, failing that, with one that is no lone title."""
    best, maximum = None, 0
    for separator, rows in samples.items():
        for row in rows:
            if _is_data(row[1]):
                break
            known = min(2, sum(normalise_heading(field) in headings for field in row[1]))
            widest = max(sum(map(bool, others[-1][1])) for others in samples.values() if others)
            if known > maximum and (known == 2 or sum(map(bool, row[1])) >= min(2, widest)):
                best, maximum = (separator, row), known
    return best


def _first_full_row(rows: list[Row]) -> Row:
    return next((row for row in rows if sum(map(bool, row[1])) > 1), rows[0])


def _pixel_columns(header: list[str], may_be_pixels: bool) -> list[int]:
    """Without a header the first column is the label, as in the CSV editions of MNIST."""
    columns = [
        i for i, name in enumerate(header) if PIXEL_HEADING.fullmatch(normalise_heading(name))
    ]
    if header[0] == "column 1" and not (len(header) ** 0.5).is_integer():
        columns = columns[1:]
    lists_files = not {"path", "filename", "image", "file"}.isdisjoint(
        map(normalise_heading, header)
    )
    return columns if may_be_pixels and len(columns) >= FEWEST_PIXELS and not lists_files else []


def _parsed(
    file: Path, body: str, separator: str, skipped: int, width: int, numeric: list[int]
) -> pd.DataFrame:
    """Columns by number, as many as the longest line has, so that no stray field goes unseen."""
    width = max(width, *(line[0].count(separator) + 1 for line in re.finditer(r".*", body)))
    numbers = separator.join(map(str, range(width)))
    try:
        frame = pd.read_csv(
            io.BytesIO(f"{numbers}\n{body}".encode()),
            sep=separator,
            dtype=dict.fromkeys(range(width), object) | dict.fromkeys(numeric, np.float32),
            na_values={column: [""] for column in numeric},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).set_axis(range(width), axis=1)
    except pd.errors.ParserError as error:
        if row := re.search(r"inside string starting at row (\d+)", str(error)):
            fault = f", line {skipped + int(row[1])} opens a quote that never closes"
        else:
            fault = " has a line with more fields than the header"
        raise InputError(f"{file}{fault}: mend it") from None
    except ValueError as error:
        raise InputError(f"{file} has a pixel that is no number ({error}): mend it") from None
    texts = frame.columns.difference(numeric)
    frame[texts] = frame[texts].fillna("")
    breaks = frame[texts].map(lambda field: field.count("\n")).sum(axis=1).to_numpy(int)
    frame.index = skipped + 1 + np.arange(len(frame)) + np.cumsum(breaks) - breaks
    frame[texts] = frame[texts].map(lambda field: nfc(field).strip())
    return frame[(frame[texts] != "").any(axis=1) | frame[numeric].notna().any(axis=1)]


def _tidied(table: Table, header: list[str]) -> Table:
    """Named columns, without the header's repeats, where two files were joined."""
    frame = table.text
    beyond = frame.loc[:, frame.columns >= len(header)]
    if len(overfull := frame.index[(beyond != "").any(axis=1)]):
        raise InputError(
            f"{table.file}, line {overfull[0]} has more fields than the header: "
            "put quotes around a value that holds the separator"
        )
    named = [column for column in frame.columns if column < len(header) and header[column]]
    frame = frame[named].set_axis([header[column] for column in named], axis=1)
    if table.pixels is None:
        frame = frame[(frame != frame.columns.to_numpy()).any(axis=1)]
    if not len(frame):
        raise InputError(f"{table.file} lists no images: add a line for each")
    return Table(table.file, frame, table.pixels, table.has_header)


def _split_at_spaces(file: Path, text: str, headings: Collection[str]) -> Table:
    """Caffe's lists: a path, which may hold spaces, and then its label."""
    lines = {n: nfc(line).strip() for n, line in enumerate(text.split("\n"), start=1)}
    rows = {number: _path_and_rest(line) for number, line in lines.items() if line}
    first = rows[min(rows)]
    has_header = len(rows) > 1 and not _is_data(first) and normalise_heading(first[0]) in headings
    header = rows.pop(min(rows)) if has_header else []
    if len({len(row) for row in rows.values()}) > 1:  # so the labels hold spaces too
        rows = {number: [path, " ".join(rest)] for number, (path, *rest) in rows.items()}
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    names = [*header, *(f"column {n + 1}" for n in frame.columns[len(header) :])]
    return Table(file, frame.set_axis(names[: frame.shape[1]], axis=1), None, has_header)


def _path_and_rest(line: str) -> list[str]:
    for word in re.finditer(r"\S+", line):
        if has_image_suffix(path := line[: word.end()].strip('"')):
            return [path, *line[word.end() :].split()]
    return line.split()


def _json_lines(file: Path, text: str) -> pd.DataFrame:
    """Hugging Face's metadata.jsonl."""
    lines = {number: line for number, line in enumerate(text.split("\n"), start=1) if line.strip()}
    try:
        records = [dict(json.loads(line)) for line in lines.values()]
    except (ValueError, TypeError):
        raise InputError(f"{file} is not one JSON object a line: mend it") from None
    frame = pd.DataFrame(records, list(lines), dtype=object)
    return frame.where(frame.notna(), "").map(lambda value: nfc(str(value)))
