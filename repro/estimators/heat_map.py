"""Where in an image a class's score comes from."""

from typing import Any

import numpy as np
from scipy import sparse

from repro.estimators.pipeline import Pipeline
from repro.features.kernel import BATCH_SIZE


def heat_map(pipeline: Pipeline, image: np.ndarray, column: int) -> tuple[np.ndarray, float] | None:
    """What each pixel's blocks add to one class's score, and the rest of that score.

    `image` is one image's views, and `column` a column of the scores. For a linear head the rest
    is its intercept. None if the network's features have no place in the image, or the head does
    not weigh them one by one.
    """
    network = pipeline.network
    weighed = pipeline.head.contributions(_dense_row(network.features(image[None])), column)
    heat = None if weighed is None else network.spread(weighed[0])
    if weighed is None or heat is None:
        return None
    if weighed[1] is not None:
        return heat, float(weighed[1])
    return heat, float(pipeline.scores(image[None])[0, column] - heat.sum())


def heat_map_bytes(pipeline: Pipeline) -> float:
    """The training images' features are summed a few at a time, into dense rows."""
    network, shape, train = pipeline.network, pipeline.shape_, pipeline.training_images()
    batch_size = 1 if train is None else min(BATCH_SIZE, len(train))
    return network.feature_bytes(shape, batch_size) + 40 * network.n_features(shape)


def _dense_row(features: Any) -> np.ndarray:
    return np.asarray(features.toarray() if sparse.issparse(features) else features, float).ravel()
