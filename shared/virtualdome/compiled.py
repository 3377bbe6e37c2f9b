"""Inner loops are Python functions that numba compiles on first use and caches on disk.

The cache notices changes to a kernel's own file only, so a kernel calls only kernels of that file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with strict IEEE arithmetic, on which watertight tracing and NaN tests depend."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, so that they use the processor's vector units."""
    flags = {"reassoc", "contract", "arcp", "nsz"}
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function))
