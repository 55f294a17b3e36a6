"""The lines of a spectrum, put in order and evenly spaced."""

import numpy as np

from casebase.errors import InputError
from casebase.limits import MAX_LINES, MIN_LINES, check_limit
from casebase.read.rate import MOST_LOST

_WIDEST_GAP = 10  # lines
_MEND = "Export the whole spectrum, with all its lines."


def even_lines(
    name: str, axis: np.ndarray, values: np.ndarray, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The `axis` ascending in even steps, and the rows of `values` that go with it."""
    check_limit(name, len(axis), MAX_LINES, "lines", "Export it with fewer.")
    known = np.isfinite(axis) & ~np.isnan(values).any(axis=1)
    axis, values = axis[known], values[known]
    if len(axis) < MIN_LINES:
        raise InputError(
            f"{name} has {len(axis)} lines with an amplitude, where at least {MIN_LINES} are "
            f"needed. A list of peaks or bands does not show the floor between them. {_MEND}"
        )
    if axis.min() < 0:
        raise InputError(f"{name} has negative frequencies. Export a one-sided spectrum.")
    if axis[0] > axis[-1]:
        axis, values = axis[::-1], values[::-1]
    if (np.diff(axis) < 0).any() and len(np.unique(axis)) < 0.6 * len(axis):
        raise InputError(
            f"{name} holds several spectra, one below another. Give each a column or a file."
        )
    order = np.argsort(axis, kind="stable")
    axis, values = axis[order], values[order]
    even = np.linspace(axis[0], axis[-1], len(axis))
    steps = np.diff(axis)
    # Files round their frequencies, some so coarsely that neighbours read the same.
    slack = 0.45 * (even[1] - even[0]) if steps.all() else steps[steps > 0].min(initial=np.inf)
    if steps.any() and np.abs(axis - even).max() <= slack:
        return even, values
    return _resampled(name, axis, values, warnings)


def _resampled(
    name: str, axis: np.ndarray, values: np.ndarray, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    steps = np.diff(axis)
    step = steps[steps <= 1.5 * np.median(steps)].mean()
    count = (axis[-1] - axis[0]) / step + 1
    if not (abs(len(axis) / count - 1) <= MOST_LOST and steps.max() <= _WIDEST_GAP * step):
        raise InputError(
            f"{name}: its lines are from {steps.min():.3g} to {steps.max():.3g} apart, as in a "
            f"list of peaks, in octave bands or where rows are missing. {_MEND}"
        )
    even = np.linspace(axis[0], axis[-1], round(count))
    resampled = np.column_stack([np.interp(even, axis, column) for column in values.T])
    # Interpolation alone would shave the peaks.
    np.maximum.at(resampled, np.rint((axis - axis[0]) / (even[1] - even[0])).astype(int), values)
    warnings.append(f"{name} has missing or unevenly spaced lines, and was resampled.")
    return even, resampled
