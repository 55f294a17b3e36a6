"""The healthy recordings that a waveform is watched by, and what they say about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from casebase.errors import InputError
from casebase.model import RECORDING, Attachment, Evidence, RecordingFile
from casebase.read import read_recording
from cbr.features.recording.catalogue import IMPULSIVENESS
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching

MOST_CASES = 40
AMPLE_CASES, AMPLE_SECONDS = 8, 30
SAME_SPEED = 0.03


class Size(NamedTuple):
    rate: float
    seconds: float


def described(examples: Examples, watching: Watching, file: Attachment) -> Evidence:
    """A recording with the fields that were given, and the rest as the healthy cases have them.

    Their speed is only a hint, which the file, the register and the signal come before.
    """
    evidence = examples.base.evidence({**watching.fields, "recording": file})
    cases = [examples.library.evidence(row) for row in closest_rows(examples)]
    assert evidence.recording
    files = [case.recording for case in cases]
    details = _agreed(evidence.recording, files, "quantity", "unit", "channel_names")
    evidence = replace(evidence, recording=replace(evidence.recording, **details))
    known = examples.register.complete(evidence)
    facts = _agreed(known, cases, "orders", "line_frequency", "poles", "machine_type", "point")
    speeds = np.array([case.rpm or np.nan for case in cases])
    if not known.rpm and np.ptp(speeds) <= SAME_SPEED * speeds.max():
        facts |= {"rpm": float(np.median(speeds)), "rpm_is_registered": True}
    return replace(evidence, **facts)


def closest_rows(examples: Examples, channels: int | None = None) -> np.ndarray:
    """The machine's own healthy waveforms, however few; else its siblings'."""
    rows = examples.healthy_rows(
        RECORDING, lambda _: True, MOST_CASES, _waveforms(examples, channels)
    )
    if len(rows):
        return rows
    if channels:
        usual = examples.library.tables[RECORDING].features(closest_rows(examples)[-1]).sensors
        raise InputError(
            f"The stream has {channels} channel(s), and the healthy recordings have"
            f" {usual.channel_count}. Choose with --set channel=NAME, or add a healthy recording."
        )
    raise InputError("The healthy cases are spectra. Add a healthy recording of the waveform.")


def healthy_rows(examples: Examples, channels: int) -> np.ndarray:
    """Those that the limits are learned from: of the same quantity as the closest ones."""

    def is_ample(rows: np.ndarray) -> bool:
        return (
            len(rows) >= AMPLE_CASES
            or sum(size_of(examples, r).seconds for r in rows) >= AMPLE_SECONDS
        )

    library, closest = examples.library, closest_rows(examples, channels)
    table, among = library.tables[RECORDING], _waveforms(examples, channels)
    kinds = [(each.quantity, each.unit) for each in table.sensors]
    wanted = {kinds[at] for at in table.sensors_at[table.slots[closest]]}
    among[table.rows] &= np.array([each in wanted for each in kinds])[
        table.sensors_at[table.slots[table.rows]]
    ]
    if not library["simulated"][closest].any():  # a simulated spectrum is like no real machine's
        among &= ~library["simulated"] | examples.is_own
    return examples.healthy_rows(RECORDING, is_ample, MOST_CASES, among)


def fault_seconds(examples: Examples, channels: int) -> float:
    """How long the latest recordings of faults are; 0 if there are none."""
    rows = examples.fault_rows(RECORDING, _waveforms(examples, channels))[-AMPLE_CASES:]
    return float(np.median([size_of(examples, row).seconds for row in rows] or 0))


def size_of(examples: Examples, row: int) -> Size:
    file = examples.library.evidence(row).recording
    assert file
    return _size(file)


@lru_cache(maxsize=1024)
def _size(file: RecordingFile) -> Size:
    recording = read_recording(file)
    return Size(recording.rate, len(recording.samples) / recording.rate)


def _waveforms(examples: Examples, channels: int | None) -> np.ndarray:
    """A mask of the cases that hold more than spectra, with so many channels."""
    table, mask = examples.library.tables[RECORDING], np.zeros(len(examples.library), bool)
    fits = np.array([channels in (None, each.channel_count) for each in table.sensors])
    has_samples = np.isfinite(table.matrix(table.rows, [IMPULSIVENESS])[:, 0])
    mask[table.rows] = has_samples & fits[table.sensors_at[table.slots[table.rows]]]
    return mask


def _agreed(given: object, cases: Sequence[object], *names: str) -> dict[str, Any]:
    return {
        name: getattr(cases[0], name)
        for name in names
        if not getattr(given, name)
        and all(getattr(case, name) == getattr(cases[0], name) for case in cases)
    }
