"""What names mean: of parts, of labels, and in notes."""

import re
import unicodedata
from collections.abc import Iterable

TRAIN, VALIDATION, TEST = "train", "validation", "test"
COPY = "copy"  # the part of a test image that duplicates a training image
PARTS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("test", "testing", "holdout", "evaluation"), TEST),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "eval"), VALIDATION),
}
NO_VALUE = {  # as programs write a gap
    *("", "NaN", "nan", "NA", "<NA>", "N/A", "n/a", "inf", "-inf", "Inf", "-Inf"),
    *("#N/A", "#NV", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!"),
}
INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u2060]")  # as pasted text brings along
MASKS = re.compile(
    r"masks?|segmentations?|segs?|gt|groundtruths?|annotations?|labels|maps|thumb(nail)?s"
)


def nfc(text: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)


def words_of(name: str) -> list[str]:
    """["seg", "train"] for seg_train, segTrain or "Seg Train 2017". MNIST's t10k is "test"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("t10k", "test"))
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", spaced).lower())


def part_named(name: str) -> str:
    """The part that Training, seg_train or PublicTest means; empty if no one part is named."""
    parts = {PARTS[word] for word in words_of(name) if word in PARTS}
    return parts.pop() if len(parts) == 1 else ""


def part_of_path(relative: str) -> str:
    """The part that the innermost of a path's components names."""
    return next(filter(None, map(part_named, reversed(relative.split("/")))), "")


def text_in(relative: str, pattern: str) -> str:
    """The pattern's group in a file's name or, if the pattern has a slash, in its path."""
    found = re.search(pattern, relative if "/" in pattern else relative.rpartition("/")[2])
    return (found[1] or "") if found else ""


def normalise_heading(heading: str) -> str:
    """The same for "File name", "file_name" and "fileName"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def normalise_label(label: str) -> str:
    """Equal for labels that differ in case, spacing or a full stop, or as 7, 07 and 7.0 do."""
    spaced = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    plain = INVISIBLE.sub("", spaced)
    number = re.fullmatch(r"0*(\d+)([.,]0+)?", plain)
    return number[1] if number else plain.removesuffix(".") or plain


def as_classes(labels: Iterable[str], classes: list[str]) -> list[str]:
    """Each label as a model's classes spell it, if it is one of them."""
    spelling = {normalise_label(name): name for name in classes} | {name: name for name in classes}
    return [spelling.get(label) or spelling.get(normalise_label(label), label) for label in labels]


def abbreviate_list(names: Iterable[object], maximum: int = 5) -> str:
    listed = list(map(str, names))
    return ", ".join(listed[:maximum]) + (
        f" and {len(listed) - maximum:,} more" if len(listed) > maximum else ""
    )
