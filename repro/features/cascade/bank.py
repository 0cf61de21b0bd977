"""A layer's filters, and the linear algebra that their learners share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

RIDGE = 1e-4


@dataclass(frozen=True)
class Bank:
    weights: np.ndarray  # (filters, channels, k, k)
    bias: np.ndarray  # (filters,)
    spectrum: np.ndarray  # the learner's score of each filter: an eigenvalue or a correlation

    @classmethod
    def of(cls, columns: np.ndarray, shape: tuple[int, int, int], spectrum: np.ndarray) -> "Bank":
        """Unbiased filters from the columns of a matrix."""
        weights = fix_signs(columns / np.linalg.norm(columns, axis=0)).T.reshape(-1, *shape)
        return cls(weights, np.zeros(len(weights)), spectrum)

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, filters: slice) -> "Bank":
        return Bank(self.weights[filters], self.bias[filters], self.spectrum[filters])


def gives_at_most(maximum: Callable[[int, int], int]) -> Callable[[Any], Any]:
    """Declare a learner's most filters, by channels and k, so that more are refused at once."""

    def declare(learner: Any) -> Any:
        learner.max_filters = maximum
        return learner

    return declare


one_a_dimension = gives_at_most(lambda channels, k: channels * k * k)


def fix_signs(columns: np.ndarray) -> np.ndarray:
    """Make each column's largest-magnitude entry positive: the first, on a tie up to rounding."""
    size = np.abs(columns)
    first = np.argmax(size >= size.max(axis=0) * (1 - 1e-9), axis=0)
    return columns * np.sign(columns[first, np.arange(columns.shape[1])])


def zero_sum_basis(channels: int, k: int) -> np.ndarray:
    """Orthonormal columns spanning the patches that have had each channel's own mean removed."""
    return np.kron(np.eye(channels), linalg.helmert(k * k).T)


def leading_eigenvectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def with_ridge(scatter: np.ndarray, ridge: float = RIDGE) -> np.ndarray:
    """Add a fraction of the mean eigenvalue. A matrix of zeros becomes the identity."""
    mean = np.trace(scatter) / len(scatter)
    return scatter + ridge * mean * np.eye(len(scatter)) if mean > 0 else np.eye(len(scatter))


def canonical_pairs(
    first: np.ndarray, second: np.ndarray, cross: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Maximise w₁ᵀ·cross·w₂ subject to W₁ᵀ·first·W₁ = W₂ᵀ·second·W₂ = I (equations 10 and 11).

    Returns W₁, W₂ and the maxima, largest first.
    """
    white1, white2 = inverse_root(first), inverse_root(second)
    left, strengths, right = np.linalg.svd(white1 @ cross @ white2, full_matrices=False)
    return white1 @ left, white2 @ right.T, strengths


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors / np.sqrt(values.clip(min=values[-1] * 1e-14)) @ vectors.T
