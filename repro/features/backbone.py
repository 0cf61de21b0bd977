"""A frozen network that was trained on other data, as features."""

from typing import Any

import numpy as np

from repro.features.base import Network
from repro.support.errors import InputError, require_extra, require_integer
from repro.support.names import EXTRAS
from repro.support.state import Shape

TORCH_BYTES = 0.6e9
WIDEST_FEATURES = 4096
MOBILENET, SIDE = "mobilenetv3_large_100.ra_in1k", 128


class Backbone(Network):
    """A timm model's features before its classifier.

    Parameters
    ----------
    backbone : str
        Its name.
    weights : str or None
        A file; None downloads them.
    side : int
        The images are enlarged to this.
    """

    def __init__(
        self, backbone: str = MOBILENET, weights: str | None = None, side: int = SIDE
    ) -> None:
        self.backbone = backbone
        self.weights = weights
        self.side = side

    def check(self, shape: Shape) -> None:
        require_integer("side", self.side, 32)
        require_extra(*EXTRAS["network", "backbone"])

    def n_features(self, shape: Shape) -> int:
        return WIDEST_FEATURES

    def fit_bytes(self, shape: Shape, n: int) -> float:
        return TORCH_BYTES

    def feature_bytes(self, shape: Shape, n: int) -> float:
        return TORCH_BYTES + 8 * n * WIDEST_FEATURES

    def _fit(self, images: np.ndarray, y: Any) -> None:
        from repro.views.backbone import PooledModel

        if images.dtype != np.uint8 or images.shape[3] not in (1, 3):
            raise InputError("a backbone reads grey or RGB images of bytes: leave its row out")
        self.model_ = PooledModel(self.backbone, self.weights, self.side)

    def _features(self, images: np.ndarray) -> np.ndarray:
        return self.model_.features(images)
