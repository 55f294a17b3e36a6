"""Choosing the channels that make up a recording or a spectrum."""

from collections.abc import Sequence
from typing import NamedTuple

from casebase.cells.text import listed, quoted
from casebase.counting import counted
from casebase.errors import ChoiceError, InputError
from casebase.limits import MAX_CHANNELS, MIN_SAMPLES, check_limit
from casebase.model import RecordingFile, spelling_key
from casebase.read.layouts import COLUMNS, ROWS
from casebase.read.rate import rate_in_file
from casebase.read.signal import EITHER, OBJECT, SPECTRUM, UNSCALED, Signal, check_cells
from casebase.read.speed import is_pulse_train, is_tachometer
from casebase.read.units import split_unit, unit_named


class Sought(NamedTuple):
    """What a file is read for, in the words of the messages."""

    one: str
    several: str
    mend: str


_FEW = 32
WAVEFORMS = Sought("waveform", "waveforms", "Export the time signal from the instrument.")
SPECTRA = Sought(
    "spectrum",
    "spectra",
    "A spectrum is a column titled 'frequency (Hz)', 'CPM' or 'orders', and one of amplitudes. "
    "Give a waveform as a recording (--recording).",
)
_MENDS = {
    SPECTRUM: "Give it as a spectrum (--spectrum), or export the time signal.",
    EITHER: "Which is it? Give a spectrum with --spectrum, or title its first column "
    "'frequency (Hz)'; title that of a waveform 'time (s)'.",
    OBJECT: "Save its numbers as plain variables: x = TT.Variables; t = seconds(TT.Time); "
    "save('plain.mat', 'x', 't'). Or write it as CSV, with writetimetable.",
    UNSCALED: "Export the scaled values.",
}


def choose_tachometer(name: str, signals: list[Signal], wanted: str | None) -> Signal | None:
    """The channel that `wanted` names; without it one whose name or shape shows what it is."""
    if wanted:
        return _find(name, signals, wanted)[0]
    long = [each for each in signals if len(each.samples) >= MIN_SAMPLES and not each.unusable]
    found = list(filter(is_tachometer, long)) if len(long) > 1 else []
    if not found and 1 < len(long) <= MAX_CHANNELS:
        found = [signal for signal in long if is_pulse_train(signal.samples)]
    return found[0] if 0 < len(found) < len(long) else None


def choose_channels(
    name: str,
    signals: list[Signal],
    channel: str | None,
    sought: Sought = WAVEFORMS,
    tachometer: Signal | None = None,
) -> list[Signal]:
    """Those that `channel` names; without it the file's one waveform, never a guess at one."""
    if not signals:
        raise InputError(f"{name} holds no {sought.one}. {sought.mend}")
    if channel:
        parts = [channel] if _named(signals, channel) else channel.replace(",", ";").split(";")
        chosen = [s for part in parts if part.strip() for s in _find(name, signals, part.strip())]
        chosen = [signal for signal in chosen if signal is not tachometer] or chosen
    elif {each.group for each in signals} == {ROWS, COLUMNS}:
        message = (
            f"{name} may be one {sought.one} written {len(signals) - 1} values to a line. "
            f"{choose(ROWS)} If each column is a channel, choose '{COLUMNS}'."
        )
        raise ChoiceError(message, "channel", [ROWS, COLUMNS])
    else:
        others = [s for s in signals if not (tachometer and (s is tachometer or is_tachometer(s)))]
        usable = [signal for signal in others if not signal.unusable]
        chosen = [signal for signal in usable if len(signal.samples) >= MIN_SAMPLES]
        named = [signal for signal in signals if signal.unusable in _MENDS]
        chosen = (
            chosen or (usable if sought is SPECTRA else []) or named[:1] or usable or signals[:1]
        )
    if not chosen or (not channel and len({signal.group for signal in chosen}) > 1):
        groups = list(dict.fromkeys(signal.group or signal.name for signal in chosen or signals))
        raise InputError(
            f"{name} holds several {sought.several}: {listed(groups)}. {choose(groups[0])}"
        )
    for signal in chosen:
        if signal.unusable:
            raise holds(name, signal.unusable, sought)
    check_cells(name, chosen)
    _check_alike(name, chosen)
    check_limit(name, len(chosen), MAX_CHANNELS, "channels", choose(full_name(chosen[0])))
    return chosen


def holds(name: str, what: str, sought: Sought = WAVEFORMS) -> InputError:
    return InputError(f"{name} holds {what}. {_MENDS.get(what.partition(' (')[0], sought.mend)}")


def left_out(name: str, signals: list[Signal], used: Sequence[Signal | None]) -> list[str]:
    """Warnings about what was not chosen. A few numbers under a name of their own are settings."""
    groups = {each.group for each in used if each}
    why: dict[str, list[str]] = {}
    for each in signals:
        if each not in used and (each.unusable or each.group in groups or len(each.samples) > _FEW):
            short = len(each.samples) < MIN_SAMPLES
            reason = each.unusable or ("too few samples" if short else "speeds or pulses")
            why.setdefault(reason, []).append(each.name)
    return [f"{name}: left out {listed(names)}, holding {what}." for what, names in why.items()]


def channel_names(file: RecordingFile, count: int) -> tuple[str, ...]:
    """Those that the user gave, if there is one for each of the `count` channels read."""
    names = file.channel_names
    if names and not len(names) == len(set(map(spelling_key, names))) == count:
        raise InputError(
            f"{file.attachment.name}: channel_names is {quoted(';'.join(names))}, but "
            f"{counted(count, 'channel was', 'channels were')} read. Give each one name of its"
            " own, separated by semicolons."
        )
    return names


def full_name(signal: Signal) -> str:
    return f"capture {signal.capture}/{signal.name}" if signal.capture else signal.name


def choose(example: str) -> str:
    """To be pasted into a shell, so whole and in its quotes."""
    pasted = "".join(filter(str.isprintable, example[:300])).replace("'", r"'\''")
    return f"Choose with the field channel, as in --set channel='{pasted}'."


def _named(signals: list[Signal], wanted: str) -> list[Signal]:
    key = spelling_key(wanted)
    if exact := [signal for signal in signals if signal.name == wanted]:
        return exact
    return [
        signal
        for signal in signals
        if key in map(spelling_key, (signal.name, signal.group, split_unit(signal.name)[0]))
    ]


def _find(name: str, signals: list[Signal], wanted: str) -> list[Signal]:
    if found := _named(signals, wanted):
        return found
    if wanted.isdecimal() and len(wanted) < 9 and int(wanted) < len(signals):
        return [signals[int(wanted)]]
    endings = tuple(mark + spelling_key(wanted) for mark in "./")
    found = [signal for signal in signals if spelling_key(signal.name).endswith(endings)]
    if len(found) != 1:
        raise InputError(
            f"{name} has no channel {quoted(wanted)}. Choose from "
            f"{listed([signal.name for signal in signals])}, by name or counting from 0."
        )
    return found


def _check_alike(name: str, signals: list[Signal]) -> None:
    units = [unit_named(signal.unit) for signal in signals]
    if len({unit and unit.name for unit in units}) > 1:
        found = [f"{s.name} in {s.unit or 'no unit'}" for s in signals]
        problem = f"measure different things: {listed(found)}"
    elif max(rates := [rate_in_file(each) or 0 for each in signals]) > 1.001 * min(rates):
        problem = f"have different sample rates: {listed([signal.name for signal in signals])}"
    else:
        return
    raise InputError(f"The channels of {name} {problem}. {choose(full_name(signals[0]))}")
