"""Refusing work that cannot fit in memory before it starts. Each part states its own needs."""

from collections.abc import Callable

from repro.estimators.base import Needs, Task
from repro.support import resources
from repro.support.errors import InputError
from repro.support.resources import GB, INTERPRETER_BYTES, Limits

THREAD_BYTES = 0.01 * GB
COPIES_OF_THE_IMAGES = 3  # as loaded, as split, and joined again for a Gram matrix
REMEDIES = {
    "the images": "use fewer images or a smaller dataset.size",
    "learning the filters": "lower dataset.size, network.patch_size or threads",
    "the features": "use fewer images, fewer network.n_filters or a larger network.block_size",
    "the Gram matrix": "train on fewer images (split.train)",
    "the kernels": "use fewer images, or a lower classifier.effort",
    "the classifier": "use fewer images or filters, or another classifier.name",
}


def working_limits(
    memory: Callable[[Task], Needs], task: Task, image_bytes: int, limits: Limits
) -> Limits:
    """Check an estimator's `memory` for a task, with `image_bytes` of images loaded.

    Returns what is left above the floor: code maps and threads' buffers are sized to that.
    """
    with resources.limited(limits):
        parts = memory(task) | {"the images": COPIES_OF_THE_IMAGES * image_bytes}
    floor = INTERPRETER_BYTES + THREAD_BYTES * limits.threads + sum(parts.values())
    if floor > limits.memory:
        largest = max(parts, key=parts.__getitem__)
        raise InputError(
            f"a trial on {task.n_train:,} training images needs about {floor / GB:.1f} GB, "
            f"mostly for {largest}, and the limit is {limits.memory / GB:.1f} GB: "
            f"raise memory_gb, or {REMEDIES[largest]}"
        )
    return Limits(limits.threads, int(limits.memory - floor), estimated=True)
