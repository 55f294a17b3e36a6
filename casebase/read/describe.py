"""What a file holds, so that a user can choose a channel."""

from dataclasses import dataclass

import numpy as np

from casebase.errors import InputError
from casebase.limits import MIN_SAMPLES
from casebase.model import Attachment
from casebase.read.amplitude import stated_amplitude
from casebase.read.axes import rises
from casebase.read.channels import choose_channels, full_name
from casebase.read.formats import waveforms_in
from casebase.read.rate import even_times, makes_sense, rate_in_file, two_rates
from casebase.read.signal import EITHER, SPECTRUM, Signal, mixed
from casebase.read.spectrum import as_spectra
from casebase.read.units import unit_named


@dataclass(frozen=True)
class ChannelSummary:
    """One channel, in the file's own unit. `channel` is what selects it.

    A spectrum has as many lines as `samples`, up to `fmax` in `axis_unit`.
    """

    channel: str
    samples: int
    sample_rate: float | None
    seconds: float | None
    unit: str | None
    low: float | None
    high: float | None
    note: str | None
    fmax: float | None = None
    axis_unit: str | None = None


@np.errstate(all="ignore")
def describe_file(attachment: Attachment) -> list[ChannelSummary]:
    signals = waveforms_in(attachment)
    if not signals:
        raise InputError(f"{attachment.name} holds no waveform or other column of numbers.")
    if not any(len(signal.samples) for signal in signals):
        choose_channels(attachment.name, signals, None)  # says what it holds, and the mend
    spectra = {each.name: each for each in as_spectra(signals) if each.axis}
    return [
        _describe_spectrum(spectra[signal.name])
        if signal.unusable == SPECTRUM and signal.name in spectra
        else _describe(signal)
        for signal in signals
    ]


def _describe_spectrum(signal: Signal) -> ChannelSummary:
    said = stated_amplitude(signal.label, signal.notes)
    scale = "dB" if said.decibels else "density" if said.density else "squared" * said.squared
    notes = [signal.unusable or "spectrum", *signal.warnings, *filter(None, [signal.bad_cell])]
    notes += filter(None, [mixed("It", signal)])
    notes += [f"{signal.rpm:.5g} rpm"] if signal.rpm else []
    values = np.abs(signal.samples) if np.iscomplexobj(signal.samples) else signal.samples
    axis = signal.axis
    return ChannelSummary(
        signal.name,
        len(values),
        None,
        None,
        " ".join(filter(None, (said.unit, said.detector, scale))) or None,
        *_range(values),
        "; ".join(notes),
        _range(axis.values)[1] if axis else None,
        axis.unit if axis else None,
    )


def _range(values: np.ndarray) -> tuple[float | None, float | None]:
    finite = values.real[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (None, None)


def _describe(signal: Signal) -> ChannelSummary:
    count, rate = len(signal.samples), None if signal.unusable == EITHER else rate_in_file(signal)
    low, high = _range(signal.samples)
    notes = [signal.unusable] if signal.unusable else list(signal.warnings)
    notes += filter(None, (signal.bad_cell, two_rates(signal) if signal.rates and not rate else ""))
    notes += filter(None, [mixed("It", signal)])
    if rate and signal.times is not None and not signal.unusable and rises(signal.times):
        try:
            even_times("It", [signal.times], rate, notes)
        except InputError:
            notes.append("long gaps")
    if count and low == high:
        notes.append("no numbers" if low is None else "constant")
    elif 0 < count < MIN_SAMPLES:
        notes.append("too short for a recording")
    known = unit_named(signal.unit)
    if rate and known and not makes_sense(rate, known.quantity):
        notes.append(f"this rate makes no sense for {known.quantity}")
    unit = signal.unit.strip() if signal.unit and known else None
    seconds = count / rate if rate else None
    name = full_name(signal)
    return ChannelSummary(name, count, rate, seconds, unit, low, high, "; ".join(notes) or None)
