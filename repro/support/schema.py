"""Declaring settings with pydantic, and saying what is wrong with them in one line."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from repro.support.errors import InputError, unknown


def use(advice: str) -> WrapValidator:
    """Annotates a setting with what to use in place of a value that its type refuses."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except (ValidationError, TypeError):
            raise PydanticCustomError("refused", "", {"advice": f"use {advice}"}) from None

    return WrapValidator(validate)


def one_of(*choices: str) -> AfterValidator:
    """Annotates a setting that is null or one of these names."""

    def validate(value: Any) -> Any:
        if value is not None and value not in choices:
            raise PydanticCustomError("choice", "", {"choices": choices})
        return value

    return AfterValidator(validate)


def keys_like(key: str) -> WrapValidator:
    """Annotates a mapping, which null leaves empty, with a key that it might have."""

    def validate(value: Any, handler: Any) -> Any:
        if not isinstance(value, dict | None):
            raise PydanticCustomError("keys", "", {"key": key})
        return handler(value or {})

    return WrapValidator(validate)


Number = StrictInt | StrictFloat
Switch = Annotated[StrictBool | None, use("true or false")]
Count = Annotated[StrictInt, Field(ge=1), use("a whole number of 1 or more")]


class Schema(BaseModel):
    """Settings that refuse a key they lack, unless the subclass ignores extra ones."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _has_its_keys(cls, value: Any) -> Any:
        if cls.model_config.get("extra") == "forbid" and isinstance(value, dict):
            names = list(cls.model_fields)
            if others := [key for key in value if key not in names]:
                raise PydanticCustomError("key", "", {"key": others[0], "choices": names})
        return value

    @classmethod
    def read(cls, settings: Any, *place: str) -> Self:
        """`place` is where the settings stand, for the message."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise _explained(error.errors()[0], place) from None


def _explained(error: ErrorDetails, above: tuple[str, ...]) -> InputError:
    place, value = ".".join(map(str, (*above, *error["loc"]))), error["input"]
    context = error.get("ctx", {})
    match error["type"]:
        case "key":
            return unknown(f"key in {place}", context["key"], context["choices"])
        case "choice":
            return unknown(place, value, context["choices"])
        case "missing":
            return InputError(f"{place} is required: it cannot be left out")
        case "keys":
            meant = value if isinstance(value, str) else "..."
            advice = f"it takes keys, as in {place}.{context['key']}={meant}"
        case _:
            advice = context.get("advice", error["msg"].lower())
    return InputError(f"{place}={value} is not allowed: {advice}")
