"""What AutoNet may choose from: one list for all data, in three sizes."""

from dataclasses import dataclass
from itertools import product
from math import sqrt

from repro.estimators.members import Member
from repro.features.backbone import USUAL_SIDE
from repro.heads.ridge.fit import MOST_EXACT
from repro.heads.ridge.similarity import KERNELS
from repro.support.components import Settings, resolved
from repro.support.state import Shape

SMALLEST_SIDE = 24  # smaller images are enlarged, or a patch would cover most of one
NARROWEST = 12
LEVELS_SIDE = 32
COLOUR_SHRINK = 0.75  # PatchNet's cost grows with the channels, so it sees colour images smaller
PCANET: Settings = {"name": "pcanet", "patch_size": 5, "n_filters": [8, 8], "pooling": "entropy"}
# PatchNet's usual floor of 10 erases what is in shadow, as on Yale B.
PATCHNET: Settings = {"name": "patchnet", "mirror": True, "variance_floor": 0.1}


@dataclass(frozen=True)
class Effort:
    n_filters: int
    grids: dict[int, tuple[int, ...]]  # PatchNet's, by image side
    blocks: tuple[tuple[int, int, float], ...]  # PCANet's image side, blocks a side, and overlap
    search_images: int
    most_members: int  # kernels averaged


EFFORTS = {
    "quick": Effort(64, {43: (2, 4)}, ((32, 4, 0.0),), 500, 2),
    "normal": Effort(128, {32: (2, 4), 64: (1, 2, 4, 6)}, ((48, 3, 0.5), (64, 8, 0.0)), 1000, 3),
    "thorough": Effort(
        384,
        {32: (2, 4), 64: (1, 2, 4, 6), 128: (1, 2, 4)},
        ((48, 3, 0.5), (64, 4, 0.5), (64, 8, 0.0)),
        2500,
        4,
    ),
}


def candidates(
    effort: Effort, shape: Shape, n_images: int, levels: bool = True, backbone: str | None = None
) -> list[Member]:
    """For `n_images` of shape (h, w, channels). The first is taken if none can be validated.

    On large sets, PCANet would need the whole Gram matrix, and a linear kernel that wins on the
    searched part would lose on the whole. Both are left out there.
    """
    large, found = n_images > MOST_EXACT, []
    if backbone:
        network = resolved(
            "network", {"name": "backbone", "backbone": backbone, "side": USUAL_SIDE}
        )
        found += [
            Member(tuple(min(side, USUAL_SIDE) for side in shape[:2]), network, k) for k in KERNELS
        ]
    for side, blocks, overlap in () if large else effort.blocks:
        h, w = _scaled(shape, side)
        block_size = min(h, w, max(4, round(sqrt(h * w) / blocks)))
        network = resolved("network", PCANET | {"block_size": block_size, "overlap": overlap})
        found += [Member((h, w), network, kernel) for kernel in KERNELS]
    for side, grids in effort.grids.items():
        size = _scaled(shape, side * (COLOUR_SHRINK if shape[2] > 1 else 1))
        widths = {"n_filters": effort.n_filters, "cell_components": effort.n_filters}
        for grid, kernel, invariant in product(
            grids, ("rbf",) if large else KERNELS, (False, True)
        ):
            network = resolved("network", PATCHNET | widths | {"grid": grid})
            found.append(Member(size, network, kernel, invariant))
    for kernel in (("rbf",) if large else KERNELS) if levels else ():
        found.append(
            Member(_scaled(shape, LEVELS_SIDE), resolved("network", {"name": "levels"}), kernel)
        )
    return [member for number, member in enumerate(found) if member not in found[:number]]


def _scaled(shape: Shape, side: float) -> tuple[int, int]:
    """The shape with about side² pixels, or its own if that is smaller."""
    own = sqrt(shape[0] * shape[1])
    scale = max(SMALLEST_SIDE, min(side, own)) / own
    return max(NARROWEST, round(shape[0] * scale)), max(NARROWEST, round(shape[1] * scale))
