"""Dynamic time warping of two series. Distance and radius mean what they mean in tslearn."""

import numpy as np
from numpy.typing import ArrayLike

from casebase.errors import InputError
from cbr.retrieve.search.checks import as_count, as_series
from cbr.retrieve.search.compiled import inlined, kernel

NO_BAND = 1 << 40
MOST_PATH_CELLS = 250_000_000


def dtw_distance(a: ArrayLike, b: ArrayLike, radius: int | None = None) -> float:
    """The root of the least summed squared difference.

    Parameters
    ----------
    a, b
        Series of the shape (length[, channels]).
    radius
        The warping band in samples. None allows any warping.

    Examples
    --------
    >>> dtw_distance([0, 0, 0], [1, 1, 1, 1])
    2.0
    """
    first, second = _as_pair(a, b)
    return _accumulate(first, second, *band(len(first), len(second), as_radius(radius)), 2)[1]


def dtw_path(a: ArrayLike, b: ArrayLike, radius: int | None = None) -> tuple[np.ndarray, float]:
    """The alignment, as rows of (step in a, step in b), and its distance.

    Parameters
    ----------
    a, b
        Series of the shape (length[, channels]).
    radius
        The warping band in samples. None allows any warping.

    Examples
    --------
    >>> path, distance = dtw_path([0, 5], [0, 0, 5])
    >>> path.tolist(), distance
    ([[0, 0], [0, 1], [1, 2]], 0.0)
    """
    first, second = _as_pair(a, b)
    low, high = band(len(first), len(second), as_radius(radius))
    if len(first) * (high - low) > MOST_PATH_CELLS:
        raise InputError(
            f"Aligning {len(first):,} steps with {len(second):,} would take over 2 GB. "
            "Pass a smaller radius, or resample the series."
        )
    totals, distance = _accumulate(first, second, low, high, len(first) + 1)
    path = [(len(first) - 1, len(second) - 1)]
    while path[-1] != (0, 0):
        i, j = path[-1]
        steps = (i - 1, j - 1), (i - 1, j), (i, j - 1)
        path.append(min(steps, key=lambda s: totals[s[0] + 1, s[1] - s[0] - low + 1]))
    return np.array(path[::-1]), distance


def as_radius(radius: int | None) -> int:
    return NO_BAND if radius is None else min(NO_BAND, as_count(radius, "radius", 0))


@inlined
def band(rows: int, columns: int, radius: int) -> tuple[int, int]:
    """The least and greatest j - i allowed: the radius, widened by the difference in length."""
    low, high = -radius - max(0, rows - columns), radius + max(0, columns - rows)
    return max(low, 1 - rows), min(high, columns - 1)


def _as_pair(a: ArrayLike, b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first = as_series(a, "a")
    return first, as_series(b, "b", first.shape[1])


@kernel
def _accumulate(
    a: np.ndarray, b: np.ndarray, low: int, high: int, kept: int
) -> tuple[np.ndarray, float]:
    """The least totals for the last `kept` steps of a, and the distance.

    Only the band is stored: (i, j) is at [(i + 1) % kept, j - i - low + 1].
    """
    totals = np.full((kept, high - low + 3), np.inf)
    totals[0, 1 - low] = 0.0
    for i in range(len(a)):
        above, row = totals[i % kept], totals[(i + 1) % kept]
        row[:] = np.inf
        left = np.inf
        for j in range(max(0, i + low), min(len(b), i + high + 1)):
            cost, at = 0.0, j - i - low + 1
            for channel in range(a.shape[1]):
                cost += (a[i, channel] - b[j, channel]) ** 2
            left = row[at] = cost + min(above[at], above[at + 1], left)
    return totals, np.sqrt(totals[len(a) % kept, len(b) - len(a) - low + 1])
