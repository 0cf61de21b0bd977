"""What each part says that it needs, against what it takes."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from repro.classify import svm
from repro.errors import InputError
from repro.experiment.memory import working_limits
from repro.experiment.method import AS_GIVEN, Method
from repro.experiment.views import apply_views
from repro.resources import GB, Limits, limited

SLACK = 3e6  # small arrays are left to the allowance for each thread
SMALL = {"patch_size": 5, "n_filters": [4, 8], "block_size": 8}


def peak_of(work):
    work()  # compiling is the interpreter's share
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def noise(n, side, channels=2):
    return np.random.default_rng(0).integers(256, size=(n, side, side, channels), dtype=np.uint8)


@pytest.mark.parametrize(
    ("network", "classifier", "n", "side"),
    [
        ({"name": "pixels"}, "nearest", 2000, 8),
        ({"name": "pixels"}, "ridge", 1000, 8),
        ({"name": "pixels", "view": 1}, "svm", 150, 128),
        (SMALL | {"name": "pcanet"}, "nearest", 1000, 12),
        (SMALL | {"name": "pcanet"}, "nearest", 4, 400),
        (SMALL | {"name": "odmtcnet", "n_filters": [2, 4]}, "ridge", 600, 24),
        (SMALL | {"name": "ldanet"}, "svm", 200, 40),
        (SMALL | {"name": "hybridnet"}, "attention", 60, 32),
        (SMALL | {"name": "hybridnet", "pyramid": [4, 1]}, "softmax", 100, 24),
        (SMALL | {"name": "pcanet", "pyramid": [4, 1], "cell_components": 9}, "svm", 500, 16),
        (SMALL | {"name": "pcanet", "pyramid": [4, 1]}, "svm", 300, 16),
        (SMALL | {"name": "pcanet-plus"}, "nearest", 100, 48),
        (SMALL | {"name": "pcanet-ii"}, "svm", 100, 48),
        ({"name": "deep-nmf", "sizes": [8, 4], "iterations": 2}, "nearest", 200, 48),
        ({"name": "2dlda"}, "nearest", 200, 64),
        ({"name": "cca"}, "nearest", 100, 64),
        ({"name": "2dcca"}, "nearest", 200, 48),
        ({"name": "l2dcca"}, "nearest", 100, 32),
        ({"name": "standardised"}, "svm", 200, 64),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else str(value),
)
@pytest.mark.filterwarnings("ignore:the SVM stopped")
def test_a_methods_estimate_covers_its_peak_and_is_near_it(
    network, classifier, n, side, monkeypatch
):
    monkeypatch.setattr(svm, "MOST_GRAM_SAMPLES", 0)
    monkeypatch.setattr(svm, "MOST_EPOCHS", 2)
    images, labels = noise(n, side), np.arange(n) % 4
    head = {"name": classifier} | (
        {"max_epochs": 1} if classifier in ("attention", "softmax") else {}
    )

    def method():
        return Method(AS_GIVEN, network, {"": head}, images[:1])

    with limited(Limits(1, int(SLACK))):  # hardly any room above the floor
        estimate = sum(method().needs(n, n, 4).values())
        peak = peak_of(lambda: method().fit_predict(images, labels, None, images))
    assert peak < estimate + 2 * images.nbytes + SLACK
    assert estimate < 4 * peak


def test_nearest_neighbour_on_many_small_images_fits_in_2_gb():
    method = Method(AS_GIVEN, {"name": "pixels"}, {"": {"name": "nearest"}}, noise(1, 16, 1))
    left = working_limits([method], 15_000, 15_000, 10, 30_000 * 256, Limits(2, 2 * GB))
    assert left.memory > 1 * GB
    method = Method(AS_GIVEN, {"name": "pixels"}, {"": {"name": "ridge"}}, noise(1, 16, 1))
    with pytest.raises(InputError, match=r"raise memory_gb, or .*fewer images"):
        working_limits([method], 15_000, 15_000, 10, 30_000 * 256, Limits(2, 2 * GB))


def test_an_unreduced_pyramid_trains_an_svm_on_all_of_cifar_in_12_gb():
    network = SMALL | {"name": "pcanet", "n_filters": [40, 8], "pyramid": [4, 2, 1]}
    method = Method(AS_GIVEN, network, {"": {"name": "svm"}}, noise(1, 32, 3))
    left = working_limits([method], 50_000, 10_000, 10, 60_000 * 32 * 32 * 3, Limits(1, 12 * GB))
    assert 0 < left.memory < 2 * GB


def test_views_are_made_in_pieces_or_refused_at_once(monkeypatch):
    monkeypatch.setattr("repro.experiment.views.PIXELS_AT_ONCE", 2**14)
    images = noise(300, 64, 3)
    peak = peak_of(lambda: apply_views({"name": "wavelet"}, images))
    assert peak < 300 * 64 * 64 * 2 * 4 + SLACK
    many = np.broadcast_to(images[:1], (10**5, 64, 64, 3))
    with limited(Limits(1, 2 * GB)), pytest.raises(InputError, match=r"dataset\.size"):
        apply_views({"name": "wavelet"}, many)


def test_a_users_wide_transformer_is_refused_after_a_few_images():
    Path("wide.py").write_text(
        "import numpy as np\n"
        "class Wide:\n"
        "    def fit(self, X, y): return self\n"
        "    def transform(self, X):\n"
        "        assert len(X) < 10\n"
        "        return np.zeros((len(X), 10**5))\n"
    )
    images = noise(2000, 8)
    method = Method(AS_GIVEN, {"_target_": "wide.Wide"}, {"": {"name": "nearest"}}, images[:1])
    with limited(Limits(1, GB)), pytest.raises(InputError, match="100,000 features an image"):
        method.fit(images, np.arange(2000) % 2)


def test_what_an_estimate_covers_is_not_refused_again_inside_it():
    images = noise(20, 16)
    method = Method({"name": "wavelet"}, {"name": "pixels"}, {"": {"name": "nearest"}}, images[:1])
    left = working_limits([method], 20, 20, 2, images.nbytes, Limits(1, int(0.4 * GB)))
    with limited(left):
        assert method.viewed(images).shape == (20, 16, 16, 2)
