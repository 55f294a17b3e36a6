"""A waveform as named numbers."""

from cbr.features.recording.catalogue import is_fault_line, is_portable
from cbr.features.recording.envelope import envelope_spectrum
from cbr.features.recording.extract import analyse, recording_features, refine_rpm
from cbr.features.recording.spectra import spectrum
from cbr.features.recording.statistics import cycle_statistics, window_statistics
from cbr.features.recording.velocity import velocity_rms
from cbr.features.recording.wavelets import wavelet_peaks

__all__ = [
    "analyse",
    "cycle_statistics",
    "envelope_spectrum",
    "is_fault_line",
    "is_portable",
    "recording_features",
    "refine_rpm",
    "spectrum",
    "velocity_rms",
    "wavelet_peaks",
    "window_statistics",
]
