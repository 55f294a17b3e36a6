"""A rotating machine as the vibration simulator knows it."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.io import wavfile
from scipy.signal import welch

from casebase.bearing import bearing_orders
from casebase.model import RECORDING, SPECTRUM, Attachment, Evidence, Observation, RecordingFile

LINE_WIDTH, TOP = 1.25, 1000.0  # Hz, of a simulated collector's spectra

Signals = Mapping[tuple[str, str], np.ndarray]  # by point and direction


@dataclass(frozen=True)
class SimulatedMachine:
    """Whatever is None, the machine does not have.

    Parameters
    ----------
    name, machine_type
        As its cases give them.
    rpm
        Of the measured shaft.
    balls, ball_ratio
        The bearing's rolling elements, and their diameter over the pitch diameter.
    resonance, gain
        The frequency in Hz that impacts ring, and a factor on the whole signal.
    vanes, teeth
        Of an impeller; of the gears on this shaft and on the other.
    belt, pulley_ratio
        Belt passes, and turns of the other shaft, per turn.
    line_frequency, poles, rotor_bars
        Of an induction motor.
    ticking
        A sound bearing whose race lines show plainly.
    """

    name: str = "simulated machine"
    machine_type: str = "motor"
    rpm: float = 1480.0
    balls: int = 9
    ball_ratio: float = 0.2
    resonance: float = 3200.0
    gain: float = 1.0
    vanes: int | None = None
    teeth: tuple[int, int] | None = None
    belt: float | None = None
    pulley_ratio: float | None = None
    line_frequency: float | None = None
    poles: int | None = None
    rotor_bars: int | None = None
    ticking: bool = False

    @property
    def other_shaft(self) -> float | None:
        return self.teeth[0] / self.teeth[1] if self.teeth else self.pulley_ratio

    @property
    def orders(self) -> dict[str, float]:
        forcing = {
            "order_vane_pass": self.vanes,
            "order_gear_mesh": self.teeth[0] if self.teeth else None,
            "order_belt": self.belt,
            "order_rotor_bar": self.rotor_bars,
        }
        known = {name: float(order) for name, order in forcing.items() if order}
        return bearing_orders(self.balls, self.ball_ratio, 1.0) | known

    def evidence(self, name: str, rate: int, samples: np.ndarray) -> Evidence:
        """A recording of this machine as a WAV file. Whole-number samples have no unit."""
        return replace(self._facts, recording=_waveform(name, rate, samples))

    def waveforms(self, name: str, rate: int, signals: Signals) -> Evidence:
        """An inspection, with a WAV file for each point and direction."""
        return self._inspection(RECORDING, partial(_waveform, rate=rate), name, signals)

    def spectra(self, name: str, rate: int, signals: Signals) -> Evidence:
        """An inspection, with a collector's velocity spectrum for each point and direction."""
        return self._inspection(SPECTRUM, partial(_spectrum, rate=rate), name, signals)

    def _inspection(
        self, kind: str, file: Callable[..., RecordingFile], name: str, signals: Signals
    ) -> Evidence:
        observations = (
            Observation(kind, file(f"{name}_{point}_{way[0].upper()}", samples=samples), point, way)
            for (point, way), samples in signals.items()
        )
        return replace(self._facts, observations=tuple(observations))

    @property
    def _facts(self) -> Evidence:
        return Evidence(
            rpm=round(self.rpm, 1),
            orders={key: round(order, 4) for key, order in self.orders.items()},
            line_frequency=self.line_frequency,
            poles=self.poles,
            machine=self.name,
            machine_type=self.machine_type,
        )


def _waveform(name: str, rate: int, samples: np.ndarray) -> RecordingFile:
    file = io.BytesIO()
    wavfile.write(file, rate, samples)
    unit = "m/s²" if samples.dtype.kind == "f" else None
    attachment = Attachment.from_bytes(f"{name}.wav", file.getvalue())
    return RecordingFile(attachment, quantity="vibration", unit=unit)


def _spectrum(name: str, rate: int, samples: np.ndarray) -> RecordingFile:
    hz, power = welch(samples, rate, nperseg=round(rate / LINE_WIDTH), scaling="spectrum")
    shown = (hz > 0) & (hz <= TOP)
    lines = np.c_[hz[shown], 1000 * np.sqrt(power[shown]) / (2 * np.pi * hz[shown])]
    file = io.BytesIO()
    np.savetxt(file, lines, ("%g", "%.2g"), ",", header="Hz,velocity (mm/s rms)", comments="")
    return RecordingFile(Attachment.from_bytes(f"{name}.csv", file.getvalue()))
