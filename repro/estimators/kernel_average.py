"""Kernel ridge regression on the mean of several networks' kernels: what AutoNet chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from repro.data.duplicates import held_out_together
from repro.data.familiarity import embedding, joined_embeddings
from repro.estimators.base import Estimator, Needs, Task, require_pooled
from repro.estimators.kernel_sources import FeatureSource, GramSource, Source
from repro.estimators.members import Member, Slot, sources_of
from repro.features.base import Network
from repro.features.kernel import ALL, Kernel, Rows
from repro.heads.ridge.explicit import (
    SKETCH_SIZE,
    CentredKernel,
    FeatureMap,
    MappedKernel,
    Weights,
    sketch_size,
)
from repro.heads.ridge.fit import fit_bytes
from repro.heads.ridge.kernel_ridge import CalibratedRidge
from repro.heads.ridge.similarity import Cosines, batch_rows
from repro.support.components import require_storable
from repro.support.errors import InputError
from repro.support.resources import current, serial_blas, slices
from repro.support.state import Arrays, Shape, below, named, rebuild
from repro.support.validation import as_images, as_labels

BATCH_VALUES, MAX_BATCH_SIZE = 2**23, 2048
IMAGES_A_THREAD = 64  # in a batch that meets only weights; more would cost memory and gain nothing


@dataclass(eq=False)
class MeanKernel(Kernel):
    """The mean of the members' kernels, from their fitted sources. New samples are images."""

    members: Sequence[Member]
    sources: list[Source]
    slots: list[Slot]
    n_train: int = 0

    def __len__(self) -> int:
        return self.n_train

    def _mean(self, cosines_of: Callable[[int, int], Cosines]) -> np.ndarray:
        pairs = zip(self.members, self.slots, strict=True)
        kernels = (cosines_of(*slot).kernel(one.kernel, one.invariant) for one, slot in pairs)
        return np.asarray(sum(kernels) / len(self.members))

    def block(self, rows: Rows = ALL, columns: Rows = ALL) -> np.ndarray:
        return self._mean(lambda n, section: self.sources[n].among(section, rows, columns))

    def diagonal(self) -> np.ndarray:
        return np.concatenate([self.block(rows, rows).diagonal() for rows in slices(len(self), 64)])

    def against(self, X: Any) -> np.ndarray:
        cosines = [source.against(X) for source in self.sources]
        return self._mean(lambda n, section: cosines[n][section])


class ExplicitMeanKernel(Kernel):
    """The same mean among the training images, approximated by explicit features."""

    def __init__(self, exact: MeanKernel, seed: int) -> None:
        self.exact, self.kernels = exact, list[MappedKernel | CentredKernel]()
        size = sketch_size(len(exact), len(exact.members))
        for member, (number, section) in zip(exact.members, exact.slots, strict=True):
            if isinstance(source := exact.sources[number], GramSource):
                self.kernels.append(source.centred_kernel(member.kernel))
            elif isinstance(source, FeatureSource):
                rows, state = source.train_[section], [seed, len(self.kernels)]
                variants = source.normalisers_[section].variants if member.invariant else 1
                feature_map = FeatureMap.of(member.kernel, variants, rows.shape[1], size, state)
                self.kernels.append(MappedKernel(feature_map, rows))

    def __len__(self) -> int:
        return len(self.exact)

    def block(self, rows: Rows = ALL, columns: Rows = ALL) -> np.ndarray:
        return np.asarray(sum(one.block(rows, columns) for one in self.kernels) / len(self.kernels))

    def fold(self, dual_coef: np.ndarray) -> tuple[list[Weights], list[Source]]:
        """Each member's weights, and the sources without their training images."""
        weights = [kernel.weights(dual_coef / len(self.kernels)) for kernel in self.kernels]
        centred = {
            number: [kernel.normaliser]
            for kernel, (number, _) in zip(self.kernels, self.exact.slots, strict=True)
            if isinstance(kernel, CentredKernel)
        }
        return weights, [
            source.without_samples(centred.get(number) or source.normalisers_)
            for number, source in enumerate(self.exact.sources)
        ]


@dataclass(eq=False, repr=False)
class KernelAverage(Estimator):
    """The penalty, the head and the probabilities' temperature are chosen by leave-one-out.

    Parameters
    ----------
    members : list of Member or of dict
        Each has the ``size`` that images are brought to, as [height, width]; a ``network`` that
        needs no labels; its ``kernel``, "rbf" or "linear"; and whether that is ``invariant`` to
        the rotations and flips that the network describes. With ``channels: [start, stop]`` it
        reads only those, as one view.
    random_state : int
    balanced : bool
        Whether every class counts alike, whatever its size.
    exact : bool
        As in `KernelRidge`.
    """

    members: Sequence[Any] = ()
    random_state: int = 0
    balanced: bool = False
    exact: bool = True

    storable, scores_are = True, CalibratedRidge.scores_are

    def _kernel(self, shape: Shape) -> MeanKernel:
        """Not yet fitted."""
        if not isinstance(self.members, list | tuple) or not self.members:
            raise InputError("classifier.members is empty: list the kernels to average")
        members = list(map(Member.of, self.members))
        if any(one.invariant and one.network.n_variants() == 1 for one in members):
            raise InputError(
                "invariant=true needs variants: use PatchNet's mirror=true or turns=true"
            )
        return MeanKernel(members, *sources_of(members, shape[2], self.random_state))

    def check(self, shape: Shape) -> None:
        self._kernel(shape)

    def memory(self, task: Task) -> Needs:
        sources = self._kernel(task.shape).sources
        held = sum(source.held_bytes(task.n_train) for source in sources)
        return {"the kernels": held + fitting_bytes(sources, len(self.members), task, self.exact)}

    def fit(self, X: Any, y: Any, groups: Any = None, fitted: list[Source] | None = None) -> Self:
        """The members' sources may come `fitted` to these images."""
        images = as_images(X)
        kernel, y = self._kernel(images.shape[1:]), as_labels(y, len(images))
        with serial_blas():
            unfitted = progress(() if fitted else kernel.sources, "fitting the networks")
            kernel.sources = fitted or [source.fit(images) for source in unfitted]
            kernel.n_train, self.weights_ = len(images), list[Weights]()
            groups, _ = held_out_together(images, np.unique(y, return_inverse=True)[1], groups)
            explicit = None if self.exact else ExplicitMeanKernel(kernel, self.random_state)
            head = CalibratedRidge(self.balanced).fit(explicit or kernel, y, groups)
            self.embedded_ = None  # of the training images, if that takes no further pass
            if explicit and all(source.embedded for source in kernel.sources):
                parts = [kernel.sources[n].embedded[section] for n, section in kernel.slots]
                self.embedded_ = joined_embeddings(parts)
            if explicit:
                self.weights_, kernel.sources = explicit.fold(head.solution_.dual_coef)
                head.solution_, kernel.n_train = head.solution_.without_samples(), 0
        self.held_out_, self.choices_ = head.held_out_, head.choices_
        return self._hold(kernel, head)

    @property
    def keeps_samples(self) -> bool:
        return not self.weights_

    def _hold(self, kernel: MeanKernel, head: CalibratedRidge) -> Self:
        self.kernel_, self.head_, self.classes_, head.kernel_ = kernel, head, head.classes_, kernel
        return self

    def check_private(self, shape: Shape) -> None:
        for source in self._kernel(shape).sources:
            require_pooled(source.network, source.shape)

    def forget_images(self) -> None:
        for source in self.kernel_.sources:
            source.forget_images()

    def fitted_networks(self) -> list[Network]:
        return [source.network for source in self.kernel_.sources]

    def scores(self, X: Any) -> np.ndarray:
        return self.assess(X)[0]

    def assess(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        images, size = as_images(X), _batch_size(self.kernel_.sources, len(self.kernel_))
        batches = (images[rows] for rows in progress(slices(len(images), size), "predicting"))
        with serial_blas():
            if self.keeps_samples:
                return np.vstack(list(map(self.head_.scores, batches))), None
            scores, embedded = zip(*map(self._by_weights, batches), strict=True)
        return np.vstack(scores), np.vstack(embedded)

    def _by_weights(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sources, scores, embedded = self.kernel_.sources, self.head_.solution_.intercept, []
        features = [source.features(images) for source in sources]
        for weights, (number, section) in zip(self.weights_, self.kernel_.slots, strict=True):
            rows, normaliser = features[number][section], sources[number].normalisers_[section]
            embedded.append(embedding(rows, normaliser.variants))
            scores = scores + weights(normaliser(rows))
        return scores, joined_embeddings(embedded)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.head_.probabilities(scores)

    def scoring_bytes(self, n: int) -> float:
        return _working_bytes(self.kernel_.sources, len(self.members), len(self.kernel_), n)

    def n_features(self) -> int:
        return sum(source.network.n_features(source.shape) for source in self.kernel_.sources)

    def arrays(self) -> dict[str, Any]:
        sources = [source.arrays() for source in self.kernel_.sources]
        return self.head_.arrays() | named(sources=sources, weights=self.weights_)

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        for member in self.members:
            require_storable("network", member["network"])
        kernel, head = self._kernel(shape), CalibratedRidge()
        head.restore(arrays, shape)
        self.weights_ = rebuild(list[Weights], arrays, "weights") or []
        if self.weights_:
            kernel.sources = [source.without_samples([]) for source in kernel.sources]
        for number, source in enumerate(kernel.sources):
            source.restore(below(arrays, f"sources/{number}"), shape)
        kernel.n_train, n_classes = head.solution_.dual_coef.shape
        if n_classes != len(head.classes_):
            raise ValueError("the solution does not fit its classes")
        self._hold(kernel, head)


def fitting_bytes(sources: list[Source], n_members: int, task: Task, exact: bool) -> float:
    """Of an average, beyond its fitted sources."""
    n, n_classes = task.n_train, task.n_classes
    working = max(_working_bytes(sources, n_members, n, task.n_test), fit_bytes(n, n_classes))
    sketches = n_members * sketch_size(n, n_members)
    explicit = 4 * n * sketches + 16 * n_classes * (_widest(sources) + sketches)
    return working + 16.0 * task.n_test * n_classes + (0 if exact else explicit)


def _widest(sources: list[Source]) -> int:
    return max(source.network.n_features(source.shape) for source in sources)


def _batch_size(sources: list[Source], n_kept: int) -> int:
    if n_kept:
        return min(MAX_BATCH_SIZE, BATCH_VALUES // n_kept)
    return min(batch_rows(_widest(sources)), IMAGES_A_THREAD * current().threads)


def _working_bytes(sources: list[Source], n_members: int, n_kept: int, n_test: int) -> float:
    batch = min(n_test, _batch_size(sources, n_kept))
    kernels = batch * ((12 * n_members + 40) * n_kept or 16 * SKETCH_SIZE)
    return kernels + max(source.working_bytes(n_kept, batch) for source in sources)


def progress(items: Any, what: str) -> Any:
    return tqdm(items, what, leave=False, delay=1, disable=None)
