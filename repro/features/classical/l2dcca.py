"""Local 2DCCA. The ODMTCNet paper only names it, so this is a reading."""

from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import kneighbors_graph

from repro.features.classical.projections import TwoDCCA
from repro.support.errors import InputError, require_integer, require_positive
from repro.support.state import Shape


@dataclass(eq=False, repr=False)
class LocalTwoDCCA(TwoDCCA):
    """2DCCA of the differences between neighbouring samples, in place of the samples.

    In each view, two samples are neighbours if either is among the other's nearest. Their
    difference Δ is weighted by exp(−‖Δ‖² / t), where t is `width` times the mean of ‖Δ‖².
    """

    neighbours: int = 5
    width: float = 1.0

    def check(self, shape: Shape) -> None:
        super().check(shape)
        require_integer("neighbours", self.neighbours, 1)
        require_positive("width", self.width)

    def fit_bytes(self, shape: Shape, n: int) -> float:
        return 2 * self.neighbours * super().fit_bytes(shape, n)

    def _samples(self, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
        if len(a) < 2:
            raise InputError("L2DCCA needs neighbours: train on two images or more")
        count = min(self.neighbours, len(a) - 1)
        nearest = (kneighbors_graph(view.reshape(len(view), -1), count) for view in (a, b))
        graphs = [graph + graph.T for graph in nearest]
        first, second = (graphs[0] + graphs[1]).nonzero()
        first, second = first[first < second], second[first < second]
        weighted = []
        for view, graph in zip((a, b), graphs, strict=True):
            differences, near = view[first] - view[second], np.ravel(graph[first, second]) > 0
            squares = np.einsum("nij,nij->n", differences, differences)
            heat = near * np.exp(-squares / (self.width * squares[near].mean() or 1))
            weighted.append(differences * heat[:, None, None])
        return weighted
