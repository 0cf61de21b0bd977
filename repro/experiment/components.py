"""Building views, networks and classifiers from settings: a short `name`, or any `_target_`."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import invalidate_caches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from repro.errors import InputError, unknown
from repro.registry import NAMED

Settings = dict[str, Any]


def search_working_folder() -> None:
    """Let `_target_` name a module in the working folder. Installed modules come first."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    invalidate_caches()


def targets(settings: Any, kind: str = "") -> Iterator[str]:
    """Everything that a cell's settings, at any depth, have imported by name, as "module:name"."""
    if isinstance(settings, list):
        for item in settings:
            yield from targets(item, kind)
    elif kind == "learner" and isinstance(settings, str) and settings in NAMED[kind]:
        yield NAMED[kind][settings]
    elif isinstance(settings, dict):
        if target := settings.get("_target_") or NAMED.get(kind, {}).get(str(settings.get("name"))):
            yield target
            if str(target).endswith("Cascade") and "learner" not in settings:
                yield NAMED["learner"]["pca"]
        for key, value in settings.items():
            yield from targets(value, "classifier" if kind == "classifiers" else key)


def find(kind: str, settings: Settings) -> Callable[..., Any]:
    if "_target_" in settings:
        search_working_folder()
    elif not isinstance(settings.get("name"), str) or settings["name"] not in NAMED[kind]:
        raise unknown(kind, settings.get("name"), NAMED[kind])
    target = settings["_target_"] if "_target_" in settings else NAMED[kind][settings["name"]]
    try:
        return resolve_name(str(target))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{kind}._target_={target} cannot be imported ({error}): install or correct it"
        ) from error


def build(kind: str, settings: Settings, *inputs: Any, **context: Any) -> Any:
    """Call the component with its settings, and with what of `context` its signature names."""
    component = find(kind, settings)
    options = _options(kind, component, settings, ("name", "_target_"))
    accepted = inspect.signature(component).parameters
    return component(*inputs, **{k: v for k, v in context.items() if k in accepted} | options)


def _options(place: str, component: Any, settings: Settings, own: tuple[str, ...]) -> Settings:
    options = {key: value for key, value in settings.items() if key not in own}
    accepted = _parameters(component) if options else None
    if accepted is not None and not any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
        for key in options.keys() - accepted.keys():
            name = getattr(component, "__name__", type(component).__name__)
            raise unknown(f"setting of {place} {name}", key, accepted)
    return {key: _nested(f"{place}.{key}", value) for key, value in options.items()}


def _parameters(component: Any) -> dict[str, inspect.Parameter] | None:
    try:
        return dict(inspect.signature(component).parameters)
    except (TypeError, ValueError):  # NumPy's ufuncs have no signature
        return None


def _nested(place: str, value: Any) -> Any:
    """A `_target_` inside a component's settings, as Hydra instantiates it. But a function that
    still lacks arguments, such as a learner, is passed on uncalled even without `_partial_`."""
    if isinstance(value, list):
        return [_nested(place, item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        return {key: _nested(f"{place}.{key}", item) for key, item in value.items()}
    component = find(place, value)
    options = _options(place, component, value, ("_target_", "_partial_"))
    if value.get("_partial_", not inspect.isclass(component) and _lacks(component, options)):
        return partial(component, **options) if options else component
    try:
        return component(**options)
    except TypeError as error:
        raise InputError(f"{place}._target_={value['_target_']} cannot be made: {error}") from error


def _lacks(function: Any, options: Settings) -> bool:
    parameters = _parameters(function)
    return parameters is None or any(
        p.default is p.empty and p.kind is not p.VAR_KEYWORD and name not in options
        for name, p in parameters.items()
    )
