"""How kernels are compiled, for which processor, and how they are cached.

Numba's own cache sees edits to a kernel's file alone, fails where no folder is writable, and
trusts whatever it reads. This one is keyed by all the source that a kernel imports, and has a
checksum. Whatever goes wrong with it costs only the time to compile.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import config, serialize
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from repro.support.files import atomic, digest
from repro.support.fingerprint import fingerprint

CHECKSUM_BYTES = sha256().digest_size
NOT_IN_A_KERNEL = ("repro.support.files", "repro.support.fingerprint")


def has_features(*names: str) -> bool:
    """Of the processor compiled for: this one, unless NUMBA_CPU_FEATURES describes another."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return {f"+{name}" for name in names} <= set(features.split(","))


class _Cache(FunctionCache):
    """One file for each compiled signature, with no index for two processes to race for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.name = f"{function.__module__}.{function.__qualname__}"
        source = fingerprint(function.__module__, without=NOT_IN_A_KERNEL)
        self.version = source, numba.__version__, sys.version, bool(config.BOUNDSCHECK)

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = digest([*self.version, str(signature), *codegen.magic_tuple()])
        return Path(self.cache_path, f"{self.name}-{key[:16]}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would load all that it needs to compile
        try:
            stored = self._file(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, compiled = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum != sha256(compiled).digest():
            return None
        return self._impl.rebuild(context, pickle.loads(compiled))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            compiled = serialize.dumps(self._impl.reduce(result))
            with suppress(OSError), atomic(self._file(signature, result.codegen)) as file:
                file.write(sha256(compiled).digest() + compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, for a call from Python that releases the GIL."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel. LLVM inlines it, which compiles far sooner than Numba's own inlining.

    It allocates nothing, and so need not count references, which is slow in an inner loop.
    """
    return numba.njit(
        function,
        forceinline=True,
        _nrt=False,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )


@intrinsic
def keep_small(_: Any) -> Any:
    """Call this in a kernel to stop LLVM from unrolling, copying and vectorising its loops.

    On deep nests of loops that are vectorised by hand, that takes seconds and gains nothing.
    """
    return numba.types.none(), lambda context, builder, *_: builder.function.attributes.add(
        "optsize"
    )
