"""`repro fit network=auto`."""

import subprocess
import sys

import numpy as np

from repro import load_model
from tests.test_autonet import IMAGES, LABELS


def test_a_saved_model_predicts_the_same_in_a_new_process(repro, tmp_path):
    data, model = tmp_path / "digits.npz", tmp_path / "auto.model"
    np.savez(data, images=IMAGES[:80], labels=LABELS[:80])
    settings = "network=auto", "classifier.effort=quick", "dataset.size=8"
    assert "Expect about" in repro("fit", f"dataset.path={data}", f"model={model}", *settings)
    program = (
        "import sys, numpy as np, repro; folder = sys.argv[1];"
        "model = repro.load_model(folder + '/auto.model');"
        "np.save(folder + '/chances', model.predict_proba(np.load(folder + '/new.npy')))"
    )
    np.save(tmp_path / "new.npy", IMAGES[80:140])
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    chances = np.load(tmp_path / "chances.npy")
    np.testing.assert_array_equal(chances, load_model(model).predict_proba(IMAGES[80:140]))
    assert np.mean(chances.argmax(axis=1) == LABELS[80:140]) > 0.8


def test_too_little_memory_is_refused(repro):
    np.savez("digits.npz", images=IMAGES, labels=LABELS)
    settings = "dataset.path=digits.npz", "model=m", "network=auto", "memory_gb=0.42"
    assert "raise memory_gb" in repro.refuses("fit", *settings)
