"""What a file holds, so that a user can choose a channel."""

from dataclasses import dataclass

import numpy as np

from casebase.errors import InputError
from casebase.limits import MIN_SAMPLES
from casebase.model import Attachment
from casebase.read.formats import signals_in
from casebase.read.rate import rate_in_file
from casebase.read.signal import Signal
from casebase.read.units import unit_named


@dataclass(frozen=True)
class ChannelSummary:
    """One channel, in the file's own unit. `channel` is what selects it."""

    channel: str
    samples: int
    sample_rate: float | None
    seconds: float | None
    unit: str | None
    low: float | None
    high: float | None
    note: str | None


@np.errstate(all="ignore")
def describe_file(attachment: Attachment) -> list[ChannelSummary]:
    signals = signals_in(attachment)
    if not signals:
        raise InputError(f"{attachment.name} holds no waveform or other column of numbers.")
    return [_describe(signal) for signal in signals]


def _describe(signal: Signal) -> ChannelSummary:
    count, rate = len(signal.samples), rate_in_file(signal)
    finite = signal.samples.real[np.isfinite(signal.samples)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (None, None)
    notes = [signal.unusable] if signal.unusable else list(signal.warnings)
    if low == high:
        notes.append("no numbers" if low is None else "constant")
    elif count < MIN_SAMPLES:
        notes.append("too short for a recording")
    unit = signal.unit.strip() if signal.unit and unit_named(signal.unit) else None
    seconds = count / rate if rate else None
    return ChannelSummary(
        signal.name, count, rate, seconds, unit, low, high, "; ".join(notes) or None
    )
