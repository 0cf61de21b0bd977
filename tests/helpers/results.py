"""Results made of given accuracies."""

from repro.results.measured import CONFUSION_TYPES, TRIAL_TYPES, Measured, typed
from repro.results.table import Results


def results(first, second, published=((), ()), errors=(None, None), **definition):
    """Rows "a" and "b" from accuracies (columns, trials), with the claim that a beats b."""
    columns = list(map(str, range(len(first))))
    rows, cells, lines = {}, {}, []
    for row, table, figures, wrong in zip("ab", (first, second), published, errors, strict=True):
        rows[row] = {"columns": columns, "published": dict(zip(columns, figures, strict=False))}
        rows[row] |= {"label": row, "suspect": definition.get("suspect", [])}
        for column, accuracies in zip(columns, table, strict=True):
            cells[row, column] = {"caveat": "", "errors": wrong, "notes": []}
            cells[row, column]["settings"] = {"split": {}, "dataset": {}}
            lines += [
                {"row": row, "column": column, "trial": number, "split_id": f"s{number}"}
                | {"accuracy": accuracy, "n_train": 100, "n_test": 200}
                for number, accuracy in enumerate(accuracies)
            ]
    definition |= {"rows": rows, "columns": dict(zip(columns, columns, strict=True))}
    measured = Measured(typed(lines, TRIAL_TYPES), typed([], CONFUSION_TYPES), cells)
    return Results("t", {"claims": {"c": {"better": "a", "worse": "b"}}} | definition, measured)
