"""A file of spectra as a checked Spectrum."""

import re
from dataclasses import replace

import numpy as np

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import Attachment, RecordingFile, Spectrum
from casebase.read.amplitude import Amplitude, amplitude_in, settle_amplitude, stated_amplitude
from casebase.read.channels import SPECTRA, channel_names, choose, choose_channels, left_out
from casebase.read.formats import signals_if_spectral, signals_in
from casebase.read.frequency_axis import HZ_PER_UNIT, ORDERS, UNSTATED
from casebase.read.lines import even_lines
from casebase.read.signal import AXIS, EITHER, OVERLOAD, SPECTRUM, WAVEFORM, Axis, Signal
from casebase.read.speed import rpm_in_name
from casebase.read.units import settle_quantity, unit_named

_LOWEST_CPM_RANGE = 6000  # a spectrum that ends below this is not in CPM
_PHASE = re.compile(
    r"(?i)\b(deg|degrees?)\b|[(\[](rad|°)|(phase|angle)(?![ _]?([abcuvw]|l?[123])\b)"
)
_A_PHASE = "a phase"
_OTHER_COLUMNS = {
    "a coherence": r"coheren",
    "a frequency response (FRF)": r"\bfrf\b|transfer f|transmissib|/ ?(n|lbf)\b",
    "an alarm limit": r"\b(alarm|alert|limit|threshold)\b",
}
_REAL, _IMAGINARY = re.compile(r"(?i)\breal\b|^re\b"), re.compile(r"(?i)\bimag|^im\b")


@np.errstate(all="ignore")
def read_spectrum(file: RecordingFile) -> Spectrum:
    """A spectrum or an envelope spectrum, as RMS amplitudes in the one unit of their quantity."""
    name = file.attachment.name
    everything = as_spectra(signals_in(file.attachment))
    signals = choose_channels(name, everything, file.channel, SPECTRA)
    warnings = [text for signal in signals for text in signal.warnings]
    if not file.channel:
        others = [each for each in everything if each.unusable != _A_PHASE]
        warnings += left_out(name, others, signals)
    axis = _shared_axis(name, signals, warnings)
    in_orders = axis.unit == ORDERS
    amplitudes = []
    for each in signals:
        own = stated_amplitude(each.label, each.notes)
        if each.are_counts or (each.unit_in_doubt and file.unit):
            own = replace(own, unit=None)
        amplitudes.append(settle_amplitude(name, each.label, own, file.unit, warnings))
    columns = [_checked(name, *each, axis) for each in zip(signals, amplitudes, strict=True)]
    frequencies = axis.values * HZ_PER_UNIT.get(axis.unit or "Hz", 1.0)
    _silence_the_dead(name, signals, columns, amplitudes, warnings)
    frequencies, values = even_lines(name, frequencies, np.column_stack(columns), warnings)

    rpm = signals[0].rpm or rpm_in_name(name)
    width = frequencies[1] - frequencies[0]
    if in_orders and any(each.density for each in amplitudes):
        if not rpm:
            raise InputError(
                f"{name} is a density per Hz along orders, and states no speed. Export amplitudes."
            )
        width *= rpm / 60
    units = [unit_named(each.unit) for each in amplitudes]
    for at, (amplitude, unit) in enumerate(zip(amplitudes, units, strict=True)):
        values[:, at] = amplitude.rms(values[:, at], width) * (unit.factor if unit else 1)
    if not values.max() < OVERLOAD:
        raise InputError(f"{name} holds values too large for decibels. Correct its unit.")
    return Spectrum(
        frequencies,
        values,
        in_orders,
        settle_quantity(name, file.quantity, units[0]),
        units[0].name if units[0] else None,
        channel_names(file, len(signals)),
        tuple(dict.fromkeys(warnings)),
        rpm,
    )


@np.errstate(all="ignore")
def holds_spectrum(attachment: Attachment, channel: str | None = None) -> bool:
    """Whether the file, or that `channel` of it, is clearly a spectrum. False if unreadable."""
    try:
        signals = signals_if_spectral(attachment)
        if channel and any(not each.unusable for each in signals):
            plain = [replace(each, unusable=None) for each in signals]
            names = {each.name for each in choose_channels(attachment.name, plain, channel)}
            signals = [each for each in signals if each.name in names]
    except (InputError, OSError):
        return False
    waveforms = any(not each.unusable and len(each.samples) > 1 for each in signals)
    return not waveforms and any(each.unusable == SPECTRUM and each.axis for each in signals)


def as_spectra(signals: list[Signal]) -> list[Signal]:
    """The channels with their amplitudes' unit, and `unusable` if they are no spectrum."""
    found: list[Signal] = []
    for signal in signals:
        if found and _IMAGINARY.search(signal.label) and _REAL.search(found[-1].label):
            found[-1] = replace(found[-1], samples=found[-1].samples + 1j * signal.samples)
        elif signal.unusable != AXIS:
            unit = stated_amplitude(signal.label, signal.notes).unit
            found.append(replace(signal, unit=unit, unusable=_why_no_spectrum(signal)))
    return found


def _why_no_spectrum(signal: Signal) -> str | None:
    if signal.unusable not in (None, SPECTRUM, EITHER):
        return signal.unusable
    if not signal.axis:
        return "no frequencies" if signal.unusable or not (signal.samples < 0).any() else WAVEFORM
    if _PHASE.search(signal.label) and not amplitude_in(signal.label).unit:
        return _A_PHASE
    named = (what for what, words in _OTHER_COLUMNS.items() if re.search(words, signal.label, re.I))
    return next(named, None)


def _shared_axis(name: str, signals: list[Signal], warnings: list[str]) -> Axis:
    first, *others = [signal.axis for signal in signals if signal.axis]
    for other in others:
        if other.unit != first.unit or not np.array_equal(other.values, first.values, True):
            raise InputError(
                f"The channels of {name} have different lines: {listed([s.name for s in signals])}."
                f" {choose(signals[0].name)}"
            )
    if not first.unit:
        warnings.append(
            f"{name} does not say what its first column is; it was taken for frequency in Hz. If "
            "it is not, title it 'CPM' or 'orders'."
        )
    elif first.unit == UNSTATED and np.nanmax(first.values, initial=0) >= _LOWEST_CPM_RANGE:
        warnings.append(
            f"{name} does not give the unit of its frequencies; Hz was assumed. If they are CPM, "
            "title the column 'frequency (CPM)'."
        )
    return first


def _checked(name: str, signal: Signal, amplitude: Amplitude, axis: Axis) -> np.ndarray:
    values = (np.abs if np.iscomplexobj(signal.samples) else np.real)(signal.samples).astype(float)
    values[values > OVERLOAD] = np.nan
    if amplitude.decibels or not (values < 0).any():
        return values
    if not axis.unit and (values > 0).any():
        raise InputError(f"{name} holds {WAVEFORM}. {SPECTRA.mend}")
    raise InputError(
        f"{name}: {quoted(signal.name)} has negative amplitudes. If they are decibels, give their "
        "reference, as in --set unit='dB re 1e-6 m/s2'; otherwise export magnitudes."
    )


def _silence_the_dead(
    name: str,
    signals: list[Signal],
    columns: list[np.ndarray],
    amplitudes: list[Amplitude],
    warnings: list[str],
) -> None:
    """A channel that is empty or flat becomes zeros, so that the others keep their places."""
    dead = [at for at, c in enumerate(columns) if len(c) > 1 and len(set(c[~np.isnan(c)])) < 2]
    if len(dead) == len(columns):
        raise InputError(f"{name} is flat or empty. Check the sensor and measure again.")
    for at in dead:
        columns[at][:] = -np.inf if amplitudes[at].decibels else 0
        warnings.append(
            f"{name}: channel {quoted(signals[at].name)} is flat or empty: a dead sensor."
        )
