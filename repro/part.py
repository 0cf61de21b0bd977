"""What networks and classifiers have in common: each hands a model file its own arrays."""

from collections.abc import Mapping
from typing import Any, ClassVar

Arrays = Mapping[str, Any]
Shape = tuple[int, ...]  # of one image: (h, w, channels)


class Part:
    """A part whose fitted state is plain arrays only has to list them in `stored`."""

    storable: ClassVar[bool] = False  # whether `arrays` holds all that a prediction needs
    stored: ClassVar[tuple[str, ...]] = ()  # fitted attributes, without their underscore
    folder: ClassVar[str]  # in the model file

    def arrays(self) -> dict[str, Any]:
        """By their names in the model file."""
        present = (name for name in self.stored if hasattr(self, f"{name}_"))
        return {f"{self.folder}/{name}": getattr(self, f"{name}_") for name in present}

    def restore(self, arrays: Arrays, shape: Shape) -> None:
        """Become fitted again from `arrays`. The network saw images of this shape."""
        for name in self.stored:
            if (array := arrays.get(f"{self.folder}/{name}")) is not None:
                setattr(self, f"{name}_", array if array.ndim else array.item())
