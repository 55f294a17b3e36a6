"""What is known about a fault: its evidence and its solution."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import orjson

Outcome = Literal["fixed", "not-fixed"]
End = Literal["failed", "replaced"]  # of a life
State = Literal["active", "retired", "review", "removed"]
NameField = Literal["diagnosis", "repair"]  # the fields whose names can be merged
Measurement = float | str
MeasurementType = Literal["number", "category"]

MEASUREMENTS, RECORDING, SERIES, CODES, TEXT = (
    "measurements",
    "recording",
    "series",
    "codes",
    "text",
)

SPECTRUM, ENVELOPE_SPECTRUM = "spectrum", "envelope_spectrum"
# The kinds that a sensor gives at a point. The content of each is a `RecordingFile`.
SIGNALS = (RECORDING, SPECTRUM, ENVELOPE_SPECTRUM)
VELOCITY = "velocity (mm/s)"  # the measurement that is an overall RMS level
DIRECTIONS = HORIZONTAL, VERTICAL, AXIAL = "horizontal", "vertical", "axial"

# Why a case is retired. A redundant case still informs the similarity and the repair counts.
REDUNDANT = "redundant"
WRONG = "wrong"

# The default of a shorthand argument, for which None means "take it away".
_UNCHANGED: Any = object()


def spelling_key(name: str) -> str:
    """Equal for each `name` that differs only in letter case or spacing."""
    return "".join(name.casefold().split())


def diagnosis_key(name: str) -> str:
    """As `spelling_key`, and the same for the `name` "healthy" as for "normal"."""
    key = spelling_key(name)
    return "healthy" if key == "normal" else key


def name_key(name: str | None) -> str:
    """Equal for each `name` of one machine or point: `P 101`, `p101`, `P101`. Empty for none."""
    return spelling_key(name or "")


@dataclass(frozen=True)
class Attachment:
    """An original file, read only when needed.

    Parameters
    ----------
    name
        The file's name, whose ending tells its format.
    digest
        The SHA-256 of its content, in hex.
    read
        Gives its content.
    sheet
        The one that is meant, if the file is a workbook with several.
    """

    name: str
    digest: str
    read: Callable[[], bytes] = field(compare=False, repr=False)
    sheet: str | None = None

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        """A file called `name` that holds `data`."""
        return cls(name, hashlib.sha256(data).hexdigest(), lambda: data)

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """The file at `path`, which must stay there until it is stored."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path.name, digest, path.read_bytes)


@dataclass(frozen=True)
class RecordingFile:
    """A file of waveforms or spectra, with what the user said about how to read it.

    Parameters
    ----------
    attachment
        The file.
    channel
        Which of its data to read; several are separated by semicolons.
    sample_rate
        In Hz, if the file does not say.
    quantity
        Vibration, sound or current, say.
    unit
        Of the samples.
    channel_names
        Pair its channels with those of other recordings.
    tachometer
        The channel that holds speed pulses, or speeds.
    pulses_per_turn
        Of the tachometer.
    """

    attachment: Attachment
    channel: str | None = None
    sample_rate: float | None = None
    quantity: str | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    tachometer: str | None = None
    pulses_per_turn: float | None = None


@dataclass(frozen=True, eq=False)
class Tachometer:
    """The shaft's speed during a recording.

    Parameters
    ----------
    times
        In seconds from the start.
    rpm
        The speed at each time.
    counted
        Whether the pulses per turn were known. If not, a pulse was taken for a turn.
    """

    times: np.ndarray
    rpm: np.ndarray
    counted: bool


@dataclass(frozen=True, eq=False)
class Recording:
    """A decoded waveform.

    Parameters
    ----------
    samples
        float32, a column per channel. A dead channel is all NaN; the others are finite.
    rate
        In Hz.
    quantity
        Vibration, sound or current, say.
    unit
        Samples of a known unit are converted to the one unit of their quantity.
    channel_names
        One for each column, or none.
    warnings
        What was amiss with the file.
    rpm
        As the file's header or name states it.
    tachometer
        The speed, if a channel gives it.
    """

    samples: np.ndarray
    rate: float
    quantity: str | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    rpm: float | None = None
    tachometer: Tachometer | None = None

    def part(self, span: slice) -> Self:
        """The samples from `span.start` to `span.stop`."""
        pickup = self.tachometer
        moved = pickup and replace(pickup, times=pickup.times - span.start / self.rate)
        return replace(self, samples=self.samples[span], tachometer=moved)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A decoded spectrum, or envelope spectrum.

    Parameters
    ----------
    frequencies
        Ascending and evenly spaced, in Hz.
    amplitudes
        RMS, a column per channel, finite and never negative.
    in_orders
        The frequencies are multiples of shaft speed instead.
    quantity, unit, channel_names, warnings, rpm
        As for a `Recording`.
    """

    frequencies: np.ndarray
    amplitudes: np.ndarray
    in_orders: bool = False
    quantity: str | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    rpm: float | None = None


@dataclass(frozen=True, eq=False)
class Series:
    """A machine cycle or telemetry window.

    Parameters
    ----------
    values
        A row per time step, a column per sensor. Gaps are NaN.
    sensors
        The columns' names.
    times
        In seconds, ascending, when the table has a time column.
    warnings
        What was amiss with the file.
    """

    values: np.ndarray
    sensors: tuple[str, ...]
    times: np.ndarray | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Observation:
    """One thing that was measured or written.

    Parameters
    ----------
    kind
        Any name, such as `recording`, `series`, `codes`, `text` or `measurements`.
    content
        A `RecordingFile`, an `Attachment`, or data that JSON can hold.
    point
        Where on the machine, if not at the evidence's own point.
    direction
        `horizontal`, `vertical` or `axial`.
    rpm, orders
        The speed and the forcing orders there, where they differ from the evidence's.
    bearing
        The part number of the bearing there.
    """

    kind: str
    content: Any
    point: str | None = None
    direction: str | None = None
    rpm: float | None = None
    orders: dict[str, float] = field(default_factory=dict)
    bearing: str | None = None

    @property
    def attachment(self) -> Attachment | None:
        """The file that holds the content, if one does."""
        file = self.content.attachment if isinstance(self.content, RecordingFile) else self.content
        return file if isinstance(file, Attachment) else None

    def with_attachment(self, file: Attachment) -> Self:
        """With `file` in the place of its own."""
        if isinstance(self.content, RecordingFile):
            return replace(self, content=replace(self.content, attachment=file))
        return replace(self, content=file)


@dataclass(frozen=True, slots=True, init=False)
class Evidence:
    """A machine's context, and what was observed on it. A query is evidence without a finding.

    Parameters
    ----------
    recording, series, codes, text, measurements
        Shorthand for the content of the first observation of that kind: as attributes, here and in
        `dataclasses.replace`. An empty value takes that observation away.
    rpm
        The shaft's speed.
    orders
        Forcing frequencies as multiples of it: bpfo, bpfi, bsf, ftf and order_*.
    line_frequency
        Of the supply, in Hz.
    poles
        Of the motor.
    machine
        The physical unit.
    machine_type
        Pump or fan, say.
    point
        Where the sensor sat, for observations that name no point.
    date
        ISO 8601.
    rpm_is_registered
        The speed was not given but filled in. Never stored.
    observations
        Any number. They are kept sorted by kind, and as given within a kind.
    """

    observations: tuple[Observation, ...]
    rpm: float | None
    orders: dict[str, float]
    line_frequency: float | None
    poles: int | None
    machine: str | None
    machine_type: str | None
    point: str | None
    date: str | None
    rpm_is_registered: bool = field(compare=False)

    if TYPE_CHECKING:  # a type checker lets `replace` take only what looks like a field
        recording: RecordingFile | None
        series: Attachment | None
        codes: tuple[str, ...]
        text: str | None
        measurements: dict[str, Measurement]
    else:
        recording = property(lambda self: self.content(RECORDING))
        series = property(lambda self: self.content(SERIES))
        codes = property(lambda self: self.content(CODES) or ())
        text = property(lambda self: self.content(TEXT))
        measurements = property(lambda self: self.content(MEASUREMENTS) or {})

    def __init__(
        self,
        recording: RecordingFile | None = _UNCHANGED,
        series: Attachment | None = _UNCHANGED,
        codes: tuple[str, ...] = _UNCHANGED,
        text: str | None = _UNCHANGED,
        measurements: dict[str, Measurement] = _UNCHANGED,
        rpm: float | None = None,
        orders: dict[str, float] | None = None,
        line_frequency: float | None = None,
        poles: int | None = None,
        machine: str | None = None,
        machine_type: str | None = None,
        point: str | None = None,
        date: str | None = None,
        rpm_is_registered: bool = False,
        observations: Iterable[Observation] = (),
    ) -> None:
        observed = list(observations)
        for kind, content in (
            (RECORDING, recording),
            (SERIES, series),
            (CODES, codes),
            (TEXT, text),
            (MEASUREMENTS, measurements),
        ):
            if content is not _UNCHANGED:
                _set_first(observed, kind, content)
        put = object.__setattr__
        put(self, "observations", tuple(sorted(observed, key=attrgetter("kind"))))
        put(self, "rpm", rpm)
        put(self, "orders", orders or {})
        put(self, "line_frequency", line_frequency)
        put(self, "poles", poles)
        put(self, "machine", machine)
        put(self, "machine_type", machine_type)
        put(self, "point", point)
        put(self, "date", date)
        put(self, "rpm_is_registered", rpm_is_registered)

    def content(self, kind: str) -> Any:
        """Of the first observation of this `kind`; None if there is none."""
        for each in self.observations:
            if each.kind == kind:
                return each.content
        return None

    @property
    def signals(self) -> list[Observation]:
        """The recordings, spectra and envelope spectra."""
        return [each for each in self.observations if each.kind in SIGNALS]

    def at(self, observation: Observation) -> Self:
        """With only this `observation`, and with the point, speed and orders that hold for it."""
        return replace(
            self,
            observations=(observation,),
            point=observation.point or self.point,
            rpm=observation.rpm or self.rpm,
            orders=self.orders | observation.orders,
        )

    @property
    def attachments(self) -> list[Attachment]:
        """The files of all the observations."""
        return [file for each in self.observations if (file := each.attachment)]


def _set_first(observations: list[Observation], kind: str, content: object) -> None:
    for at, each in enumerate(observations):
        if each.kind == kind:
            observations[at : at + 1] = [replace(each, content=content)] if content else []
            return
    if content:
        observations.append(Observation(kind, content))


@dataclass(frozen=True, slots=True)
class Repair:
    """One repair attempt.

    Parameters
    ----------
    action
        What was done.
    outcome
        None if none was recorded.
    """

    action: str
    outcome: Outcome | None = None


def repairs_from_json(text: str | None) -> tuple[Repair, ...]:
    """From `text` as the store holds it: a list of [action, outcome]."""
    return tuple(Repair(action, outcome) for action, outcome in orjson.loads(text or "[]"))


def best_repair(attempts: tuple[Repair, ...]) -> str | None:
    """Of the `attempts`, the one that fixed the fault, else the last not known to have failed."""
    for outcome in ("fixed", None):
        for attempt in reversed(attempts):
            if attempt.outcome == outcome:
                return attempt.action
    return None


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault that was found, or the finding that there is none.

    Parameters
    ----------
    diagnosis
        The fault's name.
    severity
        A number with an optional unit, or a word.
    component
        The part at fault.
    point
        Where on the machine it is.
    repairs
        Every attempt, oldest first.
    """

    diagnosis: str
    severity: str | None = None
    component: str | None = None
    point: str | None = None
    repairs: tuple[Repair, ...] = ()


@dataclass(frozen=True, slots=True, init=False)
class Case:
    """Evidence, with what was then found.

    Parameters
    ----------
    evidence
        What was observed.
    diagnosis, repairs, severity, component
        Shorthand for those of the first finding: as attributes, here and in `dataclasses.replace`.
    key
        The user's own `id` column.
    source
        The recording that a window was cut from.
    notes
        Kept, never compared.
    meta
        The meta_* and ignored columns.
    state, state_reason
        Only an active case is retrieved.
    pinned
        Never pruned.
    simulated
        Not from a real machine.
    uuid
        Permanent. The store makes one when it is absent.
    id, revision
        Set by the store.
    findings
        One or more, the main one first. Needless with `diagnosis`.
    """

    evidence: Evidence
    findings: tuple[Finding, ...]
    key: str | None
    source: str | None
    notes: str | None
    meta: dict[str, str]
    state: State
    state_reason: str | None
    pinned: bool
    simulated: bool
    uuid: str | None
    id: int
    revision: int

    if TYPE_CHECKING:  # as in Evidence
        diagnosis: str
        repairs: tuple[Repair, ...]
        severity: str | None
        component: str | None
    else:
        diagnosis = property(lambda self: self.findings[0].diagnosis)
        repairs = property(lambda self: self.findings[0].repairs)
        severity = property(lambda self: self.findings[0].severity)
        component = property(lambda self: self.findings[0].component)

    def __init__(
        self,
        evidence: Evidence,
        diagnosis: str = _UNCHANGED,
        repairs: tuple[Repair, ...] = _UNCHANGED,
        severity: str | None = _UNCHANGED,
        component: str | None = _UNCHANGED,
        key: str | None = None,
        source: str | None = None,
        notes: str | None = None,
        meta: dict[str, str] | None = None,
        state: State = "active",
        state_reason: str | None = None,
        pinned: bool = False,
        simulated: bool = False,
        uuid: str | None = None,
        id: int = 0,
        revision: int = 0,
        findings: Iterable[Finding] = (),
    ) -> None:
        found = tuple(findings)
        first = {
            "diagnosis": diagnosis,
            "repairs": repairs,
            "severity": severity,
            "component": component,
        }
        given: dict[str, Any] = {k: value for k, value in first.items() if value is not _UNCHANGED}
        if given or not found:
            found = (replace(found[0], **given) if found else Finding(**given), *found[1:])
        put = object.__setattr__
        put(self, "evidence", evidence)
        put(self, "findings", found)
        put(self, "key", key)
        put(self, "source", source)
        put(self, "notes", notes)
        put(self, "meta", meta or {})
        put(self, "state", state)
        put(self, "state_reason", state_reason)
        put(self, "pinned", pinned)
        put(self, "simulated", simulated)
        put(self, "uuid", uuid)
        put(self, "id", id)
        put(self, "revision", revision)

    @property
    def repair(self) -> str | None:
        """The best of the first finding's repairs."""
        return best_repair(self.repairs)
