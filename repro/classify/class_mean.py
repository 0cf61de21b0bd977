"""The head for few and unbalanced images, where the SVM favours the large classes."""

from repro.classify.kernel_ridge import KernelRidge


class ClassMean(KernelRidge):
    """Linear ridge regression onto the classes, then the cosine to each class's mean output.

    Parameters
    ----------
    alpha, mirrored
        As in `KernelRidge`.
    """

    kernel, head = "linear", "class-mean"
    scores_are = "products with each class's mean direction"

    def __init__(self, alpha: float | None = 0.01, mirrored: bool = False) -> None:
        self.alpha = alpha
        self.mirrored = mirrored


COMPONENT = ClassMean
