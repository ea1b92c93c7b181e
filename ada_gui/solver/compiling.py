"""numba's compiler, with its cache on disk wherever one can be kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(*signature: Any, **options: Any) -> Callable[[Function], Function]:
    """`njit` that releases the GIL. Where no folder is writable, each process compiles anew."""

    jit: Any = njit

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, jit(*signature, nogil=True, cache=True, **options)(function))
        except RuntimeError:  # numba's word for having nowhere to keep its cache
            return cast(Function, jit(*signature, nogil=True, **options)(function))

    return decorate
