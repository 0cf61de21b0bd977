"""The `repro` command as a process of its own."""

import gc
import sys

from repro.cli import main
from repro.support.process import LazyImports

# SciPy and scikit-learn import these, which would be a third of a small command's time.
SELDOM_USED = (
    *("numpy.f2py", "numpy.testing"),
    *("scipy.stats", "scipy.optimize", "scipy.ndimage", "scipy.fft"),
)


def run() -> None:
    # Importing the libraries and compiling make millions of objects and little garbage. At its
    # usual pace the collector spends a second on them, and some more at exit.
    gc.set_threshold(500_000)
    sys.meta_path.insert(0, LazyImports(*SELDOM_USED))
    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
