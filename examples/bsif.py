"""BSIF: one layer of filters whose responses are independent, hashed and counted.

Kannala and Rahtu, "BSIF: Binarized Statistical Image Features", ICPR 2012.

Left out: the authors' own filters, which they learned once from natural photographs. These are
learned from the training images. Borders are padded with zeros.
"""

from sklearn.decomposition import FastICA

from repro import Cascade


def independent(patches, n_filters):
    """Whitening to the leading principal components, and then ICA."""
    X, _ = patches.sample(50_000)
    seed = int(patches.rng.integers(2**31))
    return FastICA(n_filters, max_iter=1000, tol=1e-3, random_state=seed).fit(X).components_


def bsif(patch_size=7, bits=8, block_size=8, random_state=0):
    return Cascade(
        independent, "histogram", patch_size, [bits], block_size, 0, random_state=random_state
    )
