"""Where in an image a class's score comes from."""

from typing import Any

import numpy as np
from scipy import sparse

from repro.experiment.method import Method
from repro.resources import slices

IMAGES_AT_ONCE = 64


def heat_map(method: Method, image: np.ndarray, column: int) -> tuple[np.ndarray, float] | None:
    """What each pixel's blocks add to one class's score, and the rest of that score.

    `image` is one image's views, and `column` a column of the scores of the method's one
    classifier. For a linear classifier the rest is its intercept. None if the network's features
    have no place in the image, or the classifier does not weigh them one by one.
    """
    ((key, classifier),), network = method.classifiers.items(), method.network

    def combined(coefficients: np.ndarray) -> np.ndarray:
        assert method.train is not None
        rows, total = np.flatnonzero(coefficients), np.zeros(len(features))
        for part in (rows[part] for part in slices(len(rows), IMAGES_AT_ONCE)):
            total += coefficients[part] @ network.features(method.train[part])
        return total

    def products() -> np.ndarray:
        return network.gram(method.train, image[None]).test[0]

    features = _dense_row(network.features(image[None]))
    weighed = classifier.contributions(features, column, combined, products)
    heat = None if weighed is None else network.spread(weighed[0])
    if weighed is None or heat is None:
        return None
    if weighed[1] is not None:
        return heat, float(weighed[1])
    return heat, float(method.scores(image[None])[key][0, column] - heat.sum())


def _dense_row(features: Any) -> np.ndarray:
    return np.asarray(features.toarray() if sparse.issparse(features) else features, float).ravel()
