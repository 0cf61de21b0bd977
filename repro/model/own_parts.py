"""Saving a cascade with a user's own learner or pooling function, and none of their code.

A learner leaves filters, and an elementwise pooling function a table of values. Both are arrays.
"""

from typing import Any

from repro.features.cascade.network import Cascade
from repro.features.cascade.pooling.whole_blocks import is_elementwise
from repro.support.components import Settings, build, find, has_target
from repro.support.errors import InputError
from repro.support.names import STORED


def as_stored(settings: Settings) -> Settings:
    """The settings with such functions named by text, which nothing imports."""
    network = settings["network"]
    if "_target_" in network or not has_target(network):
        return settings
    if not issubclass(find("network", network), Cascade):  # type: ignore[arg-type]
        return settings
    pooling = build("network", network).pooling
    needs_code = hasattr(pooling, "pool") or (callable(pooling) and not is_elementwise(pooling))
    if needs_code or network.get("between"):
        part = "pooling" if needs_code else "between"
        raise InputError(
            f"a model file holds no code, and network.{part} would need its own to predict: "
            "only a learner and an elementwise pooling function can be saved"
        )
    named = {part: _named(network[part]) for part in ("learner", "pooling") if part in network}
    return settings | {"network": network | named}


def _named(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_named, part))
    return f"{STORED}{part['_target_']}" if isinstance(part, dict) and "_target_" in part else part
