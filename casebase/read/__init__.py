"""Recordings, spectra and series, from the bytes of the files that instruments write."""

from casebase.read.describe import ChannelSummary, describe_file
from casebase.read.recording import read_recording
from casebase.read.series import read_series
from casebase.read.spectrum import holds_spectrum, read_spectrum

__all__ = [
    "ChannelSummary",
    "describe_file",
    "holds_spectrum",
    "read_recording",
    "read_series",
    "read_spectrum",
]
