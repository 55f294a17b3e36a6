"""The one way in which functions are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, without the GIL, so that plain threads can share the work."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return numba.njit(function, **options)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be reordered into vector lanes, which changes their last bits."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inlined(function: Callable[..., Any]) -> Any:
    """A step of a kernel's inner loop, too small to pay for a call."""
    return kernel(function, forceinline=True)
