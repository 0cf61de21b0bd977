"""A model file as a scikit-learn classifier."""

import os
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from repro.data.dataset import Dataset
from repro.data.own.axes import as_stack
from repro.data.own.manifest import Manifest
from repro.data.own.options import Options
from repro.data.own.pixels import PixelReader
from repro.data.own.unlabelled import NewImages
from repro.model import file
from repro.model.model import Model
from repro.support.errors import InputError

GIVEN = Path("X")  # what messages call the images


def load_model(path: str | os.PathLike[str]) -> "SavedModel":
    """Open a file that ``repro fit`` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The model file, of this or an earlier release.

    Returns
    -------
    model : fitted scikit-learn classifier
        It has ``classes_``, ``predict``, ``decision_function`` and ``score``, and
        ``predict_proba`` if its scores are probabilities. They take an array of images, a list
        of images of any sizes, or a list of image files, and treat them as ``repro predict`` does.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from repro import load_model
    >>> from repro.cli import main
    >>> digits = load_digits()
    >>> np.savez("digits.npz", images=digits.images[:100], labels=digits.target[:100])
    >>> main(["fit", "dataset.path=digits.npz", "model=digits.model"])  # doctest: +ELLIPSIS
    100 images in 10 classes ...
    >>> load_model("digits.model").predict(digits.images[:4])
    array([0, 1, 2, 3])
    """
    model = file.load(Path(path).expanduser())
    shape = model.example.shape[0], model.example.shape[1]
    return SavedModel(model.settings, shape, model.seed)._holding(model)


def _has_probabilities(estimator: "SavedModel") -> bool:
    return not hasattr(estimator, "model_") or estimator.model_.has_probabilities


class SavedModel(ClassifierMixin, BaseEstimator):
    """What `load_model` returns. A clone can be fitted anew, as in cross-validation.

    Parameters
    ----------
    settings : dict
        The views, network and classifier, as ``repro inspect`` prints them.
    size : (int, int)
        The height and width that images are brought to.
    seed : int

    Attributes
    ----------
    classes_ : ndarray
        Numbers if the training labels were stored as numbers, and otherwise text.
    """

    def __init__(self, settings: dict[str, Any], size: tuple[int, int], seed: int = 0) -> None:
        self.settings, self.size, self.seed = settings, size, seed

    def _holding(self, model: Model) -> Self:
        classes = np.array(model.scored_classes)
        self.model_, self.classes_ = model, classes.astype(int) if model.numbered else classes
        return self

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on other images, with the same settings. The file stays as it is."""
        reader = PixelReader(Options())
        _, images = reader.whole_set(Manifest.joined(_manifests(X, Options()), GIVEN), self.size)
        if len(y) != len(images):
            raise InputError(f"there are {len(images)} images but {len(y)} labels: give one each")
        groups = None if groups is None else np.asarray(groups)
        data = Dataset.named(images, y, groups=groups, reading=reader.reading())
        self._holding(Model.fit(self.settings, data, np.arange(len(images)), self.seed))
        self.classes_ = np.unique(y)
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        options = Options.of({}, inherited=self.model_.reading)
        images = NewImages(GIVEN, options, self.model_.example)
        scores = [
            self.model_.scores(pixels)
            for manifest in _manifests(X, options)
            for _, pixels in images.batches(manifest)
        ]
        for doubt in images.doubts():
            warnings.warn(doubt, stacklevel=3)
        return np.concatenate(scores)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each image."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> np.ndarray:
        """(n, classes) scores; for two classes, by how much the second outscores the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) probabilities."""
        scores = self._scores(X)
        if not self.model_.has_probabilities:
            raise AttributeError(self.model_.scores_in_words())
        return self.model_.shown(scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. The label 7 matches the class "7", as folders can only spell it."""
        predicted, true = self.predict(X), np.asarray(y)
        if true.dtype.kind == "f" and (true % 1 == 0).all():
            true = true.astype(int)
        return accuracy_score(true.astype(str), predicted.astype(str), sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _manifests(X: Any, options: Options) -> list[Manifest]:
    """One for files or an array; for images of different sizes, one each."""
    if isinstance(X, str | os.PathLike) or not len(X):
        raise InputError("X must hold images: give an array of them, or a list of images or files")
    if all(isinstance(item, str | os.PathLike) for item in X):
        return [Manifest.of(image=list(map(Path, X)), name=list(map(str, X)))]
    if isinstance(X, list | tuple) and len({np.shape(image) for image in X}) > 1:
        return [manifest for image in X for manifest in _manifests([image], options)]
    stack, _ = as_stack(np.asarray(X), GIVEN, options)
    rows = range(len(stack))
    return [Manifest.of((), stack, image=rows, name=[f"#{row}" for row in rows])]
