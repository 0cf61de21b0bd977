"""Convolutional networks whose filters are solved in closed form.

The estimators named in `__all__` are the public Python API. They are imported on first use, so
that the command line starts without the numerical stack.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "PCANet": "repro.networks.single_view",
    "TFNet": "repro.networks.single_view",
    "HybridNet": "repro.networks.single_view",
    "CCANet": "repro.networks.two_view",
    "ODMTCNet": "repro.networks.two_view",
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
