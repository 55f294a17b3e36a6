"""The units of time steps and of rates, as they stand in cells, titles and header lines."""

import re
from collections.abc import Sequence
from functools import lru_cache

SPREADSHEET_DAYS = "spreadsheet days"
_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
_SECONDS = {
    prefix + second: size
    for prefix, size in _PREFIXES.items()
    for second in ("s", "sec", "secs", "second", "seconds", "sek", "sekunde", "sekunden")
}
_SECONDS |= dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0)
_SECONDS |= dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0)
_SECONDS |= {SPREADSHEET_DAYS.replace(" ", ""): 86400.0}
_RATE = re.compile(r"([kmg]?)(?:hz|hertz|sp?s|(?:1|sa?|samp\w*|scans?|pts|points)?(?:/|per)(\w+))?")
_WITH_UNIT = re.compile(r"(.{0,30}?\d)\s*([^\W\d][^\d]{0,30})")
FIELD_UNITS = {"rpm": "rpm", "sample_rate": "Hz", "line_frequency": "Hz"}


@lru_cache(1024)
def unit_key(text: str) -> str:
    return re.sub(r"[\s^*·]", "", text.lower()).translate(str.maketrans("²µμ⁻", "2uu-"))


def seconds_in(unit: str) -> float | None:
    return _SECONDS.get(unit_key(unit.partition(" since ")[0]).rstrip("."))


def hertz_in(unit: str) -> float | None:
    """Of a sample rate's unit, such as kHz, MS/s, sps or "samples per minute"."""
    key = unit_key(unit).replace("kilo", "k").replace("mega", "m").replace("spm", "s/min")
    if key in ("", "m", "g", "m/s") or not (
        parts := _RATE.fullmatch(key.replace("perchannel", "/s"))
    ):
        return None
    size = 1e-3 if unit == "mHz" else {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[parts[1]]
    seconds = seconds_in(parts[2] or "s")
    return size / seconds if seconds else None


def without_units(cells: Sequence[str], field: str) -> tuple[list[str], list[float] | float]:
    """The numbers of cells such as "25.6 kHz", and what takes each to the field's own unit."""
    if not (own := FIELD_UNITS.get(field)):
        return list(cells), 1.0
    found = dict.fromkeys(cells, ("", 1.0))
    for cell in found:
        parts = _WITH_UNIT.fullmatch(cell)
        size = parts and (hertz_in(parts[2]) if own == "Hz" else parts[2].lower() == own)
        found[cell] = (parts[1], float(size)) if parts and size else (cell, 1.0)
    return [found[cell][0] for cell in cells], [found[cell][1] for cell in cells]
