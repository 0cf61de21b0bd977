"""Printing where the stream cannot hold every character, as in a redirect on Windows."""

import codecs
import io
import sys

PLAIN = {
    "±": "+/-",
    "×": "x",
    "−": "-",
    "–": "-",
    "—": "-",
    "†": "+",
    "·": "*",
    "’": "'",
    "…": "...",
}


def never_fail_to_print() -> None:
    """The tables' symbols get plain stand-ins, and any other character its escape."""
    codecs.register_error("repro.plain", _stand_ins)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="repro.plain")


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(str.maketrans(PLAIN))
    return text.encode("ascii", "backslashreplace").decode(), error.end


def print_csv(text: str) -> None:
    """In UTF-8 whatever the stream's encoding, like a file, so that no label or path is altered."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text, end="")
