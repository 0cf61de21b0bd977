"""`repro fit`: one model on the user's own images."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from repro.cli import config
from repro.cli.output import Output
from repro.cli.overrides import key_of
from repro.experiment.schema import Parts
from repro.support import resources
from repro.support.components import Settings, defaults_of, is_estimator
from repro.support.errors import InputError, require_integer

if TYPE_CHECKING:
    import numpy as np

    from repro.data.dataset import Dataset


def main(arguments: list[str]) -> None:
    usage = (
        "repro fit dataset.path=PATH model=FILE [network=NAME] [hold_out=0.25] [KEY=VALUE ...]\n\n"
        f"Networks: {', '.join(config.names('network'))}"
    )
    arguments = [re.sub(r"^\+*transformer\.", "network.", argument) for argument in arguments]
    settings = config.command_settings("fit", arguments, usage)
    Parts.read(settings)
    require_integer("seed", settings["seed"], 0, 2**32 - 1)
    typed = list(map(key_of, arguments))
    idle = [key for key in typed if key.startswith("network.")]
    if idle and is_estimator(settings["classifier"]):
        raise InputError(f"{idle[0]} has no effect, as this network chooses its own: remove it")
    import numpy as np

    from repro.data.loading import load_dataset
    from repro.model import file
    from repro.model.evaluation import accuracy_in_words
    from repro.model.model import KINDS, Model, check_storable

    check_storable(settings)
    parts = {kind: _fitting(kind, settings[kind], typed) for kind in KINDS}
    output = Output.of(settings, "model", [config.path_of(settings["dataset"], "path")])
    with resources.limited(config.limits_of(settings)):
        data = load_dataset(settings["dataset"], config.dirs_of(settings))
        train, test = _rows(data, settings)
        print(*data.notes, sep="\n", flush=True)
        model = Model.fit(parts, data, train, settings["seed"])
        with output.replacing(output.path.is_file() and file.is_model(output.path)) as path:
            file.save(model, path)
        if summary := getattr(model.estimator, "summary_", None):
            print(summary)
        print(f"Trained on {len(train):,} images and written to {path}")
        if len(test):
            batches = (test[part] for part in resources.slices(len(test), 2048))
            predicted = [label for rows in batches for label in model.predict(data.images[rows])]
            is_right = np.array(data.classes)[data.labels[test]] == predicted
            print(f"Accuracy on the {len(test):,} test images: {accuracy_in_words(is_right)}")
        elif not summary:
            print("No image was kept for testing; hold_out=0.25 keeps a quarter.")
    if "network" not in typed:
        print(
            "This is PCANet. network=auto tries several networks: slower, and often more accurate."
        )


def _fitting(kind: str, part: Settings, typed: list[str]) -> Settings:
    """A component named on the command line inherits only settings that were meant for its kind."""
    if f"{kind}.name" not in typed:
        return part
    accepted = defaults_of(kind, part) or {}
    is_alike = all(
        key in accepted for key in part if key != "name" and f"{kind}.{key}" not in typed
    )
    return {key: value for key, value in part.items() if is_alike or f"{kind}.{key}" in typed}


def _rows(data: "Dataset", settings: Settings) -> tuple["np.ndarray", "np.ndarray"]:
    """To train and to test on: the data's own parts, or what `hold_out` draws."""
    import numpy as np

    from repro.data.splits import make_split

    share, every = settings["hold_out"], np.arange(len(data.labels))
    if share is None and data.parts is None:
        return every, every[:0]
    if share is None:
        return every[data.parts == "train"], every[data.parts == "test"]
    if not isinstance(share, float) or not 0 < share < 1:
        raise InputError(f"hold_out={share} is not allowed: use a share between 0 and 1")
    if data.parts is not None:
        raise InputError("hold_out has no effect, as the images have a test part: remove it")
    how: Settings = {"kind": "per_class", "train": 1 - share}
    if data.groups is not None or data.group_gap:
        how = {"kind": "groups", "held_out": share}
    try:
        split = make_split(how, data, settings["seed"], 0, Path())
    except InputError as error:  # its remedy would name settings of tables
        cause = str(error).rpartition(": ")[0].replace("split.kind=groups", "hold_out")
        raise InputError(f"{cause}: mend that, or leave hold_out out") from error
    return split.train, split.test
