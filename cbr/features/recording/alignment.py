"""Lining up short spectra that differ by a shift along their axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.features.recording.spectra import TINY, fast_length

BEND, JUMP = 0.01, 1.0  # costs of one step and of a leap, against what a usual frame scores
RAMPS, ROUNDS = 25, 4


def best_shifts(frames: np.ndarray, reach: int, least_gain: float = 0) -> np.ndarray:
    """The shift of each of frames × views × log frequency that best lines it up with the rest.

    They are all zero unless they multiply the frames' agreement by `least_gain`.
    """
    count, width = len(frames), frames.shape[2]
    size = fast_length(1.25 * (width + reach))
    spectra = np.fft.rfft(frames, size, norm="forward")
    moved = sliding_window_view(np.pad(frames, ((0, 0), (0, 0), (reach, reach))), width, axis=2)

    def lined_up(shifts: np.ndarray, every: int = 1) -> np.ndarray:
        centred = shifts - (shifts.max() + shifts.min()) // 2
        return moved[np.arange(0, count, every), :, reach + centred[::every]]

    def scores(templates: np.ndarray) -> np.ndarray:
        products = (spectra * np.fft.rfft(templates, size, norm="forward").conj()).sum(axis=1)
        return np.fft.irfft(products, size)[:, np.arange(-reach, reach + 1)]

    def agreement(shifts: np.ndarray) -> float:
        return float(np.sum(lined_up(shifts, count // 20 + 1).sum(axis=0) ** 2))

    # The clearest frame can lead through steps; a ramp needs no frame to be clear.
    led = _best_path(scores(frames[np.sum(frames**2, axis=(1, 2)).argmax()]))
    ramps = np.outer(np.linspace(-reach, reach, RAMPS), np.linspace(-0.5, 0.5, count))
    path = max([led, *np.rint(ramps).astype(int)], key=agreement)
    unshifted = agreement(0 * path)
    if agreement(path) < least_gain**0.25 * unshifted:  # the rounds will not make up for that
        return np.zeros(count)
    for _ in range(ROUNDS):
        each = lined_up(path)
        others = scores(each.sum(axis=0) - each)
        before, path = path, _best_path(others)
        if not np.ptp(path - before):
            break
    if agreement(path) < least_gain * unshifted:
        return np.zeros(count)
    left, top, right = (
        others[np.arange(count), (path + offset).clip(0, 2 * reach)] for offset in (-1, 0, 1)
    )
    between = (right - left) / np.maximum(2 * (2 * top - left - right), TINY)
    shifts: np.ndarray = path - reach + between.clip(-0.5, 0.5)
    return shifts


def _best_path(scores: np.ndarray) -> np.ndarray:
    """Viterbi's path through frames × shifts, paying for each step, and at most for a leap."""
    scores = scores / (np.median(scores.max(axis=1) - np.median(scores, axis=1)) + TINY)
    slope = BEND * np.arange(scores.shape[1])
    totals = [scores[0]]
    for row in scores[1:]:
        from_below = np.maximum.accumulate(totals[-1] + slope) - slope
        from_above = np.maximum.accumulate((totals[-1] - slope)[::-1])[::-1] + slope
        totals.append(row + np.maximum(from_below, from_above).clip(totals[-1].max() - JUMP))
    path = [int(totals[-1].argmax())]
    for total in reversed(totals[:-1]):
        path.append(int(np.argmax(total - np.minimum(np.abs(slope - slope[path[-1]]), JUMP))))
    return np.array(path[::-1])
