"""AutoNet: from images to classes, with every choice made on the training images."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from repro.data.dataset import image_digests
from repro.data.duplicates import held_out_together
from repro.data.familiarity import Familiarity
from repro.data.own.given import for_each, needs_reading, training_images
from repro.data.own.unlabelled import ImageForm
from repro.estimators.autonet.candidates import EFFORTS, Effort, candidates
from repro.estimators.autonet.estimate import estimate
from repro.estimators.autonet.search import KernelSearch
from repro.estimators.autonet.summary import describe, expectation, summarise
from repro.estimators.base import TOO_FEW_GROUPS
from repro.estimators.kernel_average import KernelAverage
from repro.estimators.members import Member, sources_of
from repro.features.backbone import DINOV2
from repro.features.base import Network
from repro.support.components import AUTONET_SIDE, Settings
from repro.support.errors import InputError, plain, require_integers, require_known
from repro.support.metrics import are_unequal
from repro.support.names import BACKBONE_SIDE
from repro.support.pixel_scale import PixelScale
from repro.support.resources import current, limited, serial_blas
from repro.support.state import Arrays, Shape, below, named
from repro.support.validation import (
    as_images,
    as_images_like,
    as_labels,
    check_channels_last,
    seed_of,
)


class AutoNet(ClassifierMixin, KernelSearch):
    """A classifier of images that chooses its own settings, without backpropagation.

    It tries PCANet and two-layer PatchNets at several sizes and poolings, with linear and RBF
    kernels, plain or invariant to mirroring or rotation. The kernels of least leave-one-out
    log loss are averaged, and ridge regression is fitted to their mean. Give it large images: it
    reads up to 160 pixels a side.

    Parameters
    ----------
    effort : {"quick", "normal", "thorough"}, default="normal"
        How many candidates and filters to use. No clock is read, so the machine's speed has no say.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the patches that filters learn from, and the images that a large set is searched on.
    pretrained : bool or str, default=False
        Whether a frozen network that was trained on other data is one more candidate: DINOv2-small,
        or the timm model of this name. It needs the ``deep`` extra, and downloads its weights once.
        It reads up to 224 pixels a side.
    levels : bool, default=True
        Whether histograms of brightness and colour are among the candidates.
    balanced : bool, default=True
        Whether every class counts alike, where the largest has twice the images of the smallest.
    join_copies : bool, default=True
        Whether near-duplicates are held out together, as exact ones always are.
    views : list of int, default=None
        The number of channels of each view, if the images have several side by side. Each view then
        has kernels of its own, beside those of all channels together.
    exact : bool, default=False
        Whether the RBF kernels are exact, which needs every training image's features to predict.
        By default they are approximated by explicit features, and only weights are kept.

    Attributes
    ----------
    classes_ : ndarray
    choices_ : dict
        The ``kernels``, ``alpha`` and ``head``, and the ``expected_accuracy`` in percent, from
        images that had no part in the choice.
        ``classifier`` holds the settings of a table's row that fits this choice without a search.
    summary_ : str
        The same in plain words.

    Examples
    --------
    >>> from repro import AutoNet
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = AutoNet(effort="quick").fit(digits.images[:200], digits.target[:200])
    >>> model.score(digits.images[200:400], digits.target[200:400]) > 0.8
    True
    """

    storable = True
    reading_: Settings | None = None  # how its training images were read, unless they were an array
    views_: Sequence[int] = ()  # that files had

    def __init__(
        self,
        effort: str = "normal",
        random_state: Any = 0,
        *,
        pretrained: bool | str = False,
        levels: bool = True,
        balanced: bool = True,
        join_copies: bool = True,
        views: Sequence[int] | None = None,
        exact: bool = False,
    ) -> None:
        self.effort = effort
        self.random_state = random_state
        self.pretrained = pretrained
        self.levels = levels
        self.balanced = balanced
        self.join_copies = join_copies
        self.views = views
        self.exact = exact

    def _effort(self) -> Effort:
        require_known("effort", [self.effort], EFFORTS)
        return EFFORTS[self.effort]

    def _candidates(self, shape: Shape, n: int) -> list[Member]:
        if not isinstance(given := plain(self.pretrained), bool | str):
            raise InputError(f"pretrained={given} is not allowed: use true, or a timm model's name")
        backbone = DINOV2 if given is True else given or None
        views = self._views()
        if views and sum(views) != shape[2]:
            raise InputError(f"views={list(views)} do not add up to the {shape[2]} channel(s)")
        return candidates(self._effort(), shape, n, self.levels, backbone, views)

    def _views(self) -> Sequence[int]:
        if self.views is None:
            return self.views_
        return require_integers("views", self.views, "count the channels of each view")

    def _limits(self) -> tuple[int, int]:
        return self._effort().search_images, self._effort().max_members

    def check(self, shape: Shape) -> None:
        check_channels_last(shape)
        sources_of(self._candidates(shape, 1)[:1], shape[2])  # the backbone, if there is one

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the networks and fit them.

        Parameters
        ----------
        X : array-like of shape (n, height, width) or (n, height, width, channels)
            Or a list of image files, Pillow images or arrays, of any sizes. They are read as
            ``repro fit`` reads them. A sample of several views is a tuple of files. Colour
            is in the order red, green, blue.
        y : array-like of shape (n,)
        groups : array-like of shape (n,), default=None
            Images of one group, such as one patient's, are held out together. So are an image's
            duplicates. If the groups are too few for that, there is no expected accuracy.

        Returns
        -------
        self
        """
        images, self.reading_, self.views_ = training_images(
            X, AUTONET_SIDE if not self.pretrained else BACKBONE_SIDE
        )
        return self._fit(images, y, groups, is_trial=False)

    def fit_trial(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self._fit(X, y, groups, is_trial=True)

    def _fit(self, X: Any, y: Any, groups: Any, is_trial: bool) -> Self:
        images, seed = as_images(X), seed_of(self.random_state)
        self.check(images.shape[1:])
        labels = np.unique(as_labels(y, len(images)), return_inverse=True)[1]
        groups, are_whole = held_out_together(images, labels, groups, self.join_copies)
        search, searched = self._search(
            images, y, groups, seed, self.balanced and are_unequal(labels)
        )
        self._hold(average := self.average_, images.shape[1:])
        self.held_out_, self.pixel_scale_ = average.held_out_, PixelScale.of(images)
        self.choices_ = {"kernels": list(map(describe, average.members)), **average.choices_}
        self.choices_["classifier"] = {
            "name": "kernel-average",
            "members": self._members(),
            "exact": bool(self.exact),
        }
        if is_trial:
            return self
        with serial_blas(), limited(current()):
            found = estimate(search, searched, average.held_out_, labels, groups)
        average.head_.inverse_temperature_ *= found.confidence if found else 1
        self.choices_["expected_accuracy"] = found and round(found.accuracy.percent, 2)
        lines = summarise(average.members, self.choices_) + expectation(found, labels, groups)
        self.summary_, self.digests_ = "\n".join(lines), image_digests(images)
        known, average.embedded_ = average.embedded_, None

        def embed(rows: np.ndarray) -> np.ndarray | None:
            if known is None and not average.keeps_samples:
                return average.assess(images[rows])[1]
            return None if known is None else known[rows]

        self.familiarity_ = Familiarity.fit(images, groups, embed)
        self.form_ = ImageForm.of(images, self._views())
        if not are_whole:
            self.withhold_accuracy()
        return self

    def _members(self) -> list[dict[str, Any]]:
        return [member.settings() for member in self.average_.kernel_.members]

    def withhold_accuracy(self) -> None:
        super().withhold_accuracy()
        self.summary_ = "\n".join(
            [*summarise(self.average_.members, self.choices_), TOO_FEW_GROUPS]
        )

    def _hold(self, average: KernelAverage, shape: Shape) -> None:
        self.average_, self.classes_ = average, average.classes_
        self.image_shape_, self.n_features_in_ = shape, shape[0]

    def scores(self, X: Any) -> np.ndarray:
        """(n, classes); the largest names the class."""
        return self._each(lambda images: self.average_.scores(images), X)

    def assess(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        return self.average_.assess(X)

    def _each(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        check_is_fitted(self, "average_")
        if self.reading_ is not None or needs_reading(X):
            return for_each(function, X, self.form_, self.reading_ or {})
        images = as_images_like(X, self.image_shape_, "AutoNet")
        if hasattr(self, "pixel_scale_"):  # a model file checks its own
            self.pixel_scale_.check(images, "X")
        return function(images)

    def unfamiliar(self, X: Any) -> np.ndarray:
        """Whether each image is out of distribution: unlike the training images."""
        return self._each(lambda x: self.familiarity_.unfamiliar(x, self.assess(x)[1]), X)

    @property
    def keeps_samples(self) -> bool:
        return self.average_.keeps_samples

    def forget_images(self) -> None:
        self.average_.forget_images()
        del self.pixel_scale_

    def fitted_networks(self) -> list[Network]:
        return self.average_.fitted_networks()

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.average_.probabilities(scores)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each image. An array has the size and scale that `fit` saw."""
        return self.labels_of(self.scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) probabilities, calibrated on held-out training images."""
        return self.probabilities(self.scores(X))

    def scoring_bytes(self, n: int) -> float:
        return self.average_.scoring_bytes(n)

    def arrays(self) -> dict[str, Any]:
        members = json.dumps(self._members())
        return named(members=members, summary=self.summary_, average=self.average_.arrays())

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        average = KernelAverage(json.loads(str(arrays["members"])))
        average.restore(below(arrays, "average"), shape)
        self._hold(average, shape)
        self.summary_ = str(arrays["summary"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
