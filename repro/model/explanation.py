"""Why a model gives one image its class."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from repro.estimators.heat_map import heat_map, heat_map_bytes
from repro.estimators.pipeline import Pipeline
from repro.model.model import Model
from repro.support.resources import limited

COVERS_A_SIDE = 5  # without overlap; they overlap by half


@dataclass(frozen=True)
class Explanation:
    name: str
    image: np.ndarray
    views: np.ndarray
    label: str
    score: float
    probability: float | None
    heat: np.ndarray  # (h, w)
    rest: float | None  # what an exact map lacks of the score; None for a map by occlusion

    def __str__(self) -> str:
        chance = "" if self.probability is None else f" (probability {self.probability:.3f})"
        text = f"{self.name}: {self.label}{chance}, with a score of {self.score:.6g}"
        if self.rest is None:
            return text
        return f"{text} = {self.heat.sum():.6g} from the blocks + {self.rest:.6g} as intercept"


def explain(model: Model, name: str, image: np.ndarray) -> Explanation:
    """With the exact map where the score is a sum over places, and otherwise by occlusion."""
    (scores,), (views,) = model.scores(image[None]), model.views(image[None])
    column, pipeline, exact = int(scores.argmax()), model.estimator, None
    if isinstance(pipeline, Pipeline):
        with limited(model.working_limits(1, heat_map_bytes(pipeline))):
            exact = heat_map(pipeline, views, column)
    heat, rest = exact or (occlusion_map(model, image, column), None)
    probability = model.shown(scores[None])[0, column] if model.has_probabilities else None
    label = model.scored_classes[column]
    return Explanation(name, image, views, label, scores[column], probability, heat, rest)


def occlusion_map(model: Model, image: np.ndarray, column: int) -> np.ndarray:
    """How far a class's lead over the next falls when the pixel's neighbourhood is painted flat."""
    (h, w), covers = image.shape[:2], []
    sides = max(1, h // COVERS_A_SIDE), max(1, w // COVERS_A_SIDE)
    starts = (
        np.linspace(0, n - side, 2 * COVERS_A_SIDE - 1).round().astype(int)
        for n, side in zip((h, w), sides, strict=True)
    )
    for y, x in product(*starts):
        covers.append(np.zeros((h, w), bool))
        covers[-1][y : y + sides[0], x : x + sides[1]] = True
    images = np.repeat(image[None], len(covers) + 1, axis=0)
    for covered, cover in zip(images[1:], covers, strict=True):
        covered[cover] = image.mean(axis=(0, 1))
    scores = model.scores(images)
    leads = scores[:, column] - np.delete(scores, column, axis=1).max(axis=1)
    return np.tensordot(leads[0] - leads[1:], covers, 1) / np.maximum(np.sum(covers, axis=0), 1)
