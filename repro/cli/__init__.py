"""The `repro` command. A subcommand's module is imported only when it is called."""

import errno
import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from repro.cli.terminal import say
from repro.support.errors import InputError, UnavailableError, require_known
from repro.support.escaping import printable

USAGE = """\
usage: repro COMMAND [KEY=VALUE ...]

  run table=orl                      run what is missing, print the table, write its files
  list                               the tables, their data's state and the trials done
  data fetch|verify NAME...          download or check data sets
  data show dataset.path=PATH        what was understood of your images, and a contact sheet
  reproduce-all                      the papers' tables; tables=all adds our own
  report                             render index.html and tables.tex from the results
  verify                             compute exported trials again, and compare
  fit dataset.path=PATH model=FILE   train one model on your own images
  predict model=FILE images=PATH     write path,label as CSV; top=3 adds scores
  evaluate model=FILE dataset.path=PATH
                                     accuracy, confusion matrix and the worst mistakes
  inspect model=FILE [images=PATH]   draw filters, code maps and what decided a class

`repro COMMAND --help` lists a command's settings."""

COMMANDS = {
    "run": "run:main",
    "list": "listing:main",
    "data": "data:main",
    "reproduce-all": "reproduce:main",
    "report": "report:main",
    "verify": "verify:main",
    "fit": "fit:main",
    "predict": "predict:main",
    "evaluate": "evaluate:main",
    "inspect": "inspect:main",
}
REMEDIES = {
    errno.ENOSPC: "free some space, or choose another folder",
    errno.EDQUOT: "free some space, or choose another folder",
    errno.EROFS: "choose a folder that can be written",
    errno.EACCES: "change its permissions, or choose another place",
    errno.EPERM: "change its permissions, or choose another place",
}


def explain(error: BaseException) -> str | None:
    """One line for a fault that the user can mend; None for a fault of ours."""
    if isinstance(error, InputError):
        return ("; " if isinstance(error, UnavailableError) else " ").join(str(error).splitlines())
    if isinstance(error, OSError) and error.errno:
        remedy = REMEDIES.get(error.errno, "check the path")
        return f"{error.filename or 'a file'}: {error.strerror}: {remedy}"
    if isinstance(error, MemoryError):
        return "out of memory: lower memory_gb, or use fewer or smaller images"
    return None


@contextmanager
def _brief_warnings() -> Iterator[None]:
    """A warning takes one line, without our source, and comes once however many trials raise it."""
    seen: set[str] = set()

    def formatted(message: object, *where: object, **more: object) -> str:
        line = f"repro: warning: {printable(' '.join(str(message).split()))}\n"
        if line in seen:
            return ""
        seen.add(line)
        return (
            "\r\033[K" if sys.stderr.isatty() else ""
        ) + line  # over the progress bar, which is redrawn

    usual, warnings.formatwarning = warnings.formatwarning, formatted
    try:
        yield
    finally:
        warnings.formatwarning = usual


@_brief_warnings()
def main(arguments: list[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:  # like every file, so that no label or path is altered
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if command in ("-h", "--help"):
            say(USAGE)
            return 0
        require_known("command", [command], COMMANDS)
        module, _, function = COMMANDS[command].partition(":")
        return int(getattr(import_module(f"repro.cli.{module}"), function)(rest) or 0)
    except KeyboardInterrupt:
        say("\nrepro: interrupted; finished trials are kept", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `repro list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if (line := explain(error)) is None:
            raise
        say(f"repro: {line}", file=sys.stderr)
        return 1
