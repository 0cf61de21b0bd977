"""How a named network is declared: as a dataclass that fixes or changes the cascade's settings.

So the constructor is written once, and so is the help text of each setting.
"""

import inspect
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

Estimator = TypeVar("Estimator", bound=type)

PARAMETERS = {
    "learner": """{"pca", "tensor", "lda", "random", "cca", "dca"}, callable, or a list of them
        A callable ``learner(patches, n_filters)`` is called for each layer and view, and returns
        up to `n_filters` filters, one a row, or ``(filters, bias)``. ``patches`` offers
        ``sample(n)``, ``covariance``, ``class_means``, ``raw`` and ``rng``. A list gives parallel
        branches, whose deeper layers learn from the maps of all.""",
    "pooling": """{"histogram", "entropy", "surprisal"}, callable or object
        What a code with the fraction p of a block is worth: p times the number of codes, −p·log₂p,
        −log p, or any elementwise f(p). A code that does not occur is worth 0. Any other function
        gets one image's fractions, (blocks, codes), and returns the same shape. An object's
        ``pool(responses)`` replaces hashing too: it gets the last layer's responses, of shape
        (n, maps, filters, height, width), and returns (n, features). If it has a
        ``fit(responses, y)``, that first gets the training images' responses.""",
    "patch_size": """int or sequence of int
        The side k of the filters, even or odd: one for all layers, or one a layer.""",
    "stride": """int or sequence of int
        A stride of s keeps every s-th row and column of its responses, from the first.""",
    "n_filters": """sequence of int
        One count a layer. The last layer is hashed, and has at most 16.""",
    "block_size": """int or (int, int)
        The side of a pooled block, or its height and width, in pixels of the last layer's maps.""",
    "blocks": """int
        The number of blocks along each side of the image. If given, it decides their size in
        place of `block_size`.""",
    "overlap": """float
        The fraction that neighbouring blocks have in common.""",
    "views": """int or sequence of int
        How the last axis divides into views, each with filters of its own: a count of equal
        views, or each view's number of channels. None is one view; for "cca" and "dca", and in
        CCANet and ODMTCNet, it is one view a channel.""",
    "between": """callable
        A step between layers, such as ``np.abs`` or max pooling. It gets maps of shape
        (m, height, width), treats each on its own, and returns m maps of any one size.""",
    "joint_maps": """bool
        Whether a deeper layer's filters span all maps of the layer before, as in an ordinary
        convolutional network. Otherwise each map is filtered on its own, as in PCANet.""",
    "pyramid": """sequence of int
        Cells a side at each level, such as (4, 2, 1). A cell takes the largest count among its
        blocks, and cells replace blocks in the features.""",
    "cell_components": """int
        With a pyramid, the length that PCA shortens each cell to. The axes of each later branch
        are rotated onto those of the first.""",
    "cell_samples": """int or None
        The most training images that this PCA learns from; None for all.""",
    "ridge": """float
        The fraction of the mean eigenvalue that "cca" and "dca" add before whitening.""",
    "random_state": """int, Generator, RandomState or None
        Seeds whatever is drawn at random.""",
}
SHARED_TEXT = {
    "attributes": """filters_ : list of ndarray of shape (n_filters, channels, k, k)
    One array a layer. Several views or branches lie side by side along the channels.
image_shape_ : tuple of int
    (height, width, channels) of the images that `fit` saw.""",
    "pcanet": """Chan, Jia, Gao, Lu, Zeng and Ma, "PCANet: A Simple Deep Learning Baseline for Image
Classification?", IEEE Transactions on Image Processing 24(12), 2015. arXiv:1404.3606.""",
    "hybridnet": """Verma, Wang, Zhu and Liu, "Attn-HybridNet: Improving Discriminability of Hybrid
Features with Attention Fusion", IEEE Transactions on Cybernetics.""",
    "odmtcnet": """"ODMTCNet: An Interpretable Multi-view Deep Neural Network Architecture for Image
Feature Representation".""",
}


def fixed(value: Any) -> Any:
    """A setting of the cascade that a preset decides, and so does not take as an argument."""
    return field(default=staticmethod(value) if callable(value) else value, init=False)


def keyword(default: Any) -> Any:
    """A setting that a preset takes only by name."""
    return field(default=default, kw_only=True)


@dataclass_transform(eq_default=False)
def estimator(cls: Estimator) -> Estimator:
    """Write the constructor, and fill the docstring's `{parameters}` and other shared text."""
    text = inspect.cleandoc(cls.__doc__ or "")
    cls = dataclass(eq=False, repr=False)(cls)  # type: ignore[assignment]
    entries = []
    for name, parameter in inspect.signature(cls).parameters.items():
        if name in PARAMETERS:
            kind, *lines = map(str.strip, PARAMETERS[name].splitlines())
            entries += [f"{name} : {kind}, default={parameter.default!r}"]
            entries += [f"    {line}" for line in lines]
    for key, shared in (SHARED_TEXT | {"parameters": "\n".join(entries)}).items():
        text = text.replace(f"{{{key}}}", shared)
    cls.__doc__ = text
    return cls
