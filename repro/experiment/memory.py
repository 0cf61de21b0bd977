"""Refusing work that cannot fit in memory before it starts. Each part states its own needs."""

from collections.abc import Iterable

from repro import resources
from repro.errors import InputError
from repro.experiment.method import Method
from repro.resources import GB, INTERPRETER_BYTES, Limits

THREAD_BYTES = 0.01 * GB
COPIES_OF_THE_IMAGES = 3  # as loaded, as split, and joined again for a Gram matrix
REMEDIES = {
    "the images": "use fewer images or a smaller dataset.size",
    "learning the filters": "lower dataset.size, network.patch_size or threads",
    "the features": "use fewer images, fewer network.n_filters or a larger network.block_size",
    "the Gram matrix": "train on fewer images (split.train)",
    "the classifier": "use fewer images or filters, or another classifier.name",
}


def working_limits(
    methods: Iterable[Method], n_train: int, n_test: int, n_classes: int, held: int, limits: Limits
) -> Limits:
    """Check methods that run one after another, with `held` bytes of images in memory.

    Returns what is left above the floor: code maps and threads' buffers are sized to that.
    """
    with resources.limited(limits):
        needs = [
            method.needs(n_train, n_test, n_classes)
            | {"the images": COPIES_OF_THE_IMAGES * max(held, method.example.nbytes * n_train)}
            for method in methods
        ]
    parts = max(needs, key=lambda parts: sum(parts.values()))
    floor = INTERPRETER_BYTES + THREAD_BYTES * limits.threads + sum(parts.values())
    if floor > limits.memory:
        largest = max(parts, key=parts.__getitem__)
        raise InputError(
            f"a trial on {n_train:,} training images needs about {floor / GB:.1f} GB, "
            f"mostly for {largest}, and the limit is {limits.memory / GB:.1f} GB: "
            f"raise memory_gb, or {REMEDIES[largest]}"
        )
    return Limits(limits.threads, int(limits.memory - floor), estimated=True)
