"""Why a model gives one image its class."""

from dataclasses import dataclass

import numpy as np

from repro.estimators.heat_map import heat_map, heat_map_bytes
from repro.estimators.pipeline import Pipeline
from repro.model.model import Model
from repro.support.resources import limited


@dataclass(frozen=True)
class Explanation:
    name: str
    image: np.ndarray
    views: np.ndarray
    label: str
    score: float
    probability: float | None
    heat: np.ndarray | None  # (h, w): what each pixel's blocks add to the score
    rest: float  # of the score; a linear classifier's intercept

    def __str__(self) -> str:
        chance = "" if self.probability is None else f" (probability {self.probability:.3f})"
        text = f"{self.name}: {self.label}{chance}, with a score of {self.score:.6g}"
        if self.heat is None:
            return text
        return f"{text} = {self.heat.sum():.6g} from the blocks + {self.rest:.6g} as intercept"


def explain(model: Model, name: str, image: np.ndarray) -> Explanation:
    (scores,), (views,) = model.scores(image[None]), model.views(image[None])
    column, pipeline = int(scores.argmax()), model.estimator
    heat, rest = None, 0.0
    if isinstance(pipeline, Pipeline):
        with limited(model.working_limits(1, heat_map_bytes(pipeline))):
            heat, rest = heat_map(pipeline, views, column) or (heat, rest)
    probability = model.shown(scores[None])[0, column] if model.has_probabilities else None
    label = model.scored_classes[column]
    return Explanation(name, image, views, label, scores[column], probability, heat, rest)
