"""A stream of vibration, sound or current, judged as one recording after another."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from casebase.errors import InputError
from casebase.model import RECORDING, Attachment, Evidence, Recording, RecordingFile
from casebase.read import read_recording
from cbr.features.extract import Query
from cbr.monitor.detect.departure import Departure
from cbr.monitor.detect.features import FeatureNovelty, Values
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.rows import Window
from cbr.monitor.views.view import Look, WindowPlan
from cbr.monitor.windows import Sliding

MOST_CASES, MOST_PIECES, FEWEST_PIECES = 40, 40, 8
PIECES_OF_A_FILE = 3
LONGEST_SECONDS, SHORTEST_SECONDS = 10.0, 0.1
FEWEST_SAMPLES, MOST_SAMPLES = 256, 500_000
CALM_SECONDS = 3
SAME_SPEED = 0.03


def described(examples: Examples, watching: Watching, file: Attachment) -> Evidence:
    """A recording with the fields that were given, and the rest as all healthy cases have them."""
    base = examples.base
    evidence = base.evidence({**watching.fields, "recording": file})
    rows = examples.healthy_rows(RECORDING, lambda _: True, MOST_CASES)
    cases = [examples.library.evidence(row) for row in rows]
    assert evidence.recording
    files = [case.recording for case in cases]
    details = _agreed(evidence.recording, files, "quantity", "unit", "channel_names")
    facts = _agreed(evidence, cases, "orders", "line_frequency", "poles", "machine_type", "point")
    evidence = replace(evidence, recording=replace(evidence.recording, **details), **facts)
    speeds = np.array([case.rpm or np.nan for case in cases])
    if not evidence.rpm and np.ptp(speeds) <= SAME_SPEED * speeds.max():
        evidence = replace(evidence, rpm=float(np.median(speeds)))
    return evidence


class WaveformView:
    """`rate` and `unit` are what the stream itself says, if anything."""

    def __init__(
        self,
        examples: Examples,
        watching: Watching,
        channels: list[str],
        rate: float | None,
        unit: str | None,
    ) -> None:
        if watching.cycle:
            raise InputError("--cycle is for series. A waveform is cut by --window, in samples.")
        self._base = examples.base
        self._evidence = described(examples, watching, Attachment.from_bytes("stream", b""))
        file = self._evidence.recording
        assert file
        rows = examples.healthy_rows(RECORDING, lambda _: True, MOST_CASES)
        rates, seconds, widths = np.transpose([_size(_decoded(examples, row)) for row in rows])
        if len(channels) not in widths:
            raise InputError(
                f"The stream has {len(channels)} channel(s), and the healthy recordings have"
                f" {widths[-1]:.0f}. Choose with --set channel=NAME, or add a healthy recording."
            )
        if not (rate := rate or file.sample_rate) and np.ptp(rates):
            raise InputError("The healthy recordings differ in rate. Give --set sample_rate=HZ.")
        self._rate = rate = rate or float(rates[0])
        self._file = _of_samples(file, rate, unit or file.unit)
        usual = min(np.median(seconds), seconds.sum() / FEWEST_PIECES, LONGEST_SECONDS)
        length = min(round(max(usual, SHORTEST_SECONDS) * rate), MOST_SAMPLES // len(channels))
        length = max(watching.window or length, FEWEST_SAMPLES)
        hop = watching.hop or length
        text = f"in windows of {length / rate:.3g} s at {rate:g} Hz"
        cutter = Sliding(length, hop, length)
        calm = round(CALM_SECONDS * rate / hop)
        self.plan = WindowPlan(RECORDING, channels, [], cutter, length, hop, 1 / rate, text, calm)
        self.silence = SensorSilence(*np.full((2, len(channels)), length / 2))
        self.learn(examples)

    def learn(self, examples: Examples) -> None:
        rows = examples.healthy_rows(RECORDING, lambda _: True, MOST_CASES)
        healthy = self._windows(examples, rows, max(1, MOST_PIECES // len(rows)))
        remembered = {
            name: self._windows(examples, rows, PIECES_OF_A_FILE)
            for name, rows in examples.remembered(RECORDING).items()
        }
        remembered = {name: windows for name, windows in remembered.items() if windows}
        self._novelty = FeatureNovelty(self.plan.sensors, healthy, remembered, len(healthy))

    def query(self, window: Window) -> Query:
        rows = window.rows
        name = f"samples {rows.numbers[0]}-{window.row}.npy"
        file = replace(self._file, attachment=_saved(name, rows.values))
        return self._base.query(replace(self._evidence, recording=file))

    def departure(self, look: Look, run_in: RunIn) -> Departure:
        query = look.query
        assert query.recording
        pieces = self._pieces(query.evidence, query.recording, PIECES_OF_A_FILE)
        found = map(self._novelty.departure, pieces or [query.features[RECORDING].values])
        ranked = sorted(found, key=lambda each: each.score)
        return ranked[len(ranked) // 2]

    def to_keep(self, window: Window) -> np.ndarray:
        """The RMS of each channel: a trend of the samples themselves would show nothing."""
        return np.asarray(window.rows.values.std(axis=0, keepdims=True))

    def _windows(self, examples: Examples, rows: np.ndarray, most_each: int) -> list[Values]:
        library, found = examples.library, []
        for row in rows:
            recording = _decoded(examples, row)
            if recording.samples.shape[1] == len(self.plan.sensors):
                pieces = self._pieces(library.evidence(row), recording, most_each)
                found += pieces or [library.tables[RECORDING].features(row).values]
        return found

    def _pieces(self, evidence: Evidence, whole: Recording, most: int) -> list[Values]:
        """The features of windows of a longer recording, since some of them depend on length."""
        length = round(self.plan.length * whole.rate / self._rate)
        if len(whole.samples) < 1.25 * length:
            return []
        assert evidence.recording
        file = _of_samples(evidence.recording, whole.rate, whole.unit)
        count, found = min(most, len(whole.samples) // length), []
        for start in np.linspace(0, len(whole.samples) - length, count).astype(int):
            piece = _saved(file.attachment.name, whole.samples[start : start + length])
            try:
                query = self._base.query(
                    replace(evidence, recording=replace(file, attachment=piece))
                )
            except InputError:  # a silent part
                continue
            found.append(query.features[RECORDING].values)
        return found


def _agreed(given: object, cases: Sequence[object], *names: str) -> dict[str, Any]:
    return {
        name: getattr(cases[0], name)
        for name in names
        if not getattr(given, name)
        and all(getattr(case, name) == getattr(cases[0], name) for case in cases)
    }


def _of_samples(file: RecordingFile, rate: float, unit: str | None) -> RecordingFile:
    """How to read a piece of it, which holds only the chosen channels."""
    return RecordingFile(file.attachment, None, rate, file.quantity, unit, file.channel_names)


def _decoded(examples: Examples, row: int) -> Recording:
    file = examples.library.evidence(row).recording
    assert file
    return read_recording(file)


def _size(recording: Recording) -> tuple[float, float, int]:
    return recording.rate, len(recording.samples) / recording.rate, recording.samples.shape[1]


def _saved(name: str, samples: np.ndarray) -> Attachment:
    file = io.BytesIO()
    np.save(file, samples.astype(np.float32))
    return Attachment.from_bytes(name, file.getvalue())
