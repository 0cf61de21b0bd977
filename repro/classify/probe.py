"""A rival with outside data: a linear classifier on a network that was trained on ImageNet."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from repro.classify.base import Classifier
from repro.classify.cnn import TORCH_BYTES
from repro.classify.kernel_ridge import KernelRidge
from repro.classify.regression.fit import fit_bytes
from repro.errors import InputError, require_extra, require_integer
from repro.networks.checks import as_images

WIDEST_FEATURES = 4096


@dataclass
class LinearProbe(Classifier):
    """Reads the images themselves, enlarged to `side`. Ridge's penalty is chosen by leave-one-out.

    `backbone` names a timm model; `weights` is a file, or None to download them.
    """

    backbone: str = "mobilenetv3_large_100.ra_in1k"
    weights: str | None = None
    side: int = 128

    def __post_init__(self) -> None:
        require_integer("classifier.side", self.side, 32)
        require_extra("the linear probe", "deep", "timm")

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        return TORCH_BYTES + 12 * n * WIDEST_FEATURES + fit_bytes(n, n_classes)

    def _features(self, X: Any) -> np.ndarray:
        images = as_images(X)
        if images.dtype != np.uint8 or images.shape[3] not in (1, 3):
            raise InputError(
                "the linear probe reads grey or RGB images of bytes: leave its row out"
            )
        return self.network_.features(images)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        from repro.auto.rivals import Pretrained

        self.network_: Any = Pretrained(self.backbone, self.weights, self.side)
        self.head_ = KernelRidge("linear", alpha=None).fit(self._features(X), y)
        self.classes_, self.choices_ = self.head_.classes_, self.head_.choices_
        return self

    def scores(self, X: Any) -> np.ndarray:
        return self.head_.scores(self._features(X))


COMPONENT = LinearProbe
