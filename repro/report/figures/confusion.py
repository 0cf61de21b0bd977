"""Which classes a table's last measured cell confuses."""

from matplotlib.colors import PowerNorm

from repro.report.figures.canvas import Plate, new_figure, styled
from repro.results.table import Results

MAX_NAMED_CLASSES = 12
MAX_NAME_LENGTH = 20


@styled
def confusion_plate(results: Results) -> Plate:
    networks = [p for p in results.cells if p[0] in ("attn-hybridnet", "odmtcnet-2", "odmtcnet-3")]
    row, column = (networks or list(results.cells))[-1]
    classes = results.cells[row, column]["classes"]
    lines = results.measured.only([(row, column)]).confusion
    square = lines.pivot_table("count", "true", "predicted", "sum", fill_value=0)
    counts = square.reindex(index=classes, columns=classes, fill_value=0).to_numpy(float)
    figure = new_figure(4.0, 3.4)
    axes = figure.subplots()
    percentages = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    image = axes.imshow(percentages, "Blues", PowerNorm(0.5, 0, 100), interpolation="none")
    figure.colorbar(image, label="% of the true class", ticks=[0, 1, 5, 25, 50, 100], shrink=0.8)
    named = range(0, len(classes), -(-len(classes) // MAX_NAMED_CLASSES))
    names = [classes[number][:MAX_NAME_LENGTH] for number in named]
    axes.set_xticks(named, names, rotation=90 if max(map(len, names)) > 2 else 0)
    axes.set_yticks(named, names)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.set_title(results.label(row), loc="left")
    where = f"{results.definition['column_title']}: {results.columns[column]}"
    caption = f"Confusion over all trials, on a square-root scale. {where}. {results.caveat}"
    return Plate(f"{results.name}-confusion", caption.strip(), figure)
