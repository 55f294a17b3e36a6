"""Features for a pipeline: those that the base keeps, and wavelet peaks."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

import numpy as np

from casebase.errors import InputError
from casebase.features import Learned
from casebase.model import MEASUREMENTS, RECORDING, Evidence, Recording
from casebase.read import read_recording
from cbr.features.extract import Query
from cbr.features.table import vector
from cbr.kinds import names_of
from cbr.kinds.kind import NumberKind
from cbr.library import Library
from cbr.similarity.cache import recalled, remembered

RATE_PROBES = 9


@dataclass(frozen=True)
class Stored:
    """Measurements, and the engine's features of recordings and series.

    Parameters
    ----------
    kinds
        Those to use; by default all that have numbers.
    """

    kinds: tuple[str, ...] = field(default_factory=lambda: tuple(names_of(NumberKind)))

    def wants(self, kind: str, name: str) -> bool:
        return True

    def learn(self, library: Library) -> Learned:
        kind_of = {
            name: kind
            for kind in self.kinds
            for name in library.tables[kind].names
            if self.wants(kind, name)
        }
        categories = library.tables[MEASUREMENTS].categories
        names = sorted(kind_of, key=lambda name: self.kinds.index(kind_of[name]))
        return {"names": names, "categorical": [n in categories for n in names], "kind of": kind_of}

    def of_cases(self, learned: Learned, library: Library) -> np.ndarray:
        rows = np.arange(len(library))
        return np.hstack([library.tables[k].matrix(rows, _names(learned, k)) for k in self.kinds])

    def of_query(self, learned: Learned, query: Query) -> np.ndarray:
        return np.concatenate(
            [
                vector(query.features[kind], _names(learned, kind))
                if kind in query.features
                else np.full(len(_names(learned, kind)), np.nan)
                for kind in self.kinds
            ]
        )


@dataclass(frozen=True)
class WaveletPeaks:
    """Of a recording's first live channel, brought to the sample rate that is usual in the base.

    Parameters
    ----------
    wavelet
        Any discrete wavelet of PyWavelets.
    levels
        How many detail levels.
    by_sd
        Divide the peaks by the signal's standard deviation, not by their norm.
    """

    wavelet: str = "db4"
    levels: int = 6
    by_sd: bool = False
    kinds: ClassVar[tuple[str, ...]] = (RECORDING,)

    def learn(self, library: Library) -> Learned:
        import pywt

        rows = np.array(
            [r for r in library.tables[RECORDING].rows if library.evidence(r).recording]
        )
        if not len(rows):
            return {"names": []}
        probes = [_decoded(library.evidence(r)) for r in rows[:: -(-len(rows) // RATE_PROBES)]]
        [(rate, _)] = Counter(sorted(probe.rate for probe in probes)).most_common(1)
        shortest = min(int(len(probe.samples) * rate / probe.rate) for probe in probes)
        levels = max(1, min(self.levels, pywt.dwt_max_level(shortest, self.wavelet)))
        tops = rate / 2.0 ** np.arange(1, levels + 1)
        names = [f"wavelet peak at {top / 2:g}–{top:g} Hz" for top in tops]
        learned = {"names": names, "categorical": [False] * levels, "rate": rate}
        peaks = [self._of_case(learned, library, row) for row in rows]
        return learned | {"peaks": remembered(library, rows, peaks)}

    def of_cases(self, learned: Learned, library: Library) -> np.ndarray:
        values = np.full((len(library), len(learned["names"])), np.nan)
        if len(rows := library.tables[RECORDING].rows):
            values[rows] = recalled(
                learned["peaks"], library, rows, lambda row: self._of_case(learned, library, row)
            )
        return values

    def of_query(self, learned: Learned, query: Query) -> np.ndarray:
        return self._peaks(learned, query.recording or _decoded(query.evidence))

    def _of_case(self, learned: Learned, library: Library, row: int) -> np.ndarray:
        try:
            return self._peaks(learned, _decoded(library.evidence(row)))
        except InputError:  # too short at the base's rate; that must not block the other cases
            return np.full(len(learned["names"]), np.nan)

    def _peaks(self, learned: Learned, recording: Recording) -> np.ndarray:
        from cbr.features.recording import wavelet_peaks

        samples = next(channel for channel in recording.samples.T if np.ptp(channel) > 0)
        ratio = Fraction(learned["rate"] / recording.rate).limit_denominator(1000)
        if ratio and ratio != 1:
            from scipy.signal import resample_poly

            samples = resample_poly(samples - samples.mean(), ratio.numerator, ratio.denominator)
        peaks = np.full(len(learned["names"]), np.nan)
        found = wavelet_peaks(samples, self.wavelet, len(peaks), self.by_sd)
        peaks[: len(found)] = found
        # Nothing was heard above half the recording's own rate.
        peaks[learned["rate"] / 2.0 ** np.arange(2, len(peaks) + 2) >= recording.rate / 2] = np.nan
        return peaks


def _names(learned: Learned, kind: str) -> list[str]:
    return [name for name in learned["names"] if learned["kind of"][name] == kind]


def _decoded(evidence: Evidence) -> Recording:
    if not evidence.recording:
        raise InputError(
            "Wavelet peaks need a waveform. Give a recording, or choose another method."
        )
    return read_recording(evidence.recording)
