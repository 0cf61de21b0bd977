"""All that a `Method` asks of a classifier."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from repro.errors import InputError
from repro.networks.gram import Gram
from repro.part import Part

Combined = Callable[[np.ndarray], np.ndarray]  # Σ coefficient · features, over the training samples
Products = Callable[[], np.ndarray]  # of one sample with the training samples
Contributions = tuple[np.ndarray, float | None] | None


class Classifier(Part):
    """A subclass writes `fit` and `scores`, for features, or the pair for inner products, or both.

    Scores are (n, len(classes_)), and the first largest one names the predicted class. A `fit` or
    `fit_gram` that has an argument `groups` is given the training images' groups.
    """

    folder = "classifier"
    scores_are: ClassVar[str] = "outputs of a linear classifier"
    needs_train_gram: ClassVar[bool] = True  # or only the test images' products and the squares
    predicts_nearest_label: ClassVar[bool] = False  # which a network can find without scores
    fits_compact_features: ClassVar[bool] = False  # `fit` takes `Network.compact_features`
    classes_: np.ndarray
    choices_: dict[str, Any]  # only if `fit` chooses something

    def check(self, tokens: tuple[int, int] | None) -> None:
        """Refuse a network, given its `tokens`, whose features this classifier cannot read."""

    def uses_gram(self, n_train: int) -> bool:
        return False

    def fit_bytes(self, n: int, n_features: int, n_classes: int, dense: bool) -> float:
        """Peak memory beyond the features or the Gram matrix that it is given."""
        return 8.0 * n_features * n_classes

    def fit(self, X: Any, y: np.ndarray) -> Self:
        raise NotImplementedError

    def scores(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def fit_gram(self, gram: Gram, y: np.ndarray) -> Self:
        raise NotImplementedError

    def scores_gram(self, products: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        """None unless the scores stand for probabilities."""
        return None

    def contributions(
        self, x: np.ndarray, column: int, combined: Combined, products: Products
    ) -> Contributions:
        """What each feature of one sample adds to a class's score, and the intercept if the
        score is their sum plus that."""
        return None

    def labels_of(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_[scores.argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
        return self.labels_of(self.scores(X))

    def predict_gram(self, products: np.ndarray) -> np.ndarray:
        return self.labels_of(self.scores_gram(products))


class ForeignClassifier(Classifier):
    """Any object with `fit` and `predict`. Its scores only mark the class that it predicts."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classifier.fit(X, y)
        self.classes_, self.choices_ = np.unique(y), getattr(self.classifier, "choices_", {})
        return self

    def scores(self, X: Any) -> np.ndarray:
        predicted = np.ravel(self.classifier.predict(X))
        if len(predicted) != X.shape[0] or not np.isin(predicted, self.classes_).all():
            raise InputError(
                f"{type(self.classifier).__name__}.predict must give one of the training labels "
                "for each image"
            )
        return (predicted[:, None] == self.classes_).astype(np.float32)
