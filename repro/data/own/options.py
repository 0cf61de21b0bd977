"""The settings that say how own images are read. conf/dataset/custom.yaml explains each."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, StrictBool, StrictInt

from repro.support.errors import InputError, unknown
from repro.support.schema import Count, Schema, use

KEYS = ("image_key", "label_key", "group_key", "split_key")
FOR_FOLDERS = ("labels", "label_pattern")
FOR_IMAGE_FILES = (*FOR_FOLDERS, "group_pattern", "image_dir", "page", "skip_unreadable")
FOR_ARRAYS = ("stored_shape", "pixel_order")
USUAL_SIDE = 64
KEPT_IN_MODEL = ("views", "pixel_range", "page", "channels", *FOR_ARRAYS)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(name) from error
    return name


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(pattern) from error
    if groups != 1:
        raise ValueError(pattern)
    return pattern


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(pair)
    return pair


def _listed(value: Any) -> Any:
    names = value if isinstance(value, list) else [value]
    return [str(name) if isinstance(name, bool) else name for name in names]


Name = Annotated[str, Field(coerce_numbers_to_str=True)]  # YAML makes a number of "2024"
Key = Annotated[Name | None, use("the name of a column or an array")]
Index = Annotated[StrictInt, Field(ge=0)]
Level = StrictInt | Annotated[FiniteFloat, Field(strict=True)]
Range = Annotated[tuple[Level, Level], AfterValidator(_rising)]
Pattern = Annotated[
    Annotated[str, AfterValidator(_one_group)] | None,
    use("a regular expression with one group, in brackets"),
]


class Options(Schema):
    encoding: Annotated[
        str, AfterValidator(_encoding), use("an encoding such as utf-8, cp1252 or utf-16")
    ] = "utf-8"
    exclude: Annotated[
        tuple[Name, ...],
        BeforeValidator(_listed),
        use("a name or a list of names, such as [masks,*_old.png]"),
    ] = ()
    labels: Annotated[Literal["folders", "names"] | None, use("folders or names")] = None
    label_pattern: Pattern = None
    group_pattern: Pattern = None
    views: Annotated[
        Annotated[list[Count] | list[Name], Field(min_length=1)] | None,
        use("a list of names, such as [rgb,depth], or of channel counts, such as [3,1]"),
    ] = None
    longest_side: Annotated[Count, Field(ge=16), use("a whole number of 16 or more")] = USUAL_SIDE
    most_pixels: Annotated[Count | None, use("a whole number")] = None
    image_key: Key = None
    label_key: Key = None
    group_key: Key = None
    split_key: Key = None
    image_dir: Annotated[Name | None, use("a folder")] = None
    stored_shape: Annotated[
        Annotated[list[Count], Field(min_length=2, max_length=3)] | None, use("[height,width]")
    ] = None
    pixel_order: Annotated[Literal["rows", "columns"] | None, use("rows or columns")] = None
    pixel_range: Annotated[
        Range | list[Range | None] | None,
        use("[black,white], such as [0,4095], or a list with one for each view"),
    ] = None
    page: Annotated[Index | None, use("a whole number from 0")] = None
    channels: Annotated[
        Annotated[list[Index], Field(min_length=1)] | None,
        use("a list of channels, counted from 0, such as [3,0,1]"),
    ] = None
    skip_unreadable: Annotated[StrictBool, use("true or false")] = False
    groups: Annotated[StrictBool, use("true or false")] = True
    join_copies: Annotated[StrictBool, use("true or false")] = True
    balanced: Annotated[StrictBool, use("true or false")] = True
    _given: frozenset[str] = frozenset()

    @classmethod
    def of(cls, settings: dict[str, Any], inherited: dict[str, Any] | None = None) -> "Options":
        """`inherited` is how a model's training images were read; `settings` outrank it."""
        if "size" in settings:
            raise InputError("dataset.size has no effect, as a model has its own: remove it")
        if others := [name for name in settings if name not in cls.model_fields]:
            raise unknown("setting of dataset", others[0], ["path", "size", *cls.model_fields])
        given = {
            name: v
            for name, v in settings.items()
            if v is not None and v is not cls.model_fields[name].default
        }
        options = cls.read((inherited or {}) | given, "dataset")
        options._given = frozenset(given)
        if len(set(map(str.lower, options.view_names))) < len(options.view_names):
            raise InputError(f"dataset.views={options.views} names a view twice: remove one")
        return options

    @property
    def given(self) -> frozenset[str]:
        """The settings that the user gave for this command."""
        return self._given

    @property
    def view_names(self) -> list[str]:
        """Empty if `views` only counts channels."""
        return [view for view in self.views or [] if isinstance(view, str)]

    def or_set(self, setting: str) -> str:
        """Ends a message with a remedy, unless the user has tried that."""
        return "" if setting.partition("=")[0] in self.given else f", or set dataset.{setting}"

    def refuse(self, names: Iterable[str], source: str) -> None:
        """A setting either acts or is refused."""
        if idle := sorted(self.given.intersection(names)):
            raise InputError(f"dataset.{idle[0]} has no effect on {source}: remove it")
