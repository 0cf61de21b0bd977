"""Building views, networks and classifiers from settings: a `name` from here, or any `_target_`."""

import inspect
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import Any

from repro.errors import InputError, unknown

Settings = dict[str, Any]

NAMED = {
    "views": {
        "plain": "repro.views.pixels:plain",
        "unit_range": "repro.views.pixels:unit_range",
        "unit_length": "repro.views.pixels:unit_length",
        "channels": "repro.views.pixels:channels",
        "lbp": "repro.views.lbp:lbp",
        "wavelet": "repro.views.wavelet:wavelet",
        "deep": "repro.views.deep:deep",
    },
    "network": {
        "pcanet": "repro.networks.single_view:PCANet",
        "tfnet": "repro.networks.single_view:TFNet",
        "hybridnet": "repro.networks.single_view:HybridNet",
        "ccanet": "repro.networks.two_view:CCANet",
        "odmtcnet": "repro.networks.two_view:ODMTCNet",
        "pcanet-plus": "repro.baselines.pcanet_plus:PCANetPlus",
        "pcanet-ii": "repro.baselines.pcanet_ii:PCANetII",
        "deep-nmf": "repro.baselines.deep_nmf:DeepSemiNMF",
        "pixels": "repro.baselines.projections:Pixels",
        "2dpca": "repro.baselines.projections:TwoDPCA",
        "2dlda": "repro.baselines.projections:TwoDLDA",
        "cca": "repro.baselines.projections:CCA",
        "2dcca": "repro.baselines.projections:TwoDCCA",
    },
    "classifier": {
        "nearest": "repro.classify.inner_product:NearestNeighbour",
        "ridge": "repro.classify.inner_product:Ridge",
        "svm": "repro.classify.svm:LinearSVM",
        "softmax": "repro.classify.attention:Softmax",
        "attention": "repro.classify.attention:Attention",
    },
}


def targets(settings: Any, kind: str = "") -> Iterator[str]:
    """Everything that a cell's settings, at any depth, have imported by name, as "module:name"."""
    if not isinstance(settings, dict):
        return
    if target := settings.get("_target_") or NAMED.get(kind, {}).get(str(settings.get("name"))):
        yield target
    for key, value in settings.items():
        yield from targets(value, "classifier" if kind == "classifiers" else key)


def find(kind: str, settings: Settings) -> Callable[..., Any]:
    if "_target_" not in settings and settings.get("name") not in NAMED[kind]:
        raise unknown(kind, settings.get("name"), NAMED[kind])
    target = settings.get("_target_") or NAMED[kind][settings["name"]]
    try:
        return resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{kind}._target_={target} cannot be imported ({error}): install or correct it"
        ) from error


def build(kind: str, settings: Settings, *inputs: Any, **context: Any) -> Any:
    """Call the component with its settings, and with what of `context` its signature names."""
    component = find(kind, settings)
    accepted = inspect.signature(component).parameters
    options = {key: value for key, value in settings.items() if key not in ("name", "_target_")}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in options.keys() - accepted.keys():
            raise unknown(f"setting of {kind} {component.__name__}", key, accepted)
    return component(*inputs, **{k: v for k, v in context.items() if k in accepted} | options)
