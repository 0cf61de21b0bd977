"""DCTNet: cosine filters that need no learning, and histograms normalised by tied ranks.

Ng and Teoh, "DCTNet: A Simple Learning-Free Approach for Face Recognition", APSIPA 2015.
arXiv:1507.02049. Its classifier is 1-NN by cosine.

Left out: the optional whitened PCA of the features.
"""

import numpy as np
from scipy.fft import dct
from scipy.stats import rankdata

from repro import Cascade


def cosines(patches, n_filters):
    """The lowest frequencies of the 2-D DCT but the constant one, horizontal ones first."""
    channels, k, _ = patches.shape
    waves = dct(np.eye(k), norm="ortho", axis=0)
    frequencies = sorted(np.ndindex(k, k), key=sum)[1 : n_filters + 1]
    return [[np.outer(waves[down], waves[across])] * channels for down, across in frequencies]


def tied_ranks(shares):
    """The roots of the used bins' ranks, at unit length in each block."""
    empty = np.sum(shares == 0, axis=-1, keepdims=True)
    roots = np.sqrt(np.where(shares > 0, rankdata(shares, axis=-1) - empty, 0))
    return roots / np.linalg.norm(roots, axis=-1, keepdims=True)


def dctnet(block_size=16):
    return Cascade(cosines, tied_ranks, 5, (8, 8), block_size, overlap=0)
