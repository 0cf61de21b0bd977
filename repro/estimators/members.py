"""The kernels of an average: what each is made of, and which of them share a network."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from repro.estimators.kernel_sources import FeatureSource, GramSource, Source
from repro.features.base import Network
from repro.features.foreign import as_network
from repro.features.patchnet.network import PatchNet
from repro.heads.ridge.similarity import KERNELS
from repro.support.components import Settings, build, has_target, settings_of
from repro.support.errors import InputError, require_integers, require_known

Slot = tuple[int, int]  # the numbers of a source and of its section


@dataclass
class Member:
    """A kernel on one network's features of the images, resized to `size`.

    The network is never fitted itself. If its `random_state` is None, it gets the average's.
    """

    size: tuple[int, ...]  # height and width
    network: Network = field(compare=False)
    kernel: str = "rbf"
    invariant: bool = False  # to the rotations and flips that the network describes
    channels: tuple[int, ...] | None = None  # the first of one view, and the one after its last
    described: Settings = field(init=False, repr=False)  # the network, with every default spelt out

    def __post_init__(self) -> None:
        self.described = settings_of("network", self.network)

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a user's or a model file's settings, unless it is a member already."""
        if isinstance(given, cls):
            return given
        if not (isinstance(given, dict) and {"size", "network"} <= given.keys()):
            raise InputError(f"a member is {given}: give each a size and a network")
        require_known("setting of a member", given, (f.name for f in fields(cls) if f.init))
        size = require_integers("size", given["size"], "give [height, width]")
        network = given["network"]
        if len(size) != 2:
            raise InputError(f"size={list(size)} is not allowed: give [height, width]")
        if isinstance(network, dict) and not has_target(network):
            network = build("network", network, random_state=None)
        if not hasattr(network, "transform"):
            raise InputError("a member's network is a transformer, as in {name: patchnet}")
        require_known("kernel", [given.get("kernel", "rbf")], KERNELS)
        checked: Settings = {"size": size, "network": as_network(network)}
        if (channels := given.get("channels")) is not None:
            if not (np.shape(channels) == (2,) and 0 <= channels[0] < channels[1]):
                raise InputError(f"channels={channels} is not allowed: give [start, stop]")
            checked["channels"] = tuple(map(int, channels))
        return cls(**given | checked)

    def settings(self) -> Settings:
        network = {"size": list(self.size), "network": self.described}
        view = {"channels": list(self.channels)} if self.channels else {}
        return network | {"kernel": self.kernel, "invariant": self.invariant} | view

    @property
    def cells(self) -> tuple[int, str] | None:
        """PatchNet's one grid and its pooling; None for any other network."""
        if type(self.network) is not PatchNet:
            return None
        grid, pooling = self.network.grid, self.network.pooling
        return (grid, pooling) if isinstance(grid, int) and isinstance(pooling, str) else None

    @property
    def filters_key(self) -> str:
        """Equal for members whose features come from one pass over the images."""
        any_cells = {"grid": 0, "pooling": 0} if self.cells else {}
        return repr([self.size, self.channels, self.described | any_cells])


def sources_of(
    members: Sequence[Member], channels: int, random_state: int = 0
) -> tuple[list[Source], list[Slot]]:
    """Unfitted sources, and where each member's cosines are."""
    keys = [member.filters_key for member in members]
    sources: list[Source] = []
    slots: dict[tuple[str, Any], Slot] = {}
    for key in dict.fromkeys(keys):
        alike = [member for member, other in zip(members, keys, strict=True) if other == key]
        start, stop = alike[0].channels or (0, channels)
        if stop > channels:
            raise InputError(f"a member reads channel {stop - 1}, which the images lack")
        shape, network = (*alike[0].size, stop - start), deepcopy(alike[0].network)
        if sections := sorted({member.cells for member in alike if member.cells}):
            grids, poolings = map(list, zip(*sections, strict=True))
            network.set_params(grid=grids, pooling=poolings)
        if getattr(network, "random_state", 0) is None:
            network.set_params(random_state=random_state)
        network.check(shape)
        slots |= {(key, cells): (len(sources), n) for n, cells in enumerate(sections or [None])}
        kind = GramSource if network.has_direct_gram(shape) else FeatureSource
        sources.append(kind(network, shape, len(sections) or 1, start))
    return sources, [slots[key, member.cells] for key, member in zip(keys, members, strict=True)]
