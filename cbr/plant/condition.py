"""A vibration reading against its machine's limits and its own past."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbr.features.extract import Query
    from cbr.library import Library
    from cbr.plant.register import Register


@dataclass(frozen=True)
class Condition:
    velocity_rms: float | None

    def sentences(self) -> list[str]:
        """In plain words, for the terminal and the web app."""
        return [f"Velocity RMS is {self.velocity_rms:.2f} mm/s."] if self.velocity_rms else []


def condition_of(query: "Query", library: "Library", register: "Register") -> Condition | None:
    from cbr.features.recording import velocity_rms

    velocity = velocity_rms(query.recording) if query.recording else None
    return Condition(velocity) if velocity else None
