"""Order tracking: resampling a recording so that its shaft turns steadily.

A change of speed shifts every line by one distance along a logarithmic frequency axis. Without a
tachometer, the speed curve is the series of shifts that best lines up short spectra.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cbr.features.recording.alignment import best_shifts
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.lines import Lines, local_median
from cbr.features.recording.spectra import TINY, USABLE, Channel, fast_length

TOP_HZ = 1000.0  # higher lines smear within one frame
FRAME_SECONDS, FRAME_TURNS, FEWEST_FRAMES = 0.25, 4, 3
# Each pass: its frames against the first's, its step and its reach, both as logs of speed ratios.
PASSES = ((1, 0.004, 0.6), (1.5, 0.001, 0.03))
LEAST_AGREEMENT = 1.1  # of the shifted frames, against that of the frames as they stand
PAD = 2
MANY_FRAMES = 24  # from here on they overlap less
BANDS_FOLLOWED = 3  # the most impulsive ones
ALWAYS = 0.1  # the quantile over time of a line that never leaves its place, as hum does
MOST_LEAPS = 3  # more changes of pitch than this are a tune, or a track through noise
LEAP, LEAP_TIMES = 0.04, 60
STEADY = 0.008  # a smaller range of speeds blurs no line
# Any curve fitted to noise raises a few lines. A real one must gain more, in summed squared dB,
# and keep most of what was sharp without it.
LEAST_GAIN, KEPT = 600.0, 0.9
LINES_COMPARED, SEGMENT_SECONDS = 12, 2.5
OVERSAMPLING = 4


def speed_curve(
    channels: list[Channel], envelopes: list[Envelope], shaft: float | None
) -> np.ndarray | None:
    """The speed against its mean at even times; None if it is steady or cannot be followed."""
    seconds = channels[0].seconds
    frame = max(FRAME_SECONDS, FRAME_TURNS / shaft if shaft else 0)
    size = fast_length(2.4 * min(TOP_HZ, USABLE * channels[0].rate) * seconds)
    if seconds < FEWEST_FRAMES * frame or size * frame / seconds < 32:
        return None
    tones = np.array([_slowed(channel.lines[0], size) for channel in channels])
    bands = [pair for each in envelopes for pair in zip(each.kurtoses, each.spectra, strict=True)]
    bands.sort(key=lambda pair: -pair[0])
    impacts = np.array([_slowed(lines[0], size) for _, lines in bands[:BANDS_FOLLOWED]])
    views, rate = [view for view in (tones, impacts) if len(view)], size / seconds

    curve, leaps = np.ones(size), []
    for longer, step, reach in PASSES:
        first = longer == 1
        length = fast_length(min(longer * frame, seconds / FEWEST_FRAMES) * rate)
        overlap = 3 if size < MANY_FRAMES * length else 1.5
        starts = np.linspace(0, size - length, round(overlap * (size / length - 1)) + 1).astype(int)
        centres = np.interp(starts + length / 2, np.arange(size), _positions(curve, size))
        steadier = views if first else [at_steady_speed(view, curve) for view in views]
        frames = np.stack([_log_spectrogram(v, starts, length, step) for v in steadier], axis=1)
        frames = _weighted(frames, step, without_hum=first)
        shifts = step * best_shifts(frames, round(reach / step), first * LEAST_AGREEMENT)
        if first:
            leaps = [np.s_[round(a) : round(b)] for a, b in _leaps(centres, shifts)]
            # A bearing's slip moves its lines a little, and a stray frame or two may lie far off.
            runs = sliding_window_view(shifts, 5 if len(shifts) > 10 else 3)
            smoothed = np.convolve(shifts, np.ones(3) / 3, "valid"), np.median(runs, axis=1)
            if any(map(is_steady, smoothed)) or len(leaps) > MOST_LEAPS:
                return None
        curve *= np.exp(_through(centres, shifts, size))
    for leap in leaps:
        curve = _with_timed_leap(curve, leap, np.concatenate(views))
    curve /= curve.mean()
    # Hum is sharp in time and blurs in turns, so the impacts may carry the decision alone.
    before, after, new = np.transpose([_sharpness(view, curve, rate) for view in views])
    scopes = np.s_[:], np.s_[-1:]
    better = (new[s].sum() > LEAST_GAIN and after[s].sum() > KEPT * before[s].sum() for s in scopes)
    return curve if any(better) else None


def _weighted(frames: np.ndarray, step: float, without_hum: bool) -> np.ndarray:
    if without_hum:
        frames = frames - np.sort(frames, axis=0)[int(ALWAYS * len(frames))]
    # A low line is wide on this axis, and would outweigh the high ones that tell the speed best.
    weights = np.exp(step / 2 * np.arange(-frames.shape[2], 0), dtype=np.float32)
    weighted: np.ndarray = (frames - frames.mean(axis=2, keepdims=True)) * weights
    return weighted


def _with_timed_leap(curve: np.ndarray, leap: slice, rows: np.ndarray) -> np.ndarray:
    """Frames place a leap only roughly, and the lines split unless the turns are counted right."""
    steps = np.arange(len(curve))

    def leaping(at: float) -> np.ndarray:
        trial = curve.copy()
        trial[leap] = np.where(steps[leap] < at, curve[leap.start], curve[leap.stop])
        return trial

    def peakedness(trial: np.ndarray) -> float:
        steady = rows[:, np.rint(_positions(trial, len(trial))).astype(int)]
        lines = np.fft.rfft(np.diff(steady, append=steady[:, -1:]), 2 * len(trial), norm="forward")
        return float(np.log(np.sum((lines.real**2 + lines.imag**2) ** 2, axis=1) + TINY).sum())

    return max(map(leaping, np.linspace(leap.start, leap.stop, LEAP_TIMES)), key=peakedness)


def is_steady(curve: np.ndarray) -> bool:
    """For relative speeds, or their logs."""
    return bool(np.ptp(np.quantile(curve, [0.1, 0.9])) < STEADY)


def at_steady_speed(rows: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Each row sampled at equal angles, as many times; `curve` is the speed at even times."""
    length = rows.shape[1]
    size = fast_length(1.2 * length + 16)
    mirrored = np.pad(rows, ((0, 0), (0, size - length)), mode="reflect")
    fine = np.fft.irfft(np.fft.rfft(mirrored, norm="forward"), OVERSAMPLING * size, norm="forward")
    at = OVERSAMPLING * _positions(curve, length)
    whole = at.astype(int)
    part = (at - whole).astype(np.float32)
    a, b, c, d = (fine[:, whole + offset] for offset in (-1, 0, 1, 2))
    # A Catmull-Rom spline: straight lines would give each loud tone ghosts.
    cubic = 2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)
    steady: np.ndarray = b + part / 2 * (c - a + part * cubic)
    return steady


def _positions(curve: np.ndarray, length: int) -> np.ndarray:
    """The sample numbers, with fractions, that lie equal angles apart."""
    steps = np.arange(length)
    turns = np.cumsum(np.interp(steps, np.linspace(0, length - 1, len(curve)), curve))
    return np.interp(np.linspace(turns[0], turns[-1], length), turns, steps)


def _slowed(lines: np.ndarray, size: int) -> np.ndarray:
    return np.fft.irfft(lines[: round(USABLE * size)], size, norm="forward")


def _log_spectrogram(rows: np.ndarray, starts: np.ndarray, length: int, step: float) -> np.ndarray:
    """Frames × log frequency: how far the most telling row stands above its floor."""
    frames = rows[:, starts[:, None] + np.arange(length)]
    frames = (frames - frames.mean(axis=2, keepdims=True)) * np.hanning(length).astype(np.float32)
    lines = np.fft.rfft(frames, PAD * length, norm="forward")[..., : round(USABLE * PAD * length)]
    power = lines.real**2 + lines.imag**2
    floors = np.array([local_median(mean, 24 * PAD) for mean in power.mean(axis=1)], np.float32)
    heights = np.log1p((power / (floors[:, None] + TINY)).max(axis=0))
    heights = (heights - np.median(heights, axis=1, keepdims=True)).clip(0) ** 2
    grid = np.exp(np.arange(np.log(2.5 * PAD), np.log(heights.shape[1] - 1), step))
    whole = grid.astype(int)
    part = (grid - whole).astype(np.float32)
    found: np.ndarray = heights[:, whole] * (1 - part) + heights[:, whole + 1] * part
    return found


def _leaps(centres: np.ndarray, shifts: np.ndarray) -> list[tuple[float, float]]:
    """When the speed changed abruptly: from a little before to a little after."""
    steps = np.diff(shifts)
    abrupt = np.abs(steps - np.median(steps)) > LEAP
    edges = np.flatnonzero(np.diff(abrupt, prepend=False, append=False)).reshape(-1, 2)
    return [(centres[max(a - 1, 0)], centres[min(b + 1, len(steps))]) for a, b in edges]


def _through(centres: np.ndarray, shifts: np.ndarray, size: int) -> np.ndarray:
    """Straight lines through the frames' shifts, continued to both ends."""
    ends = [
        np.polyval(np.polyfit(centres[part], shifts[part], 1), at)
        for part, at in ((np.s_[:4], 0), (np.s_[-4:], size))
    ]
    return np.interp(np.arange(size), [0, *centres, size], [ends[0], *shifts, ends[1]])


def _sharpness(rows: np.ndarray, curve: np.ndarray, rate: float) -> tuple[float, float, float]:
    """The tallest lines' summed squared dB: as recorded, at steady speed, and of the new ones."""
    before, after = (
        Lines.highest([Lines.of(row[None], rate, SEGMENT_SECONDS) for row in each]).height.clip(0)
        for each in (rows, at_steady_speed(rows, curve))
    )
    nearby = sliding_window_view(np.pad(before, 8), 17).max(axis=1)

    def tallest(heights: np.ndarray, less: np.ndarray | float = 0) -> float:
        peaks = (heights > np.roll(heights, 1)) & (heights >= np.roll(heights, -1))
        peaks[round(2 * USABLE * len(peaks)) :] = False
        return float(np.sum(np.sort((heights - less)[peaks])[-LINES_COMPARED:].clip(0) ** 2))

    return tallest(before), tallest(after), tallest(after, nearby)
