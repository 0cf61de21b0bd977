"""Naming code by what it does, so that a cache knows when its entries are stale.

Nothing here imports the modules that it reads.
"""

import ast
import json
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from repro.support.files import digest, file_digest, write_text
from repro.support.names import PUBLIC

INSTALL_FOLDERS = {"site-packages", "dist-packages"}
READING = re.compile(
    r"(im|gen)?(open|load|read|from_?file|fromtxt|from_pretrained)\w*|\w*(File|Reader)|memmap|mmap"
    r"|environ|getenv|import_module|__import__|r?glob|listdir|scandir|iterdir|walk|stat|exists"
    r"|urlopen|requests|connect|subprocess"
    r"|addsitedir|spec_from_\w+|exec|eval|runpy|meta_path|__path__"  # code from anywhere
)


@dataclass(frozen=True)
class Source:
    digest: str
    imports: frozenset[str] = frozenset()  # dotted names, of modules or of things in them
    may_read: bool = False  # something that is not in its source, such as a file


def fingerprint(*module_names: str, without: Collection[str] = ()) -> str:
    """A digest of some modules' source, and of all that they import, directly or not.

    Comments, docstrings, error messages, layout and the Python version do not change it.
    Imports are followed through `repro` and the user's own code, but not into libraries or the
    standard library. A library that is itself named counts by its version.

    Parameters
    ----------
    *module_names : str
        Modules, or things in them, as in ``own.flat``, ``own.Flat`` or ``own.flat:Flat``.
    without : collection of str
        Modules that decide no result. Neither they nor their imports count.
    """
    return digest(closure(*module_names, without=without))


def closure(*module_names: str, without: Collection[str] = ()) -> dict[str, str]:
    """The modules that `fingerprint` covers, each with its own digest."""
    pending = [name.replace(":", ".") for name in module_names]
    named = {name.partition(".")[0] for name in pending}
    found = {top: version for top in named if (version := _library_version(top))}
    followed = named - found.keys() | {"repro"}
    seen = {*without, "repro", ""}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if top not in followed and not _is_own_code(top):
            continue
        if (module := _module_of(name)) in seen:
            continue
        seen.add(module)
        pending += _read(module).imports
        # Importing a module runs its packages' __init__.py too.
        while module not in ("", "repro"):
            found[module] = _read(module).digest
            module = module.rpartition(".")[0]
    return found


def reads_outside(*module_names: str) -> bool:
    """Whether the user's own code among these may depend on what no fingerprint covers."""
    outside = (name for name in closure(*module_names) if name.partition(".")[0] != "repro")
    sources = {name: _read(name) for name in outside if _is_own_code(name.partition(".")[0])}
    imported = [*module_names, *(name for source in sources.values() for name in source.imports)]
    tops = {re.split("[.:]", name)[0] for name in imported} - sys.stdlib_module_names
    is_lost = any(top == "__main__" or not _locate(top) for top in tops)  # as a notebook's code is
    # After an edit, nothing says whether the old or the new code runs in this process.
    is_edited = any(source != _read.__wrapped__(name) for name, source in sources.items())
    return is_lost or is_edited or any(source.may_read for source in sources.values())


def forget() -> None:
    """Read the files again. Until then they count as first read, as imported modules do."""
    for function in _locate, _module_of, _is_own_code, _library_version, _read:
        function.cache_clear()


@cache
def _locate(module: str) -> ModuleSpec | None:
    parent, _, last = module.rpartition(".")
    if not parent:
        try:
            return find_spec(module)
        except ValueError:  # an empty name, or a script's __main__
            return None
    package = _locate(parent)
    folders = list(package.submodule_search_locations or []) if package else []
    return PathFinder.find_spec(last, folders) if folders else None


@cache
def _module_of(name: str) -> str:
    """The longest beginning of a dotted name that is a module; empty if there is none."""
    if name.startswith("repro."):
        name = PUBLIC.get(name.split(".")[1], name)  # the public API is imported on first use
    while name and not _locate(name):
        name = name.rpartition(".")[0]
    return name


@cache
def _is_own_code(top: str) -> bool:
    spec = None if top in sys.stdlib_module_names else _locate(top)
    places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
    return any(INSTALL_FOLDERS.isdisjoint(Path(place).parts) for place in places if place)


@cache
def _library_version(top: str) -> str | None:
    """None for code that can change while its version stays: a checkout, or a copy of one."""
    if top in sys.stdlib_module_names:
        return "standard library"
    if top == "repro" or _is_own_code(top):
        return None
    owners = list(map(metadata.distribution, metadata.packages_distributions().get(top, [])))
    released = owners and not any(owner.read_text("direct_url.json") for owner in owners)
    return " ".join(sorted({owner.version for owner in owners})) if released else None


@cache
def _read(module: str) -> Source:
    spec = _locate(module)
    if not (spec and spec.origin and spec.has_location):  # a folder without __init__.py
        return Source("")
    path = Path(spec.origin)
    if not (module.startswith("repro.") and spec.cached):
        return _parsed(module, path)
    # Parsing the package takes longer than a small command's work, so it is cached as bytecode is.
    stored, key = Path(f"{spec.cached}.json"), [file_digest(path), _own_digest()]
    with suppress(OSError, ValueError, TypeError):
        stored_key, meaning, imports = json.loads(stored.read_bytes())
        if stored_key == key:
            return Source(meaning, frozenset(imports))
    source = _parsed(module, path)
    with suppress(OSError):
        write_text(stored, json.dumps([key, source.digest, sorted(source.imports)]))
    return source


@cache
def _own_digest() -> str:
    return file_digest(Path(__file__))


def _parsed(module: str, path: Path) -> Source:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # compiled, or broken: importing it will say which
        return Source(file_digest(path))
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    may_read = not module.startswith("repro.") and _may_read(tree)
    return Source(digest(_meaning(tree)), frozenset(_imports(tree, package)), may_read)


def _may_read(tree: ast.AST) -> bool:
    names = (
        getattr(node, part, None) for node in ast.walk(tree) for part in ("id", "attr", "name")
    )
    changes_path = re.search(r"\bsys\.path\b|from sys import .*\bpath\b", ast.unparse(tree))
    return bool(changes_path) or any(isinstance(n, str) and READING.fullmatch(n) for n in names)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level) if package or not level:
                if level <= package.count(".") + 1:
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Attribute(value=ast.Name(id="repro"), attr=name):
                yield f"repro.{name}"


def _meaning(node: Any) -> Any:
    """A syntax tree as plain data. `ast.dump` and `ast.unparse` differ between Python versions."""
    match node:
        case ast.Constant(value=value):
            return ascii(value)
        case ast.Raise(exc=ast.Call(func=error)):  # its message is no part of any result
            return ["raise", _meaning(error)]
        case ast.JoinedStr(values=parts):  # some versions leave empty strings in an f-string
            return ["f", *(part for part in map(_meaning, parts) if part != "''")]
        case ast.AST():
            fields = ((name, _meaning(value)) for name, value in ast.iter_fields(node))
            return [type(node).__name__, {name: value for name, value in fields if value}]
        case list():
            return [_meaning(item) for item in node if not _does_nothing(item)]
    return node


def _does_nothing(statement: Any) -> bool:
    """A docstring, `pass` or `...`."""
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )
