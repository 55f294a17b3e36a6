"""A rotating machine as the vibration simulator knows it."""

import io
from dataclasses import dataclass

import numpy as np
from scipy.io import wavfile

from casebase.bearing import bearing_orders
from casebase.model import Attachment, Evidence, RecordingFile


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
        file = io.BytesIO()
        wavfile.write(file, rate, samples)
        return Evidence(
            recording=RecordingFile(
                Attachment.from_bytes(f"{name}.wav", file.getvalue()),
                quantity="vibration",
                unit="m/s²" if samples.dtype.kind == "f" else None,
            ),
            rpm=round(self.rpm, 1),
            orders={key: round(order, 4) for key, order in self.orders.items()},
            line_frequency=self.line_frequency,
            poles=self.poles,
            machine=self.name,
            machine_type=self.machine_type,
        )
