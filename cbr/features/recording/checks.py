"""Whether a recording is of a running machine at all, through a sensor that works."""

import numpy as np

from casebase.model import Recording
from casebase.read.recording import clipped_share, is_coarse
from cbr.features.doubts import Doubt, Rule
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.lines import POINTS_PER_TONE, Lines, low_lines
from cbr.features.recording.motor import MAINS
from cbr.features.recording.running import Running
from cbr.features.recording.spectra import TINY, USABLE, Channel, fast_length
from cbr.features.recording.stretches import DROPOUT_DB, frame_levels

MOST_CLIPPED = 0.01
FLATTENED = 0.7  # kurtosis below what the tones explain
DRIFT_HZ, MOST_DRIFT = 3.0, 0.25  # a machine has next to none of its power this low
# RMS. The smoothest machines that run shake some ten times more, unless they are very slow.
AT_REST, SLOW_HZ = {"m/s²": 0.02, "mm/s": 0.02}, 5.0
TONE_DB, IMPACTS_DB = 6.0, 9.0  # above what noise reaches
ROUNDING = 1e-7  # a line with less of the power may come from the number format
SHORTEST_SECONDS = 0.25  # to tell tones from noise
BUZZ_HARMONICS = 8
HIGHEST_SHAFT_HZ = 130.0
MOST_PASSING = 0.6  # the share of the power in sounds that do not last
JOLTS_KURTOSIS = 30.0

_NOT_RUNNING = "Check that the machine runs and that the sensor is on it and connected."


def sensor_fault(
    samples: np.ndarray, channel: Channel, unit: str | None, shaft: float | None
) -> Doubt | None:
    """What is wrong with one channel's sensor, if anything. `shaft` is a stated speed in Hz."""
    if is_coarse(samples):
        return Doubt(
            Rule.DEAD_SENSOR,
            "The signal is only a few counts of its converter: the sensor is dead or unplugged, or"
            " the machine has stopped. Check the cable, the sensor's power and the gain.",
        )
    if (share := clipped_share(samples)) > MOST_CLIPPED:
        return Doubt(
            Rule.SATURATED_SENSOR,
            f"The sensor is saturated: {share:.0%} of the samples sit at its limit, which makes"
            " false lines. Record again with less gain or a sensor of a larger range.",
        )
    if unit != "µm" and _is_flattened(channel):
        return Doubt(
            Rule.SATURATED_SENSOR,
            "The sensor seems saturated: the signal's peaks are pressed flat, which makes false"
            " lines. Record again with less gain or a sensor of a larger range.",
        )
    if channel.rms < AT_REST.get(unit or "", 0) and not (shaft and shaft < SLOW_HZ):
        return Doubt(
            Rule.STOPPED,
            f"At {channel.rms:.2g} {unit} RMS the machine is at rest, or the unit is wrong."
            f" {_NOT_RUNNING}",
        )
    # A shaft's position may drift; its acceleration cannot.
    return (None if unit == "µm" else _drift(channel, shaft)) or _dropouts(channel)


def _is_flattened(channel: Channel) -> bool:
    """Clipping that a filter has since rounded off still leaves too few peaks."""
    if (kurtosis := _kurtosis(channel)) > 3 - FLATTENED or _drift(channel, None):
        return False
    # Noise has a kurtosis of 3, and each tone lowers it by 1.5 times its squared share.
    power = channel.power_per_hertz[1]
    tones = np.sum(np.convolve(power, np.ones(3)) ** 2) / 2 / power.sum() ** 2
    return bool(tones < 0.4 and kurtosis < 3 - 1.5 * tones - FLATTENED)


def _kurtosis(channel: Channel) -> float:
    return float(np.mean(np.square(np.square(channel.blocks))))


def _drift(channel: Channel, shaft: float | None) -> Doubt | None:
    top = int(min(DRIFT_HZ, shaft / 2 if shaft else DRIFT_HZ) * channel.seconds)
    count = 4 * top
    if not 0 < count < channel.blocks.size / 16:
        return None
    bias = _frames(channel, channel.blocks.size // count).mean(axis=1)
    if bias.var() < MOST_DRIFT:
        return None
    early, late = np.array_split(np.diff(bias), 2)
    if abs(early.sum()) > 0.8 * np.abs(early).sum() > np.abs(late).sum():
        return Doubt(
            Rule.SETTLING_SENSOR,
            "The sensor was still settling: its offset drifts by more than the machine shakes."
            " Wait some seconds after mounting it or switching it on, then record again.",
        )
    return Doubt(
        Rule.LOOSE_SENSOR,
        "The sensor's offset jumps or wanders, as when it is loose, still settling or its cable is"
        " bad. Mount it firmly, check the cable, let it settle and record again.",
    )


def _dropouts(channel: Channel) -> Doubt | None:
    levels = frame_levels(channel.blocks.T, channel.rate)
    quiet = levels < np.median(levels) - DROPOUT_DB
    if (count := np.count_nonzero(quiet[1:] & ~quiet[:-1])) < 2:
        return None
    return Doubt(
        Rule.LOOSE_SENSOR,
        f"The signal drops out {count} times, as with a loose sensor or connector. Mount it firmly,"
        " check the cable and record again.",
    )


def no_machine(recording: Recording, running: Running, stated: float | None) -> Doubt | None:
    """Why the signal is not that of a machine, if none of its channels is."""
    if recording.quantity == "current" or running.channels[0].seconds < SHORTEST_SECONDS:
        return None
    found = None
    for channel, envelope in zip(running.channels, running.envelopes, strict=True):
        if not (found := _no_machine(channel, envelope, running, stated)):
            break
    return found


def _no_machine(
    channel: Channel, envelope: Envelope, running: Running, stated: float | None
) -> Doubt | None:
    if _passing_share(channel) > MOST_PASSING:
        return Doubt(
            Rule.NO_MACHINE,
            "The sound keeps changing, as music or speech does and a running machine does not."
            " Record the machine alone, close by, at a steady speed.",
        )
    if _kurtosis(channel) > JOLTS_KURTOSIS and not _repeats(envelope, running):
        return Doubt(
            Rule.JOLTS,
            "A few jolts at irregular times drown the signal, as when the sensor is loose or was"
            " knocked. Mount it firmly and record again; if they return, look for a loose part.",
        )
    lines = low_lines(channel, 2.0)
    hz, power = _tones(lines, channel.rate)
    if not len(hz):
        reason = "The signal is only noise, with no tone and no impacts of anything that turns."
        return (
            None if _repeats(envelope, running) else Doubt(Rule.STOPPED, f"{reason} {_NOT_RUNNING}")
        )
    tone, total = hz[power.argmax()], lines.power.sum() / POINTS_PER_TONE
    shaft = running.shaft.hz if running.shaft and running.shaft.source != "measured" else 0
    for mains in MAINS:
        first = _mains_near(hz, power, mains, lines.width)
        hum = _harmonics(hz, first, lines.width)
        buzz = hum.sum() >= BUZZ_HARMONICS and power[hum].sum() > 0.8 * total
        # A two-pole motor turns just below the mains.
        by_shaft = abs(first - (stated or 0)) < abs(first - mains)
        if (hum.all() or buzz) and not by_shaft and (buzz or tone < 7.5 * mains):
            return Doubt(
                Rule.ONE_TONE,
                f"The signal is only {mains:g} Hz mains hum. {_NOT_RUNNING} If it is a motor's"
                " current, give quantity=current.",
            )
    if tone < 3.2 * shaft:
        return None
    alone = np.ptp(hz) < 4 * lines.width or power.max() > 0.9999 * power.sum()
    pure = power[_harmonics(hz, tone, lines.width)].sum() > 0.9 * total
    if (pure and (alone or tone > HIGHEST_SHAFT_HZ)) or (alone and not _repeats(envelope, running)):
        return Doubt(
            Rule.ONE_TONE,
            f"The signal is one tone at {tone:,.0f} Hz, as from a test signal or interference."
            f" {_NOT_RUNNING}",
        )
    return None


def _repeats(envelope: Envelope, running: Running) -> bool:
    """Whether impacts come at some steady rate."""
    if not envelope.bands:
        return False
    lines = Lines.highest(running.impacts or [envelope.lines(1000, 3.0)])
    return bool(lines.height[round(2 * lines.width / lines.step) :].max(initial=0) > IMPACTS_DB)


def _tones(lines: Lines, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and power of each line that stands clear of the noise and of its neighbours."""
    reach = round(4 * lines.width / lines.step)
    found = np.flatnonzero((lines.height > TONE_DB) & (lines.power > ROUNDING))
    found = found[(found > reach / 2) & (found * lines.step < USABLE * rate)]
    around = lines.power[
        np.add.outer(found, np.arange(-reach, reach + 1)).clip(0, len(lines.power) - 1)
    ]
    peaks = found[lines.power[found] >= around.max(axis=1, initial=0)]
    return peaks * lines.step, lines.power[peaks]


def _harmonics(hz: np.ndarray, first: float, width: float) -> np.ndarray:
    """A mask of the tones at multiples of `first`."""
    numbers = np.rint(hz / first).clip(1)
    return np.less(np.abs(hz - numbers * first), width * (0.3 + numbers / 40))


def _mains_near(hz: np.ndarray, power: np.ndarray, mains: float, width: float) -> float:
    """The frequency to which the mains may have drifted whose harmonics fit the tones best."""
    trials = mains * np.linspace(0.995, 1.005, 101)[:, None]
    gaps = np.abs(hz - np.rint(hz / trials).clip(1) * trials) / width
    return float(trials[(np.exp(-(gaps**2) * 4) @ np.sqrt(power)).argmax(), 0])


def _passing_share(channel: Channel) -> float:
    """The share of a usual moment's power that lies 10 dB over what is usual at its frequency."""
    frames = _frames(channel, fast_length(max(min(0.1, channel.seconds / 8) * channel.rate, 16)))
    frames = frames[:: len(frames) // 40 + 1]
    window = np.hanning(frames.shape[1]).astype(np.float32)
    lines = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, norm="forward")
    power = lines.real**2 + lines.imag**2
    lasting = np.minimum(power, 10 * np.sort(power, axis=0)[len(power) // 2]).sum(axis=1)
    return float(1 - np.median((lasting + TINY) / (power.sum(axis=1) + TINY)))


def _frames(channel: Channel, length: int) -> np.ndarray:
    samples = channel.blocks.ravel()
    length = min(length, len(samples))
    return samples[: len(samples) // length * length].reshape(-1, length)
