"""What AutoNet may choose from: one list for all data, in three sizes."""

from dataclasses import dataclass
from itertools import product
from math import sqrt

from repro.classify.regression.fit import MOST_EXACT
from repro.classify.regression.similarity import KERNELS

SMALLEST_SIDE = 24  # smaller images are enlarged, or a patch would cover most of one
NARROWEST = 12
COLOUR_SHRINK = 0.75  # PatchNet's cost grows with the channels, so it sees colour images smaller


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


@dataclass(frozen=True)
class Source:
    """One network on images of one size."""

    family: str  # "patchnet" or "pcanet"
    height: int
    width: int
    overlap: float = 0.0  # of PCANet's blocks
    block_size: int = 0


@dataclass(frozen=True)
class Candidate:
    """One kernel."""

    source: Source
    grid: int  # PatchNet's cells a side; 0 for PCANet
    kernel: str
    mirror: bool

    def __str__(self) -> str:
        source = self.source
        size = f"at {source.height}×{source.width} pixels"
        kernel = "a linear kernel" if self.kernel == "linear" else "an RBF kernel"
        if source.family == "pcanet":
            return f"PCANet {size}, in blocks of {source.block_size}, with {kernel}"
        mirror = " that treats mirror images alike" if self.mirror else ""
        return f"PatchNet {size}, on a {self.grid}×{self.grid} grid, with {kernel}{mirror}"


def candidates(effort: Effort, shape: tuple[int, ...], n_images: int) -> list[Candidate]:
    """For `n_images` of shape (h, w, channels). The first is taken if none can be validated.

    On large sets, PCANet would need the whole Gram matrix, and a linear kernel that wins on the
    searched part would lose on the whole. Both are left out there.
    """
    large, found = n_images > MOST_EXACT, []
    for side, blocks, overlap in () if large else effort.blocks:
        h, w = _scaled(shape, side)
        block_size = min(h, w, max(4, round(sqrt(h * w) / blocks)))
        source = Source("pcanet", h, w, overlap, block_size)
        found += [Candidate(source, 0, kernel, False) for kernel in KERNELS]
    for side, grids in effort.grids.items():
        source = Source("patchnet", *_scaled(shape, side * (COLOUR_SHRINK if shape[2] > 1 else 1)))
        variants = product(grids, ("rbf",) if large else KERNELS, (False, True))
        found += [Candidate(source, *variant) for variant in variants]
    return list(dict.fromkeys(found))


def _scaled(shape: tuple[int, ...], side: float) -> tuple[int, int]:
    """The shape with about side² pixels, or its own if that is smaller."""
    own = sqrt(shape[0] * shape[1])
    scale = max(SMALLEST_SIDE, min(side, own)) / own
    return max(NARROWEST, round(shape[0] * scale)), max(NARROWEST, round(shape[1] * scale))
