"""Every kernel equals the plain transcription."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from repro.features.cascade.pooling.blocks import Blocks
from repro.features.cascade.pooling.counts import POOLINGS, count_values
from repro.kernels.byte_gram import HAS_BYTE_PRODUCTS, MAX_FACTOR, Levels, byte_gram
from repro.kernels.filtering import hash_codes, respond
from repro.kernels.gram import map_gram
from repro.kernels.moments import PatchSums
from repro.kernels.pooling import pool_pyramid, pool_sparse
from tests.helpers import reference


@st.composite
def maps_and_patch(draw):
    k = draw(st.sampled_from([2, 3, 4, 5, 7, 8, 9]))
    shape = (
        draw(st.sampled_from([1, 2, 9, 35, 70])),
        draw(st.integers(1, 3)),
        *(draw(st.integers(k, 37)) for _ in "hw"),
    )
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    kinds = {
        "noise": rng.integers(-255, 256, shape),
        "flat": np.full(shape, 77),
        "black": np.zeros(shape),
        "saturated": 255 * rng.integers(2, size=shape),
    }
    return kinds[draw(st.sampled_from(list(kinds)))].astype(np.float32), k


@st.composite
def codes_and_blocks(draw):
    bins = 2 ** draw(st.sampled_from([1, 4, 5, 6, 8, 11]))
    size = draw(st.integers(1, 9)), draw(st.integers(2, 9))
    h, w = (draw(st.integers(side, 15)) for side in size)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    codes = rng.integers(
        draw(st.sampled_from([0, bins - 1])), bins, (draw(st.sampled_from([1, 3, 140])), h, w)
    )
    blocks = Blocks(h, w, size, draw(st.sampled_from([0, 0.5, 0.6])))
    return codes.astype(np.uint8 if bins <= 256 else np.uint16), bins, blocks


ONE_CODE = np.full((2, 50, 50), 200, np.uint8), 256, Blocks(50, 50, (50, 50), 0.5)
FULLEST_16_BIT_SUM = np.ones((3, 40, 40), np.uint8), 2, Blocks(40, 40, (8, 8), 0.5)
SIXTEEN_BITS = (
    np.arange(65536 - 32, 65536, dtype=np.uint16).reshape(2, 4, 4),
    65536,
    Blocks(4, 4, (3, 3), 0.6),
)


@given(maps_and_patch(), st.booleans())
def test_moments_equal_the_patch_matrix(case, padded):
    maps, k = case
    patches = [reference.im2col(image, k, padded) for image in maps]
    sums = PatchSums(*maps.shape[2:], k, padded)
    lags, totals = sums.measure(maps, len(maps))
    assert_array_equal(sums.second_moments(lags), sum(x.T @ x for x in patches))
    assert_array_equal(totals, [x.sum(axis=0) for x in patches])
    assert sums.patches_per_map == len(patches[0])


@given(maps_and_patch(), st.integers(1, 16))
@example((np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3), 3), 5)  # smaller than a tile
def test_filtering_and_hashing_equal_im2col(case, n_filters):
    maps, k = case
    rng = np.random.default_rng(n_filters)
    # Small integers make every sum exact, so that codes must be equal, not close.
    weights = rng.integers(-3, 4, (n_filters, maps.shape[1], k, k)).astype(float)
    bias = rng.integers(-2, 3, n_filters).astype(float)
    expected = [reference.respond(image, weights, bias) for image in maps]
    assert_array_equal(respond(maps, weights, bias), expected)
    assert_array_equal(hash_codes(maps, weights, bias), list(map(reference.hashed, expected)))


@pytest.mark.parametrize("level", [1e-4, 77.7, 255, -3e6])
def test_rounding_noise_on_a_flat_region_counts_as_zero(level, rng):
    weights = rng.normal(size=(8, 1, 7, 7))
    weights -= weights.mean(axis=(2, 3), keepdims=True)
    maps = np.zeros((1, 1, 20, 20))
    maps[..., 5:14] = level  # in some lanes only
    codes = hash_codes(maps, weights, np.zeros(8))[0]
    assert not codes[3:-3, 8:11].any()
    assert not respond(maps, weights, np.zeros(8))[..., 3:-3, 8:11].any()
    assert codes[0, 8:11].all()


@given(codes_and_blocks(), st.sampled_from(POOLINGS))
@example(ONE_CODE, "histogram")
@example(ONE_CODE, "entropy")
@example(SIXTEEN_BITS, "surprisal")
@example(FULLEST_16_BIT_SUM, "histogram")
def test_pooling_and_gram_equal_bincount(case, pooling):
    codes, bins, blocks = case
    expected = np.array(
        [reference.pooled(c, bins, blocks.size, blocks.overlap, pooling) for c in codes]
    )
    values, scale = count_values(pooling, blocks.area, bins)
    layout = blocks.corners, blocks.size, bins, values
    matrix = sparse.csr_matrix(pool_sparse(codes[:, None], *layout), expected.shape)
    assert matrix.has_canonical_format
    assert_allclose(matrix.toarray() * scale, expected, rtol=1e-6)
    n_train = max(1, len(codes) - 2)
    for first_row in 0, n_train:
        products, squares = map_gram(codes, n_train, first_row, *layout)
        exact = expected[first_row:] @ expected[:n_train].T
        assert_allclose(
            np.tril(products * scale**2, first_row), np.tril(exact, first_row), rtol=2e-5
        )
        assert_allclose(squares * scale**2, np.sum(expected[:n_train] ** 2, axis=1), rtol=1e-6)


@pytest.mark.skipif(not HAS_BYTE_PRODUCTS, reason="needs AVX2")
@pytest.mark.parametrize("pooling", POOLINGS)
@pytest.mark.parametrize(
    ("n", "h", "w", "side", "bins"),
    [
        (140, 21, 23, 3, 16),
        (70, 9, 14, 8, 2),
        (5, 4, 3, 2, 4),
        (270, 19, 23, 11, 256),
        (9, 9, 9, 3, 32),
        (100, 35, 43, 14, 256),
        (40, 40, 33, 16, 64),
        (9, 30, 30, 13, 32),
        (70, 40, 33, 16, 16),
        (9, 30, 30, 13, 8),
    ],
)
def test_products_of_bytes_are_exact_or_unbiased(pooling, n, h, w, side, bins, rng):
    """More images, blocks and maps than one tile, table or pass holds."""
    codes = rng.integers(rng.integers(1, bins + 1, (1, n, 1, 1)), size=(2, n, h, w))
    codes[:, 0], overlap = bins - 1, 0.7 if side < 14 else 0.5
    corners, values = (
        Blocks(h, w, (side, side), overlap).corners,
        count_values(pooling, side**2, bins)[0],
    )
    counts = [[reference.block_counts(one, bins, side, overlap) for one in maps] for maps in codes]
    counts, levels = np.hstack(counts).reshape(n, -1).astype(int), Levels.of(values, side**2, bins)
    table = np.append(levels.tables[0] + levels.tables[1] / 128, levels.full)[: len(values)]
    step = values[:256].sum() / table[:256].sum()
    assert_allclose(table[:256], values[:256] / step, atol=0.02)
    assert levels.exact == (pooling == "histogram" and side < 16)
    mean, n_train = table[counts], n - 3
    variance = mean % 1 * (1 - mean % 1)
    for first_row in 0, n_train:
        layout = n_train, first_row, corners, (side, side), bins, values
        products, squares, biases = byte_gram(codes, *layout, rng)
        if pooling == "histogram":
            expected = mean[first_row:] @ mean[:n_train].T
            assert_array_equal(np.tril(products, first_row), np.tril(expected, first_row))
            assert_array_equal(squares, np.sum(mean**2, axis=1))
            assert_array_equal(biases, np.sum(counts == 256, axis=1))
    # Of many roundings, the mean is that of the unrounded levels, within five standard errors.
    draws = [byte_gram(codes, *layout, rng)[:2] for _ in range(25)]
    products, squares = (np.mean(values, axis=0) for values in zip(*draws, strict=True))
    (train, test), (of_train, of_test) = (np.split(one, [n_train]) for one in (mean, variance))
    deviations = np.sqrt((test**2 + of_test) @ of_train.T + of_test @ train.T**2)
    assert (abs(products - test @ train.T) <= deviations).all()
    deviations = np.sqrt(np.sum(variance * (2 * mean + 1) ** 2, axis=1))
    assert (abs(squares - np.sum(mean**2, axis=1)) <= deviations).all()


@pytest.mark.skipif(not HAS_BYTE_PRODUCTS, reason="needs AVX2")
def test_bytes_are_summed_up_to_the_limit_of_32_bits_and_no_further():
    codes, values = np.arange(64).reshape(1, 1, 8, 8), np.append(0, np.full(64, MAX_FACTOR))
    most = Levels.of(values, 64, 64).max_blocks
    products, squares, _ = byte_gram(codes, 1, 0, np.zeros(most, int), (8, 8), 64, values)
    assert products[0, 0] == squares[0] == most * 64 * MAX_FACTOR**2 > 0.99 * 2**31
    with pytest.raises(ValueError, match="as bytes"):
        byte_gram(codes, 1, 0, np.zeros(most + 1, int), (8, 8), 64, values)


@given(codes_and_blocks())
@example(ONE_CODE)
def test_a_pyramid_cell_holds_the_largest_count_of_the_blocks_centred_in_it(case):
    codes, bins, blocks = case
    out = np.empty((1, 21, len(codes), bins), np.uint16)
    norm = pool_pyramid(codes[None], blocks.corners, blocks.size, blocks.cells((4, 2, 1)), out)
    counts = np.array([reference.block_counts(c, bins, blocks.size, blocks.overlap) for c in codes])
    centres = (
        np.array(reference.block_origins(codes.shape[1:], blocks.size, blocks.overlap))
        + np.array(blocks.size) / 2
    )
    expected = [
        counts[:, (centres * level // codes.shape[1:] == cell).all(axis=1)].max(axis=1, initial=0)
        for level in (4, 2, 1)
        for cell in np.ndindex(level, level)
    ]
    assert_array_equal(out[0], expected)
    assert_allclose(norm, np.linalg.norm(expected))


def test_a_side_of_seven_strides_by_four():
    assert Blocks(7, 16, (7, 7), 0.5).corners.tolist() == [0, 4, 8]


@pytest.mark.parametrize("first_row", [0, 2, 5, 6])
def test_the_gram_matrix_of_large_blocks_is_that_of_their_features(first_row, rng):
    codes, blocks = (
        rng.integers(64, size=(8, 100, 90), dtype=np.uint8),
        Blocks(100, 90, (20, 20), 0.5),
    )
    values = np.arange(401, dtype=np.float32)
    counts = [[np.bincount(c.ravel()[p], minlength=64) for p in blocks.pixels] for c in codes]
    features = np.reshape(counts, (8, -1))
    products, squares = map_gram(codes, 5, first_row, blocks.corners, (20, 20), 64, values)
    assert np.array_equal(products, features[first_row:] @ features[:5].T)
    assert np.array_equal(squares, np.square(features[:5]).sum(axis=1))
