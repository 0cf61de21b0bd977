"""`repro fit`: one model on the user's own images."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from repro.cli.output import Output
from repro.cli.settings import command_settings
from repro.cli.terminal import say
from repro.experiment.schema import Parts
from repro.suite import config
from repro.suite.overrides import key_of
from repro.support import resources
from repro.support.components import (
    Settings,
    defaults_of,
    is_estimator,
    own_reading,
    uses_outside_data,
)
from repro.support.errors import InputError, require_integer
from repro.support.escaping import to_csv
from repro.support.files import is_stream, paths_of, write_text

if TYPE_CHECKING:
    import numpy as np

    from repro.data.dataset import Dataset
    from repro.model.model import Model


def main(arguments: list[str]) -> None:
    usage = (
        "repro fit dataset.path=PATH model=FILE [network=NAME] [hold_out=0.25] [KEY=VALUE ...]\n\n"
        f"Networks: {', '.join(config.names('network'))}"
    )
    arguments = [re.sub(r"^\+*transformer\.", "network.", argument) for argument in arguments]
    settings = command_settings("fit", arguments, usage)
    Parts.read(settings)
    require_integer("seed", settings["seed"], 0, 2**32 - 1)
    typed = list(map(key_of, arguments))
    _refuse_idle(settings, typed)
    from repro.data.loading import read_dataset
    from repro.estimators.base import TOO_FEW_GROUPS
    from repro.model import file
    from repro.model.model import KINDS, Model, check_storable
    from repro.model.own_parts import as_stored

    parts = {kind: _fitting(kind, settings[kind], typed) for kind in KINDS}
    check_storable(as_stored(parts))
    inputs = paths_of(settings["dataset"]["path"])
    output = Output.of(settings, "model", inputs)
    dataset, dirs = own_reading(parts | {"dataset": settings["dataset"]}), config.dirs_of(settings)
    with resources.limited(config.limits_of(settings)), dirs.caching():
        data = read_dataset(dataset, dirs)
        train, test = _rows(data, settings)
        say(*data.notes, sep="\n", flush=True)
        model = Model.fit(parts, data, train, settings["seed"])
        with output.replacing(output.path.is_file() and file.is_model(output.path)) as path:
            file.save(model, path)
        _keep_index(model, data, train, dirs.cache_dir)
        if summary := getattr(model.estimator, "summary_", None):
            say(summary)
        elif model.estimator.choices_.get("validation_accuracy", 0) is None:
            say(TOO_FEW_GROUPS)
        say(
            f"Trained on {len(train):,} images and written to {path}",
            *model.cautions(data.labels[train]),
            sep="\n",
        )
        if len(test):
            say(*_tested(model, data, test), sep="\n")
        elif not summary:
            say("No image was kept for testing; hold_out=0.25 keeps a quarter.")
        if not is_stream(path):
            _show_label_errors(model, data, train, settings, inputs)
        if parts["classifier"].get("name") == "auto" and not uses_outside_data(parts):
            say("Next, try classifier.pretrained=true. It adds a network trained on other images.")


def _refuse_idle(settings: Settings, typed: list[str]) -> None:
    """Settings that need a network, where the classifier chooses its own."""
    classifier, is_nameless = settings["classifier"], settings["network"].get("name") == "images"
    idle = [key for key in typed if key.startswith("network.")]
    if not is_estimator(classifier):
        idle = ["classifier.name"] if is_nameless and "_target_" not in classifier else []
    elif is_nameless:
        idle = [key for key in idle if key != "network.name"]
    if classifier.get("name") == "auto":
        known = {"name", *(defaults_of("classifier", classifier) or ())}
        idle += [f"classifier.{key}" for key in classifier if key not in known]
    if idle:
        raise InputError(
            f"{idle[0]} has no effect, as network=auto chooses its own: remove it, or add "
            "network=pcanet or another network"
        )


def _keep_index(model: "Model", data: "Dataset", train: "np.ndarray", cache_dir: Path) -> None:
    """Without it, `evaluate` says that it could check only for exact duplicates."""
    from repro.model.seen import TrainingIndex

    assert model.seen is not None
    names = [data.classes[label] for label in data.labels[train]]
    with suppress(OSError):
        TrainingIndex.of(data.images[train], names).save(model.seen.index_file(cache_dir))


def _tested(model: "Model", data: "Dataset", test: "np.ndarray") -> list[str]:
    import numpy as np

    from repro.data.own.notes import untested_note
    from repro.model.evaluation import headline

    batches = (test[part] for part in resources.slices(len(test), 2048))
    predicted = [label for rows in batches for label in model.predict(data.images[rows])]
    truth, samples = np.array(data.classes)[data.labels[test]], data.samples
    balanced = (
        model.balanced
        or data.needs_balancing(test)
        or data.needs_balancing(np.arange(len(data.labels)))
    )
    samples = test if samples is None else samples[test]
    lines = headline(truth == predicted, truth, samples, balanced, "test images", len(data.classes))
    return lines + untested_note(sorted({*data.classes} - {*truth}))


def _show_label_errors(
    model: "Model", data: "Dataset", train: "np.ndarray", settings: Settings, inputs: list[Path]
) -> None:
    from repro.model.label_errors import suspected_label_errors

    if (lines := suspected_label_errors(model, data, train)) is None:
        return
    table, sheet = (
        Output.of(settings | {"model": f"{settings['model']}-doubts.{suffix}"}, "model", inputs)
        for suffix in ("csv", "png")
    )
    if lines.empty and not table.path.exists():  # an earlier model's list must not stay
        return
    from repro.report.figures.canvas import write_figure
    from repro.report.figures.evaluation import label_errors_sheet

    with table.replacing() as path:
        write_text(path, to_csv(list(lines), lines.to_dict("records")))
    with sheet.replacing() as path:
        write_figure(label_errors_sheet(lines, data.images), path)
    say(f"{len(lines):,} training label(s) may be wrong: see {table.path} and {sheet.path}")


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

    fraction, every = settings["hold_out"], np.arange(len(data.labels))
    if fraction is None and data.parts is None:
        return every, every[:0]
    if fraction is None:
        return every[data.parts == "train"], every[data.parts == "test"]
    if not isinstance(fraction, float) or not 0 < fraction < 1:
        raise InputError(f"hold_out={fraction} is not allowed: use a fraction between 0 and 1")
    if data.parts is not None:
        raise InputError("hold_out has no effect, as the images have a test part: remove it")
    try:
        split = make_split(
            {"kind": "auto", "train": 1 - fraction}, data, settings["seed"], 0, Path()
        )
    except InputError as error:  # its remedy would name settings of tables
        raise InputError(
            f"{str(error).rpartition(': ')[0]}: mend that, or leave hold_out out"
        ) from error
    return split.train, split.test
