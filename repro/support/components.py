"""Building views, networks and classifiers from settings: a short `name`, or any `_target_`."""

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import invalidate_caches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from repro.support.errors import InputError, require_known, unknown
from repro.support.names import BACKBONE_SIDE, ESTIMATORS, NAMED, RETIRED

Settings = dict[str, Any]
REQUIRED = inspect.Parameter.empty
# What `build` offers to a component. The trial or the data decides these.
CONTEXT = ("random_state", "rng", "cache_dir", "balanced", "join_copies")
CLONE = (
    "repro.heads.base.seeded_clone"  # the `_target_` of a classifier that was given as an object
)
AUTONET_SIDE = 160
RESIZING = ("auto", "kernel-average", "best-kernel")  # classifiers that choose their own sizes
MAX_PIXELS = 2**29  # of a set that is read larger than usual, unasked


def search_working_folder() -> None:
    """Let `_target_` name a module in the working folder. Installed modules come first."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    invalidate_caches()


def _mappings(settings: Any, kind: str = "") -> Iterator[tuple[str, Settings]]:
    """Every mapping in a cell's settings, at any depth, with the key that it stands under."""
    if isinstance(settings, list):
        for item in settings:
            yield from _mappings(item, kind)
    elif isinstance(settings, dict):
        yield kind, settings
        for key, value in settings.items():
            yield from _mappings(
                value,
                "classifier" if kind == "classifiers" else "network" if key == "networks" else key,
            )


def named_in(settings: Settings) -> Iterator[tuple[str, str]]:
    """The kind and name of each of the package's components in a cell's settings."""
    for kind, mapping in _mappings(settings):
        if "_target_" not in mapping and str(mapping.get("name")) in NAMED.get(kind, {}):
            yield kind, mapping["name"]
            if kind == "classifier" and mapping.get("pretrained"):
                yield "network", "backbone"


def uses_outside_data(settings: Settings) -> bool:
    return not {("network", "backbone"), ("classifier", "probe")}.isdisjoint(named_in(settings))


def own_reading(settings: Settings) -> Settings:
    """The `dataset` of a cell or a model. Users' images are read as large as it can use them."""
    dataset = settings["dataset"]
    resizes = any(("classifier", name) in named_in(settings) for name in RESIZING)
    side = BACKBONE_SIDE if uses_outside_data(settings) else AUTONET_SIDE if resizes else None
    if not (side and dataset.get("own")) or dataset.get("size") or dataset.get("longest_side"):
        return dict(dataset)
    return {"most_pixels": MAX_PIXELS, **dataset, "longest_side": side}


def targets(settings: Settings) -> Iterator[str]:
    """Everything that a cell's settings have imported by name."""
    yield from (NAMED[kind][name] for kind, name in named_in(settings))
    yield from (
        str(mapping["_target_"]) for _, mapping in _mappings(settings) if mapping.get("_target_")
    )


def refuse_retired(classifier: Settings) -> None:
    if retired := [
        key for key in RETIRED.get(str(classifier.get("name")), ()) if key in classifier
    ]:
        raise InputError(
            f"classifier.{retired[0]} no longer acts on {classifier['name']}, whose softmax layer "
            "is now solved to convergence: remove the setting"
        )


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
    refuse_retired(settings)
    options = _options(kind, component, settings, ("name", "_target_"))
    accepted = inspect.signature(component).parameters
    return component(*inputs, **{k: v for k, v in context.items() if k in accepted} | options)


def defaults_of(kind: str, settings: Settings) -> Settings | None:
    """A component's arguments, each with its default or `REQUIRED`. None if it takes any."""
    arguments = list(inspect.signature(find(kind, settings)).parameters.values())
    if any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return None
    return {
        argument.name: list(value) if isinstance(value := argument.default, tuple) else value
        for argument in arguments[kind in ("views", "test") :]  # these get the images first
    }


def accepted_by(kind: str, settings: Settings) -> Settings | None:
    """`defaults_of`, or None if the component cannot be found: building it will say why."""
    try:
        return defaults_of(kind, settings) if kind in NAMED else None
    except InputError:
        return None


def resolved(kind: str, settings: Settings) -> Settings:
    """The settings with every default spelt out, so that a later default cannot change them."""
    defaults = (defaults_of(kind, settings) or {}).items()
    spelt = {
        name: value
        for name, value in defaults
        if name not in (*CONTEXT, "token_length") and value is not REQUIRED
    }
    return {"name": settings["name"]} | spelt | settings


def settings_of(kind: str, component: Any) -> Settings:
    """What `build` would make it of. A `random_state` of None is left to the context."""
    home = f"{type(component).__module__}:{type(component).__name__}"
    name = next((name for name, target in NAMED[kind].items() if target == home), None)
    if name is None:
        return {"object": repr(component)}
    arguments = {
        key: getattr(component, key) for key in inspect.signature(type(component)).parameters
    }
    kept = {key: v for key, v in arguments.items() if key not in CONTEXT or v is not None}
    return {"name": name} | {key: list(v) if isinstance(v, tuple) else v for key, v in kept.items()}


def has_target(settings: Settings) -> bool:
    """Whether they name code to import, at any depth."""
    return any("_target_" in mapping for _, mapping in _mappings(settings))


def require_storable(kind: str, settings: Settings) -> None:
    """A model file names only the package's own components, so loading one runs no other code."""
    if has_target(settings):
        raise InputError(f"a model file cannot hold {kind}._target_: use a name of the package's")
    component, name = find(kind, settings), settings["name"]
    if settings.get("weights") and kind != "views":  # a file that could be a pickle
        raise InputError(f"a model file cannot hold {kind}.weights: name them by {kind}.backbone")
    if not (name != "deep" if kind == "views" else getattr(component, "storable", False)):
        raise InputError(f"a model file cannot hold {kind}.name={name}: choose another")


def is_estimator(classifier: Settings | None) -> bool:
    """Whether a classifier reads the images themselves, and so needs no network."""
    classifier = classifier or {}
    return "_target_" not in classifier and classifier.get("name") in ESTIMATORS


def is_object(settings: Settings) -> bool:
    """Whether a cell's classifier was given from Python, so that no file can rebuild it."""
    classifier = settings.get("classifier", {})
    return classifier.get("_target_") == CLONE and not isinstance(classifier.get("estimator"), dict)


def has_head(settings: Settings) -> bool:
    """Whether a cell is a network under a head, so that other heads can share its features."""
    return "search" not in settings and not is_estimator(settings["classifier"])


def _options(place: str, component: Any, settings: Settings, reserved: tuple[str, ...]) -> Settings:
    options = {key: value for key, value in settings.items() if key not in reserved}
    if options:
        _check_names(place, component, options)
    return {key: _nested(f"{place}.{key}", value) for key, value in options.items()}


def _check_names(place: str, component: Any, options: Settings) -> None:
    accepted = _parameters(component)
    if accepted is None or any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
        return
    name = getattr(component, "__name__", type(component).__name__)
    require_known(f"setting of {place} {name}", options, accepted)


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
