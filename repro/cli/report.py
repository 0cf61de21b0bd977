"""`repro report`: everything is rendered from the exported files, and no trial is computed."""

from repro import resources
from repro.cli import config


def main(arguments: list[str]) -> None:
    settings = config.command_settings("results", arguments, "repro report [output_dir=DIR]")
    from repro.report.document import write_report
    from repro.report.export import write_derived
    from repro.report.folder import lock, read_results, table_folders

    output_dir, tables = config.path_of(settings, "output_dir"), []
    for folder in table_folders(output_dir):
        with lock(folder):
            tables.append(read_results(folder))
            write_derived(folder, tables[-1])
    absent = sorted(set(config.names("table")) - {"custom", *(table.name for table in tables)})
    with resources.limited(config.limits_of(settings)):
        write_report(output_dir, tables, absent)
    print(f"Written to {output_dir}: index.html, tables.tex and figures/")
