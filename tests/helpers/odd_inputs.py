"""A child process that throws odd types, strides, sizes and settings at the estimators."""

import random
import sys
import warnings

import numpy as np
from scipy import sparse

import repro

CASCADES = ["Cascade", "PCANet", "TFNet", "HybridNet", "CCANet", "ODMTCNet", "AttnHybridNet"]
ESTIMATORS = [*CASCADES * 3, "PatchNet", "PatchNet", "AutoNet"]  # AutoNet takes longest
NONSENSE = [None, -1, 0, 2**31, 2**70, 2.5, np.nan, np.inf, "3", True, [], [[3]], [8, [8]], {}, 1j]
INTEGERS = [int, int, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint64, np.array]
TYPES = ["u1", "i1", ">u2", "i8", "f2", "f4", ">f4", "f8", "g", "?", "O"]


def settings_for(kind, pick):
    def whole(*values):
        return pick.choice(INTEGERS)(pick.choice(values))

    depth = pick.choice([1, 2, 2, 3])
    options = {
        "patch_size": pick.choice([whole(2, 3, 4, 5), [whole(2, 3) for _ in range(depth)]]),
        "stride": whole(1, 1, 1, 2, 3),
        "joint_maps": pick.choice([False, False, True]),
        "n_filters": [whole(1, 2, 3, 5) for _ in range(depth - 1)] + [whole(1, 4, 5, 6, 8, 9)],
        "block_size": pick.choice([whole(1, 2, 3, 5, 5, 16), (whole(1, 3), whole(2, 5))]),
        "overlap": pick.choice([0, 0.5, np.float32(0.3), 0.999]),
        "random_state": pick.choice([0, np.int8(3), 2**40, np.random.default_rng(0)]),
        "pooling": pick.choice(["histogram", "histogram", "entropy", "surprisal", np.sqrt]),
        "learner": pick.choice(["pca", "tensor", "lda", "random", "cca", "dca", ["pca", "lda"]]),
        "views": pick.choice([None, None, None, 2, [1, 2]]),
        "between": pick.choice([None, np.abs, lambda maps: maps[:, ::-2]]),
        "ridge": pick.choice([0, 1e-4, np.float32(9)]),
        "dimensions": [whole(1, 17)],
        "max_epochs": whole(1, 2),
        "effort": "quick",
    }
    if kind is repro.PatchNet:
        options["n_filters"], options["patch_size"] = whole(1, 5, 17), whole(2, 3, 6)
        options["grid"] = pick.choice([whole(1, 2, 5), [whole(1), whole(3)]])
        options["n_filters"] = pick.choice([options["n_filters"], [whole(2, 5), whole(4, 33)]])
        options["symmetric"] = pick.random() < 0.3
        options["pooling"] = pick.choice(["mean", "max"])
        options["mirror"] = pick.choice([False, True, np.True_])
        options["cell_components"] = pick.choice([None, whole(1, 3, 40)])
    elif pick.random() < 0.2:
        options["pooling"], options["pyramid"] = "histogram", np.array([whole(1, 2, 4), 1], int)
        options["cell_components"] = pick.choice([None, whole(1, 3, 40)])
    accepted = kind().get_params()
    options = {name: value for name, value in options.items() if name in accepted}
    if pick.random() < 0.25:
        options[pick.choice(sorted(accepted))] = pick.choice(NONSENSE)
    return options


def images_of(shape, pick):
    values = np.random.default_rng(pick.getrandbits(32)).integers(0, 100, shape)
    images = (values * pick.choice([1, 1, 1, 1, 0])).astype(pick.choice(TYPES))
    if pick.random() < 0.1:
        return pick.choice(
            [
                images[:0],
                images[0],
                images[..., None, None],
                images.astype(str),
                values.astype("M8[s]"),
                values * 1j,
                values * pick.choice([1e25, 1e300, 1e-25, 1e-320, np.nan]),
                [*images, images[0, 1:]],
                sparse.csr_matrix(values.reshape(len(values), -1)),
                *NONSENSE,
            ]
        )
    if images.dtype != object and pick.random() < 0.15:  # unaligned and read-only
        return np.frombuffer(b"\0" + images.tobytes(), images.dtype, offset=1).reshape(shape)
    strided = np.repeat(images, 2, axis=2)[:, ::-1, ::2]
    repeated = np.broadcast_to(images[:1], shape)
    return pick.choice([images, np.asfortranarray(images), strided, repeated, images.tolist()])


def attempt(seed):
    pick = random.Random(seed)
    kind = getattr(repro, pick.choice(ESTIMATORS))
    channels = (2,) if issubclass(kind, repro.CCANet) else pick.choice([(), (1,), (2,), (3,)])
    shape = (pick.choice([1, 2, 6, 6, 35]), *pick.choices([3, 5, 8, 16, 17, 33], k=2), *channels)
    classes = np.arange(shape[0]) % pick.choice([2, 3])
    odd_labels = [None, classes[1:], classes / 3, classes * 0, [None] * shape[0], 5]
    labels = pick.choice([classes, classes.astype(str), classes.astype(object)] * 9 + odd_labels)
    estimator = kind(**settings_for(kind, pick))
    print(seed, kind.__name__, vars(estimator), shape, end=" ", flush=True)
    try:
        estimator.fit(images_of(shape, pick), labels).set_params(**settings_for(kind, pick))
        use = getattr(estimator, "transform", None) or estimator.predict_proba
        out = use(images_of(shape, pick))
    except ValueError:
        print("refused")
        return
    if sparse.issparse(out):
        out.check_format(full_check=True)
    assert np.isfinite(out.data if sparse.issparse(out) else out).all()
    print("result")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for seed in range(*map(int, sys.argv[1:] or [500])):
        attempt(seed)
