"""Learning a cascade's banks, layer by layer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pkgutil import resolve_name
from typing import Any

import numpy as np

from repro.features.cascade.bank import Bank
from repro.features.cascade.branch import Branch
from repro.features.cascade.layer_input import LayerInput
from repro.features.cascade.patches import Patches
from repro.support.errors import InputError, require_known
from repro.support.names import NAMED
from repro.support.resources import serial_openmp

Learner = Callable[[Patches, int], Any]


def learner_of(learner: Any) -> Learner:
    if callable(learner):
        return learner
    if not isinstance(learner, str):
        raise InputError(
            f"learner={learner} is not allowed: give a name, or a function of (patches, n_filters)"
        )
    require_known("learner", [learner], NAMED["learner"])
    return resolve_name(NAMED["learner"][learner])


def check_counts(learner: Learner, branch: Branch) -> None:
    """Refuse more filters than the learner says that it can give."""
    if limit := getattr(getattr(learner, "func", learner), "max_filters", None):
        for depth, (layer, shape) in enumerate(zip(branch.layers, branch.shapes, strict=False)):
            if layer.n_filters > (maximum := limit(shape.channels, layer.patch_size)):
                raise InputError(
                    f"n_filters[{depth}]={layer.n_filters} is too many: these patches give "
                    f"{maximum} filters; use fewer, or a larger patch_size"
                )


def learn_branches(
    planned: Sequence[Branch], learners: Sequence[Learner], images: np.ndarray, y: Any, seed: int
) -> tuple[Branch, ...]:
    """The planned branches with their filters: every view of one learner, then of the next.

    In each layer, all keep as many filters as the one that was given the fewest.
    """
    rng, views = np.random.default_rng(seed), range(len(planned) // len(learners))
    branches = [replace(branch, layers=()) for branch in planned]
    for layer in planned[0].layers:
        layer_input = LayerInput(images, branches, layer.patch_size, y, seed)
        banks = [
            _learned(learn, Patches(layer_input, view, rng), layer.n_filters)
            for learn, view in product(learners, views)
        ]
        count = min(map(len, banks))
        branches = [
            replace(branch, layers=(*branch.layers, layer.with_bank(bank[:count])))
            for branch, bank in zip(branches, banks, strict=True)
        ]
    return tuple(branches)


def _learned(learn: Learner, patches: Patches, n_filters: int) -> Bank:
    with serial_openmp():  # or scikit-learn's k-means would round by the number of cores
        given = learn(patches, n_filters)
    bank = given if isinstance(given, Bank) else _as_bank(given, patches.shape, n_filters)
    if not (np.abs(np.append(bank.weights, bank.bias)) <= np.finfo(np.float32).max).all():
        raise InputError(f"the learner gave NaN or infinite filters in layer {patches.depth + 1}")
    return bank


def _as_bank(given: Any, shape: tuple[int, int, int], n_filters: int) -> Bank:
    # A pair may also be two filters, but those have equally many axes.
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    filters, bias = given if is_pair and np.ndim(given[0]) > np.ndim(given[1]) else (given, 0)
    weights, (channels, k, _) = np.asarray(filters), shape
    layouts = [(channels * k * k,), shape, *([(k, k)] if channels == 1 else [])]
    if weights.dtype.kind not in "biuf" or weights.shape[1:] not in layouts:
        raise InputError(
            f"the learner gave {weights.dtype} of shape {weights.shape}: return real numbers, "
            f"one filter a row, of shape {(n_filters, channels * k * k)}"
        )
    if not 0 < len(weights) <= n_filters:
        raise InputError(f"the learner gave {len(weights)} filters, but was asked for {n_filters}")
    zeros = np.zeros(len(weights))
    if np.asarray(bias).dtype.kind not in "biuf" or np.shape(bias) not in ((), zeros.shape):
        raise InputError(
            f"the learner gave a bias of shape {np.shape(bias)} for {len(weights)} filters: "
            "give one real number for each, or one for all"
        )
    return Bank(weights.reshape(-1, *shape).astype(float), zeros + bias, zeros)
