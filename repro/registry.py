"""The short names of the package's own components, and where each lives. Nothing is imported.

A file of `presets/`, `filters/` or `classify/` with a line `COMPONENT = ...` is known by its own
name, with hyphens for underscores. Only files that hold several components are listed here.
"""

from pathlib import Path


def _discovered(package: str) -> dict[str, str]:
    return {
        path.stem.replace("_", "-"): f"repro.{package}.{path.stem}:COMPONENT"
        for path in sorted((Path(__file__).parent / package).glob("*.py"))
        if b"\nCOMPONENT = " in path.read_bytes()
    }


NAMED = {
    "views": {
        "plain": "repro.views.pixels:plain",
        "unit_range": "repro.views.pixels:unit_range",
        "unit_length": "repro.views.pixels:unit_length",
        "channels": "repro.views.pixels:channels",
        "lbp": "repro.views.lbp:lbp",
        "wavelet": "repro.views.wavelet:wavelet",
        "scattering": "repro.views.scattering:scattering",
        "deep": "repro.views.deep:deep",
    },
    "network": {
        **_discovered("presets"),
        "cascade": "repro.networks.cascade:Cascade",
        "images": "repro.networks.foreign:Images",
        "deep-nmf": "repro.baselines.deep_nmf:DeepSemiNMF",
        "pixels": "repro.baselines.projections:Pixels",
        "2dpca": "repro.baselines.projections:TwoDPCA",
        "2dlda": "repro.baselines.projections:TwoDLDA",
        "cca": "repro.baselines.projections:CCA",
        "2dcca": "repro.baselines.projections:TwoDCCA",
    },
    "learner": {
        **_discovered("filters"),
        "cca": "repro.filters.correlation:cca",
        "dca": "repro.filters.correlation:dca",
    },
    "classifier": {
        "nearest": "repro.classify.inner_product:NearestNeighbour",
        "ridge": "repro.classify.inner_product:Ridge",
        "svm": "repro.classify.svm:LinearSVM",
        "softmax": "repro.classify.attention:Softmax",
        "attention": "repro.classify.attention:Attention",
        **_discovered("classify"),
    },
}
