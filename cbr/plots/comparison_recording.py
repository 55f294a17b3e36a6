"""Recordings side by side: waveform, spectrum and envelope spectrum."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from casebase.model import Evidence, Recording, spelling_key
from casebase.read import read_recording
from cbr.features.recording import analyse, envelope_spectrum, spectrum
from cbr.features.recording.spectra import USABLE
from cbr.plots.comparison_panels import COLOURS, Panel
from cbr.plots.figures import GREEN, GREY, RED

TURNS_SHOWN, SECONDS_SHOWN = 6, 0.25
MOST_POINTS = 1500  # per curve, so that a page stays light
ENVELOPE_HZ = 500.0
# A rolling element strikes both races in one spin.
FAULT_LINES = {"bpfo": ("outer race", 1), "bpfi": ("inner race", 1), "bsf": ("rolling element", 2)}
LINE_STYLES: dict[str, dict[str, Any]] = {
    "outer race": {"color": GREEN, "linestyle": "--"},
    "inner race": {"color": RED, "linestyle": ":"},
    "rolling element": {"color": GREY, "linestyle": "-."},
}
_PLAIN = FuncFormatter(lambda value, _: f"{abs(value):g}")


@dataclass(frozen=True, eq=False)
class Waveform:
    """One channel of one side. `shaft` is in Hz, and known for both sides or for neither."""

    samples: np.ndarray
    rate: float
    shaft: float | None
    orders: dict[str, float]
    colour: str


def recording_panels(sides: list[Evidence]) -> list[Panel]:
    recordings = [read_recording(side.recording) for side in sides if side.recording]
    if len(recordings) < len(sides) or len({r.quantity for r in recordings} - {None}) > 1:
        return []
    unit = recordings[0].unit if len({each.unit for each in recordings}) == 1 else None
    analyses = [
        analyse(recording, side)[0] for recording, side in zip(recordings, sides, strict=True)
    ]
    speeds = [each.speed.rpm / 60 if each.speed else None for each in analyses]
    shafts = speeds if all(speeds) else [None] * len(speeds)
    recordings = [each.steady(whole) for each, whole in zip(analyses, recordings, strict=True)]
    channels = _channels(recordings)
    traces = []
    for number, (side, recording) in enumerate(zip(sides, recordings, strict=True)):
        samples = recording.samples[:, channels[number]]
        samples, shaft, colour = samples - samples.mean(), shafts[number], COLOURS[number]
        scaled = samples if unit else samples / samples.std()
        traces.append(Waveform(scaled, recording.rate, shaft, side.orders, colour))
    names, count = recordings[0].channel_names, recordings[0].samples.shape[1]
    which = f", channel {names[channels[0]] if names else channels[0] + 1}" if count > 1 else ""
    which += ", order tracked" * any(each.curve is not None for each in analyses)
    unit = unit or "× own RMS"
    panels = [
        Panel(f"Waveform{which}", 1.9, partial(_draw_waveforms, traces, unit)),
        Panel("Spectrum", 2.2, partial(_draw_spectra, traces, unit)),
    ]
    envelopes = [envelope_spectrum(trace.samples, trace.rate) for trace in traces]
    if recordings[0].quantity != "current" and all(len(hz) for hz, _ in envelopes):
        title = "Envelope spectrum: how often impacts repeat"
        panels.append(Panel(title, 2.9, partial(_draw_envelopes, traces, envelopes)))
    return panels


def _channels(recordings: list[Recording]) -> list[int]:
    """The query's loudest channel that the case has too, and the case's counterpart."""
    named = all(recording.channel_names for recording in recordings)
    live = [
        {
            spelling_key(recording.channel_names[at]) if named else at: int(at)
            for at in np.flatnonzero(np.isfinite(recording.samples[0]))
        }
        for recording in recordings
    ]
    shared = [key for key in live[0] if key in live[-1]] or list(live[0])
    loudest = max(shared, key=lambda key: recordings[0].samples[:, live[0][key]].std())
    return [each.get(loudest, min(each.values())) for each in live]


def _draw_waveforms(traces: list[Waveform], unit: str, axes: Axes) -> None:
    for trace in reversed(traces):
        seconds = TURNS_SHOWN / trace.shaft if trace.shaft else SECONDS_SHOWN
        values = trace.samples[: round(seconds * trace.rate)]
        shown = _extremes(values, np.arange(len(values)))
        time = shown / trace.rate * (trace.shaft or 1)
        axes.plot(time, values[shown], color=trace.colour, linewidth=0.5, alpha=0.8)
    axes.set(xlabel="turns of the shaft" if traces[0].shaft else "seconds", ylabel=unit, xmargin=0)


def _draw_spectra(traces: list[Waveform], unit: str, axes: Axes) -> None:
    for trace in reversed(traces):
        hz, level = spectrum(trace.samples, trace.rate)
        lowest = max(0.2 * trace.shaft if trace.shaft else 5, hz[2])
        inside = (hz >= min(lowest, hz[len(hz) // 4])) & (hz <= USABLE * trace.rate)
        hz, level = hz[inside], level[inside].clip(1e-5 * level.max())
        shown = _extremes(level, np.log(hz))
        across = hz[shown] / (trace.shaft or 1)
        axes.loglog(across, level[shown], color=trace.colour, linewidth=0.7, alpha=0.8)
    axes.set(xlabel=_frequency_label(traces), ylabel=unit, xmargin=0, ymargin=0.15)
    axes.xaxis.set(major_formatter=_PLAIN, minor_formatter=NullFormatter())
    axes.yaxis.set(major_formatter=_PLAIN, minor_formatter=NullFormatter())
    if traces[0].shaft:
        forcing = {
            key.removeprefix("order_").replace("_", " "): order
            for key, order in traces[0].orders.items()
            if key.startswith("order_")
        }
        for label, order in {"1×": 1.0, "2×": 2.0, "3×": 3.0, **forcing}.items():
            _mark(axes, label, order)


def _draw_envelopes(
    traces: list[Waveform], envelopes: list[tuple[np.ndarray, np.ndarray]], axes: Axes
) -> None:
    """The case hangs below the query, since its bearing may have other fault frequencies."""
    lines = [
        {label: n * trace.orders[k] for k, (label, n) in FAULT_LINES.items() if k in trace.orders}
        for trace in traces
    ]
    highest = max((order for each in lines for order in each.values()), default=6.0)
    top = 2.3 * highest if traces[0].shaft else ENVELOPE_HZ
    tallest = 1.15 * max(10.0, *(height.max() for _, height in envelopes))
    axes.set(xlim=(0, top), ylim=(-tallest * (len(traces) - 1), tallest))
    keys = {}
    for at, (trace, (hz, height)) in enumerate(zip(traces, envelopes, strict=True)):
        across = hz / (trace.shaft or 1)
        shown = _extremes(height[across <= top], across[across <= top])
        axes.plot(across[shown], (-1) ** at * height[shown], color=trace.colour, linewidth=0.8)
        for label, order in lines[at].items() if trace.shaft else ():
            harmonics = order * np.arange(1, 4)
            edge = (-1) ** at * tallest
            keys[label] = axes.vlines(harmonics, 0, edge, **LINE_STYLES[label], lw=0.8, zorder=0)
    axes.set(xlabel=_frequency_label(traces), ylabel="dB above the noise")
    axes.yaxis.set_major_formatter(_PLAIN)
    if keys:
        spacing: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.3, "borderpad": 0}
        axes.legend(keys.values(), keys, loc=(0, 1.02), ncols=3, fontsize=7.5, **spacing)


def _mark(axes: Axes, label: str, order: float) -> None:
    low, high = axes.get_xlim()
    if low < order < high:
        axes.axvline(order, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        axes.annotate(
            label,
            (order, 1),
            (-1, 0),
            axes.get_xaxis_transform(),
            "offset points",
            rotation=90 if len(label) > 2 else 0,
            ha="right",
            va="top",
            size=7,
            color=GREY,
        )


def _frequency_label(traces: list[Waveform]) -> str:
    return "multiples of shaft speed" if traces[0].shaft else "Hz"


def _extremes(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The points that keep a curve's outline: the lowest and highest of each short stretch."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    edges = np.linspace(positions[0], positions[-1], MOST_POINTS // 2, endpoint=False)
    starts = np.unique(np.searchsorted(positions, edges))
    parts = zip(starts, np.split(values, starts[1:]), strict=True)
    return np.unique([(start + part.argmin(), start + part.argmax()) for start, part in parts])
