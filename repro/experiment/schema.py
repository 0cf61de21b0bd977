"""The shape that a table's settings must have. Components check their own values."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StrictInt, StrictStr

from repro.support.components import Settings
from repro.support.errors import InputError, require_known, unknown
from repro.support.schema import Count, Number, Schema, Switch, keys_like, one_of, use

PARTS = ("dataset", "views", "split", "network", "classifier", "test")
ROW_SWITCHES = ("outside_data", "on_request")
METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "macro_f1": "macro F1"}

Component = Annotated[dict[Any, Any], keys_like("name")]
Ids = Annotated[list[Any], use("a list of columns")]
Published = Annotated[Number | tuple[Number, Number | None], use("a mean, or [mean, std]")]
Cited = Annotated[list[tuple[Any, Any, Number]] | None, use("lines of [method, setting, accuracy]")]


class Parts(Schema):
    """What decides a cell. A table, a row and a column may each say some of it."""

    model_config = ConfigDict(extra="ignore")

    dataset: Annotated[dict[Any, Any], keys_like("path")] = {}
    views: Component = {}
    split: Annotated[dict[Any, Any], keys_like("kind")] = {}
    network: Component = {}
    classifier: Component = {}
    test: Component = {}


class Column(Parts):
    model_config = ConfigDict(extra="forbid")

    label: Any = None


class Diagnostics(Schema):
    spectra: Switch = None
    embed: Any = None


class Features(Schema):
    size: Any = None
    views: Component = {}
    network: Component = {}


class Search(Schema):
    folds: Any = None
    grid: Annotated[
        dict[StrictStr, Annotated[list[Any], Field(min_length=1), use("a list of values")]],
        keys_like("network.patch_size"),
    ] = {}
    features: Annotated[dict[Any, Annotated[Features, keys_like("network")]], keys_like("ID")] = {}
    classifiers: Annotated[dict[Any, Component], keys_like("ID")] = {}


class OneCell(Parts):
    model_config = ConfigDict(extra="forbid")


class Row(Column):
    by_column: Annotated[dict[Any, OneCell], keys_like("COLUMN")] = {}
    transformer: Component = {}
    estimator: Any = None
    search: Annotated[Search | None, keys_like("folds")] = None
    diagnostics: Annotated[Diagnostics | None, keys_like("embed")] = None
    columns: Ids = []
    published: Annotated[dict[Any, Published], keys_like("COLUMN")] = {}
    suspect: Ids = []
    outside_data: Switch = None
    on_request: Switch = None


class Claim(Schema):
    text: Any = None
    better: Any
    worse: Any
    gain: Annotated[Number | None, use("a number of points")] = None


class SpectraClaim(Schema):
    text: Any = None
    measure: Annotated[StrictStr, one_of("eigenvalue", "core_norm")]
    higher: Any
    lower: Any


class Definition(Schema):
    name: Any
    title: Any = None
    column_title: Any = None
    rows: Annotated[dict[Any, Annotated[Row, keys_like("label")]], keys_like("ID")] = {}
    columns: Annotated[dict[Any, Annotated[Column, keys_like("label")]], keys_like("ID")] = {}
    claims: Annotated[dict[Any, Annotated[Claim, keys_like("better")]], keys_like("ID")] = {}
    spectra: Annotated[
        dict[Any, Annotated[SpectraClaim, keys_like("higher")]], keys_like("ID")
    ] = {}
    notes: Any = None
    cited: Cited = None
    paper: Any = None
    caveat: Any = None
    reservation: Any = None
    second_hand: Any = None
    reading: Any = None
    published_trials: Count = 10
    next: Annotated[dict[Any, Any], keys_like("COMMAND")] = {}


class Latex(Schema):
    """Null on the command line leaves a setting as it is."""

    caption: Any = None
    label: Annotated[
        Annotated[str, Field(pattern=r"^[A-Za-z0-9_:.-]*$")] | StrictInt | None,
        use("a name like tab:faces"),
    ] = None
    digits: Annotated[StrictInt | None, Field(ge=0, le=4), use("a whole number from 0 to 4")] = 2
    transpose: Switch = False
    notes: Switch = True
    claims: Switch = True
    published: Switch = True
    math: Switch = False
    rows: Annotated[list[Any] | None, use("a list of rows")] = None
    columns: Annotated[list[Any] | None, use("a list of columns")] = None


class Display(Schema):
    """How a table is shown."""

    model_config = ConfigDict(extra="ignore")

    metric: Annotated[Any, one_of(*METRICS)]
    cost: Switch
    latex: Annotated[Latex, keys_like("caption")]


class Run(Parts, Display):
    """Other top-level keys may be the user's own, for interpolation."""

    table: Annotated[Definition, keys_like("title")]
    trials: Annotated[StrictInt, Field(ge=1, le=10_000), use("a whole number from 1 to 10000")]
    seed: Annotated[StrictInt, Field(ge=0), use("a whole number of 0 or more")]
    rows: Any
    columns: Any
    executor: Any
    output_dir: Any
    data_dir: Any
    cache_dir: Any
    memory_gb: Any
    threads: Any


def check_table(config: Settings) -> None:
    if "table" in (given := config.get("table") or {}):
        raise InputError(f"{given['name']}.yaml must start with the line: # @package _global_")
    known = list(Run.model_fields)
    for key in config.keys() - set(known):
        if "." in key or get_close_matches(key, known, cutoff=0.7):
            raise unknown("setting", key, known)
    table = Run.read(config).table
    steps = str(table.name).replace("\\", "/").split("/")
    if table.name == "figures" or any(step[:1] in ("", ".") for step in steps):
        raise InputError(
            f"table.name={table.name} is not allowed: it names a folder in output_dir, so use a "
            "word other than 'figures'"
        )
    if "dataset" not in config:
        raise InputError(
            "the table names no data set: add a line like "
            "defaults: [/dataset@dataset: custom, _self_]"
        )
    _check_references(table)
    for kind in "rows", "columns":
        chosen = map(str, (config["latex"] or {}).get(kind) or [])
        require_known(f"{kind[:-1]} in latex.{kind}", chosen, map(str, getattr(table, kind)))


def _check_references(table: Definition) -> None:
    if not (table.rows and table.columns):
        empty = "columns" if table.rows else "rows"
        raise InputError(f"table.{empty} is empty: give the table at least one")
    rows, columns = list(map(str, table.rows)), list(map(str, table.columns))
    for name, row in table.rows.items():
        named = map(str, [*row.published, *row.columns, *row.suspect, *row.by_column])
        require_known(f"column in table.rows.{name}", named, columns)
        if row.search and bool(row.search.grid) == bool(
            row.search.features or row.search.classifiers
        ):
            raise InputError(
                f"table.rows.{name}.search needs either a grid, or features and classifiers"
            )
    for claim in table.claims.values():
        require_known("row under a claim's 'better'", [claim.better], rows)
        require_known("row under a claim's 'worse'", [claim.worse], rows)
    for name, spectra in table.spectra.items():
        require_known(f"row in table.spectra.{name}", [spectra.higher, spectra.lower], rows)
