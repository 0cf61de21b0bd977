"""The networks in examples/ compute what their papers define."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.fft import dctn
from scipy.stats import ortho_group

from examples.bsif import independent
from examples.dctnet import dctnet, tied_ranks
from examples.saab import max_pool, saab
from repro import Cascade
from tests.conftest import ROOT, records
from tests.helpers import reference
from tests.helpers.samples import textures

IMAGES, _ = textures(2, 5, (22, 26))


def test_dctnets_filters_are_the_lowest_frequencies_and_its_blocks_tied_ranks():
    net = dctnet(8).fit(IMAGES)
    spectra = dctn(net.filters_[1][:, 0], axes=(1, 2), norm="ortho")
    order = [(0, 1), (1, 0), (0, 2), (1, 1), (2, 0), (0, 3), (1, 2), (2, 1)]
    assert_allclose([spectrum[place] for spectrum, place in zip(spectra, order, strict=True)], 1)
    assert_allclose(tied_ranks(np.array([[0.2, 0, 0.6, 0.2]])) ** 2, [[0.25, 0, 0.5, 0.25]])
    blocks = net.transform(IMAGES).toarray().reshape(-1, 256)
    assert_allclose(np.linalg.norm(blocks, axis=1), 1, rtol=1e-5)


def test_bsif_unmixes_independent_sources(rng):
    mixing = (np.eye(9) - 1 / 9) @ ortho_group.rvs(9, random_state=0)[:, :3]
    images = (rng.laplace(size=(4000, 3)) @ mixing.T).reshape(-1, 3, 3)
    (filters,) = (
        Cascade(independent, patch_size=3, n_filters=[3], block_size=3).fit(images).filters_
    )
    recovered = np.abs(filters.reshape(3, 9) @ mixing)
    assert (recovered.max(axis=1) > 0.9 * recovered.sum(axis=1)).all()


def test_saabs_kernels_are_orthonormal_and_its_bias_leaves_nothing_to_rectify():
    net = saab((4, 6)).fit(IMAGES)
    banks = net.branches_[0].banks
    for bank, channels in zip(banks, (1, len(banks[0])), strict=True):
        kernels = bank.weights.reshape(len(bank), channels * 25)
        assert_allclose(kernels @ kernels.T, np.eye(len(bank)), atol=1e-9)
        assert np.ptp(kernels[0]) == 0
    layers = [(bank.weights, bank.bias, 1) for bank in banks]
    expected = reference.last_responses(IMAGES[:1], layers, max_pool, joint=True)
    assert_allclose(net.branches_[0].responses(IMAGES[:1, ..., None])[0], expected, rtol=1e-4)
    assert expected.min() >= 0
    assert net.transform(IMAGES).shape == (10, len(banks[1]) * 6 * 7)


@pytest.mark.filterwarnings("ignore:FastICA did not converge")
def test_their_table_runs(repro, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    embedded = "{reader:'repro.data.readers.textures:read',sources:[],expected:null,size:null}"
    table = "--config-dir", ROOT / "examples", "table=literature", "columns=orl", "trials=1"
    folder = repro.run(*table, f"table.columns.orl.dataset={embedded}")
    accuracies = [float(line["accuracy"]) for line in records(folder / "trials.csv")]
    assert len(accuracies) == 6
    assert min(accuracies) > 40  # guessing scores 33
