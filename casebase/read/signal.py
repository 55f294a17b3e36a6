"""What every file format is read into."""

from dataclasses import dataclass, replace

import numpy as np

from casebase.cells.text import quoted
from casebase.errors import InputError

OVERLOAD = 1e15  # loggers mark one with a value such as 9.9e37
SPECTRUM = "a spectrum, not a waveform"
WAVEFORM = "a waveform, not a spectrum"
EITHER = "what may be a spectrum or a waveform"
AXIS = "an axis, which only ever rises"
OBJECT = "a MATLAB object, such as a timetable, which only MATLAB can read"
UNIT_CHANGES = "values whose unit changes partway"
UNSCALED = "raw counts under a scale that cannot be applied"


@dataclass(frozen=True, eq=False)
class Axis:
    """The frequencies of a spectrum. Without a `unit`, the file does not say that they are."""

    values: np.ndarray
    unit: str | None


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel of a file. The channels of a `group` were recorded together.

    A reader gives the time axis as the file has it. What that means is decided in `rate`.
    """

    name: str
    samples: np.ndarray
    group: str = ""
    rate: float | None = None  # in Hz, as the file's settings state it
    rates: tuple[float, ...] = ()  # in its place, if they leave a choice
    times: np.ndarray | None = None  # of each sample
    step: float | None = None  # between samples, in place of `times`
    time_unit: str = ""  # of both, as the file words it; empty if it does not
    rounding: float = 0.0  # the share by which the step may be off, for want of digits
    breaks: tuple[int, ...] = ()  # the samples at which the file states another step
    capture: int = 0  # counted from 1, if the channel was recorded several times
    unit: str | None = None
    unit_in_doubt: bool = False  # beside a scale that may not have been applied
    are_counts: bool = False  # and surely was not
    bad_cell: str | None = None  # the error, should this channel be chosen
    unusable: str | None = None  # what it is, if it is no waveform
    warnings: tuple[str, ...] = ()
    rpm: float | None = None  # as the file's settings state it
    axis: Axis | None = None
    label: str = ""  # its title and unit as the file words them
    notes: tuple[str, ...] = ()  # what else the file says about it
    key: "Signal | None" = None  # the column that names a channel in each row

    def warned(self, *warnings: str) -> "Signal":
        return replace(self, warnings=self.warnings + warnings)


def check_cells(name: str, signals: list[Signal]) -> None:
    if error := next(filter(None, (each.bad_cell or mixed(name, each) for each in signals)), None):
        raise InputError(error)


def mixed(name: str, signal: Signal) -> str | None:
    if not (key := signal.key) or (key.samples == key.samples[0]).all():
        return None
    return (
        f"{name} holds several channels or points one below another, told apart by the column "
        f"{quoted(key.name)} (long layout). Give each a column or a file."
    )


def cut_off(name: str) -> tuple[str]:
    return (f"{name} is cut off; it was read as far as it goes.",)
