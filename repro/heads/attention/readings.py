"""Readings of the paper's attention, which does not say what its softmax runs over.

Each turns scores (samples, branches, places) into the shares that weigh the tokens before the
branches are added, and turns a gradient by those shares into one by the scores.
"""

import numpy as np
from scipy.special import softmax


class Reading:
    """The default, which the others vary: at each place, a softmax over the branches' tokens."""

    scores_tokens = True
    total_at_a_place = 1  # of the shares, on average

    def shares(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    def gradient(self, shares: np.ndarray, by_shares: np.ndarray) -> np.ndarray:
        return shares * (by_shares - (shares * by_shares).sum(axis=1, keepdims=True))


class Even(Reading):
    """The mean of the branches' tokens: the same length, without attention."""

    scores_tokens = False


class PerImage(Reading):
    """One share a branch, from the mean of its scores."""

    def shares(self, scores: np.ndarray) -> np.ndarray:
        return super().shares(scores.mean(axis=2, keepdims=True)).repeat(scores.shape[2], axis=2)

    def gradient(self, shares: np.ndarray, by_shares: np.ndarray) -> np.ndarray:
        return super().gradient(shares, by_shares.mean(axis=2, keepdims=True))


class OverAll(Reading):
    """One softmax over all of an image's tokens, rescaled to a mean of 1."""

    total_at_a_place = 2

    def shares(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=(1, 2)) * scores[0].size

    def gradient(self, shares: np.ndarray, by_shares: np.ndarray) -> np.ndarray:
        return shares * (by_shares - (shares * by_shares).mean(axis=(1, 2), keepdims=True))


READINGS = {"per_place": Reading(), "even": Even(), "per_image": PerImage(), "over_all": OverAll()}
