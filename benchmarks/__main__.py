"""usage: python -m benchmarks [NAME ...]"""

import sys

from threadpoolctl import threadpool_info

from benchmarks import commands, kernels, networks, patchnet, processors
from repro.experiment.environment import processor
from repro.support.errors import UnavailableError, unknown
from repro.support.resources import Limits

USUAL = (
    *(kernels.hashing, kernels.moments, kernels.gram),
    *(networks.pcanet, networks.kmeans, networks.orl, networks.scaling),
    patchnet.patchnet,
    processors.tables,
    *(commands.commands, commands.python_calls),
)
ON_REQUEST = (processors.tables_avx2, processors.targets, commands.caltech, commands.curet)


def main(names: list[str]) -> None:
    known = {benchmark.__name__: benchmark for benchmark in USUAL + ON_REQUEST}
    if strange := [name for name in names if name not in known]:
        sys.exit(str(unknown("benchmark", strange[0], known)))
    blas = {pool.get("architecture", pool["internal_api"]) for pool in threadpool_info()}
    print(f"{processor()}, {Limits.of().threads} cores, BLAS kernel {'/'.join(sorted(blas))}")
    print("Each line: the best time, the process's peak memory, and the ratio.")
    for benchmark in [known[name] for name in names] or USUAL:
        print(f"\n{benchmark.__doc__}", flush=True)
        try:
            benchmark()
        except UnavailableError as error:
            print(f"  skipped: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
