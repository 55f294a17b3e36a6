"""What is known about a fault: its evidence and its solution."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import orjson

Outcome = Literal["fixed", "not-fixed"]
State = Literal["active", "retired", "review", "removed"]
Measurement = float | str
MeasurementType = Literal["number", "category"]

MEASUREMENTS, RECORDING, SERIES, CODES, TEXT = (
    "measurements",
    "recording",
    "series",
    "codes",
    "text",
)

# Why a case is retired. A redundant case still informs the similarity and the repair counts.
REDUNDANT = "redundant"
WRONG = "wrong"


def spelling_key(name: str) -> str:
    """Equal for spellings that differ only in letter case or spacing."""
    return "".join(name.casefold().split())


@dataclass(frozen=True)
class Attachment:
    """An original file, known by the SHA-256 of its content and read only when needed."""

    name: str
    digest: str
    read: Callable[[], bytes] = field(compare=False, repr=False)

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        return cls(name, hashlib.sha256(data).hexdigest(), lambda: data)

    @classmethod
    def from_path(cls, path: Path) -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path.name, digest, path.read_bytes)


@dataclass(frozen=True)
class RecordingFile:
    """A waveform file, with what the user said about how to read it."""

    attachment: Attachment
    channel: str | None = None
    sample_rate: float | None = None
    quantity: str | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    tachometer: str | None = None  # the channel that holds speed pulses, or speeds
    pulses_per_turn: float | None = None


@dataclass(frozen=True, eq=False)
class Tachometer:
    """The speed at some times, in seconds. Unless `counted`, a pulse was taken for a turn."""

    times: np.ndarray
    rpm: np.ndarray
    counted: bool


@dataclass(frozen=True, eq=False)
class Recording:
    """A decoded waveform: `samples` is float32, a column per channel.

    A dead channel is all NaN; the others are finite. Samples of a known unit are converted to
    the one unit of their quantity.
    """

    samples: np.ndarray
    rate: float
    quantity: str | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    rpm: float | None = None  # as the file's header or name states it
    tachometer: Tachometer | None = None

    def part(self, span: slice) -> Self:
        """The samples from `span.start` to `span.stop`."""
        pickup = self.tachometer
        moved = pickup and replace(pickup, times=pickup.times - span.start / self.rate)
        return replace(self, samples=self.samples[span], tachometer=moved)


@dataclass(frozen=True, eq=False)
class Series:
    """A machine cycle or telemetry window: a row per time step, a column per sensor.

    Gaps are NaN. `times` is in seconds, ascending, when the table has a time column.
    """

    values: np.ndarray
    sensors: tuple[str, ...]
    times: np.ndarray | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    """What was observed, and on which machine. A query is evidence without a solution."""

    recording: RecordingFile | None = None
    series: Attachment | None = None
    codes: tuple[str, ...] = ()
    text: str | None = None
    measurements: dict[str, Measurement] = field(default_factory=dict)
    rpm: float | None = None
    # Forcing frequencies as multiples of shaft speed: bpfo, bpfi, bsf, ftf and order_*.
    orders: dict[str, float] = field(default_factory=dict)
    line_frequency: float | None = None
    poles: int | None = None
    machine: str | None = None
    machine_type: str | None = None
    point: str | None = None
    date: str | None = None  # ISO 8601
    rpm_is_registered: bool = field(default=False, compare=False)  # not given; never stored

    def content(self, kind: str) -> Any:
        """What was observed of one kind; None or empty if nothing was."""
        return getattr(self, kind, None)

    @property
    def attachments(self) -> list[Attachment]:
        files = [self.recording.attachment if self.recording else None, self.series]
        return [file for file in files if file]


@dataclass(frozen=True, slots=True)
class Repair:
    """One repair attempt. No outcome means that none was recorded."""

    action: str
    outcome: Outcome | None = None


def repairs_from_json(text: str | None) -> tuple[Repair, ...]:
    return tuple(Repair(action, outcome) for action, outcome in orjson.loads(text or "[]"))


def best_repair(attempts: tuple[Repair, ...]) -> str | None:
    """The attempt that fixed the fault, else the last one that is not known to have failed."""
    for outcome in ("fixed", None):
        for attempt in reversed(attempts):
            if attempt.outcome == outcome:
                return attempt.action
    return None


@dataclass(frozen=True, slots=True)
class Case:
    """A solved fault. The store sets `id` and `revision`, and `uuid` when it is absent."""

    evidence: Evidence
    diagnosis: str
    repairs: tuple[Repair, ...] = ()
    severity: str | None = None
    component: str | None = None
    key: str | None = None  # the user's own `id` column
    source: str | None = None
    notes: str | None = None
    meta: dict[str, str] = field(default_factory=dict)  # meta_* and ignored columns
    state: State = "active"
    state_reason: str | None = None
    pinned: bool = False
    simulated: bool = False
    uuid: str | None = None
    id: int = 0
    revision: int = 0

    @property
    def repair(self) -> str | None:
        return best_repair(self.repairs)
