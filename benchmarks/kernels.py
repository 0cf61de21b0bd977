"""Single kernels on one thread, against SGEMM and im2col."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from benchmarks.harness import against, best_of, halves, measure, show, table_data
from repro import CCANet, ODMTCNet
from repro.features.cascade.branch import Branch
from repro.features.cascade.layer_input import LayerInput
from repro.kernels.byte_gram import HAS_BYTE_PRODUCTS, byte_gram
from repro.kernels.filtering import hash_codes
from repro.kernels.gram import map_gram
from repro.kernels.pooling import pool_sparse
from tests.helpers import reference

SGEMM_SIDE = 2048
MAPS, SIDE, FILTERS = 1024, 64, 8
ETH_TRAIN = 1640


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _sgemm() -> float:
    matrix = _noise(SGEMM_SIDE, SGEMM_SIDE)
    other = matrix.copy()
    return best_of(8, lambda: matrix @ other)


def _hash(k: int) -> float:
    maps, weights = _noise(MAPS, 1, SIDE, SIDE), _noise(FILTERS, 1, k, k)
    return best_of(20, lambda: hash_codes(maps, weights, np.zeros(FILTERS)))


def hashing() -> None:
    """Filter and hash: 8 filters on 1,024 maps of 64×64, one thread"""
    sgemm = measure(_sgemm, threads=1)
    limit = 2 * SGEMM_SIDE**3 / sgemm.seconds / 1e9
    show("SGEMM, 2048³", sgemm, f"{limit:.0f} GFLOP/s")
    for k in 3, 5, 7:
        ours = measure(_hash, k, threads=1)
        rate = 2 * k * k * FILTERS * MAPS * SIDE**2 / ours.seconds / 1e9
        show(f"k = {k}", ours, f"{rate:.0f} GFLOP/s, {against(100 * rate / limit, 40, '%')}")


def _lag_moments(k: int) -> float:
    images = _noise(MAPS, SIDE, SIDE, 1)
    return best_of(20, lambda: LayerInput(images, [Branch(images.shape[1:])], k).moments())


def _im2col_moments(k: int) -> float:
    maps = _noise(MAPS, 1, SIDE, SIDE)
    return best_of(3, lambda: reference.pca_filters(maps, k, FILTERS))


def moments() -> None:
    """Patch moments: k = 7 on 1,024 maps of 64×64, one thread"""
    plain, ours = (measure(work, 7, threads=1) for work in (_im2col_moments, _lag_moments))
    show("im2col", plain)
    show("repro", ours, against(plain.seconds / ours.seconds, 30))


def _gram(kind: type[CCANet], multiply: Callable[..., object] | None) -> float:
    """All start from the codes. SGEMM alone is timed, a map at a time: all would take 12 GB."""
    data = table_data("eth80")
    order = np.concatenate(halves(len(data.labels), ETH_TRAIN))
    views = data.images[order][..., :2]
    network = kind(7, (8, 8), 7).fit(views[:ETH_TRAIN], data.labels[order[:ETH_TRAIN]])
    counts = network.pooling_
    pooling = counts.blocks.corners, counts.blocks.size, counts.bins, counts.values

    def one_map(codes: np.ndarray) -> float:
        if multiply:
            maps = codes[None] if multiply is byte_gram else codes
            return best_of(2, lambda: multiply(maps, ETH_TRAIN, ETH_TRAIN, *pooling))
        shape = len(codes), len(counts.blocks) * counts.bins
        features = sparse.csr_matrix(pool_sparse(codes[:, None], *pooling), shape).toarray()
        return best_of(1, lambda: features[ETH_TRAIN:] @ features[:ETH_TRAIN].T)

    by_branch = (branch.codes(views).swapaxes(0, 1) for branch in network.branches_)
    return sum(one_map(np.ascontiguousarray(codes)) for maps in by_branch for codes in maps)


def gram() -> None:
    """Gram matrix: two-layer ETH-80, 1,640 against 1,640, one thread"""
    dense = measure(_gram, CCANet, None, threads=1)
    show("dense SGEMM", dense)
    contenders = [
        ("histograms", CCANet, byte_gram if HAS_BYTE_PRODUCTS else map_gram),
        ("−p log p", ODMTCNet, map_gram),
    ]
    if HAS_BYTE_PRODUCTS:
        contenders.append(("−p log p in bytes, for 1-NN", ODMTCNet, byte_gram))
    for name, *work in contenders:
        ours = measure(_gram, *work, threads=1)
        show(f"repro, {name}", ours, against(dense.seconds / ours.seconds, 4))
