"""Pages as LaTeX floats that go into a paper unedited."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any

from pylatexenc.latexencode import get_builtin_uni2latex_dict

from repro.experiment.schema import METRICS, Latex
from repro.experiment.table import Place
from repro.report.grid import Grid, Line, Number, Page
from repro.report.layout import lay_out
from repro.report.mathematics import cut, formulas
from repro.report.render import render
from repro.results.claims import BELOW_BEST, BEST
from repro.results.table import Results
from repro.support.errors import InputError, unknown

# pylatexenc has commands for these too, but they need fonts that an ordinary paper does not load.
RARE_FONTS = re.compile(
    "[ŉƕƞəɛɸʔʞΐϒℋℐℒℛℬℰℱℳ⅓-⅞↜↝⇅⇵∟∬∭∯∰∱∻∾≆≋≌≙≛≸≹⊧⊨⊫⊶⊷⊹⊾⋘⋙⋨⋰⌆⌕♩♭♮♯⨏⨖"
    "\u0400-\u04ff\U0001d000-\U0001dfff]"
)
NEEDS_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų˛‚„‹›"  # letters that LaTeX's default encoding lacks
NEEDS_AMSSYMB = re.compile("[ϰ϶‵\u2100-\u2211\u2213-\u2263\u2266-\u2bff]")
OWN_COMMANDS = {
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be options
    **{"|": r"\textbar{}", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "‑": "-"},
    **{"“": "``", "”": "''", "‘": "`", "’": "'", "–": "--", "—": "---"},
}

Escape = Callable[[object], str]


@dataclass(frozen=True)
class Float:
    """One grid, with every part in LaTeX."""

    caption: str
    label: str
    columns: str
    header: str
    lines: list[str]
    notes: list[str]


def escaped(text: object, formulas: Collection[str] = ()) -> str:
    """As LaTeX that prints it. Only the `formulas` in it pass as they are."""
    return "".join(
        piece if is_formula else _plain(piece) for piece, is_formula in cut(str(text), formulas)
    )


def _plain(text: str) -> str:
    """What pdflatex cannot set becomes its code point there, and stays itself in XeLaTeX."""
    normal = unicodedata.normalize("NFC", " ".join(text.splitlines()))
    return "".join(map(_character, normal.replace("--", "-\0-"))).replace("\0", "{}")


@cache
def _character(c: str) -> str:
    command = None if RARE_FONTS.match(c) else get_builtin_uni2latex_dict().get(ord(c))
    if c in OWN_COMMANDS or c == "\0":
        return OWN_COMMANDS.get(c, c)
    if c in NEEDS_T1:
        return rf"{{\fontencoding{{T1}}\selectfont{command}}}"
    if command:
        return command + ("{}" if command[-1].isalpha() else "")
    if not c.isprintable():
        return " "
    # Only the Unicode engines, XeTeX and LuaTeX, know \Umathchar.
    return c if c.isascii() else rf"\ifdefined\Umathchar {c}\else(U+{ord(c):04X})\fi{{}}"


def exported(results: Results) -> list[Place]:
    """The cells of the rows and columns that were run, or that `latex` lists, in its order."""
    options, places = results.definition.get("latex", {}), results.places()
    wanted = []
    for axis, kind in enumerate(("rows", "columns")):
        known = list(getattr(results, kind))
        run = {place[axis] for place in results.cells or places}
        listed = list(map(str, options.get(kind) or [name for name in known if name in run]))
        if others := [name for name in listed if name not in results.definition[kind]]:
            raise unknown(f"{kind[:-1]} in latex.{kind}", others[0], known)
        wanted.append(listed)
    if not (chosen := [place for place in product(*wanted) if place in places]):
        raise InputError("latex.rows and latex.columns select no cell: name a row that was run")
    return chosen


def document(template: str, of_tables: list[Results]) -> str:
    tables = [(results, lay_out(results, exported(results))) for results in of_tables]
    groups = [_floats(results, page) for results, page in tables]
    text = str([page for _, page in tables]) + str([r.definition.get("latex") for r, _ in tables])
    symbols = ["amssymb"] if NEEDS_AMSSYMB.search(text) else []
    has_formulas = any(formulas(results) for results, _ in tables)
    packages = ["booktabs", "graphicx", *(["amsmath", "amssymb"] if has_formulas else symbols)]
    return render(template, groups=groups, packages=",".join(packages))


def _floats(results: Results, page: Page) -> list[Float]:
    options = Latex().model_dump() | results.definition.get("latex", {})
    label = options["label"] or "tab:" + re.sub(r"[^A-Za-z0-9_.-]", "-", page.name)
    tex, digits = partial(escaped, formulas=formulas(results)), options["digits"]
    # No setting removes a warning.
    warning = rf" \textbf{{{tex(page.warning)}}}" if page.warning else ""
    main, explanation = _for_a_paper(results, page.main, options)
    caption = tex(options["caption"] or f"{page.title}. {explanation}") + warning
    notes = [main.legend, *page.notes] if options["notes"] else []
    floats = [_float(main, caption, label, notes, digits, tex, options["transpose"])]
    for grid in page.others if options["claims"] else []:
        caption = tex(f"{page.title}. {grid.caption}") + warning
        notes = [grid.legend] if options["notes"] else []
        floats.append(_float(grid, caption, f"{label}-{grid.name}", notes, digits, tex))
    return floats


def _for_a_paper(results: Results, grid: Grid, options: dict[str, Any]) -> tuple[Grid, str]:
    """The main grid and its caption, which states the number of trials if all cells share it."""
    lines = [line for line in grid.lines if options["published"] or line.kind == "ours"]
    numbers = [cell for line in lines for cell in line.cells if isinstance(cell, Number)]
    counts, ranks = {n.trials for n in numbers if n.trials}, {n.standing for n in numbers}
    caption, spread = f"Measured {METRICS[results.metric]} in %", ", mean ± std (trials)"
    if len(counts) == 1:
        spread = " on one split" if counts == {1} else f", mean ± std of {min(counts)} trials"
        lines = [replace(line, cells=list(map(_without_count, line.cells))) for line in lines]
    across = "row" if options["transpose"] else "column"
    caption += f"{spread}. {across.capitalize()}s: {results.definition['column_title']}."
    if BEST in ranks:
        among = " without outside data" if results.outside_rows else ""
        caption += f" Bold: the best of its {across}{among}."
    if BELOW_BEST in ranks:
        caption += " †: significantly below the best (paired test at 5%, Holm's correction)."
    if not options["published"]:
        grid, lines = replace(grid, legend=""), [replace(x, opens_group=False) for x in lines]
    header = [results.definition["column_title"] if options["transpose"] else grid.header[0]]
    return replace(grid, header=header + grid.header[1:], lines=lines), caption


def _without_count(cell: str | Number) -> str | Number:
    return replace(cell, trials=None) if isinstance(cell, Number) else cell


def _float(
    grid: Grid,
    caption: str,
    label: str,
    notes: list[str],
    digits: int,
    tex: Escape,
    transpose: bool = False,
) -> Float:
    """A column of numbers is two in LaTeX, so that they align where the digits end."""
    lines = [Line(list(grid.header)), *grid.lines]
    cells = [[(cell, line.kind) for cell in line.cells] for line in lines]
    if transpose:
        cells = list(map(list, zip(*cells, strict=True)))
    numeric = [any(isinstance(c, Number) for c, _ in column) for column in zip(*cells, strict=True)]
    header, *body = (
        " & ".join(
            _cell(*cell, digits, double, tex) for cell, double in zip(row, numeric, strict=True)
        )
        + r" \\"
        for row in cells
    )
    for number, line in enumerate([] if transpose else grid.lines):
        gap = "\\addlinespace\n" if line.opens_group and number > 0 else ""
        body[number] = gap + (r"\quad " if line.kind != grid.lines[0].kind else "") + body[number]
    columns = "".join("r@{}l" if double else "l" for double in numeric)
    return Float(caption, label, columns, header, body, [tex(note) for note in notes if note])


def _cell(cell: str | Number, kind: str, digits: int, double: bool, tex: Escape) -> str:
    def styled(text: str, bold: bool = False) -> str:
        command = "textit" if kind == "published" else "textbf" if bold else ""
        return rf"\{command}{{{text}}}" if command and text else text

    if not isinstance(cell, Number):
        text = styled(tex(cell))
        return (rf"\multicolumn{{2}}{{c}}{{{text}}}" if text else "&") if double else text
    number, tail = map(escaped, cell.parts(digits))
    tail = styled(re.sub("^ ", "~", tail)) + (r"$^\dagger$" if cell.standing == BELOW_BEST else "")
    return f"{styled(number, cell.standing == BEST)} & {tail}"
