"""What the numbers of a spectrum mean: their unit, and peak, RMS, power, density or decibels."""

import math
import re
from dataclasses import dataclass

import numpy as np

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.read.units import differ, doubts_about, familiar_unit, unit_named

HANN_BANDWIDTH = 1.5  # the noise bandwidth of the usual window, in lines
_TO_RMS = {"peak to peak": 1 / math.sqrt(8), "peak": 1 / math.sqrt(2), "RMS": 1.0}
_DETECTORS = {
    "peak to peak": r"(peak|pk|p)[ _-]?(to)?[ _-]?(peak|pk|p)",
    "peak": r"(0|o|zero)[ -]?(to)?[ -]?(peak|pk|p)|peak(?![ -]?hold)|pk",
    "RMS": r"rms|r\.m\.s\.?|eff",
}
# The word may hang on its unit, as in grms and Vpp.
_DETECTOR = r"(?i)(?:(?<![a-z])|(?<=\b[gv])|(?<=/s)|(?<=\bips))(?:{})(?![a-z])"
_PER_ROOT_HZ = re.compile(r"(?i)/ ?(√ ?hz|sqrt ?\(?hz\)?|rt ?hz|hz\^?(0\.5|\(1/2\)|½))")
_PER_HZ = re.compile(r"(?i)/ ?hz")
_SQUARED = re.compile(
    r"(?i)\(([^()]+)\) ?(?:\^|\*\*)?[2²]|\b(g|v|pa|ips|eu) ?(?:\^|\*\*)?[2²](?!\w)"
)
_SQUARES = {"m2/s4": "m/s2", "mm2/s2": "mm/s", "m2/s2": "m/s", "in2/s2": "in/s"}
_DECIBELS = re.compile(r"(?<![A-Za-z])[AV]?d[Bb](?:V|g|FS)?(?![a-z])|\bDB\b")
_REFERENCE = re.compile(
    r"(?i)\bre(?:f|l|ference)?\b[.:=,;\s]*(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?|10\^-\d+)?(?![\d^]) ?"
    r"([^\s,;()\[\]]+)"
)
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_PREFIXES = {"µ": 1e-6, "μ": 1e-6, "u": 1e-6, "n": 1e-9}
# Those of ISO 1683, and the two that the symbol itself names.
_USUAL_REFERENCES = {
    "dBV": "1 V",
    "dBg": "1 g",
    "(?i:spl|sound)": "20 µPa",
    "(?i:acc)": "1 µm/s²",
    "(?i:vel)": "1 nm/s",
}


@dataclass(frozen=True)
class Amplitude:
    """What some words say of a spectrum's values. None is what they leave unsaid."""

    unit: str | None = None
    detector: str | None = None
    squared: bool = False
    density: bool = False
    decibels: bool = False
    reference: float | None = None  # of the decibels, in `unit`

    def rms(self, values: np.ndarray, line_width: float) -> np.ndarray:
        """The `values` as RMS in `unit`, for lines `line_width` Hz apart."""
        if self.decibels:
            values = (self.reference or 1) * 10 ** (values / 20)
        elif self.squared:
            values = np.sqrt(values)
        if self.density:
            values = values * math.sqrt(HANN_BANDWIDTH * line_width)
        return values * _TO_RMS[self.detector or "RMS"]


def amplitude_in(text: str) -> Amplitude:
    """From a title such as "ch1 (g rms)", "ips peak", "PSD [g²/Hz]" or "dB re 1 µm/s²"."""
    text, detector = text.translate(_WIDE_BRACKETS), None
    for name, spellings in _DETECTORS.items():
        text, found = re.subn(_DETECTOR.format(spellings), "", text)
        detector = detector or (name if found else None)
    text, rooted = _PER_ROOT_HZ.subn("", text)
    text, per_hz = _PER_HZ.subn("", text)
    power = bool(per_hz or re.search(r"(?i)\bpsd\b|power spectral", text)) and not rooted
    density = power or bool(rooted)
    text, squared = _SQUARED.subn(lambda found: f" ({found[1] or found[2]})", text)
    for square, root in _SQUARES.items():
        if square in text.replace("^", "").translate(str.maketrans("²⁴", "24")):
            text, squared = root, 1
    if _DECIBELS.search(text):
        reference, unit = _reference_in(text)
        return Amplitude(unit, detector, False, density, True, reference)
    return Amplitude(_unit_among(text), detector, bool(squared or power), density)


def _unit_among(text: str) -> str | None:
    text = re.sub(r"\bgE\b", "g", text)  # enveloped acceleration
    text = re.sub(r" ?/ ?|(?:(?<=m)|(?<=in))[_ ](?=s(ec)?[2²]?(?![a-z]))", "/", text)
    for inside in reversed(re.findall(r"[(\[]([^()\[\]]+)[)\]]", text)):
        if familiar_unit(bare := inside.strip(" ,_-")):
            return bare
    words = re.split(r"(?i)[\s_,;:()\[\]]+|(?<![a-z])amps?(?![a-z])", text)
    # Outside brackets, a V, an A or an M is a direction or a motor, and Amp is the amplitude.
    units = (word for word in reversed(words) if len(word) > 1 or word in "gG")
    return next(filter(familiar_unit, units), None)


def _reference_in(text: str) -> tuple[float | None, str | None]:
    if not (found := _REFERENCE.search(text)):
        return None, None
    size, unit = float((found[1] or "1").replace(",", ".").replace("10^", "1e")), found[2]
    if not familiar_unit(unit) and unit[0] in _PREFIXES:
        size, unit = size * _PREFIXES[unit[0]], unit[1:]
    return (size, unit) if size and familiar_unit(unit) else (None, None)


def stated_amplitude(label: str, notes: tuple[str, ...]) -> Amplitude:
    """What a column's title says, and then the lines above it, such as "Scaling: peak"."""
    key = r"(?i)(?!\W*(x|freq))[^:=,;\t]*(unit|amplitude|scal|detect|y.axis|ordinate)[^:=,;\t]*"
    said = amplitude_in(label)
    for line in notes:
        if found := re.fullmatch(rf"{key}[:=,;\t][\s\"]*(?![\s\"]*[\d.]+[\s,;])(.+)", line.strip()):
            said = _joined(said, amplitude_in("[{}]".format(found[3].strip(',;" \t'))))
        elif re.match(r"(?i)\W*(db )?ref", line) and said.decibels and not said.reference:
            said = _joined(said, amplitude_in(f"dB {line}"))
    return said


def _joined(first: Amplitude, second: Amplitude) -> Amplitude:
    return Amplitude(
        first.unit or second.unit,
        first.detector or second.detector,
        first.squared or (second.squared and not first.unit),
        first.density or (second.density and not first.unit),
        first.decibels or (second.decibels and not first.unit),
        first.reference or second.reference,
    )


def settle_amplitude(
    name: str, label: str, own: Amplitude, unit: str | None, warnings: list[str]
) -> Amplitude:
    """What the file says, completed by the field `unit` and else by what is usual."""
    given = amplitude_in(f"[{unit or ''}]")
    if given == Amplitude():  # an unfamiliar unit is kept as written
        given = Amplitude(unit)
        warnings += [each for each in doubts_about(name, unit) if each not in warnings]
    if differ(unit_named(own.unit), unit_named(given.unit)) or (
        own.detector and given.detector and own.detector != given.detector
    ):
        stated = " ".join(filter(None, (own.unit, own.detector)))
        raise InputError(
            f"{name} is in {stated}, but unit says {unit}. Correct unit, or leave it empty."
        )
    said = _joined(own, given)
    if said.decibels and not said.reference:
        usual = next((ref for k, ref in _USUAL_REFERENCES.items() if re.search(k, label)), None)
        if not usual:
            raise InputError(
                f"{name} is in decibels, but does not say of what. Give the reference, as in "
                f"--set unit={quoted('dB re 1e-6 m/s2')}, or export linear amplitudes."
            )
        warnings.append(f"{name}: its decibels were taken to be re {usual}. If not, give unit.")
        said = _joined(amplitude_in(f"dB re {usual}"), said)
    if said.density:
        warnings.append(f"{name} is a spectral density; a Hann window was assumed.")
    elif not (said.detector or said.squared or said.decibels):
        example = f"{said.unit or 'mm/s'} pk"
        warnings.append(
            f"{name} does not say whether it is peak or RMS; RMS was assumed. If it is peak, give "
            f"unit as {quoted(example)}."
        )
    return said
