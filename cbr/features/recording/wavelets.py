"""Normalised wavelet peaks, after Olsson, Funk and Xiong (2004)."""

import numpy as np
import pywt

from casebase.errors import InputError


def wavelet_peaks(
    samples: np.ndarray, wavelet: str = "db4", levels: int = 6, by_sd: bool = False
) -> np.ndarray:
    """The largest coefficient of each detail level, finest first, scaled to unit length.

    Parameters
    ----------
    samples
        One channel.
    wavelet
        Any discrete wavelet of PyWavelets.
    levels
        How many. Level j covers about rate/2^(j+1) to rate/2^j; a short signal gives fewer.
    by_sd
        Divide the peaks by the signal's standard deviation, not by their norm.
    """
    x = np.asarray(samples, dtype=float).ravel()
    levels = min(levels, pywt.dwt_max_level(len(x), wavelet))
    if levels < 1:
        raise InputError(f"{len(x)} samples are too few for wavelet peaks; record for longer.")
    if not np.ptp(x) > 0:
        raise InputError("The recording is silent; check the sensor and record again.")
    details = pywt.wavedec(x - x.mean(), wavelet, mode="periodization", level=levels)[:0:-1]
    peaks = np.array([np.abs(detail).max() for detail in details])
    return peaks / (x.std() if by_sd else np.linalg.norm(peaks))
