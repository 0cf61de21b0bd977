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
    invariant: bool = False  # to the turns and flips that the network describes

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
    def cells(self) -> tuple[int, str] | None:
        """PatchNet's one grid and its pooling; None for any other network."""
        if self.network["name"] != "patchnet":
            return None
        grid, pooling = self.network["grid"], self.network["pooling"]
        return (grid, pooling) if isinstance(grid, int) and isinstance(pooling, str) else None

    @property
    def filters_key(self) -> str:
        """Equal for members whose features come from one pass over the images."""
        shared = {"grid": None, "pooling": None} if self.cells else {}
        return digest([self.size, self.network | shared])


def sources_of(
    members: Sequence[Member], channels: int, random_state: int
) -> tuple[list[Source], list[Slot]]:
    """Unfitted sources, and where each member's cosines are."""
    keys = [member.filters_key for member in members]
    sources: list[Source] = []
    slots: dict[tuple[str, Any], Slot] = {}
    for key in dict.fromkeys(keys):
        alike = [member for member, own in zip(members, keys, strict=True) if own == key]
        shape, settings = (*alike[0].size, channels), alike[0].network
        sections = sorted({member.cells for member in alike if member.cells})
        if sections:
            grids, poolings = map(list, zip(*sections, strict=True))
            settings = settings | {"grid": grids, "pooling": poolings}
        slots |= {(key, cells): (len(sources), n) for n, cells in enumerate(sections or [None])}
        network = build_network(settings, shape, random_state)
        kind = GramSource if network.has_direct_gram(shape) else FeatureSource
        sources.append(kind(network, shape, len(sections) or 1))
    return sources, [slots[key, member.cells] for key, member in zip(keys, members, strict=True)]
