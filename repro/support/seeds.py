"""The seed that a trial's networks and classifiers get."""

import numpy as np


def trial_state(seed: int, number: int) -> int:
    """`repro fit` takes that of trial 0, so that it gives what `repro run` gives."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
