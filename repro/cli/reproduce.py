"""`repro reproduce-all`: the papers' tables, or all, as far as their data can be had."""

import sys
import textwrap
import traceback
from collections.abc import Iterator
from math import inf

from repro.cli import explain
from repro.cli.run import run_and_print
from repro.cli.settings import command_settings
from repro.cli.terminal import say
from repro.suite import config
from repro.suite.overrides import key_of
from repro.suite.variant import Variant
from repro.support.components import Settings
from repro.support.errors import UnavailableError, require_known

USAGE = "repro reproduce-all [tables=papers|all|[NAME,...]] [--config-dir DIR] [KEY=VALUE ...]"


def main(arguments: list[str]) -> int:
    """A table without data is skipped. It fails if a table does, or if all are skipped."""
    folders, arguments = config.config_dirs_of(arguments)
    settings = command_settings("reproduce", arguments, USAGE)
    known = [name for name in config.table_names(folders) if name != "custom"]
    given = "all" if settings["tables"] is None else settings["tables"]
    lists = {"all": known, "papers": settings["papers"]}
    listed = map(str, given if isinstance(given, list) else [given])
    names = list(dict.fromkeys(name for one in listed for name in lists.get(one, [one])))
    require_known("table", names, [*lists, *known])
    own = ["tables", "papers", *(["trials"] if settings["trials"] is None else [])]
    shared = [argument for argument in arguments if key_of(argument) not in own]
    ran, skipped, lacking, failed = list[str](), list[str](), dict[str, None](), list[str]()
    for variant in _announced([Variant.of(name, shared, folders) for name in names], settings):
        name = variant.table.name
        try:
            try:
                run_and_print(variant)
                say(flush=True)
                ran.append(name)
            except UnavailableError as error:
                _mark_not_run(variant)
                skipped.append(name)
                lacking |= dict.fromkeys(str(error).splitlines())
        except Exception as error:
            say(f"FAILED {name}: {explain(error) or traceback.format_exc()}\n", file=sys.stderr)
            failed.append(name)
    for heading, tables in ("Ran", ran), ("Skipped", skipped), ("Failed", failed):
        say(f"{heading}: {', '.join(tables) or 'none'}")
    if lacking:
        say("The skipped tables lack:", *lacking, sep="\n  ")
    return int(bool(failed or (skipped and not ran)))


def _announced(variants: list[Variant], settings: Settings) -> Iterator[Variant]:
    """The cheapest first, after a forecast."""
    from repro.results.cost import Cost, recorded_costs

    recorded = recorded_costs(config.CONF.parent / "results")
    costs = {v.table.name: recorded.get(v.table.name, Cost()).of(v.table) for v in variants}
    variants = sorted(variants, key=lambda variant: costs[variant.table.name].cpu_seconds or inf)
    seconds = sum(cost.cpu_seconds for cost in costs.values())
    total = Cost(seconds, all(cost.is_whole for cost in costs.values()))
    each = ", ".join(f"{v.table.name} ({costs[v.table.name]})" for v in variants)
    say(textwrap.fill(f"Processor time, as recorded for the published results: {each}.", 100))
    threads = config.limits_of(settings).threads
    say(f"In all: {total}, on {threads} core(s). Stored trials cost nothing.\n", flush=True)
    for number, variant in enumerate(variants, start=1):
        say(f"Table {number} of {len(variants)}: {variant.table.name}", file=sys.stderr, flush=True)
        yield variant


def _mark_not_run(variant: Variant) -> None:
    """Export the empty table with the reason, unless there are results already."""
    from repro.report.export import merge_and_write
    from repro.results.definition import describe
    from repro.results.folder import read_provenance
    from repro.results.measured import joined

    table, folder, settings = variant.table, variant.folder, variant.table.config
    if variant.changes or (
        (folder / "provenance.json").exists() and read_provenance(folder)["cells"]
    ):
        return
    backbone = settings["views"].get("backbone")
    deep = f" and the weights of {backbone}" if backbone else ""
    reason = f"it needs {settings['dataset']['title']}{deep}."
    merge_and_write(folder, table, describe(table) | {"not_run": reason}, joined([]))
