"""Results as one pandas frame."""

from os import PathLike
from pathlib import Path

import pandas as pd

from repro.results.folder import read_results, table_folders
from repro.results.sweeps import families, value_of
from repro.results.table import Results

COLUMNS = [
    *("table", "row", "column", "trial", "split_id", "n_train", "n_test"),
    *("accuracy", "balanced_accuracy", "macro_f1"),
    *("fit_seconds", "test_seconds", "seconds", "n_features", "caveat", "outside_data"),
    *("cpu_seconds", "peak_gb"),
]


def load_results(path: str | PathLike[str] = "results") -> pd.DataFrame:
    """Read exported results as a tidy frame, with one line for each trial.

    Parameters
    ----------
    path : str or path-like, default="results"
        An output folder, whose tables are all read, or the folder of one table.

    Returns
    -------
    pandas.DataFrame
        With these columns. What an older folder did not record is a missing value.

        - ``table``, ``row``, ``column``: the cell, as text; ``trial``: its number, from 0.
        - ``split_id``: equal where trials train and test on the same images. Join on it, with
          ``table``, ``column`` and ``trial``, to pair two rows.
        - ``n_train``, ``n_test``: numbers of images.
        - ``accuracy``, ``balanced_accuracy``, ``macro_f1``: in percent.
        - ``fit_seconds``, ``test_seconds``: wall time; ``seconds``: the trial's part of the job
          that computed it.
        - ``cpu_seconds``: processor time, with the views and as if no work were shared;
          ``peak_gb``: the most memory that the process held meanwhile.
        - ``n_features``: the length of one image's features.
        - ``caveat``: empty, unless the data is a substitute, partial or damaged.
        - ``outside_data``: whether the row learned from other data too.
        - A column for each setting that a variant changed, named as in ``network.patch_size``:
          what the cell ran with, in the variants and in their table itself. Lists are text.
        - ``folder``: where the table lies. `summarise` and `to_latex` read its definition there.

    Raises
    ------
    ValueError
        If there are no results, or a table's files are damaged.

    Examples
    --------
    >>> from repro import load_results, run_table
    >>> _ = run_table("digits", rows=["pixels"], columns=["nearest"])
    >>> trials = load_results("results")
    >>> trials.groupby(["row", "column"]).accuracy.mean().round(1).to_dict()
    {('pixels', 'nearest'): 95.3}
    """
    tables = {read_results(one): one.resolve() for one in table_folders(Path(path).expanduser())}
    changed = {table: keys for family, keys in families(list(tables)) for table in family}
    frames = [
        _with_settings(table, changed[table]).assign(folder=str(at)) for table, at in tables.items()
    ]
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def _with_settings(table: Results, keys: list[str]) -> pd.DataFrame:
    frame = table.frame[COLUMNS]
    places = list(zip(frame.row, frame["column"], strict=True))
    values = {key: {place: value_of(table, place, key) for place in table.cells} for key in keys}
    return frame.assign(
        **{key: [by_place[place] for place in places] for key, by_place in values.items()}
    )
