"""Preprocessing of signals, which come as row, channel, sample. All of it exports to ONNX."""

import numpy as np

WAVELET = "db4"
STATISTICS = (
    *("mean", "peak", "rms", "sd", "skewness", "kurtosis"),
    *("crest factor", "shape factor", "impulse factor", "margin factor"),
)


def untransformed(x: np.ndarray) -> np.ndarray:
    return x


def spectrum(x: np.ndarray) -> np.ndarray:
    """The mean, then the amplitude at each frequency."""
    amplitudes = np.abs(np.fft.rfft(_from_start(x), axis=2))[:, :, 1:] * (2 / x.shape[2])
    return np.concatenate([_mean(x), amplitudes], axis=2)


def wavelet_detail(x: np.ndarray, level: int) -> np.ndarray:
    return _halved(wavelet_approximation(_from_start(x), level - 1), "dec_hi")


def wavelet_approximation(x: np.ndarray, level: int = 3) -> np.ndarray:
    for _ in range(level):
        x = _halved(x, "dec_lo")
    return x


def statistics(x: np.ndarray) -> np.ndarray:
    """`cycle_statistics` of every channel at once. A zero denominator gives NaN."""
    count = x.shape[2]
    deviation = _from_start(x) - _mean(_from_start(x))
    square, size = np.square(deviation), np.abs(x)
    sd = np.sqrt(_mean(square) * (count / (count - 1)))
    peak, rms = size.max(axis=2, keepdims=True), np.sqrt(_mean(np.square(x)))
    skewness = _mean(square * deviation) / (_mean(square) * sd)
    kurtosis = _mean(np.square(square)) / (_mean(square) * np.square(sd))
    factors = [peak / rms, rms / _mean(size), peak / _mean(size)]
    margin = peak / np.square(_mean(np.sqrt(size)))
    return np.concatenate([_mean(x), peak, rms, sd, skewness, kurtosis, *factors, margin], axis=2)


def _mean(x: np.ndarray) -> np.ndarray:
    return x.mean(axis=2, keepdims=True)


def _from_start(x: np.ndarray) -> np.ndarray:
    """A constant channel becomes exactly zero, not rounding noise that scaling would blow up."""
    return x - x[:, :, :1]


def _halved(x: np.ndarray, which: str) -> np.ndarray:
    """One level of the periodic wavelet transform. An odd length repeats its last sample."""
    import pywt

    taps, length = np.array(getattr(pywt.Wavelet(WAVELET), which)), x.shape[2]
    even = length + length % 2
    read = (np.arange(0, even, 2)[:, None] + len(taps) // 2 - np.arange(len(taps))) % even
    return np.take(x, np.minimum(read, length - 1), axis=2) @ taps
