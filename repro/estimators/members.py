"""The kernels of an average: what each is made of, and which of them share a network."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from repro.estimators.kernel_sources import FeatureSource, GramSource, Source
from repro.estimators.shared_features import build_network
from repro.heads.ridge.similarity import KERNELS
from repro.support.components import Settings, has_target, resolved
from repro.support.errors import InputError, require_integers, unknown
from repro.support.files import digest

Slot = tuple[int, int]  # the numbers of a source and of its section


@dataclass(frozen=True)
class Member:
    """A kernel on one network's features of the images, resized to `size`."""

    size: tuple[int, ...]  # height and width
    network: Settings  # with every default spelt out
    kernel: str = "rbf"
    invariant: bool = False  # to mirroring, for a network that also describes the mirror image

    @classmethod
    def of(cls, settings: Any) -> Self:
        """From a user's or a model file's settings."""
        if not (isinstance(settings, dict) and {"size", "network"} <= settings.keys()):
            raise InputError(f"a member is {settings}: give each a size and a network")
        names = [field.name for field in fields(cls)]
        if strange := [key for key in settings if key not in names]:
            raise unknown("setting of a member", strange[0], names)
        size = require_integers("size", settings["size"], "give [height, width]")
        if len(size) != 2:
            raise InputError(f"size={list(size)} is not allowed: give [height, width]")
        network = settings["network"]
        if not isinstance(network, dict) or "name" not in network or has_target(network):
            raise InputError("a member's network is one of the package's, as in {name: patchnet}")
        checked: Settings = {"size": size, "network": resolved("network", network)}
        member = cls(**settings | checked)
        if member.kernel not in KERNELS:
            raise unknown("kernel", member.kernel, KERNELS)
        return member

    def settings(self) -> Settings:
        return vars(self) | {"size": list(self.size)}

    @property
    def grid(self) -> int:
        """PatchNet's one grid; 0 for any other network."""
        grid = self.network["grid"] if self.network["name"] == "patchnet" else 0
        return grid if isinstance(grid, int) else 0

    @property
    def filters_key(self) -> str:
        """Equal for members whose features come from one pass over the images."""
        return digest([self.size, self.network | ({"grid": None} if self.grid else {})])


def sources_of(
    members: Sequence[Member], channels: int, random_state: int
) -> tuple[list[Source], list[Slot]]:
    """Unfitted sources, and where each member's cosines are."""
    keys = [member.filters_key for member in members]
    sources: list[Source] = []
    slots: dict[tuple[str, int], Slot] = {}
    for key in dict.fromkeys(keys):
        alike = [member for member, own in zip(members, keys, strict=True) if own == key]
        first, grids = alike[0], sorted({member.grid for member in alike})
        slots |= {(key, grid): (len(sources), section) for section, grid in enumerate(grids)}
        shape, settings = (*first.size, channels), first.network
        network = build_network(
            settings | {"grid": grids} if first.grid else settings, shape, random_state
        )
        kind = GramSource if network.has_direct_gram(shape) else FeatureSource
        sources.append(kind(network, shape, len(grids)))
    return sources, [slots[key, member.grid] for key, member in zip(keys, members, strict=True)]
