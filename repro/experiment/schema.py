"""The shape that a table's settings must have. Components check their own values."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from repro.errors import InputError, require_integer, unknown
from repro.experiment.components import Settings

PARTS = ("dataset", "views", "split", "network", "classifier")
ROW_SWITCHES = ("outside_data", "on_request")
ENTRY_KEYS = {
    "rows": (
        *(*PARTS, "label", "transformer", "search", "diagnostics", "columns"),
        *("published", "suspect", *ROW_SWITCHES),
    ),
    "columns": (*PARTS, "label"),
}
REQUIRED_KEYS = (
    *("table", "trials", "seed", "rows", "columns", "executor", "metric", "cost", "latex"),
    *("output_dir", "data_dir", "cache_dir", "memory_gb", "threads"),
)
TOP_KEYS = (*PARTS, *REQUIRED_KEYS)
TABLE_KEYS = (
    *("name", "title", "column_title", "rows", "columns", "claims", "spectra", "notes", "cited"),
    *("paper", "caveat", "reservation", "second_hand", "published_trials", "next"),
)
DIAGNOSTICS = ("spectra", "embed")
MEASURES = ("eigenvalue", "core_norm")
CLAIM_KEYS = ("text", "better", "worse", "gain")
METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "macro_f1": "macro F1"}
LATEX_DEFAULTS = {
    **{"caption": None, "label": None, "digits": 2, "transpose": False},
    **{"notes": True, "claims": True, "published": True},
}
MOST_TRIALS = 10_000


def check_table(config: Settings) -> None:
    for key in REQUIRED_KEYS:
        if key not in config:
            raise InputError(f"{key} is required: it cannot be removed")
    require_integer("trials", config["trials"], 1, MOST_TRIALS)
    require_integer("seed", config["seed"], 0)
    table = config["table"]
    if "table" in table:
        raise InputError(f"{table['name']}.yaml must start with the line: # @package _global_")
    steps = re.split(r"[/\\]", name := str(table["name"]))
    if name == "figures" or any(step[:1] in ("", ".") for step in steps):
        raise InputError(
            f"table.name={name} is not allowed: it names a folder in output_dir, so use a word "
            "other than 'figures'"
        )
    check_display(config)
    if "dataset" not in config:
        raise InputError(
            "the table names no data set: add a line like "
            "defaults: [/dataset@dataset: custom, _self_]"
        )
    # Other top-level keys may be the user's own, for interpolation.
    for key in config.keys() - set(TOP_KEYS):
        if "." in key or get_close_matches(key, TOP_KEYS, cutoff=0.7):
            raise unknown("setting", key, TOP_KEYS)
    _check_keys("table", table, TABLE_KEYS)
    _check_published(table)
    _mapping("table.next", table.get("next"), "COMMAND")
    check_parts(config)
    for kind, allowed in ENTRY_KEYS.items():
        if not table.get(kind):
            raise InputError(f"table.{kind} is empty: give the table at least one")
        for name, entry in _mapping(f"table.{kind}", table[kind], "ID").items():
            place = f"table.{kind}.{name}"
            _check_keys(place, _mapping(place, entry, "label"), allowed)
            check_parts(entry or {}, f"{place}.")
    for name, row in table["rows"].items():
        for key in ROW_SWITCHES:
            _require_switch(f"table.rows.{name}.{key}", (row or {}).get(key))
        place = f"table.rows.{name}.diagnostics"
        _check_keys(place, _mapping(place, (row or {}).get("diagnostics"), "embed"), DIAGNOSTICS)
        _check_columns(f"table.rows.{name}", row or {}, list(map(str, table["columns"])))
    for name, claim in _mapping("table.claims", table.get("claims"), "ID").items():
        place = f"table.claims.{name}"
        _check_keys(place, _mapping(place, claim, "better"), CLAIM_KEYS)
        if not isinstance(gain := (claim or {}).get("gain"), int | float | None):
            raise InputError(f"{place}.gain={gain} is not allowed: use a number of points")
        for side in "better", "worse":
            if side not in (claim or {}):
                raise InputError(f"table.claims.{name} has no '{side}': name a row there")
            if claim[side] not in map(str, table["rows"]):
                raise unknown(f"row under a claim's '{side}'", claim[side], map(str, table["rows"]))
    for name, claim in _mapping("table.spectra", table.get("spectra"), "ID").items():
        claim, rows = _mapping(f"table.spectra.{name}", claim, "higher"), list(table["rows"])
        for key, choices in {"measure": MEASURES, "higher": rows, "lower": rows}.items():
            if claim.get(key) not in choices:
                raise unknown(f"table.spectra.{name}.{key}", claim.get(key), map(str, choices))


def _check_published(table: Settings) -> None:
    require_integer("table.published_trials", table.get("published_trials", 10), 1)
    cited = table.get("cited") or []
    for line in cited if isinstance(cited, list) else [cited]:
        if not (isinstance(line, list) and len(line) == 3 and isinstance(line[2], int | float)):
            raise InputError(f"table.cited has {line}: list lines of [method, setting, accuracy]")


def check_display(config: Settings) -> None:
    """The settings that say how a table is shown. Null leaves each as it is."""
    if config["metric"] not in (None, *METRICS):
        raise unknown("metric", config["metric"], METRICS)
    latex = _mapping("latex", config["latex"], "caption")
    _check_keys("latex", latex, LATEX_DEFAULTS)
    if latex.get("digits") is not None:
        require_integer("latex.digits", latex["digits"], 0, 4)
    if not re.fullmatch(r"[\w:.-]*", str(latex.get("label") or ""), re.ASCII):
        raise InputError(f"latex.label={latex['label']} is not allowed: use a name like tab:faces")
    switches = {f"latex.{k}": latex.get(k) for k, v in LATEX_DEFAULTS.items() if type(v) is bool}
    for name, value in (switches | {"cost": config["cost"]}).items():
        _require_switch(name, value)


def _require_switch(name: str, value: Any) -> None:
    if not isinstance(value, bool | None):
        raise InputError(f"{name}={value} is not allowed: use true or false")


def check_parts(settings: Settings, prefix: str = "") -> None:
    for part in *PARTS, "transformer":
        key = {"dataset": "path", "split": "kind"}.get(part, "name")
        _mapping(prefix + part, settings.get(part), key)


def _mapping(place: str, value: Any, likely_key: str) -> Settings:
    if not isinstance(value, dict | None):
        meant = value if isinstance(value, str) else "..."
        raise InputError(
            f"{place}={value} is not allowed: it takes keys, as in {place}.{likely_key}={meant}"
        )
    return value or {}


def _check_keys(place: str, entry: Settings, allowed: Collection[str]) -> None:
    for key in entry.keys() - set(allowed):
        raise unknown(f"key in {place}", key, allowed)


def _check_columns(place: str, row: Settings, columns: list[str]) -> None:
    named = list(_mapping(f"{place}.published", row.get("published"), columns[0]))
    for key in "columns", "suspect":
        if not isinstance(row.get(key, []), list):
            raise InputError(f"{place}.{key} must be a list, as in [{columns[0]}]")
        named += row.get(key, [])
    for column in set(map(str, named)) - set(columns):
        raise unknown(f"column in {place}", column, columns)
