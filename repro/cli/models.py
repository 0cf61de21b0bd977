"""`repro fit`, `repro predict` and `repro inspect`: one model on the user's own images."""

import sys

from repro import resources
from repro.cli import config
from repro.cli.console import print_csv
from repro.cli.output import Output
from repro.errors import require_integer
from repro.experiment.schema import check_parts
from repro.files import write_text


def fit(arguments: list[str]) -> None:
    """Images that come split are fitted on their training part and scored on their test part."""
    usage = (
        "repro fit dataset.path=PATH model=FILE [network=NAME] [KEY=VALUE ...]\n\n"
        f"Networks: {', '.join(config.names('network'))}"
    )
    settings = config.command_settings("fit", arguments, usage)
    check_parts(settings)
    import numpy as np

    from repro.data.loading import load_dataset
    from repro.model import file
    from repro.model.model import STORABLE, Model

    output = Output.of(settings, "model", [config.path_of(settings["dataset"], "path")])
    require_integer("seed", settings["seed"], 0, 2**32 - 1)
    with resources.limited(config.limits_of(settings)):
        data = load_dataset(settings["dataset"], config.places_of(settings))
        parts = np.full(len(data.labels), "train") if data.parts is None else data.parts
        train, test = np.flatnonzero(parts == "train"), np.flatnonzero(parts == "test")
        model = Model.fit(
            {kind: settings[kind] for kind in STORABLE}, data, train, settings["seed"]
        )
        with output.replacing(output.path.is_file() and file.is_model(output.path)) as path:
            file.save(model, path)
        print(*data.notes, f"Trained on {len(train):,} images and written to {path}", sep="\n")
        if len(test):
            batches = (test[part] for part in resources.slices(len(test), 2048))
            predicted = [label for rows in batches for label in model.predict(data.images[rows])]
            accuracy = 100 * np.mean(np.array(data.classes)[data.labels[test]] == predicted)
            print(f"Accuracy on the {len(test):,} test images: {accuracy:.2f}%")


def predict(arguments: list[str]) -> None:
    usage = "repro predict model=FILE images=PATH [output=FILE]"
    settings = config.command_settings("predict", arguments, usage)
    from repro.data.own.options import Options
    from repro.data.own.source import open_manifest
    from repro.data.own.unlabelled import NewImages
    from repro.model.file import load
    from repro.report.escaping import to_csv

    source, options = config.path_of(settings, "images"), Options.of(settings["dataset"])
    inputs = [config.path_of(settings, "model"), source]
    output = Output.of(settings, "output", inputs) if settings["output"] else None
    with resources.limited(config.limits_of(settings)):
        model = load(config.path_of(settings, "model"))
        images = NewImages(source, options, model.example)
        with open_manifest(source, options, labelled=False) as manifest:
            lines = [
                {"path": manifest.prefix + name, "label": label}
                for batch, pixels in images.batches(manifest)
                for name, label in zip(batch.frame["name"], model.predict(pixels), strict=True)
            ]
    for note in *manifest.notes, *images.notes():
        print(note, file=sys.stderr)
    text = to_csv(("path", "label"), lines)
    if output:
        with output.replacing() as path:
            write_text(path, text)
    else:
        print_csv(text)


def inspect(arguments: list[str]) -> None:
    usage = "repro inspect model=FILE [images=PATH] [output=FILE]"
    settings = config.command_settings("inspect", arguments, usage)
    from repro.data.own.options import Options
    from repro.data.own.source import open_manifest
    from repro.data.own.unlabelled import NewImages
    from repro.model.file import load
    from repro.report.figures.canvas import write_figure
    from repro.report.figures.network import anatomy

    model = load(config.path_of(settings, "model"))
    settings["output"] = settings["output"] or f"{settings['model']}.png"
    inputs = [config.path_of(settings, key) for key in ("model", "images") if settings[key]]
    output, image = Output.picture(settings, "output", inputs), model.example
    if settings["images"]:
        source, options = config.path_of(settings, "images"), Options.of(settings["dataset"])
        with open_manifest(source, options, labelled=False) as manifest:
            image = next(NewImages(source, options, model.example).batches(manifest))[1][0]
    with output.replacing() as path:
        write_figure(anatomy(model.network, model.views(image[None])), path)
    for kind, values in model.settings.items():
        print(f"{kind}:", ", ".join(f"{key}={value}" for key, value in values.items()))
    print(f"{len(model.classes)} classes; images of {image.shape[0]}×{image.shape[1]} pixels")
    print(f"Drawn in {path}")
