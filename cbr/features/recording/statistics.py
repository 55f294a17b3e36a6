"""Time-domain statistics. One whose denominator is zero is left out."""

import math

import numpy as np


def window_statistics(samples: np.ndarray) -> dict[str, float]:
    """The nine statistics that Hadi et al. (2023) use on bearing vibration.

    Parameters
    ----------
    samples
        One channel.
    """
    x = np.asarray(samples, dtype=float)
    mean, sd, rms, third, fourth = _moments(x)
    top = float(x.max())
    return _defined(
        {
            "max": top,
            "min": float(x.min()),
            "mean": mean,
            "sd": sd,
            "rms": rms,
            "skewness": _ratio(third, len(x) * sd**3),
            "kurtosis": _ratio(fourth, len(x) * sd**4) - 3,
            "crest": _ratio(top, rms),
            "form": _ratio(rms, mean),
        }
    )


def cycle_statistics(samples: np.ndarray, literal: bool = False) -> dict[str, float]:
    """The ten statistics of LiReD.

    Parameters
    ----------
    samples
        One channel.
    literal
        Use the published forms, which break down on a signal that swings about zero. By default the
        peak and the denominators of shape, impulse and margin use magnitudes.
    """
    x = np.asarray(samples, dtype=float)
    mean, sd, rms, third, fourth = _moments(x)
    size = x if literal else np.abs(x)
    peak, mean_size = float(size.max()), float(size.mean())
    mean_root = float(np.sqrt(size).mean()) if size.min() >= 0 else math.nan
    return _defined(
        {
            "mean": mean,
            "peak": peak,
            "rms": rms,
            "sd": sd,
            "skewness": _ratio(third, (len(x) - 1) * sd**3),
            "kurtosis": _ratio(fourth, (len(x) - 1) * sd**4),
            "crest": _ratio(peak, rms),
            "shape": _ratio(rms, mean_size),
            "impulse": _ratio(peak, mean_size),
            "margin": _ratio(peak, mean_root**2),
        }
    )


def _moments(x: np.ndarray) -> tuple[float, float, float, float, float]:
    """Mean, sample standard deviation, RMS, and the sums of cubed and fourth-power deviations."""
    mean = float(x.mean())
    deviation = x - mean if np.ptp(x) else np.zeros_like(x)
    square = deviation * deviation
    sd = math.sqrt(_ratio(float(square.sum()), len(x) - 1))
    return mean, sd, math.sqrt(x @ x / len(x)), float(square @ deviation), float(square @ square)


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


def _defined(values: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in values.items() if math.isfinite(value)}
