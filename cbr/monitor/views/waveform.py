"""A stream of vibration, sound or current, judged as one recording after another."""

import io
from dataclasses import replace
from typing import Any, Self

import numpy as np

from casebase.errors import InputError
from casebase.model import RECORDING, Attachment, Evidence, Recording, RecordingFile
from casebase.read import read_recording
from cbr.features.extract import Query
from cbr.features.recording.catalogue import is_pattern
from cbr.monitor.detect.departure import DISMISSED, Departure
from cbr.monitor.detect.features import FEWEST_EXAMPLES, FeatureNovelty, Values
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import SensorSilence
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.rows import Window
from cbr.monitor.shared import shared
from cbr.monitor.views.view import Limits, Look, WindowPlan
from cbr.monitor.views.waveform_cases import (
    closest_rows,
    described,
    fault_seconds,
    healthy_rows,
    size_of,
)
from cbr.monitor.windows import Sliding

MOST_PIECES, FEWEST_PIECES = 40, 8
PIECES_OF_A_FILE = 3
LONGEST_SECONDS, SHORTEST_SECONDS = 10.0, 0.1
FEWEST_SAMPLES, MOST_SAMPLES = 256, 500_000
CALM_SECONDS = 3
NEARLY_WHOLE = 0.5  # of a window; some features of a shorter one depart by its length alone


class WaveformView:
    """`rate` and `unit` are what the stream itself says, if anything.

    A `tachometer` is a further column, after the `channels`.
    """

    def __init__(
        self,
        examples: Examples,
        watching: Watching,
        channels: list[str],
        rate: float | None,
        unit: str | None,
        tachometer: str | None = None,
    ) -> None:
        if watching.cycle:
            raise InputError("--cycle is for series. A waveform is cut by --window, in samples.")
        self._base, self._channels, self._tachometer = examples.base, channels, tachometer
        self._source: Recording | None = None
        self._evidence = described(examples, watching, Attachment.from_bytes("stream", b""))
        file = self._evidence.recording
        assert file
        rates = [size_of(examples, row).rate for row in closest_rows(examples, len(channels))]
        if not (rate := rate or file.sample_rate) and np.ptp(rates):
            raise InputError("The healthy recordings differ in rate. Give --set sample_rate=HZ.")
        self._rate = rate = rate or rates[0]
        self._file = replace(file, unit=unit or file.unit)
        seconds = [size_of(examples, row).seconds for row in healthy_rows(examples, len(channels))]
        usual = piece = min(float(np.median(seconds)), LONGEST_SECONDS)
        if len(seconds) < FEWEST_EXAMPLES:  # limits come from pieces, but names need whole cases
            piece = min(usual, sum(seconds) / FEWEST_PIECES)
            usual = min(usual, max(piece, fault_seconds(examples, len(channels))))
        length, self._piece = (
            max(watching.window or _samples(each, rate, len(channels)), FEWEST_SAMPLES)
            for each in (usual, piece)
        )
        hop = watching.hop or length
        text = f"in windows of {length / rate:.3g} s at {rate:g} Hz"
        cutter = Sliding(length, hop, length, last=max(FEWEST_SAMPLES, min(hop, length) // 10))
        calm, columns = round(CALM_SECONDS * rate / hop), [*channels, *filter(None, [tachometer])]
        self.plan = WindowPlan(RECORDING, columns, [], cutter, length, hop, 1 / rate, text, calm)
        self.learn(examples)

    @classmethod
    def of_file(cls, examples: Examples, watching: Watching, recording: Recording) -> Self:
        """Its windows keep the speed that the file states, or that its tachometer gives."""
        numbered = [f"channel {at + 1}" for at in range(recording.samples.shape[1])]
        channels = list(recording.channel_names) or numbered
        view = cls(examples, watching, channels, recording.rate, recording.unit)
        view._source = recording
        return view

    def learn(self, examples: Examples) -> None:
        rows, remembered = (
            healthy_rows(examples, len(self._channels)),
            examples.remembered(RECORDING),
        )
        key = (
            RECORDING,
            examples.mark(rows, remembered),
            self.plan.length,
            self._piece,
            self._rate,
            *self.plan.sensors,
        )
        self._limits = shared(key, lambda: self._learned(examples, rows, remembered))
        self.silence = self._limits.silence

    def _learned(
        self, examples: Examples, rows: np.ndarray, remembered: dict[str, np.ndarray]
    ) -> Limits[list[FeatureNovelty]]:
        """Machines differ in most features, and far less in the patterns that faults make."""
        healthy = self._windows(examples, rows, max(1, MOST_PIECES // len(rows)))
        known = {
            name: self._windows(examples, its, PIECES_OF_A_FILE) for name, its in remembered.items()
        }
        known = {name: windows for name, windows in known.items() if windows}
        patterns = [{k: value for k, value in each.items() if is_pattern(k)} for each in healthy]
        novelties = [
            FeatureNovelty(self._channels, each, known, len(each)) for each in (healthy, patterns)
        ]
        most = np.full(len(self.plan.sensors), np.inf)  # a steady speed is no silence
        most[: len(self._channels)] = self.plan.length / 2
        return Limits(novelties, SensorSilence(most, most))

    def query(self, window: Window) -> Query:
        rows, source, width = window.rows, self._source, len(self._channels)
        name, speeds = f"samples {rows.numbers[0]}-{window.row}", {}
        if self._tachometer:
            speeds = {self._tachometer: rows.values[:, width]}
        elif source:
            name += f" at {source.rpm:g} rpm" if source.rpm else ""
            speeds = _speeds(source, rows.numbers - 1)
        file = _saved(self._file, name, rows.values[:, :width], self._rate, speeds)
        return self._base.query(replace(self._evidence, recording=file))

    def departure(self, look: Look, run_in: RunIn) -> Departure:
        query = look.query
        assert query.recording
        if (
            len(query.recording.samples) / query.recording.rate
            < NEARLY_WHOLE * self._piece / self._rate
        ):
            return Departure(suspect=True)
        pieces = self._pieces(query.evidence, query.recording, PIECES_OF_A_FILE)
        found = map(self._departure, pieces or [query.features[RECORDING].values])
        ranked = sorted(found, key=lambda each: each.score)
        return ranked[len(ranked) // 2]

    def _departure(self, values: Values) -> Departure:
        """Different faults make like patterns, so it takes every feature to recognise one."""
        whole, patterns = (each.departure(values) for each in self._limits.novelty)
        like = whole.like or (DISMISSED if DISMISSED in (whole.like, patterns.like) else None)
        return replace(whole if whole.score >= patterns.score else patterns, like=like)

    def to_keep(self, window: Window) -> np.ndarray:
        """The RMS of each channel: a trend of the samples themselves would show nothing."""
        return np.asarray(window.rows.values.std(axis=0, keepdims=True))

    def _windows(self, examples: Examples, rows: np.ndarray, most_each: int) -> list[Values]:
        library, found = examples.library, []
        for row in rows:
            evidence = library.evidence(row)
            if not evidence.recording:
                continue
            recording = read_recording(evidence.recording)
            if recording.samples.shape[1] == len(self._channels):
                pieces = self._pieces(evidence, recording, most_each)
                found += pieces or [library.tables[RECORDING].features(row).values]
        return found

    def _pieces(self, evidence: Evidence, whole: Recording, most: int) -> list[Values]:
        """The features of windows of a longer recording, since some of them depend on length."""
        length = round(self._piece * whole.rate / self._rate)
        if len(whole.samples) < 1.25 * length:
            return []
        assert evidence.recording
        file, name = replace(evidence.recording, unit=whole.unit), "piece"
        name += f" at {whole.rpm:g} rpm" if whole.rpm else ""
        count, found = min(most, len(whole.samples) // length), []
        for start in np.linspace(0, len(whole.samples) - length, count).astype(int):
            span = np.arange(start, start + length)
            piece = _saved(file, name, whole.samples[span], whole.rate, _speeds(whole, span))
            try:
                query = self._base.query(replace(evidence, recording=piece))
            except InputError:  # a silent part
                continue
            found.append(query.features[RECORDING].values)
        return found


def _samples(seconds: float, rate: float, channels: int) -> int:
    return min(round(max(seconds, SHORTEST_SECONDS) * rate), MOST_SAMPLES // channels)


def _speeds(recording: Recording, samples: np.ndarray) -> dict[str, np.ndarray]:
    """What its tachometer gave at these samples, under a title for it."""
    if not (found := recording.tachometer):
        return {}
    return {"rpm": np.interp(samples / recording.rate, found.times, found.rpm)}


def _saved(
    like: RecordingFile, name: str, samples: np.ndarray, rate: float, speeds: dict[str, np.ndarray]
) -> RecordingFile:
    """A file of only the chosen channels, and of the tachometer if there is one."""
    content, samples = io.BytesIO(), samples.astype(np.float32)
    if speeds:
        arrays: dict[str, Any] = {"samples": samples, **speeds}
        np.savez(content, **arrays)
    else:
        np.save(content, samples)
    return replace(
        like,
        attachment=Attachment.from_bytes(
            f"{name}.{'npz' if speeds else 'npy'}", content.getvalue()
        ),
        channel="samples" if speeds else None,
        sample_rate=rate,
        tachometer=next(iter(speeds), None),
        pulses_per_turn=like.pulses_per_turn if speeds else None,
    )
