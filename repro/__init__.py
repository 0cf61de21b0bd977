"""Convolutional networks whose filters are solved in closed form.

The estimators named in `__all__` are the public Python API. They are imported on first use, so
that the command line starts without the numerical stack.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Cascade": "repro.networks.cascade",
    "PCANet": "repro.presets.pcanet",
    "TFNet": "repro.presets.tfnet",
    "HybridNet": "repro.presets.hybridnet",
    "CCANet": "repro.presets.ccanet",
    "ODMTCNet": "repro.presets.odmtcnet",
    "AttnHybridNet": "repro.classify.attn_hybridnet",
    "PatchNet": "repro.presets.patchnet",
    "AutoNet": "repro.auto.autonet",
    "load_model": "repro.model.loaded",
    "load_results": "repro.report.frame",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'repro' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
